"""The dialog that takes past conversations as runs."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QAbstractItemView, QCheckBox, QComboBox, QWidget

from tare.core.experiments.conversations import already_taken, run_of
from tare.core.experiments.model import Experiment, Run
from tare.core.history.history import History
from tare.gui.kit import numbers
from tare.gui.kit.cards import Banner
from tare.gui.kit.dialogs import Dialog
from tare.gui.kit.layout import add, row
from tare.gui.kit.table import Column, Table
from tare.gui.kit.text import Label, button, literal
from tare.gui.pages.experiments.parts import failures_in

_COLUMNS = (
    Column("Started", lambda each: each.start, numbers.moment),
    Column("Project", lambda each: each.project.name if each.project else None, stretch=True),
    Column("Model", lambda each: each.model or None, stretch=True),
    Column("Prompts", lambda each: each.totals.prompts, numbers.count),
    Column("Turns", lambda each: each.turns, numbers.count),
    Column("Weighted input", lambda each: each.totals.weighted_input if each.totals.recorded else None, numbers.count),
    Column("Output", lambda each: each.totals.output if each.totals.recorded else None, numbers.count),
    Column("Seconds", lambda each: each.seconds, numbers.count),
    Column("Id", lambda each: each.id[:8], tone=lambda _: "muted"),
)


class Picker(Dialog):
    """It stays open, so that one visit can fill every task and both arms."""

    def __init__(
        self,
        parent: QWidget,
        history: History,
        project: Path,
        experiment: Experiment,
        take: Callable[[list[Run]], Experiment],
    ) -> None:
        text = "Select the conversations in which one arm did one task. Tare keeps none of their text, so go by time."
        super().__init__(parent, "Add runs from history", text, width=980)
        self._history, self._project, self._experiment, self._take = history, project, experiment, take
        self.table, self.said = Table("Conversations", _COLUMNS), Banner()
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.setMinimumHeight(320)
        self.here = QCheckBox(literal(f"Only in {project.name}"))
        self.here.setChecked(bool(history.narrow(project=project).conversations))
        self.task, self.arm = QComboBox(), QComboBox()
        self.task.setEditable(True)
        self.task.addItems([task.name for task in experiment.tasks] or ["Task 1"])
        self.arm.addItems([arm.name for arm in experiment.arms])
        self.task.setAccessibleName("Task")
        self.arm.setAccessibleName("Arm")
        self.main = button("Add selected", self._add, "primary")
        choice = row(Label("Task", "muted"), (self.task, 2), 8, Label("Arm", "muted"), (self.arm, 1), 8, self.main)
        add(self.body, (self.table, 1), choice, self.said)
        self.footer.insertWidget(0, self.here)
        self.add_buttons()
        self.here.toggled.connect(self._fill)
        self.table.selected.connect(self._check)
        self.task.currentTextChanged.connect(self._check)
        self._fill()

    def _fill(self) -> None:
        history = self._history.narrow(project=self._project) if self.here.isChecked() else self._history
        self.table.set_rows(each for each in history.conversations if not already_taken(self._experiment, each))
        self._check()

    def _check(self) -> None:
        self.main.setEnabled(bool(self.table.chosen and self.task.currentText().strip()))

    def _add(self) -> None:
        task, arm = self.task.currentText().strip(), self.arm.currentText()
        with failures_in(self.said):
            runs = [run_of(self._history, each, task, arm) for each in self.table.chosen]
            self._experiment = self._take(runs)
            self.said.set(f"Added {numbers.plural(len(runs), 'run')} of {task} to {arm}.", "good")
            self._fill()
