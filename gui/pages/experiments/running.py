"""The dialog in which the user confirms, follows and stops paid runs."""

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QSpinBox, QWidget

from tare.core.experiments.cautions import ENOUGH_RUNS
from tare.core.experiments.model import Experiment
from tare.core.experiments.running import runner
from tare.core.experiments.running.proposal import Proposal, propose
from tare.core.experiments.running.runner import Approval, Tally
from tare.core.experiments.wording import listed
from tare.core.model.machine import Setup
from tare.gui.dialogs.growing import GrowingDialog
from tare.gui.kit import numbers
from tare.gui.kit.cards import Banner, Card, Tile
from tare.gui.kit.jobs import Job, JobBar
from tare.gui.kit.layout import GAP, STRETCH, add, column, holding, row
from tare.gui.kit.table import Column, Table
from tare.gui.kit.text import CodeView, Label

_TERMS = (
    "Each run gets a throwaway copy of the project and of your settings, and no more permissions than you have given. "
    "Servers, hooks, your account's connectors and allowed commands are real, and can reach things outside the copy."
)
_CHECKS = "Each runs in the task's copy once the agent ends, on what the agent wrote, with your own rights."
_EFFECTS = (
    Column("Starts", lambda effect: effect.kind),
    Column("Name", lambda effect: effect.name, stretch=True),
    Column("From", lambda effect: effect.origin, stretch=True, tone=lambda _: "muted"),
    Column("In", lambda effect: "Both arms" if len(effect.arms) > 1 else effect.arms[0]),
)


class RunDialog(GrowingDialog):
    """Nothing starts before the box is ticked, and any change to the figures clears the tick."""

    saved = Signal(object)
    _told = Signal(object)

    def __init__(self, parent: QWidget, setup: Setup, experiment: Experiment) -> None:
        super().__init__(parent, "Run the tasks through Claude Code", _TERMS, width=720)
        self._proposal: Proposal | None = None
        self._job: Job | None = None
        self._tally = Tally(experiment)
        self.repeats = QSpinBox(minimum=1, maximum=runner.MOST_REPEATS, value=ENOUGH_RUNS)
        self.dollars = QDoubleSpinBox(prefix="$", minimum=0.01, maximum=10_000, value=5)
        self.repeats.setAccessibleName("Runs of each task in each arm")
        self.dollars.setAccessibleName("Maximum to spend")
        self._arms = [Tile(arm.name) for arm in experiment.arms]
        self.effects = Table("Servers and hooks", _EFFECTS, sortable=False)
        self.effects.setFixedHeight(132)
        self.effects.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._starts = Card(self.effects, title="Servers and hooks that will run", gap=4, margins=(16, 10, 16, 8))
        self.checks = CodeView(name="Check commands")
        self.checks.setFixedHeight(64)
        self._checks = Card(self.checks, title="Checks that will run", caption=_CHECKS, gap=6, margins=(16, 10, 16, 10))
        self.statement, self.consent = Label("", "strong", wrap=True), QCheckBox()
        figures = row(Label("Runs of each task"), self.repeats, GAP, Label("Spend at most"), self.dollars, STRETCH)
        arms = row(*((tile, 1) for tile in self._arms), gap=GAP)
        self._form = holding(column(arms, self._starts, self._checks, figures, self.statement, self.consent, gap=10))
        self._form.hide()
        self.said, self.progress = Banner(), JobBar()
        add(self.body, self._form, self.progress, self.said)
        self.start = self.add_buttons("Start", self._start)
        self.start.setEnabled(False)
        self.consent.toggled.connect(self.start.setEnabled)
        self.repeats.valueChanged.connect(self._restate)
        self.dollars.valueChanged.connect(self._restate)
        self._told.connect(self._take)
        job = Job(self, lambda _: propose(setup, experiment), self._offer, self._refuse)
        self.progress.follow(job, "Working out what would run…")

    def reject(self) -> None:
        """It stays until the run has stopped, so that nothing is ever spent out of sight."""
        if self._job and self._job.running:
            self.progress.cancel()
        else:
            super().reject()

    def _offer(self, proposal: Proposal) -> None:
        self._proposal = proposal
        for tile, plan in zip(self._arms, proposal.arms, strict=True):
            setup = replace(plan.arm, model=None).description or "As it is now"
            tile.set(f"{numbers.count(plan.baseline.total_tokens)} tokens", f"{setup}, on {plan.baseline.model}")
        self.checks.setPlainText("\n".join(f"{task}:  {command}" for task, command in proposal.checks))
        self._checks.setVisible(bool(proposal.checks))
        started = "servers, hooks and checks" if proposal.checks else "servers and hooks"
        self.consent.setText(f"I accept this maximum, and these {started}.")
        self.effects.set_rows(proposal.effects)
        notes = [] if proposal.effects else ["None."]
        if proposal.denied:
            notes.append(f"Kept from starting, as you have not approved them: {listed(proposal.denied)}.")
        self._form.show()
        self._starts.caption.set(" ".join(notes))
        self.effects.setVisible(bool(proposal.effects))
        if proposal.arms_alike:
            self.said.set("Both arms have the same setup and model, so these runs would measure only noise.", "warning")
        self._restate()
        self.adjustSize()

    def _restate(self) -> None:
        self.consent.setChecked(False)
        if self._proposal:
            self.statement.setText(self._proposal.statement(self.repeats.value(), self.dollars.value()))

    def _refuse(self, message: str) -> None:
        self.said.set(message, "danger")
        self.start.hide()
        self.dismiss.setText("Close")

    def _start(self) -> None:
        if self._proposal is None or not self.consent.isChecked() or self._job:
            return
        approval = Approval(self._proposal, self.repeats.value(), self.dollars.value())
        self._form.setEnabled(False)
        self.said.set("")
        self.start.hide()
        self.dismiss.setText("Stop")
        self._job = Job(self, lambda progress: runner.run(approval, progress, self._told.emit), self._end, self._refuse)
        self._job.ended.connect(self._ended)
        self.progress.follow(self._job, "Starting…")

    def _take(self, tally: Tally) -> None:
        self._tally = tally
        self.saved.emit(tally.experiment)

    def _ended(self) -> None:
        self.dismiss.setText("Close")
        if self._job and self._job.cancelled:
            self._end(self._tally._replace(stopped=self._tally.stopped or "Stopped."))

    def _end(self, tally: Tally) -> None:
        self.said.set(tally.sentence, "warning" if tally.stopped else "good")
