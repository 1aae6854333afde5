"""Fit a budget."""

from PySide6.QtWidgets import QSpinBox, QWidget

from tare.core.advice.budget import Fit, fit_budget, proposed_budget
from tare.core.advice.pricing import Pricer
from tare.core.history.evidence import Verdict
from tare.core.history.history import History
from tare.core.presenting.choosing import saving_words
from tare.core.week import Weekly
from tare.gui.dialogs.growing import GrowingDialog
from tare.gui.kit import numbers
from tare.gui.kit.cards import Banner, Card
from tare.gui.kit.jobs import Latest
from tare.gui.kit.layout import STRETCH, add, row
from tare.gui.kit.table import Column, Table
from tare.gui.kit.text import Label
from tare.gui.session import Session

_PLAIN: dict[str, str] = {Verdict.UNUSED: "never", Verdict.NO_EVIDENCE: "can't tell"}
_USE = "From your history. Tare can't tell where a use leaves no trace, or the history is too short."
_COLUMNS = (
    Column("Would go", lambda cut: cut.item.name, stretch=True),
    Column("Kind", lambda cut: cut.item.kind.noun),
    Column("Your use", lambda cut: _PLAIN.get(cut.history, cut.history), hint=_USE),
    Column("Tokens", lambda cut: cut.tokens, numbers.count),
)


class BudgetDialog(GrowingDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        text = "The least-used items go first. Pinned items, and the tools that an agent needs, stay."
        super().__init__(parent, "Fit a budget", text, width=620)
        self._session = session
        self._fit: Fit | None = None
        self._fitting = Latest(self)
        self.budget = QSpinBox(maximum=10_000_000, singleStep=500)
        self.budget.setGroupSeparatorShown(True)
        self.budget.setKeyboardTracking(False)
        self.budget.setAccessibleName("Budget in tokens")
        self._verdict, self.table = Banner(), Table("Items to switch off", _COLUMNS)
        self.table.setMinimumHeight(240)
        limit = row(Label("At most"), self.budget, Label("tokens a request"), STRETCH)
        add(self.body, limit, self._verdict, (Card(self.table, margins=8), 1))
        self._review = self.add_buttons("Review")
        self.accepted.connect(self._take)
        self.budget.setValue(proposed_budget(session.baseline) if session.baseline else 0)
        self.budget.valueChanged.connect(self._ask)
        self._ask()

    def _ask(self) -> None:
        self._review.setEnabled(False)
        if bench := self._session.bench:
            history, budget = self._session.history.history or History(bench.host.id), self.budget.value()
            workload = self._session.outlook.workload

            def work(_: object) -> tuple[Fit, Weekly]:
                fit = fit_budget(bench, history, budget)
                return fit, Pricer(bench, history, workload).of_plan(fit.plan).weekly

            self._fitting.start(work, lambda found: self._show(*found))

    def _show(self, fit: Fit, weekly: Weekly) -> None:
        self._fit, saving = fit, saving_words(weekly if fit.fits else None, self._session.lead)
        self._verdict.set(f"{fit.sentence} {saving}." if saving else fit.sentence, "good" if fit.fits else "warning")
        self.table.set_rows(fit.cuts if fit.fits else ())
        self._review.setEnabled(fit.fits and bool(fit.cuts))

    def _take(self) -> None:
        if self._fit:
            self._session.add(self._fit.plan.intents, review=True)
