"""Ranked suggestions to tick, with the safe ones a click away."""

from PySide6.QtWidgets import QStackedWidget

from tare.core.advice.sections import movable
from tare.core.advice.suggestions import Advice, Suggestion, advise
from tare.core.formats.secrets import mask
from tare.core.history.history import History
from tare.core.presenting import choosing
from tare.gui.kit import numbers, steps
from tare.gui.kit.cards import Banner, Card, EmptyState
from tare.gui.kit.jobs import JobBar, Latest
from tare.gui.kit.layout import GAP, PAGE_MARGINS, column, holding, row
from tare.gui.kit.page import Page
from tare.gui.kit.steps import Steps
from tare.gui.kit.text import button, restyle
from tare.gui.pages.advice.budget_dialog import BudgetDialog
from tare.gui.pages.advice.detail import SuggestionDetail
from tare.gui.pages.advice.listing import SuggestionList
from tare.gui.pages.advice.move_dialog import MoveDialog
from tare.gui.pages.advice.total import Total
from tare.gui.session import Session

_LEAN = ("This setup is lean", "Nothing is unused, doubled or misconfigured, as far as Tare can tell.")
_UNPROVEN = ("Nothing to suggest yet", "Nothing is doubled or misconfigured. Only history can tell what is unused.")


class AdvicePage(Page):
    """Its subjects: `choosing.SAFE`, a query of `choosing.first_match`, or the id of a file to move text from."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.advice: Advice | None = None
        self._advising, self._pricing = Latest(self), Latest(self)
        self._advising.stopped.connect(lambda: self._stop("You stopped it before it had finished."))
        self._asked: object = None
        self._priced: object = None
        self._stopped = self._current = False
        self._pinned, self._lead, self._subject = session.pinned, session.lead, ""
        self._pending = choosing.pending_keys(session.plan)
        self._habits: set[str] = set()

    def assemble(self) -> Steps:
        session = self.session
        self._apply = button("Apply the safe ones", self._apply_safe, "primary", hint="You review them first")
        self._move = button("Move text…", self._open_move, "link", hint="Load parts of a file only on demand")
        self._fit = button("Fit a budget…", lambda: BudgetDialog(self, session).open(), "link")
        self.total = Total(self._apply, self._move, self._fit)
        self.table = SuggestionList(self._ticked_share)
        yield
        self.detail = SuggestionDetail(session, self._toggle)
        yield
        self.table.selected.connect(self.detail.show_suggestion)
        self.table.selected.connect(self._show_ticks)
        self.table.toggled.connect(self._toggle)
        self._again = button("Try again", self._start_over)
        self._empty = EmptyState("", "", self._again, icon="advice")
        self._body = QStackedWidget()
        self._body.addWidget(Card(self._empty))
        self._body.addWidget(holding(row((Card(self.table, margins=8), 8), (self.detail, 5), gap=GAP)))
        self._caveat, self._bar = Banner(), JobBar()
        self.setLayout(column(self.total, self._caveat, self._bar, (self._body, 1), margins=PAGE_MARGINS))
        session.opened.connect(self._forget)
        session.opened.connect(self._drop_choices)
        self.refresh_on(session.planned, session.projected)

    def refresh(self) -> None:
        self._pending = choosing.pending_keys(self.session.plan)
        self._ask()
        if self.advice and self._lead != self.session.lead:
            self._fill(self.advice)
        self._show_ticks()
        self._show_total()

    def reveal(self, subject: str) -> None:
        if subject == choosing.SAFE or choosing.is_query(subject):
            self._subject = subject
            self._go_to_subject()
        elif subject:
            self._open_move(subject)

    def _ask(self) -> None:
        session = self.session
        if not (bench := session.bench) or not session.plan or self._stopped:
            return
        history, workload = session.history.history, session.outlook.workload
        asked = (session.plan.base, session.plan.reach, session.pinned, history, workload, bench.preferences.prices)
        if asked == self._asked:
            return
        self._advising.drop()
        if self.advice is None or self.advice.safe_plan.before.total_tokens != session.plan.before.total_tokens:
            self._forget()
        elif self.advice.safe_plan.base is not session.plan.base or self._pinned != session.pinned:
            self._current = False
        self._pinned = session.pinned
        self._asked = asked
        self._move.setEnabled(bool(movable(bench)))
        self._fit.setEnabled(session.plan.before.total_tokens > 0)
        if session.outlook.loaded and (history or session.history.error):
            known = history or History(bench.host.id)
            job = self._advising.start(
                lambda progress: advise(bench, known, workload, progress), self._take, self._stop
            )
            if self.advice is None:
                self._bar.follow(job, "Pricing suggestions")
        else:
            self._asked = None

    def _forget(self) -> None:
        """Advice on another setup, or from before a change, must be neither read nor applied."""
        self._advising.drop()
        self._pricing.drop()
        self.advice = self._asked = self._priced = None
        self._apply.setEnabled(False)
        self._stopped = self._current = False
        self._again.hide()
        self._caveat.set("")
        self.total.show_nothing()
        self._empty.set("Working out what each change would save")
        self._body.setCurrentIndex(0)

    def _drop_choices(self) -> None:
        self._habits, self._subject = set(), ""

    def _stop(self, reason: str) -> None:
        self._forget()
        self._empty.set("There is no advice yet", mask(reason))
        self._stopped = True
        self._again.show()

    def _start_over(self) -> None:
        self._forget()
        self.refresh()

    def _take(self, advice: Advice) -> None:
        self._current = True
        self._fill(advice)
        self._go_to_subject()

    def _fill(self, advice: Advice) -> None:
        self.advice, self._lead, self._priced = advice, self.session.lead, None
        self._caveat.set(advice.caveat or "")
        self.table.fill(advice.suggestions, self._lead)
        self._show_total()
        if not advice.suggestions:
            self._empty.set(*(_UNPROVEN if advice.caveat else _LEAN))
        steps.run(self, self._showing(advice))

    def _showing(self, advice: Advice) -> Steps:
        yield from steps.pause()
        if (listing := self._body.widget(1)) and listing.isHidden():
            listing.resize(self._body.size())
            yield from steps.laying_out(listing)
        if advice is self.advice:
            self._body.setCurrentIndex(1 if advice.suggestions else 0)
        yield from steps.pause()

    def _go_to_subject(self) -> None:
        if not (self.advice and self._current and self._subject):
            return
        subject, self._subject = self._subject, ""
        if subject == choosing.SAFE:
            self.session.add(self.advice.safe_plan.intents)
            self.table.select(next(iter(self.advice.safe), self.table.current))
        elif found := choosing.first_match(self.advice.suggestions, subject):
            self.table.select(found)
            self.table.setFocus()
        else:
            self.session.notify("Tare has no fix for that at the moment. These are its other suggestions.")

    def _ticked_share(self, found: Suggestion) -> float:
        """Some of a suggestion's changes may have been unticked in the review, or on the Baseline page."""
        pending = [choosing.key_of(intent) in self._pending for intent in found.intents]
        return sum(pending) / len(pending) if pending else found.id in self._habits

    def _toggle(self, found: Suggestion) -> None:
        if found.intents:
            self.session.replan(lambda bench: choosing.toggle(bench, found.intents))
        else:
            self._habits ^= {found.id}
            self.refresh()

    def _show_ticks(self) -> None:
        self.table.viewport().update()
        self.detail.show_ticked(bool(self.table.current and self._ticked_share(self.table.current)))

    def _show_total(self) -> None:
        advice, plan = self.advice, self.session.plan
        if not (advice and plan and (pricer := advice.pricer)):
            return
        # While something is pending, the bar at the foot has the page's one main button.
        restyle(self._apply, "role", "" if plan.intents else "primary")
        self._apply.setText("Tick the safe ones" if plan.intents else "Apply the safe ones")
        self._apply.setAccessibleName(self._apply.text())
        unticked = any(choosing.key_of(intent) not in self._pending for intent in advice.safe_plan.intents)
        self._apply.setEnabled(self._current and unticked)
        ticked = [found for found in advice.suggestions if self._ticked_share(found)]
        habits = [found.habits for found in ticked if found.habits and not found.intents]
        if not plan.intents and not habits:
            self._pricing.drop()
            self._priced = None
            self.total.show_safe(advice, self._lead)
        elif self._current and (asked := (plan.view, habits)) != self._priced:
            self._priced = asked
            of_what = f"with the {numbers.count(len(ticked))} ticked" if ticked else "with the pending changes"
            offered = {choosing.key_of(intent) for found in ticked for intent in found.intents}
            of_what += " and your other changes" * bool(ticked and self._pending - offered)
            self._pricing.start(
                lambda _: pricer.of_plan(plan, habits),
                lambda choice: self.total.show_choice(choice, of_what, self._lead),
                self.session.warn,
                self.session.backlog,
            )

    def _apply_safe(self) -> None:
        if self.advice:
            self.session.add(self.advice.safe_plan.intents, review=not self._pending)

    def _open_move(self, item_id: str = "") -> None:
        if self.session.bench and movable(self.session.bench):
            MoveDialog(self, self.session, self.session.bench, item_id).open()


PAGE = AdvicePage
