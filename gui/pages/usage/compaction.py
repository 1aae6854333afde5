"""The user's conversations replayed under each compaction window, and the way to set one."""

from tare.core.history.compaction import REPLAYED_HOSTS, Outcome, Study, study
from tare.core.history.usage import Usage
from tare.core.report import usage_charts as charts
from tare.gui.kit import numbers, steps
from tare.gui.kit.cards import Banner, Card
from tare.gui.kit.jobs import Job, JobBar, Latest
from tare.gui.kit.layout import GAP, STRETCH, column, holding, row
from tare.gui.kit.steps import Steps
from tare.gui.kit.table import Column, Table
from tare.gui.kit.text import Label, button
from tare.gui.pages.usage.parts import DescribedChart, Tab
from tare.gui.session import Session

_PATIENCE_MS = 500  # A bar that came and went sooner would only make the results jump.


class CompactionTab(Tab):
    def __init__(self, session: Session) -> None:
        self._session = session
        self.study: Study | None = None
        self._asked: object = None
        self._bar, self.advice, self.avoided = JobBar(), Banner(), Banner()
        self.chart = DescribedChart(250, self._describe)
        self.table = Table("Windows", self._columns(), sortable=False)
        self.set_button = button("Set the window", self._set_window, "primary")
        self._assumptions = Label("", "caption", wrap=True)
        self.chart.clicked.connect(lambda series, position: self.table.select(self._outcome(series, position)))
        self.table.selected.connect(self._offer)
        caption = "A smaller window resends less, but each compaction loses detail."
        plot = Card((self.chart, 1), title="Weighted tokens against compactions", caption=caption)
        windows = Card(
            (self.table, 1),
            title="Each window",
            caption="Savings are against setting none.",
            actions=(self.set_button,),
        )
        cards = row((plot, 1), (windows, 1), gap=GAP)
        self._results = holding(column(self.advice, self.avoided, (cards, 1), self._assumptions))
        self._again = button("Try again", self.refill)
        super().__init__(column(self._bar, (self._results, 1000), STRETCH), self._again)
        self._results.hide()
        self._replay = Latest(self)
        self._replay.stopped.connect(self._stopped)

    def fill(self, usage: Usage) -> None:
        session, history = self._session, usage.history
        self._again.hide()
        if history.host not in REPLAYED_HOSTS or history.index is None:
            self._replay.drop()
            self.study = None
            self.explain("Nothing to replay", "The replay is for Claude Code, which lets you set when it compacts.")
            return
        cap, window = self.windows()
        # A live conversation adds a call every few seconds, which is no reason to replay them all.
        asked = (session.machine, usage.choice, cap, window, history.span, history.unread)
        if asked == self._asked and self._replay.stands:
            return
        self._asked = asked
        self.explain()
        job = self._replay.start(lambda progress: study(history, cap, window, progress), self._take)
        self._bar.follow(job, "Replaying your conversations…", _PATIENCE_MS * self._results.isVisible())

    def windows(self) -> tuple[int | None, int | None]:
        """The one that is set, and the model's own."""
        session = self._session
        if not (session.host and session.plan):
            return None, None
        return session.host.compaction_window(session.plan.base, session.setup), session.plan.before.context_window

    def _stopped(self) -> None:
        self.study = None
        self._results.hide()
        self.explain("There is no replay yet", "You stopped it before it had finished.")
        self._again.show()

    def _take(self, found: Study | None) -> None:
        self.study = found
        if found is None:
            self.explain("Nothing to replay", "This history has no token counts.")
            return
        steps.run(self, self._filling(found))

    def _filling(self, found: Study) -> Steps:
        if found is not self.study:
            return
        self.advice.set(found.advice, "info" if found.recommended not in (None, found.current) else "good")
        self.avoided.set(found.avoided.sentence if found.avoided else "", "good")
        self._assumptions.set(found.assumptions)
        self.chart.set_chart(charts.windows(found))
        self.table.set_rows(found.outcomes)
        self.table.select(found.recommended or found.current)
        if self._results.isHidden():
            self._results.resize(self.size())
            yield from steps.laying_out(self._results)
            self._results.show()
        yield from steps.pause()

    def _columns(self) -> list[Column]:
        def tone(outcome: Outcome) -> str:
            return "good" if self.study and outcome == self.study.recommended else ""

        def name(outcome: Outcome) -> str:
            return outcome.label + " (now)" * bool(self.study and outcome == self.study.current)

        hit = "The share of your long conversations that would be compacted at least once."
        return [
            Column("Window", name, tone=tone),
            Column("Weighted", lambda each: each.weighted, numbers.compact, tone=tone),
            Column("Saving", lambda each: each.saving, numbers.percent, tone=tone, hint="Against setting no window."),
            Column("Compactions", lambda each: each.compactions, numbers.count, tone=tone),
            Column("Affected", lambda each: each.hit, numbers.percent, tone=tone, hint=hit),
            Column("Minutes", lambda each: each.minutes, numbers.count, tone=tone, hint="Spent waiting for them."),
        ]

    def _outcome(self, series: int, position: int) -> Outcome:
        assert self.study
        return (self.study.outcomes[position], self.study.current, self.study.recommended or self.study.current)[series]

    def _describe(self, series: int, position: int) -> str:
        each = self._outcome(series, position)
        return (
            f"Window: {each.label}\nWeighted tokens: {numbers.compact(each.weighted)}\n"
            f"Compactions: {numbers.count(each.compactions)}\n"
            f"Long conversations compacted: {numbers.percent(each.hit)}\n"
            f"Minutes waiting: {numbers.count(each.minutes)}"
        )

    def _offer(self, outcome: Outcome | None) -> None:
        if outcome and self.study:
            self.set_button.setText(f"Set {outcome.label}…" if outcome.window else "Set no window…")
            self.set_button.setEnabled(outcome != self.study.current)

    def _set_window(self) -> None:
        session, outcome = self._session, self.table.current
        if not (session.host and session.plan and outcome):
            return
        host, view, setup = session.host, session.plan.base, session.setup
        Job(
            self,
            lambda _: host.set_compaction_window(view, setup, outcome.window),
            lambda amendment: session.add([amendment] if amendment else [], review=True),
        )
