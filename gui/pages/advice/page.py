"""Ranked suggestions, with the safe ones a click away."""

from PySide6.QtWidgets import QStackedWidget

from tare.core.advice.sections import movable
from tare.core.advice.suggestions import Advice, Suggestion, advise
from tare.core.formats.secrets import mask
from tare.core.history.history import History
from tare.gui.kit import numbers, steps
from tare.gui.kit.cards import Banner, Card, EmptyState
from tare.gui.kit.jobs import JobBar, Latest
from tare.gui.kit.layout import GAP, PAGE_MARGINS, column, holding, row
from tare.gui.kit.page import Page
from tare.gui.kit.steps import Steps
from tare.gui.kit.table import Column, Table
from tare.gui.kit.text import Label, button
from tare.gui.pages.advice.budget_dialog import BudgetDialog
from tare.gui.pages.advice.detail import SuggestionDetail
from tare.gui.pages.advice.move_dialog import MoveDialog
from tare.gui.session import Session

_COLUMNS = (
    Column("Suggestion", lambda found: found.title, stretch=True),
    Column("A request", lambda found: found.tokens_saved or None, numbers.count, hint="Tokens saved in this project"),
    Column("A week", lambda found: found.weekly_tokens_saved or None, numbers.compact, hint="Tokens saved"),
    Column(
        "",
        lambda found: found.handling.capitalize(),
        tone=lambda found: "good" if found.safe else "muted",
        hint="Safe: backed by history or free of loss, and touching nothing that is shared",
    ),
)
_LEAN = ("This setup is lean", "Nothing is unused, doubled or misconfigured, as far as Tare can tell.")
_UNPROVEN = ("Nothing to suggest yet", "Nothing is doubled or misconfigured. Only history can tell what is unused.")


class AdvicePage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.advice: Advice | None = None
        self._advising = Latest(self)
        self._advising.stopped.connect(lambda: self._stop("You stopped it before it had finished."))
        self._asked: object = None
        self._stopped = False
        self._pinned = session.pinned
        self._saving, self._summary = Label("", "hero"), Label("", "muted", wrap=True)
        self._apply = button("Apply the safe ones", self._apply_safe, "primary")
        self._move = button("Move text…", self._open_move, hint="Load parts of an instruction file only on demand")
        self._fit = button("Fit a budget…", lambda: BudgetDialog(self, session).open())
        words = column(self._saving, self._summary, gap=2)
        head = Card(row((words, 1), self._move, self._fit, self._apply))

        self.table, self.detail = Table("Suggestions", _COLUMNS), SuggestionDetail(session)
        self.table.selected.connect(self.detail.show_suggestion)
        self._again = button("Try again", self._start_over)
        self._empty = EmptyState("", "", self._again, icon="advice")
        self._body = QStackedWidget()
        self._body.addWidget(Card(self._empty))
        self._body.addWidget(holding(row((Card(self.table, margins=8), 3), (self.detail, 2), gap=GAP)))
        self._caveat, self._bar = Banner(), JobBar()
        self.setLayout(column(head, self._caveat, self._bar, (self._body, 1), margins=PAGE_MARGINS))
        session.opened.connect(self._forget)
        self.refresh_on(session.planned, session.projected)

    def refresh(self) -> None:
        session = self.session
        if not (bench := session.bench) or not session.plan or self._stopped:
            return
        history, workload = session.history.history, session.outlook.workload
        asked = (session.plan.base, session.plan.reach, session.pinned, history, workload)
        if asked == self._asked:
            return
        self._advising.drop()
        if self.advice is None or self.advice.safe_plan.before.total_tokens != session.plan.before.total_tokens:
            self._forget()
        elif self.advice.safe_plan.base is not session.plan.base or self._pinned != session.pinned:
            self._apply.setEnabled(False)
        self._pinned = session.pinned
        self._asked = asked
        self._move.setEnabled(bool(movable(bench)))
        self._fit.setEnabled(session.plan.before.total_tokens > 0)
        if session.outlook.loaded and (history or session.history.error):
            known = history or History(bench.host.id)
            job = self._advising.start(
                lambda progress: advise(bench, known, workload, progress), self._fill, self._stop
            )
            if self.advice is None:
                self._bar.follow(job, "Pricing suggestions")
        else:
            self._asked = None

    def reveal(self, subject: str) -> None:
        if subject:
            self._open_move(subject)

    def _forget(self) -> None:
        """Advice on another setup, or from before a change, must be neither read nor applied."""
        self._advising.drop()
        self.advice = self._asked = None
        self._apply.setEnabled(False)
        self._stopped = False
        self._again.hide()
        self._caveat.set("")
        self._saving.set("Advice", "muted")
        self._summary.setText("What you could switch off or mend, going by your setup and your history.")
        self._empty.set("Working out what each change would save")
        self._body.setCurrentIndex(0)

    def _stop(self, reason: str) -> None:
        self._forget()
        self._empty.set("There is no advice yet", mask(reason))
        self._stopped = True
        self._again.show()

    def _start_over(self) -> None:
        self._forget()
        self.refresh()

    def _fill(self, advice: Advice) -> None:
        self.advice, plan = advice, advice.safe_plan
        projection = self.session.outlook.projection(plan.before.total_tokens, plan.after.total_tokens)
        self._apply.setEnabled(bool(plan.actions))
        self._caveat.set(advice.caveat or "")
        elsewhere = f"{numbers.compact(advice.safe_weekly_elsewhere)} tokens a week in other projects"
        if plan.actions and not plan.tokens_saved:
            self._saving.set(numbers.plural(len(advice.safe), "safe suggestion"), "")
            saving = f", and save {elsewhere}" if advice.safe_weekly_elsewhere > 0 else ""
            self._summary.setText(f"They leave this project's requests as large as they are{saving}.")
        elif plan.actions:
            self._saving.set(f"{numbers.percent(projection.change, signed=True)} with the safe ones", "good")
            self._summary.setText(
                f"{numbers.plural(len(advice.safe), 'safe suggestion')} together: "
                f"{numbers.count(plan.before.total_tokens)} → {numbers.count(plan.after.total_tokens)} "
                f"tokens a request, {numbers.compact(projection.week.tokens)} saved a week."
            )
        else:
            self._saving.set(numbers.plural(len(advice.suggestions), "suggestion"), "")
            self._summary.setText("A safe one needs evidence from history, or must lose nothing. There is none now.")
        previous: Suggestion | None = self.table.current
        self.table.set_rows(advice.suggestions)
        same = [found for found in self.table.rows if previous and found.title == previous.title]
        self.table.select(next(iter(same + self.table.rows), None))
        if not advice.suggestions:
            self._empty.set(*(_UNPROVEN if advice.caveat else _LEAN))
        steps.run(self, self._showing(advice))

    def _showing(self, advice: Advice) -> Steps:
        yield from steps.pause()
        if advice is self.advice:
            self._body.setCurrentIndex(1 if advice.suggestions else 0)
        yield from steps.pause()

    def _apply_safe(self) -> None:
        if self.advice:
            self.session.add(self.advice.safe_plan.intents, review=True)

    def _open_move(self, item_id: str = "") -> None:
        if self.session.bench and movable(self.session.bench):
            MoveDialog(self, self.session, self.session.bench, item_id).open()


PAGE = AdvicePage
