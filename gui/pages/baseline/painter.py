"""Draws one row of the tree in a single pass, which is what keeps a tick within a frame."""

from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen

from tare.core.presenting.outline import Row, Tick
from tare.core.report.palette import LAYER_COLOURS
from tare.gui.kit import icons, numbers, theme
from tare.gui.pages.baseline.model import CANNOT_TELL, NEVER, Field, OutlineModel

_INDENT, _BOX, _PADDING, _SHORTEST_NAME = 20, 16, 9, 100
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_MARKS = {Tick.ON: "tick", Tick.MIXED: "dash"}


class Look(NamedTuple):
    """`cells` are the visible columns' areas. `expanded` is None for a row with no children."""

    area: QRect
    cells: dict[int, QRect]
    depth: int
    expanded: bool | None
    selected: bool
    focused: bool
    hovered: bool
    pinned: bool


def chevron_area(top: int, height: int, depth: int) -> QRect:
    return QRect(depth * _INDENT, top, _INDENT + 2, height)


def box_area(top: int, height: int, depth: int) -> QRect:
    """Larger than the box that is drawn, to be easy to hit."""
    return QRect((depth + 1) * _INDENT + 2, top, _BOX + 8, height)


class RowPainter:
    def __init__(self, model: OutlineModel) -> None:
        self._model = model
        self._plain, self._strong = theme.font(), theme.font(weight=600)
        self._digits, self._strong_digits = theme.font(tabular=True), theme.font(weight=600, tabular=True)
        self._small, self._heading = theme.font("small"), theme.font("small", 600)
        self._share_width = QFontMetrics(self._small).horizontalAdvance(numbers.percent(1e-9)) + 4

    def paint(self, painter: QPainter, row: Row, look: Look) -> None:
        colors = theme.colors()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if look.selected or look.focused or (look.hovered and row.layer):
            painter.setPen(QPen(QColor(colors.accent)) if look.focused else Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colors.selection if look.selected else colors.hover))
            painter.drawRoundedRect(QRectF(look.area).adjusted(0.5, 1.5, -0.5, -0.5), 6, 6)
        if row.layer is None:
            self._write(painter, look.cells[Field.NAME].adjusted(_PADDING, 0, 0, 0), row.name, self._heading, "muted")
        else:
            self._paint_name(painter, row, look)
        for field, cell in look.cells.items():
            if field != Field.NAME and (text := self._model.text(row, field)):
                self._paint_figure(painter, row, field, cell.adjusted(0, 0, -_PADDING, 0), text, look.depth == 0)

    def _paint_name(self, painter: QPainter, row: Row, look: Look) -> None:
        colors, top, height = theme.colors(), look.area.top(), look.area.height()
        middle = top + height // 2
        if look.expanded is not None:
            place = QRect(look.depth * _INDENT + 6, middle - 7, 14, 14)
            icons.paint(painter, "down" if look.expanded else "right", colors.muted, place)
        box = QRect(box_area(top, height, look.depth).left() + 3, middle - _BOX // 2, _BOX, _BOX)
        self._paint_box(painter, row, box)
        left, right = box.right() + 10, look.cells[Field.NAME].right() + _PADDING
        if look.depth == 0 and row.layer:
            self._fill(painter, QRectF(left, middle - 4.5, 9, 9), theme.shade(LAYER_COLOURS[row.layer]), 2.5)
            left += 16
        remark = row.badge or self._model.members(row.key)
        remark_width = QFontMetrics(self._small).horizontalAdvance(remark) + 20 if remark else 0
        room = right - left - 20 * look.pinned
        font = self._strong if look.depth == 0 else self._plain
        metrics = QFontMetrics(font)
        kept = remark_width if row.badge and room - remark_width > _SHORTEST_NAME else 0
        cut = Qt.TextElideMode.ElideLeft if "/" in row.name else Qt.TextElideMode.ElideMiddle
        name = metrics.elidedText(row.name, cut, room - kept)
        self._write(painter, QRect(left, top, room, height), name, font, "text" if row.enabled else "muted")
        left += metrics.horizontalAdvance(name) + 7
        if look.pinned:
            icons.paint(painter, "pin", colors.muted, QRect(left, middle - 7, 14, 14))
            left += 19
        if remark and left + remark_width - 8 <= right:
            warns = row.badge == "crowded out"
            if row.badge:
                wash = QColor(colors.warning_wash if warns else colors.hover)
                self._fill(painter, QRectF(left, middle - 9, remark_width - 8, 18), wash, 5)
            place = QRect(left + 6 * bool(row.badge), top, remark_width, height)
            self._write(painter, place, remark, self._small, "warning" if warns else "muted" if row.badge else "faint")

    def _paint_box(self, painter: QPainter, row: Row, box: QRect) -> None:
        colors = theme.colors()
        if row.tick is Tick.LOCKED:
            icons.paint(painter, "lock", colors.faint, box)
        elif row.tick in _MARKS:
            self._fill(painter, QRectF(box), QColor(colors.accent), 4.5)
            icons.paint(painter, _MARKS[row.tick], "white", box.adjusted(1, 1, -1, -1))
        else:
            painter.setPen(QColor(colors.faint))
            painter.setBrush(QColor(colors.card))
            painter.drawRoundedRect(QRectF(box).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)

    def _paint_figure(self, painter: QPainter, row: Row, field: int, cell: QRect, text: str, is_top: bool) -> None:
        font, ink = self._digits, "muted"
        if field == Field.TOKENS:
            font = self._strong_digits if is_top else self._digits
            ink = "warning" if row.now is None else "muted" if not row.layer else "text" if row.now else "faint"
        elif field == Field.CHANGE:
            font, ink = self._strong_digits, "good" if row.change < 0 else "danger"
        elif field == Field.LAST_USED:
            font, ink = self._small, {NEVER: "warning", CANNOT_TELL: "faint"}.get(text, "muted")
        elif field == Field.SHARE:
            font = self._small
            self._paint_share(painter, row, cell.adjusted(_PADDING, 0, -self._share_width, 0))
        self._write(painter, cell, text, font, ink, _RIGHT)

    def _paint_share(self, painter: QPainter, row: Row, cell: QRect) -> None:
        """Solid for what stays, and pale for what the plan takes off."""
        heaviest = self._model.outline.heaviest
        if row.layer is None or heaviest <= 0:
            return
        track = QRectF(cell.left(), cell.top() + cell.height() // 2 - 3, cell.width() - 4, 6)
        shade = theme.shade(LAYER_COLOURS[row.layer])
        pale = QColor(shade)
        pale.setAlpha(70)
        self._fill(painter, track, QColor(128, 138, 155, 34), 3)
        for tokens, color in ((row.now, pale), (row.after, shade)):
            if tokens and tokens > 0:
                width = max(track.width() * min(tokens / heaviest, 1), 3)
                self._fill(painter, QRectF(track.left(), track.top(), width, 6), color, min(3, width / 2))

    def _fill(self, painter: QPainter, area: QRectF, color: QColor, radius: float) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        painter.drawRoundedRect(area, radius, radius)

    def _write(self, painter: QPainter, area: QRect, text: str, font: QFont, ink: str, side: int = _LEFT) -> None:
        painter.setFont(font)
        painter.setPen(QColor(getattr(theme.colors(), ink)))
        painter.drawText(area, side, text)
