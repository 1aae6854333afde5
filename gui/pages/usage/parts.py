"""What the page's tabs are made of."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtWidgets import QBoxLayout, QComboBox, QStackedLayout, QWidget

from tare.core.history.usage import Usage
from tare.core.report import document
from tare.core.report.document import Cell, Unit
from tare.gui.kit.cards import EmptyState
from tare.gui.kit.chart import ChartView, write
from tare.gui.kit.layout import clear, column, scrolling
from tare.gui.kit.table import EVERY_ROW, Column, Table

_BESIDE_SCROLL_BAR = 6


class Tab(QWidget):
    """Shows either its body, or why there is nothing to show."""

    def __init__(self, body: QBoxLayout, *actions: QWidget) -> None:
        super().__init__()
        self.usage: Usage | None = None
        self.empty, self._body = EmptyState("", "", *actions, icon="usage"), scrolling(body)
        self._body.verticalScrollBar().rangeChanged.connect(
            lambda _, most: body.setContentsMargins(0, 0, _BESIDE_SCROLL_BAR if most else 0, 0)
        )
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self._body)
        self._stack.addWidget(self.empty)

    def show_usage(self, usage: Usage) -> None:
        self.usage = usage
        self.fill(usage)

    def fill(self, usage: Usage) -> None:
        raise NotImplementedError

    def refill(self) -> None:
        if self.usage:
            self.fill(self.usage)

    def reveal(self, part: QWidget) -> None:
        self._body.ensureWidgetVisible(part)

    def explain(self, title: str = "", text: str = "") -> None:
        """With no title, it shows the body."""
        self.empty.set(title, text)
        self._stack.setCurrentWidget(self.empty if title else self._body)


class ReportTable(QWidget):
    """A table of the report, as tall as its rows. It keeps the user's sorting for as long as its columns stay."""

    def __init__(self, name: str, sortable: bool = False) -> None:
        super().__init__()
        self._name, self._sortable = name, sortable
        self._columns: Sequence[document.Column] = ()
        self._box = column()
        self.setLayout(self._box)
        self.table = Table(name, [Column("", str)])

    def set_table(self, table: document.Table, tone: Callable[[Any], str] | None = None) -> None:
        if table.columns != self._columns:
            self._columns = table.columns
            clear(self._box)
            columns = [_column(place, each, tone) for place, each in enumerate(table.columns)]
            self.table = Table(self._name, columns, sortable=self._sortable, fit=EVERY_ROW)
            self._box.addWidget(self.table)
        self.table.set_rows(table.rows)


class DescribedChart(ChartView):
    """A chart whose points say more on hover than their two values."""

    def __init__(self, height: int, describe: Callable[[int, int], str]) -> None:
        super().__init__(height)
        self._describe = describe

    def describe(self, series: int, position: int) -> str:
        return self._describe(series, position)


def picker(name: str, choices: dict[str, Any], changed: Callable[[], object]) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    for text, value in choices.items():
        box.addItem(text, value)
    box.currentIndexChanged.connect(lambda _: changed())
    return box


def _column(place: int, source: document.Column, tone: Callable[[Any], str] | None) -> Column:
    if source.unit is Unit.TEXT:
        return Column(source.title, lambda row: row[place], stretch=source.title == "Change", tone=tone)

    def value(row: Sequence[Cell]) -> tuple[bool, Cell] | None:
        # Words, such as "not yet", sort apart from the figures in their column.
        return None if row[place] is None else (not isinstance(row[place], str), row[place])

    def show(cell: tuple[bool, Any]) -> str:
        return write(source.unit, cell[1], source.signed) if cell[0] else str(cell[1])

    return Column(source.title, value, show, tone=tone)
