"""The account: where a week's bill went, and the way down to what was dear."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QComboBox, QHeaderView, QStyledItemDelegate, QStyleOptionViewItem

from tare.core.history.account import charges_of
from tare.core.history.history import Span
from tare.core.history.usage import Usage
from tare.core.model.progress import Progress
from tare.core.presenting.account import Bar, Bill, Level, advice_for, weeks_of
from tare.core.report import causes
from tare.gui.kit import numbers, steps, theme
from tare.gui.kit.cards import Card, Tile
from tare.gui.kit.jobs import JobBar, Latest
from tare.gui.kit.layout import GAP, STRETCH, add, clear, column, holding, row
from tare.gui.kit.steps import Steps
from tare.gui.kit.table import EVERY_ROW, Column, Index, Table
from tare.gui.kit.text import Label, button, named
from tare.gui.pages.usage.parts import ReportTable, Tab
from tare.gui.session import Session

_PATIENCE_MS = 400
_BAR_COLUMN, _BAR_WIDTH, _SIDE_WIDTH = 1, 230, 290


class _BarPainter(QStyledItemDelegate):
    def __init__(self, table: Table, length: Callable[[Bar], float]) -> None:
        super().__init__(table)
        self._table, self._length = table, length

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        bar, longest = self._table.rows[index.row()], max(map(self._length, self._table.rows)) or 1
        cell = QRectF(option.rect).adjusted(4, 8, -4, -8)
        cell.setWidth(max(2, cell.width() * self._length(bar) / longest))
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.shade(bar.colour))
        painter.drawRoundedRect(cell, 3, 3)
        painter.restore()


class CausesTab(Tab):
    def __init__(self, session: Session) -> None:
        self._session = session
        self.bill: Bill | None = None
        self.path: list[Level] = []
        self._asked: object = None
        self.weeks = named(QComboBox(), "Week")
        self.weeks.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.weeks.activated.connect(lambda _: self.refill())
        self._bar, self._tiles, self._side = JobBar(), row(gap=GAP), column(gap=6)
        self.chart, self.agents = self._bars(), ReportTable("Subagents")
        self.back = button("Back", self._go_up, "link")
        self._card = Card(self.chart, STRETCH, title="Where it went", actions=(self.back,))
        self._side_card = Card(self._side, STRETCH, title="The largest causes")
        self._side_card.setFixedWidth(_SIDE_WIDTH)
        self._agents_card = Card(self.agents, title="Subagents", caption="Each resends a baseline of its own.")
        self._notes = Label("", "caption", wrap=True)
        middle = row((self._card, 1), self._side_card, gap=GAP)
        self._results = holding(column(self._tiles, middle, self._agents_card, self._notes))
        super().__init__(column(self._bar, self._results, STRETCH))
        self._results.hide()
        self._billing, self._descent = Latest(self), Latest(self)

    def fill(self, usage: Usage) -> None:
        history = usage.any_day
        if not (history.span and history.totals.counted):
            self.explain("No tokens to account for", "This history shows what was done, and not what it used.")
            return
        self.explain()
        span, write = self._offer_weeks(history.span), numbers.notation()
        asked = (history.host, history.machine, usage.choice, span)

        def work(progress: Progress) -> Bill:
            return Bill(history.narrow(span.first, span.last), charges_of(usage.whole, progress), write)

        job = self._billing.start(work, lambda bill: self._take(bill, asked))
        self._bar.follow(job, "Finding the causes…", _PATIENCE_MS)

    def _offer_weeks(self, whole: Span) -> Span:
        chosen, spans = self.weeks.currentIndex(), weeks_of(whole)
        names = ["Latest week", *(span.label for span in spans[1:]), "All time"]
        if names != [self.weeks.itemText(place) for place in range(self.weeks.count())]:
            with QSignalBlocker(self.weeks):
                self.weeks.clear()
                self.weeks.addItems(names)
                self.weeks.setCurrentIndex(chosen if 0 <= chosen < len(names) else 0)
        return [*spans, whole][self.weeks.currentIndex()]

    def _bars(self) -> Table:
        def amount(bar: Bar) -> float:
            return self.bill.scale.of(bar.cost) if self.bill else 0

        columns = [
            Column("", lambda bar: bar.title, stretch=True),
            Column("", lambda bar: ""),
            Column("Cost", amount, lambda value: self.bill.scale.write(value) if self.bill else ""),
            Column("Share", lambda bar: self.bill and self.bill.scale.share(bar.cost), numbers.percent),
            Column("Tokens", lambda bar: bar.cost.tokens, numbers.compact, hint="In every call that carried them."),
            Column("", lambda bar: "›" * bool(bar.down), tone=lambda bar: "muted"),
        ]
        table = Table("Causes", columns, sortable=False, fit=EVERY_ROW)
        table.setItemDelegateForColumn(_BAR_COLUMN, _BarPainter(table, amount))
        table.header().setSectionResizeMode(_BAR_COLUMN, QHeaderView.ResizeMode.Fixed)
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.clicked.connect(lambda index: self._go_down(table.rows[index.row()].down))
        table.opened.connect(lambda bar: self._go_down(bar.down))
        return table

    def _take(self, bill: Bill, asked: object) -> None:
        # A live conversation must not pull the user out of what they are looking into.
        if asked == self._asked and self.path[1:]:
            return
        self._descent.drop()
        self.bill, self._asked, self.path = bill, asked, [bill.top]
        steps.run(self, self._filling(bill))

    def _filling(self, bill: Bill) -> Steps:
        """At first out of sight: filling, laying out and painting in one go would hold the window."""
        if bill is not self.bill:
            return
        clear(self._tiles)
        ways_down = {"A typical prompt": bill.prompts, "Runs of single reads": bill.runs}
        for figure in bill.figures:
            tile = Tile(figure.label, figure.value, figure.note)
            if down := ways_down.get(figure.label):
                link = button("See the dearest", partial(self._go_down, down, from_top=True), "inline")
                tile.body.insertLayout(tile.body.count() - 1, row(link, STRETCH))
            add(self._tiles, (tile, 1))
        yield
        self.agents.set_table(causes.agents_table(bill.history))
        self._agents_card.setVisible(bool(bill.history.agents))
        self._notes.set(" ".join(bill.history.caveats))
        yield
        self._show_level()
        if self._results.isHidden():
            self._results.resize(self.width(), self._results.sizeHint().height())
            yield from steps.laying_out(self._results)
            self._results.show()
        yield from steps.pause()

    def _go_down(self, down: Callable[[], Level] | None, from_top: bool = False) -> None:
        above = self.path[:1] if from_top else list(self.path)

        def arrive(level: Level) -> None:
            self.path = [*above, level]
            self._show_level()

        if down:
            self._bar.follow(self._descent.start(lambda _: down(), arrive), "Reading the conversation…", _PATIENCE_MS)

    def _go_up(self) -> None:
        self._descent.drop()
        self.path.pop()
        self._show_level()

    def _show_level(self) -> None:
        assert self.bill
        level, is_top = self.path[-1], len(self.path) == 1
        self._card.title.set("  ›  ".join(each.title for each in self.path[-3:]))
        self._card.caption.set(level.caption)
        self.back.setVisible(not is_top)
        self.chart.set_rows(level.bars)
        self.chart.header().resizeSection(_BAR_COLUMN, _BAR_WIDTH if is_top else _BAR_WIDTH // 2)
        self._side_card.title.set("The largest causes" if is_top else "What this is")
        clear(self._side)
        if is_top:
            for place, reason in enumerate(self.bill.largest, 1):
                add(self._side, Label(f"{place}. {reason.title}", "strong", wrap=True))
                self._explain(reason.meaning, advice_for(reason), "inline")
        else:
            self._explain(level.meaning, level.advice, "primary")

    def _explain(self, meaning: str, advice: str, role: str) -> None:
        add(self._side, Label(meaning, "muted", wrap=True))
        if advice:
            fix = button("See the fix", lambda: self._session.show_page("advice", advice), role)
            add(self._side, row(fix, STRETCH), 4)
