"""The host, project, model and mode that the window looks at."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QComboBox, QStyle, QStyleOptionComboBox, QStylePainter, QWidget

from tare.core.hosts.protocol import Host
from tare.core.model.machine import Mode, Setup
from tare.core.presenting.opening import short_path
from tare.gui.kit import dialogs
from tare.gui.kit.layout import row
from tare.gui.kit.text import tip
from tare.gui.session import Session

_OTHER, _ADD, _ALONE = object(), object(), object()


class Picker(QComboBox):
    """As wide as its choice, within bounds, however long the others are."""

    def __init__(self, name: str, hint: str, picked: Callable[[Any], object], widest: int = 230) -> None:
        super().__init__()
        self._values: list[Any] = []
        self._widest, self._chosen = widest, 0
        self.setAccessibleName(name)
        self.setToolTip(tip(hint))
        self.setMaxVisibleItems(16)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.view().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.activated.connect(lambda index: self._pick(index, picked))

    def offer(self, choices: Iterable[tuple[str, Any]], chosen: Any) -> None:
        texts, self._values = map(list, zip(*choices, strict=True))
        if texts != [self.itemText(index) for index in range(self.count())]:
            self.clear()
            self.addItems(texts)
        self._chosen = self._values.index(chosen)
        self.setCurrentIndex(self._chosen)
        metrics = self.fontMetrics()
        self.setMinimumWidth(96)
        self.setMaximumWidth(max(96, min(metrics.horizontalAdvance(self.currentText()) + 44, self._widest)))
        self.view().setMinimumWidth(min(max(map(metrics.horizontalAdvance, texts)) + 44, 560))

    def sizeHint(self) -> QSize:
        return QSize(min(self.maximumWidth(), self._widest), super().sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideMiddle, self.width() - 40
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def _pick(self, index: int, picked: Callable[[Any], object]) -> None:
        # The choice shows once the session has taken it: the user may yet think better of it.
        if index != self._chosen:
            self.setCurrentIndex(self._chosen)
            picked(self._values[index])


class Pickers(QWidget):
    def __init__(self, session: Session, open_setup: Callable[[Host | None, Setup], object]) -> None:
        super().__init__()
        self._session, self._open = session, open_setup
        self.host = Picker(
            "Host",
            "The coding agent",
            lambda host: self._open(host, replace(session.setup, model=None, added_folders=())),
        )
        self.project = Picker("Project", "The folder that the agent is started in", self._pick_project, 280)
        self.model = Picker("Model", "The model decides how tokens are counted and what they cost", self._pick_model)
        hint = "Interactive is a chat in the terminal or editor; headless is a run from a script"
        self.mode = Picker("Mode", hint, lambda mode: self._change(mode=mode))
        self.setLayout(row(self.host, self.project, self.model, self.mode))
        session.opened.connect(self._show)
        session.scanned.connect(self._show)
        session.offered.connect(self._show)
        self._show()

    def browse(self) -> None:
        dialogs.choose_folder(self, "Open a project", self._pick_project)

    def _show(self) -> None:
        session, host, setup = self._session, self._session.host, self._session.setup
        for picker in (self.host, self.model, self.mode):
            picker.setVisible(host is not None)
        self.project.setVisible(bool(host and host.has_projects))
        if host is None:
            return
        self.host.offer([(each.title, each) for each in dict.fromkeys((*session.choices.hosts, host))], host)
        folders = dict.fromkeys((setup.project, *session.choices.projects))
        named = [(short_path(folder, setup.machine.home), folder) for folder in folders]
        more = [("Open another folder…", _OTHER)]
        if host.adds_folders:
            more.append(("Add a folder, as --add-dir does…", _ADD))
        if added := setup.added_folders:
            named[0] = (" + ".join((named[0][0], *(folder.name for folder in added))), setup.project)
            more.append(("Leave out the added folders", _ALONE))
        self.project.offer([*named, *more], setup.project)
        default = f"{session.baseline.model} (default)" if session.baseline and not setup.model else "Default model"
        models = [(model, model) for model in dict.fromkeys((*host.models, setup.model)) if model]
        self.model.offer([(default, None), *models, ("Another model…", _OTHER)], setup.model)
        self.mode.offer([(mode.title(), mode) for mode in Mode], setup.mode)

    def _pick_project(self, folder: Path) -> None:
        if folder is _OTHER:
            self.browse()
        elif folder is _ADD:
            dialogs.choose_folder(self, "Add a folder", self._add_folder)
        else:
            self._change(project=self._session.setup.project if folder is _ALONE else folder, added_folders=())

    def _add_folder(self, folder: Path) -> None:
        self._change(added_folders=tuple(dict.fromkeys((*self._session.setup.added_folders, folder))))

    def _pick_model(self, model: str | None) -> None:
        if model is _OTHER:
            dialogs.ask_text(self, "Another model", "Type its id, as the host spells it.", "Weigh", self._pick_model)
        else:
            self._change(model=model)

    def _change(self, **changes: Any) -> None:
        self._open(self._session.host, replace(self._session.setup, **changes))
