"""The dialog in which an experiment gets its name, arms and tasks."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from tare.core.experiments.model import Arm, Experiment, Task
from tare.gui.dialogs.growing import GrowingDialog
from tare.gui.kit.cards import Banner
from tare.gui.kit.layout import STRETCH, column, row, scrolling
from tare.gui.kit.text import Label, button
from tare.gui.pages.experiments.parts import failures_in


def _field(text: str, name: str) -> QLineEdit:
    field = QLineEdit(text)
    field.setPlaceholderText(name)
    field.setAccessibleName(name)
    return field


class _ArmFields:
    def __init__(self, letter: str, arm: Arm, profiles: Sequence[str], models: Sequence[str]) -> None:
        self.name, self.profile, self.model = _field(arm.name, f"Name of arm {letter}"), QComboBox(), QComboBox()
        self.profile.addItem("The setup as it stands", None)
        for profile in dict.fromkeys([*profiles, *filter(None, [arm.profile])]):
            self.profile.addItem(profile, profile)
        self.profile.setCurrentIndex(max(self.profile.findData(arm.profile), 0))
        self.profile.setAccessibleName(f"Profile of arm {letter}")
        self.model.setEditable(True)
        self.model.addItems(models)
        self.model.setCurrentText(arm.model or "")
        self.model.setAccessibleName(f"Model of arm {letter}")
        if typed := self.model.lineEdit():
            typed.setPlaceholderText("The default model")

    def arm(self) -> Arm:
        return Arm(self.name.text().strip(), self.profile.currentData(), self.model.currentText().strip() or None)


class _TaskFields(QWidget):
    def __init__(self, former: str | None, task: Task, remove: Callable[["_TaskFields"], object]) -> None:
        super().__init__()
        self.former, self.name, self.prompt = former, _field(task.name, "Task"), QPlainTextEdit(task.prompt)
        self.name.setFixedWidth(170)
        self.prompt.setPlaceholderText("The prompt, if Tare is to run this task")
        self.prompt.setAccessibleName("Prompt")
        self.prompt.setTabChangesFocus(True)
        self.prompt.setFixedHeight(self.fontMetrics().lineSpacing() * 2 + 26)
        self.remove = button("", lambda: remove(self), "link", icon="close", hint="Remove this task")
        self.setLayout(row(column(self.name, STRETCH, gap=0), (self.prompt, 1), column(4, self.remove, STRETCH, gap=0)))


class Editor(GrowingDialog):
    def __init__(
        self,
        parent: QWidget,
        experiment: Experiment,
        profiles: Sequence[str],
        models: Sequence[str],
        save: Callable[[Experiment], object],
    ) -> None:
        title = "Edit the experiment" if experiment.id else "New experiment"
        super().__init__(parent, title, "Arm B is measured against arm A. Change one thing between them.", width=720)
        self._experiment, self._save = experiment, save
        self.name, self.error = _field(experiment.name, "Name of the experiment"), Banner()
        self.arms = [_ArmFields(*each, profiles, models) for each in zip("AB", experiment.arms, strict=True)]
        grid = QGridLayout()
        grid.setSpacing(8)
        for place, heading in enumerate(("", "Arm's name", "Profile", "Model")):
            grid.addWidget(Label(heading, "caption"), 0, place)
            grid.setColumnStretch(place, min(place, 1))
        for line, (letter, arm) in enumerate(zip("AB", self.arms, strict=True), 1):
            for place, widget in enumerate((Label(letter, "strong"), arm.name, arm.profile, arm.model)):
                grid.addWidget(widget, line, place)
        self.tasks: list[_TaskFields] = []
        self._task_box = column(gap=8)
        self._area = scrolling(column(self._task_box, STRETCH, gap=0))
        self._area.setMinimumHeight(210)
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
        tasks = [
            (each.former, Task(each.name.text().strip(), each.prompt.toPlainText().strip())) for each in self.tasks
        ]
        filled = [(former, task) for former, task in tasks if task != Task("")]
        with failures_in(self.error):
            arms = self.arms[0].arm(), self.arms[1].arm()
            self._save(self._experiment.revised(self.name.text().strip(), arms, filled))
            self.accept()
