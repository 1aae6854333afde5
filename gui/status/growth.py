"""What grew: the baseline over time with the changes marked, and the items."""

import math
from datetime import date, datetime, time, timedelta

from PySide6.QtWidgets import QWidget

from tare.core.advice.editing import editable
from tare.core.report.document import LineChart, Series
from tare.core.report.palette import BLUE
from tare.core.status import wording
from tare.core.status.growth import Grown
from tare.core.status.installing import has_status_line
from tare.core.status.summary import Status
from tare.gui.kit import numbers
from tare.gui.kit.cards import Banner, Card
from tare.gui.kit.chart import ChartView
from tare.gui.kit.dialogs import Dialog
from tare.gui.kit.layout import add
from tare.gui.kit.table import Column, Table
from tare.gui.kit.text import button
from tare.gui.pages.advice.editor import open_editor
from tare.gui.session import Session
from tare.gui.status.feed import StatusFeed
from tare.gui.status.line import offer_status_line

_ROOM_FOR_A_NAME = 0.22
_COLUMNS = (
    Column("Item", lambda each: each.name, stretch=True),
    Column("What happened", lambda each: each.what, tone=lambda _: "muted"),
    Column(
        "Tokens",
        lambda each: each.tokens,
        lambda tokens: numbers.count(tokens, True),
        tone=lambda each: "warning" if each.tokens > 0 else "good",
        hint="In every request. They add up to the change in the total.",
    ),
)


class GrowthDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        self.chart, self.table, self._problem = ChartView(170), Table("What grew", _COLUMNS, fit=6), Banner()
        self._drawn, self._listed = Card((self.chart, 1), title="Tokens a request"), Card(self.table, margins=8)
        super().__init__(parent, "What grew", "", self._problem, (self._drawn, 1), self._listed, width=720)
        self._session, self._feed = session, StatusFeed.of(session)
        if session.host and has_status_line(session.host):
            hint = f"Keep the baseline and its growth in view inside {session.host.title}"
            line = button("Show in the status line…", lambda: offer_status_line(self, session), "link", hint=hint)
            self.footer.insertWidget(0, line)
        self._reveal = button("Show the item", lambda: self._show(self.table.current), "primary")
        self._edit = button("Edit…", self._open_editor, hint="Trim it here, with its tokens by heading")
        self.add_buttons().setFocus()
        add(self.footer, self._edit, self._reveal)
        self.table.selected.connect(self._select)
        self.table.opened.connect(self._show)
        self._feed.changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        if (status := self._feed.status) is None:
            return
        growth, answer = status.growth, wording.grown(status.growth, numbers.notation())
        self.title.setText(answer.head)
        change = f"From {numbers.count(growth.then)} to {numbers.count(growth.now)} tokens in every request."
        self.text.set(change if growth.lines else f"{answer.detail}, it has been {numbers.count(growth.now)} tokens.")
        self._problem.set("\n".join(status.problems), "warning")
        if list(growth.lines) != self.table.rows:
            self.table.set_rows(growth.lines)
            self.table.select(next(iter(growth.lines), None))
        for part in (self._listed, self._edit, self._reveal):
            part.setVisible(bool(growth.lines))
        self._draw(status)

    def _draw(self, status: Status) -> None:
        """Counted from midnight of the first day, so that the round steps of the axis are round times."""
        first = datetime.combine(date.fromtimestamp(status.sizes[0][0]), time())
        span = status.sizes[-1][0] - status.sizes[0][0]
        is_brief = span < 2 * 86400
        unit = timedelta(seconds=1 if span < 600 else 3600) if is_brief else timedelta(days=1)

        def place(at: float) -> float:
            return (datetime.fromtimestamp(at) - first) / unit

        def name(x: float) -> str:
            moment = first + x * unit
            clock = f"{moment:%H:%M:%S}" if span < 600 else f"{moment:%H:%M}"
            return clock if is_brief else f"{moment.day} {moment:%b}"

        xs = [place(at) for at, _ in status.sizes]
        series = Series("Tokens a request", [total for _, total in status.sizes], BLUE, xs)
        marks: list[tuple[float, str]] = []
        named = math.inf
        for sitting in (each.sitting for each in reversed(status.outcomes)):
            has_room = named - place(sitting.end) >= (xs[-1] - xs[0]) * _ROOM_FOR_A_NAME
            named = place(sitting.end) if has_room else named
            marks.append((place(sitting.end), f" {numbers.count(-sitting.promised, True)} " if has_room else ""))
        caption = "Each dot is a time that Tare looked." + " Dashed lines are your changes." * bool(marks)
        is_blank = is_brief and len(set(series.values)) == 1
        self._drawn.caption.set("The chart begins once the baseline has moved." if is_blank else caption)
        self.chart.setVisible(not is_blank)
        self.chart.set_chart(LineChart("The baseline over time", [series]), marks=marks, x_text=name)

    def _select(self, chosen: Grown | None) -> None:
        baseline = self._session.baseline
        item = baseline.by_id.get(chosen.id or "") if chosen and baseline else None
        self._reveal.setEnabled(bool(item))
        self._edit.setEnabled(bool(item and editable(item)))

    def _open_editor(self) -> None:
        open_editor(self.parentWidget() or self, self._session, self.table.current.id)
        self.accept()

    def _show(self, chosen: Grown | None) -> None:
        if chosen and chosen.id:
            self._session.show_page("baseline", chosen.id)
            self.accept()
