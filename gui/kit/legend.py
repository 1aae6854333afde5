"""The key to a chart's colours."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tare.core.report.palette import Colour
from tare.gui.kit import theme

_SWATCH, _SPACING, _WIDEST = 14, 14, 240


class Legend(QWidget):
    """It wraps onto more lines as it needs."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[tuple[str, Colour]] = []
        self._sizes: list[QSize] = []
        self.setFont(theme.font("small"))
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Minimum)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def set_entries(self, entries: Sequence[tuple[str, Colour]]) -> None:
        if list(entries) != self._entries:
            self._entries = list(entries)
            metrics = self.fontMetrics()
            widths = (min(metrics.horizontalAdvance(name), _WIDEST) for name, _ in entries)
            self._sizes = [QSize(_SWATCH + width, metrics.height() + 2) for width in widths]
            self.setAccessibleName(", ".join(name for name, _ in entries))
            self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, self.heightForWidth(10**6))

    def heightForWidth(self, width: int) -> int:
        return max((place.bottom() + 1 for place in self._places(width)), default=0)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for (name, colour), place in zip(self._entries, self._places(self.width()), strict=True):
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.shade(colour))
                painter.drawRoundedRect(QRectF(place.left(), place.center().y() - 3.5, 9, 9), 2.5, 2.5)
                painter.setPen(QColor(theme.colors().muted))
                text = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _WIDEST)
                painter.drawText(place.adjusted(_SWATCH, 0, _SPACING, 0), Qt.AlignmentFlag.AlignVCenter, text)

    def _places(self, width: int) -> list[QRect]:
        at, places = QPoint(), []
        for size in self._sizes:
            if at.x() and at.x() + size.width() > width:
                at = QPoint(0, at.y() + size.height())
            places.append(QRect(at, size))
            at += QPoint(size.width() + _SPACING, 0)
        return places
