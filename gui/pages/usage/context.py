"""How large the context is: at the first call, at its peak, and through one conversation."""

from dataclasses import replace

from tare.core.history.history import Conversation
from tare.core.history.usage import Usage
from tare.core.report import usage as report
from tare.core.report import usage_charts as charts
from tare.core.report.document import LineChart
from tare.gui.kit import numbers
from tare.gui.kit.cards import Card
from tare.gui.kit.chart import ChartView
from tare.gui.kit.jobs import Job
from tare.gui.kit.layout import GAP, STRETCH, column, holding, row
from tare.gui.kit.table import Column, Table
from tare.gui.pages.usage.parts import DescribedChart, ReportTable, Tab

_LISTED = 8  # More would need a scroll bar of its own, inside the page's.
_COLUMNS = (
    Column("Started", lambda each: each.start, numbers.moment),
    Column("Project", lambda each: report.project_name(each.project), stretch=True),
    Column("Calls", lambda each: each.totals.calls, numbers.count),
    Column("Peak", lambda each: each.peak, numbers.compact),
    Column("Weighted", lambda each: each.totals.weighted_input, numbers.compact),
    Column("Money", lambda each: each.totals.dollars, numbers.money),
)


class ContextTab(Tab):
    def __init__(self) -> None:
        self.conversation: Conversation | None = None
        self._job: Job | None = None
        self.first_calls = DescribedChart(160, self._describe_first_call)
        self.peaks = DescribedChart(160, self._describe_peak)
        self.bands, self.curve = ChartView(160), ChartView(190)
        self.changes, self.conversations = ReportTable("Changes"), Table("Conversations", _COLUMNS, fit=_LISTED)
        self.peaks.clicked.connect(self._pick_peak)
        self.conversations.selected.connect(self._draw_curve)
        self._first_card = Card(self.first_calls, self.changes, title="Size of the first call")
        self._curve_card = Card((self.curve, 1), title="One conversation")
        bands = Card((self.bands, 1), title="Spend by context size", caption="The share of weighted input.")
        peaks = Card((self.peaks, 1), title="Peak of each conversation", caption="Click a dot to see its curve.")
        listed = Card(self.conversations, STRETCH, title="The largest conversations")
        rows = (row((left, 1), (right, 1), gap=GAP) for left, right in ((bands, peaks), (listed, self._curve_card)))
        self._sized = holding(column(*rows))
        super().__init__(column(self._first_card, self._sized, STRETCH))

    def fill(self, usage: Usage) -> None:
        if not (usage.first_calls or usage.sized):
            self.explain("No sizes to show", "This history does not record how large each call's context was.")
            return
        self.explain()
        marks = [(usage.days_in(change.at), str(number)) for number, change in enumerate(usage.changes, 1)]
        self._draw(self.first_calls, charts.first_calls(usage), marks)
        self._first_card.caption.set(
            "One dot for each conversation. Nearly all of a first call is the baseline."
            + " The numbered lines are the changes that Tare made." * bool(marks)
        )
        self.changes.setVisible(bool(marks))
        self.changes.set_table(report.changes_table(usage))
        self._sized.setVisible(bool(usage.sized))
        if usage.sized:
            self.bands.set_chart(charts.bands(usage))
            self._draw(self.peaks, charts.peaks(usage), [])
            wanted = self.conversation and self.conversation.id
            self._list(next((each for each in usage.sized if each.id == wanted), None) or usage.largest)

    def _list(self, chosen: Conversation) -> None:
        assert self.usage
        self.conversations.set_rows(self.usage.largest_with(chosen, _LISTED))
        self.conversations.select(chosen)

    def _draw(self, view: ChartView, chart: LineChart, marks: list[tuple[float, str]]) -> None:
        def x_text(days: float) -> str:
            moment = self.usage.moment_at(days) if self.usage else None
            return (numbers.day(moment) if float(days).is_integer() else f"{moment:%H:%M}") if moment else ""

        view.set_chart(replace(chart, x_title=""), marks=marks, x_text=x_text)

    def _describe_first_call(self, _: int, position: int) -> str:
        assert self.usage
        call = self.usage.first_calls[position]
        where = report.project_name(call.thread.project)
        return f"{numbers.moment(call.at)}, in {where}\nFirst call: {numbers.count(call.tokens)}"

    def _describe_peak(self, _: int, position: int) -> str:
        assert self.usage
        return _summary(self.usage.sized[position]) + f"\nPeak: {numbers.count(self.usage.sized[position].peak)}"

    def _pick_peak(self, _: int, position: int) -> None:
        if self.usage:
            self._list(self.usage.sized[position])
            self.reveal(self._curve_card)

    def _draw_curve(self, conversation: Conversation | None) -> None:
        if conversation and (usage := self.usage):
            self.conversation = conversation
            self._curve_card.caption.set(_summary(conversation))
            if self._job:
                self._job.cancel()
            self._job = Job(self, lambda _: charts.curve(usage, conversation), self.curve.set_chart)


def _summary(each: Conversation) -> str:
    work = f"{numbers.plural(each.totals.prompts, 'prompt')}, {numbers.plural(each.turns, 'call')}"
    return f"{numbers.moment(each.start)}, in {report.project_name(each.project)}: {work}"
