"""Any two periods side by side."""

from datetime import date
from typing import cast

from PySide6.QtCore import QDate, QSignalBlocker, Qt
from PySide6.QtGui import QFocusEvent, QTextCharFormat
from PySide6.QtWidgets import QDateEdit

from tare.core.history import trends
from tare.core.history.history import Span
from tare.core.history.usage import Usage
from tare.core.report import usage as report
from tare.core.report import usage_charts as charts
from tare.gui.kit import numbers
from tare.gui.kit.cards import Card
from tare.gui.kit.chart import ChartView
from tare.gui.kit.layout import GAP, STRETCH, column, row
from tare.gui.kit.text import Label
from tare.gui.pages.usage.parts import ReportTable, Tab


class _DateEdit(QDateEdit):
    def focusInEvent(self, event: QFocusEvent) -> None:
        # Qt's red weekends glare in the dark theme. Asking for the calendar builds it, so this waits for first use.
        for day in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):
            self.calendarWidget().setWeekdayTextFormat(day, QTextCharFormat())
        super().focusInEvent(event)


class PeriodsTab(Tab):
    """It follows the latest two periods until the user enters a date."""

    def __init__(self) -> None:
        self._entered = False
        self.dates = [
            self._date(f"{which} period, {end} day") for which in ("First", "Second") for end in ("first", "last")
        ]
        self.table, self.chart = ReportTable("Two periods"), ChartView(220)
        first = (Label("Compare", "strong"), self.dates[0], Label("to", "muted"), self.dates[1])
        second = (Label("with", "strong"), self.dates[2], Label("to", "muted"), self.dates[3])
        self._chart_card = Card((self.chart, 1), title="Day by day")
        results = row((Card(self.table, STRETCH, title="Side by side"), 5), (self._chart_card, 4), gap=GAP)
        super().__init__(column(Card(row(*first, GAP, *second, STRETCH)), (results, 1)))

    @property
    def periods(self) -> tuple[Span, Span]:
        days = [cast(date, edit.date().toPython()) for edit in self.dates]
        return Span(*sorted(days[:2])), Span(*sorted(days[2:]))

    def fill(self, usage: Usage) -> None:
        if not self._entered and usage.any_day.span:
            days = (day for span in trends.latest_periods(usage.any_day.span) for day in (span.first, span.last))
            for edit, day in zip(self.dates, days, strict=True):
                with QSignalBlocker(edit):
                    edit.setDate(QDate(day.year, day.month, day.day))
        self.table.set_table(report.periods_table(usage, *self.periods, numbers.notation()))
        chart = charts.periods(usage, *self.periods)
        self.chart.set_chart(chart)
        self._chart_card.title.set(chart.title)

    def _date(self, name: str) -> QDateEdit:
        edit = _DateEdit()
        edit.setAccessibleName(name)
        edit.setCalendarPopup(True)
        edit.setDisplayFormat("d MMM yyyy")
        edit.setMinimumDate(QDate(2020, 1, 1))
        edit.setKeyboardTracking(False)
        edit.dateChanged.connect(lambda _: self._enter())
        return edit

    def _enter(self) -> None:
        self._entered = True
        self.refill()
