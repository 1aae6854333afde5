"""The Now and After bars, by layer."""

from itertools import accumulate
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPainterPath

from tare.core.model.items import Layer
from tare.core.report.palette import LAYER_COLOURS
from tare.gui.kit import numbers, theme
from tare.gui.kit.text import HoverTip

_THICKNESS = 0.76
_Tokens = dict[Layer, int]


class _Bar(pg.GraphicsObject):  # type: ignore[misc]
    """A stacked bar with round ends, on a track as long as the other bar. It lies between `y` and `y + 1`."""

    def __init__(self, y: int) -> None:
        super().__init__()
        self._y = y
        self.parts: list[tuple[Layer, int, int]] = []
        self.length = 1
        self.marked: Layer | None = None

    def set_tokens(self, tokens: _Tokens, length: int) -> None:
        sizes = [max(size, 0) for size in tokens.values()]
        parts = [part for part in zip(tokens, accumulate(sizes, initial=0), sizes, strict=False) if part[2]]
        if (parts, length) != (self.parts, self.length):
            self.prepareGeometryChange()
            self.parts, self.length = parts, length
            self.update()

    def boundingRect(self) -> QRectF:
        return QRectF(0, self._y + (1 - _THICKNESS) / 2, self.length, _THICKNESS)

    def paint(self, painter: QPainter, *_: object) -> None:
        # In pixels, so that corners and gaps keep their size at any scale.
        track = painter.transform().mapRect(self.boundingRect())
        track = QRectF(track.toRect())
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(theme.font("small", 600))
        marked = self.marked if any(layer is self.marked for layer, _, _ in self.parts) else None
        scale = track.width() / self.length
        end = sum(size for _, _, size in self.parts) * scale
        if track.width() - end > 3:
            painter.setPen(pg.mkPen(theme.colors().outline, style=Qt.PenStyle.DashLine))
            painter.drawRoundedRect(track.adjusted(round(end) + 0.5, 0.5, -0.5, -0.5), 4, 4)
        for layer, start, size in self.parts:
            left, right = round(start * scale), round((start + size) * scale)
            area = QRectF(track.left() + left, track.top(), max(right - left - 2, 1.5), track.height())
            shade, shape = theme.shade(LAYER_COLOURS[layer]), QPainterPath()
            shape.addRoundedRect(area, min(4, area.width() / 2), 4)
            painter.setOpacity(1 if marked in (None, layer) else 0.4)
            painter.fillPath(shape, shade)
            text = numbers.compact(size)
            if area.width() > painter.fontMetrics().horizontalAdvance(text) + 6:
                is_light = 0.3 * shade.redF() + 0.59 * shade.greenF() + 0.11 * shade.blueF() > 0.5
                on_shade = "#10151d" if is_light else "white"
                painter.setOpacity(1)
                painter.setPen(QColor(on_shade if marked in (None, layer) else theme.colors().text))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)


class LayerBars(pg.GraphicsView):  # type: ignore[misc]
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__(background=None)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Tokens by layer, now and after")
        self._bars = (_Bar(0), _Bar(1))
        for bar in self._bars:
            self.addItem(bar)
        self.autoPixelRange = False
        self._tip = HoverTip(self.viewport())
        self.scene().sigMouseMoved.connect(self._hover)
        self.scene().sigMouseClicked.connect(self._click)

    def set_tokens(self, now: _Tokens, after: _Tokens) -> None:
        length = max(1, *(sum(max(size, 0) for size in tokens.values()) for tokens in (now, after)))
        for bar, tokens in zip(self._bars, (now, after), strict=True):
            bar.set_tokens(tokens, length)
        if self.range != (wanted := QRectF(0, 0, length, 2)):
            self.setRange(wanted, padding=0)

    def mark(self, layer: Layer | None) -> None:
        for bar in self._bars:
            if bar.marked is not layer:
                bar.marked = layer
                bar.update()

    def wheelEvent(self, event: Any) -> None:
        event.ignore()

    def _part_at(self, at: QPointF) -> tuple[Layer, int] | None:
        parts = self._bars[at.y() >= 1].parts
        return next(((layer, size) for layer, start, size in parts if start <= at.x() < start + size), None)

    def _hover(self, at: QPointF) -> None:
        part = self._part_at(at)
        self._tip.show(f"{part[0]}: {numbers.count(part[1])} tokens" if part else "")

    def _click(self, event: Any) -> None:
        if part := self._part_at(event.scenePos()):
            self.chosen.emit(part[0])
