"""The dialog in which an experiment gets its name, arms and tasks."""

from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from tare.core.experiments.model import Arm, Experiment, Task
from tare.core.experiments.starting import EFFORTS, arm_with
from tare.core.model.intents import Intent
from tare.gui.dialogs.growing import GrowingDialog
from tare.gui.kit import numbers
from tare.gui.kit.cards import Banner
from tare.gui.kit.layout import STRETCH, column, row, scrolling
from tare.gui.kit.text import Label, button, named
from tare.gui.pages.experiments.parts import failures_in


def _field(text: str, name: str) -> QLineEdit:
    field = QLineEdit(text)
    field.setPlaceholderText(name)
    field.setAccessibleName(name)
    return field


def _choices(name: str, entries: Mapping[str, object], current: object) -> QComboBox:
    box = named(QComboBox(), name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.addItems(list(entries))
    box.setCurrentIndex(list(entries.values()).index(current))
    return box


class _ArmFields:
    def __init__(
        self, letter: str, arm: Arm, profiles: Sequence[str], models: Sequence[str], pending: Sequence[Intent]
    ) -> None:
        self.name = _field(arm.name, f"Name of arm {letter}")
        own, planned = replace(arm, name="", model=None, effort=None), arm_with("", pending)
        self._setups = {"As it is now": Arm("")}
        if pending:
            self._setups[f"With the {numbers.plural(len(pending), 'pending change')}"] = planned
        self._setups |= {f"Profile {name}": Arm("", name) for name in profiles}
        if own not in self._setups.values():
            self._setups[own.description] = own
        self._efforts = {"Default": None} | {each.capitalize(): each for each in (*EFFORTS, arm.effort) if each}
        self.profile = _choices(f"Setup of arm {letter}", self._setups, own)
        self.effort = _choices(f"Effort of arm {letter}", self._efforts, arm.effort)
        self.model = named(QComboBox(), f"Model of arm {letter}")
        self.model.setEditable(True)
        self.model.addItems(models)
        self.model.setCurrentText(arm.model or "")
        if typed := self.model.lineEdit():
            typed.setPlaceholderText("Default")

    def arm(self) -> Arm:
        return replace(
            self._setups[self.profile.currentText()],
            name=self.name.text().strip(),
            model=self.model.currentText().strip() or None,
            effort=self._efforts[self.effort.currentText()],
        )


class _TaskFields(QWidget):
    def __init__(self, former: str | None, task: Task, remove: Callable[["_TaskFields"], object]) -> None:
        super().__init__()
        self.former, self.name = former, _field(task.name, "Task")
        self.name.setFixedWidth(170)
        self.prompt = named(QPlainTextEdit(task.prompt), "Prompt")
        self.prompt.setTabChangesFocus(True)
        self.prompt.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.prompt.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()
        self.prompt.setPlaceholderText("The prompt, if Tare is to run this task")
        self.check = _field(task.check, "Check")
        self.check.setPlaceholderText("An optional check command, such as npm test")
        self.remove = button("", lambda: remove(self), "link", icon="close", hint="Remove this task")
        names = column(self.name, STRETCH, row(STRETCH, Label("Passes if this succeeds", "caption")), 8, gap=0)
        texts = column(self.prompt, self.check, gap=6)
        self.setLayout(row(names, (texts, 1), column(4, self.remove, STRETCH, gap=0)))

    def _fit(self) -> None:
        """The list of tasks scrolls, so a prompt does not."""
        lines = round(self.prompt.document().size().height())
        self.prompt.setFixedHeight(self.fontMetrics().lineSpacing() * max(lines, 1) + 22)

    def task(self) -> Task:
        return Task(self.name.text().strip(), self.prompt.toPlainText().strip(), self.check.text().strip())


class Editor(GrowingDialog):
    def __init__(
        self,
        parent: QWidget,
        experiment: Experiment,
        profiles: Sequence[str],
        models: Sequence[str],
        save: Callable[[Experiment], object],
        pending: Sequence[Intent] = (),
    ) -> None:
        title = "Edit the experiment" if experiment.id else "New experiment"
        super().__init__(parent, title, "Arm B is measured against arm A. Change one thing between them.", width=780)
        self._experiment, self._save = experiment, save
        self.name, self.error = _field(experiment.name, "Name of the experiment"), Banner()
        self.arms = [_ArmFields(*each, profiles, models, pending) for each in zip("AB", experiment.arms, strict=True)]
        grid = QGridLayout()
        grid.setSpacing(8)
        for place, heading in enumerate(("", "Arm's name", "Setup", "Model", "Effort")):
            grid.addWidget(Label(heading, "caption"), 0, place)
            grid.setColumnStretch(place, (0, 4, 7, 5, 3)[place])
        for line, (letter, arm) in enumerate(zip("AB", self.arms, strict=True), 1):
            for place, widget in enumerate((Label(letter, "strong"), arm.name, arm.profile, arm.model, arm.effort)):
                grid.addWidget(widget, line, place)
        self.tasks: list[_TaskFields] = []
        self._task_box = column(gap=14)
        self._area = scrolling(column(self._task_box, STRETCH, gap=0))
        self._area.setMinimumHeight(260)
        heading_row = row(Label("Tasks", "heading"), STRETCH, button("Add a task", self.add_task, "link"))
        self.body.addLayout(column(self.name, grid, heading_row, (self._area, 1), self.error))
        for task in experiment.tasks:
            self._add(task.name, task)
        if not experiment.tasks:
            self.add_task()
        self.main = self.add_buttons("Save", self._accept)
        self.name.setFocus()

    def add_task(self) -> None:
        self._add(None, Task(""))
        self.tasks[-1].name.setFocus()

    def _add(self, former: str | None, task: Task) -> None:
        self.tasks.append(_TaskFields(former, task, self._remove))
        self._task_box.addWidget(self.tasks[-1])

    def _remove(self, fields: _TaskFields) -> None:
        self.tasks.remove(fields)
        fields.hide()

    def _accept(self) -> None:
        tasks = [(each.former, each.task()) for each in self.tasks]
        filled = [(former, task) for former, task in tasks if task != Task("")]
        with failures_in(self.error):
            arms = self.arms[0].arm(), self.arms[1].arm()
            self._save(self._experiment.revised(self.name.text().strip(), arms, filled))
            self.accept()
