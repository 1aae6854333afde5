"""The main window. It shows at once, and is filled when the rest of Tare has been imported behind it."""

import traceback
from contextlib import suppress
from importlib import import_module
from types import TracebackType
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow

from tare.core.model.errors import TareError
from tare.core.model.machine import Machine
from tare.core.preferences import Preferences, load_preferences, update_preferences
from tare.gui.kit import icons, jobs, theme
from tare.gui.kit.layout import holding, row
from tare.gui.launch import Request
from tare.gui.pages import page_names
from tare.gui.sidebar import Sidebar

if TYPE_CHECKING:
    from tare.gui.workspace import Workspace


class MainWindow(QMainWindow):
    def __init__(self, machine: Machine, request: Request) -> None:
        super().__init__()
        self.machine, self.request = machine, request
        self.workspace: Workspace | None = None
        self._started = False
        preferences = Preferences()
        with suppress(TareError):  # The scan names the problem.
            preferences = load_preferences(machine)
        theme.apply(preferences.theme)
        self.setWindowTitle("Tare")
        self.setWindowIcon(icons.app_icon())
        self.sidebar = Sidebar(page_names())
        self.sidebar.mark("baseline")
        self._room = row(margins=0)
        self.setCentralWidget(holding(row(self.sidebar, (self._room, 1), gap=0)))
        self._room.addStretch()
        self.menus = {title: self.menuBar().addMenu(f"&{title}") for title in ("File", "Edit", "View", "Tools", "Help")}
        if not self.restoreGeometry(QByteArray.fromBase64(preferences.geometry.encode())):
            self.resize(self.screen().availableSize().boundedTo(QSize(1360, 860)))

    def set_theme(self, choice: str) -> None:
        theme.apply(choice)
        self._remember(theme=choice)

    def show_crash(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        from tare.gui.dialogs.crash import show_crash

        show_crash(self, "".join(traceback.format_exception(kind, error, trace)), self.machine.home)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._started:
            self._started = True
            QTimer.singleShot(
                0, self, lambda: jobs.Job(self, lambda _: import_module("tare.gui.workspace"), self._fill)
            )

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workspace and event.spontaneous() and self.workspace.has_pending:
            event.ignore()
            self.quit()
            return
        self._remember(geometry=bytes(self.saveGeometry().toBase64().data()).decode())
        jobs.stop_all()
        if self.workspace:
            self.workspace.shut_down()
        event.accept()

    def quit(self) -> None:
        """Asks first where ticks would be lost."""
        self.workspace.after_discarding("Quit", self.close) if self.workspace else self.close()

    def _fill(self, module: Any) -> None:
        self.workspace = workspace = module.Workspace(self)
        self._room.takeAt(0)
        self._room.addWidget(workspace)
        workspace.start(self.request)

    def _remember(self, **settings: str) -> None:
        if not self.request.demo:
            with suppress(TareError, OSError):
                update_preferences(self.machine, **settings)
