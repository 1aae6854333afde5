"""Rows and columns in one call, on one scale of spacing."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

GAP = 12
PAGE_MARGINS = (16, 0, 16, 14)
STRETCH = None

Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | int | None
"""A widget or a layout, one with its stretch factor, a fixed space, or `STRETCH`."""
Margins = int | tuple[int, int, int, int]
_Box = TypeVar("_Box", bound=QBoxLayout)


def row(*parts: Part, gap: int = 8, margins: Margins = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, gap, margins)


def column(*parts: Part, gap: int = GAP, margins: Margins = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, gap, margins)


def add(box: QBoxLayout, *parts: Part) -> None:
    for part in parts:
        inner, stretch = part if isinstance(part, tuple) else (part, 0)
        if inner is None:
            box.addStretch(1)
        elif isinstance(inner, int):
            box.addSpacing(inner)
        elif isinstance(inner, QLayout):
            box.addLayout(inner, stretch)
        else:
            box.addWidget(inner, stretch)


def clear(box: QLayout) -> None:
    while item := box.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


class Island(QWidget):
    """A strip whose figures change often. Laying it out again leaves the rest of the window alone."""

    def __init__(self, inner: QWidget) -> None:
        super().__init__()
        self._inner = inner
        inner.setParent(self)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            height = max(self._inner.heightForWidth(self.width()), self._inner.minimumSizeHint().height())
            self._inner.resize(self.width(), height)
            self.setFixedHeight(height)
        return super().event(event)


def holding(box: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(box)
    return widget


def scrolling(box: QLayout) -> QScrollArea:
    """It scrolls up and down only, and shows what is behind it."""
    content = holding(box)
    content.setObjectName("scrolled")
    area = QScrollArea()
    area.viewport().setObjectName("scrolled-port")
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    area.setWidget(content)
    return area


def tab_in_order(box: QLayout) -> None:
    """As they are laid out. Qt goes by when a widget was added, so what comes later would come last."""
    for first, second in pairwise(_tab_stops(box)):
        QWidget.setTabOrder(first, second)


def _tab_stops(box: QLayout) -> Iterator[QWidget]:
    for item in filter(None, map(box.itemAt, range(box.count()))):
        if inner := item.layout():
            yield from _tab_stops(inner)
        elif widget := item.widget():
            if widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
                yield widget
            content = widget.widget() if isinstance(widget, QScrollArea) else widget
            if content and (inner := content.layout()):
                yield from _tab_stops(inner)
            else:
                yield from widget.findChildren(QAbstractButton)


def rule(upright: bool = False) -> QFrame:
    line = QFrame()
    line.setObjectName("rule")
    (line.setFixedWidth if upright else line.setFixedHeight)(1)
    return line


def _filled(box: _Box, parts: tuple[Part, ...], gap: int, margins: Margins) -> _Box:
    box.setSpacing(gap)
    box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    add(box, *parts)
    return box
