"""The headline figures, their course over time, and their breakdown."""

from tare.core.history.usage import Usage
from tare.core.report import usage as report
from tare.core.report import usage_charts as charts
from tare.gui.kit import numbers
from tare.gui.kit.cards import Card, Tile
from tare.gui.kit.chart import ChartView
from tare.gui.kit.layout import GAP, STRETCH, add, clear, column, row
from tare.gui.kit.text import Label
from tare.gui.pages.usage.parts import ReportTable, Tab, picker


class SummaryTab(Tab):
    def __init__(self) -> None:
        self._tiles, self.chart, self.table = row(gap=GAP), ChartView(190), ReportTable("Totals", sortable=True)
        self.measure = picker("Measure", dict.fromkeys(charts.MEASURES), self.refill)
        self.step = picker("Step", {"By day": False, "By week": True}, self.refill)
        groups = {f"By {name.lower()}": name for name in ("Week", "Day", "Project", "Model")}
        self.grouping = picker("Grouping", groups, self.refill)
        self._chart_card = Card(self.chart, title="Over time", actions=(self.measure, self.step))
        self._notes = Label("", "caption", wrap=True)
        table_card = Card(self.table, self._notes, title="Breakdown", actions=(self.grouping,))
        super().__init__(column(self._tiles, self._chart_card, table_card, STRETCH))

    def show_usage(self, usage: Usage) -> None:
        if self.usage is None or self.usage.suits_weeks != usage.suits_weeks:
            self.usage = None
            self.step.setCurrentIndex(self.step.findData(usage.suits_weeks))
        super().show_usage(usage)

    def fill(self, usage: Usage) -> None:
        recorded = usage.history.totals.recorded
        clear(self._tiles)
        for figure in report.headline(usage, numbers.notation()):
            add(self._tiles, (Tile(figure.label, figure.value, figure.note), 1))
        chart = charts.timeline(usage, self.step.currentData(), self.measure.currentText())
        self.chart.set_chart(chart)
        self._chart_card.title.set(chart.title)
        self._chart_card.caption.set(usage.scope)
        self.measure.setVisible(recorded)
        self.table.set_table(report.totals_tables(usage, short_names=True)[self.grouping.currentData()])
        self._notes.set(" ".join([*([report.WEIGHTS] if recorded else []), *usage.history.caveats]))
