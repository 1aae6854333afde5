"""Draws the reports' charts in the window, so a page and its export show the same. pyqtgraph is slow to import."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import cycle
from typing import Any, NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tare.core.report.document import BarChart, Chart, LineChart, Series, Unit
from tare.core.report.palette import SERIES_COLOURS, Colour
from tare.gui.kit import numbers, steps, theme
from tare.gui.kit.layout import column, holding
from tare.gui.kit.legend import Legend
from tare.gui.kit.text import HoverTip, Label

_WIDEST_NAME = 200


def write(unit: Unit, value: float | None, signed: bool = False) -> str:
    """`Unit.write`, in the user's locale."""
    return str(getattr(numbers, Unit.NUMBER if unit is Unit.TEXT else unit)(value, signed))


def bare_plot(**axes: Any) -> Any:
    """A plot with no background, menu, buttons or zoom."""
    plot = pg.PlotWidget(background=None, enableMenu=False, axisItems=axes)
    plot.setAntialiasing(True)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    plot.wheelEvent = lambda event: event.ignore()  # The page scrolls instead.
    return plot


def _coloured(chart: Chart) -> list[tuple[Series, Colour]]:
    spare = cycle(SERIES_COLOURS)
    return [(series, series.colour or next(spare)) for series in chart.series]


class _Point(NamedTuple):
    series: int
    position: int
    x: float
    y: float


class _Axis(pg.AxisItem):  # type: ignore[misc]
    """Round steps, or the names of categories, thinned out until they fit."""

    def __init__(self, side: str) -> None:
        super().__init__(side)
        self.names: Sequence[str] = ()
        self.write: Callable[[float], str] = str
        self.setStyle(tickFont=theme.font("small"), tickLength=0, tickTextOffset=7, hideOverlappingLabels=False)

    def boundingRect(self) -> Any:
        # pyqtgraph drops a label that reaches past the end of its axis.
        return super().boundingRect().adjusted(-24, -10, 24, 10)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        metrics = QFontMetrics(self.style["tickFont"])
        if self.names:
            widest = min(max(map(metrics.horizontalAdvance, self.names)), _WIDEST_NAME)
            room = metrics.height() if self.orientation == "left" else widest + 16
            return [(1, list(range(0, len(self.names), math.ceil(room * (abs(high - low) or 1) / max(size, 1)))))]
        widest = max(metrics.horizontalAdvance(self.write(end)) for end in (math.floor(low), math.ceil(high)))
        rough = (high - low or 1) / max(size / (28 if self.orientation == "left" else max(widest + 20, 70)), 1)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
        return [(step, [step * each for each in range(math.ceil(low / step), math.floor(high / step) + 1)])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if not self.names:
            return [self.write(value) for value in values]
        metrics = QFontMetrics(self.style["tickFont"])
        return [metrics.elidedText(self.names[int(at)], Qt.TextElideMode.ElideRight, _WIDEST_NAME) for at in values]


class _MarkName(pg.InfLineLabel):  # type: ignore[misc]
    def valueChanged(self) -> None:
        self.updatePosition()  # pyqtgraph's own would also write the line's value over the name.


class ChartView(QWidget):
    """A legend over a plot, with values on hover. Put it in a `Card`, which gives it its title."""

    clicked = Signal(int, int)
    """The number of the series, and of the category or point."""

    def __init__(self, height: int = 220) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self._marks: Sequence[tuple[float, str]] = ()
        self._x_text: Callable[[float], str] | None = None
        self._points: list[_Point] = []
        self._lines: list[tuple[Any, str]] = []
        self._due = self._queued = False
        self._box = column()
        self._slot = holding(self._box)
        self.set_height(height)
        self._legend, self._x_title = Legend(), Label("", "caption")
        self._x_title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(self._legend, (self._slot, 1), self._x_title, gap=4))
        theme.current().changed.connect(self._outdate)

    @cached_property
    def plot(self) -> Any:
        """It takes longer to make than the rest of a page, so it waits until it is in view."""
        self._left, self._bottom = _Axis("left"), _Axis("bottom")
        plot = bare_plot(left=self._left, bottom=self._bottom)
        plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        plot.getPlotItem().setContentsMargins(0, 8, 18, 0)
        self._tip = HoverTip(plot.viewport())
        plot.scene().sigMouseMoved.connect(self._hover)
        plot.scene().sigMouseClicked.connect(self._click)
        plot.getViewBox().sigResized.connect(self._name_marks)
        return plot

    def set_height(self, least: int) -> None:
        self._slot.setMinimumHeight(least)

    def set_chart(
        self, chart: Chart, *, marks: Sequence[tuple[float, str]] = (), x_text: Callable[[float], str] | None = None
    ) -> None:
        """`marks` are named upright lines, at an `x` or a category's number. `x_text` writes an `x`, say as a date."""
        self.chart, self._marks, self._x_text = chart, marks, x_text
        self.setAccessibleName(chart.title)
        self._legend.set_entries([(series.name, colour) for series, colour in _coloured(chart) if chart.series[1:]])
        self._x_title.set(chart.x_title if isinstance(chart, LineChart) else "")
        self._outdate()

    def describe(self, series: int, position: int) -> str:
        """What hovering shows."""
        chart = self.chart
        assert chart is not None
        if chart.categories:
            title, shown = chart.categories[position], chart.series
        else:
            title, shown = self._write_x(chart.series[series].x[position]), [chart.series[series]]
        unit = Unit.COUNT if chart.unit is Unit.COMPACT else chart.unit
        values = [(each.name, each.values[position]) for each in shown if position < len(each.values)]
        return "\n".join([title, *(f"{name}: {write(unit, value)}" for name, value in values if value is not None)])

    def showEvent(self, event: QShowEvent) -> None:
        if self._due:
            self._outdate()

    def _outdate(self) -> None:
        self._points, self._due = [], True
        if self.isVisible() and self.chart and not self._queued:
            self._queued = True
            steps.run(self, self._drawing())

    def _drawing(self) -> steps.Steps:
        yield from steps.pause()  # What is around it shows first.
        plot = self.plot
        yield
        self._due = self._queued = False
        self._draw()
        if plot.parentWidget() is None:
            yield
            self._box.addWidget(plot)
            yield from steps.pause()

    def _write_x(self, x: float) -> str:
        unit = self.chart.x_unit if isinstance(self.chart, LineChart) else Unit.NUMBER
        return self._x_text(x) if self._x_text else write(unit, x)

    def _draw(self) -> None:
        chart = self.chart
        assert chart is not None
        self.plot.clear()
        coloured = _coloured(chart)
        if isinstance(chart, BarChart):
            self._draw_bars(chart, coloured)
        else:
            self._draw_lines(coloured)
        self._lines, colors = [], theme.colors()
        for x, name in sorted(self._marks, key=lambda mark: mark[0]):
            line = pg.InfiniteLine(x, pen=pg.mkPen(colors.faint, style=Qt.PenStyle.DashLine))
            line.label = _MarkName(line, position=0.96, color=colors.muted, fill=colors.card, anchors=[(0.5, 0.5)] * 2)
            line.label.setFont(theme.font("small"))
            self.plot.addItem(line)
            self._lines.append((line, name))
        self._fit_axes(chart)
        self._name_marks()

    def _name_marks(self) -> None:
        """Lines too close together for a name each share one: the first's to the last's."""
        box, metrics = self.plot.getViewBox(), QFontMetrics(theme.font("small"))
        low, high = box.viewRange()[0]
        runs: list[tuple[Any, str, str]] = []

        def place(line: Any) -> float:
            return float((line.value() - low) / (high - low) * box.width())

        def written(first: str, last: str) -> str:
            return "–".join(dict.fromkeys((first, last)))

        for line, name in self._lines:
            line.label.setText("")
            line.label.hide()
            line.setZValue(0)
            runs.append((line, name, name))
            while len(runs) > 1:
                room = sum(metrics.horizontalAdvance(written(*run[1:])) for run in runs[-2:]) / 2 + 10
                if place(runs[-1][0]) - place(runs[-2][0]) >= room:
                    break
                runs[-2:] = [(*runs[-2][:2], name)]
        for line, first, last in runs:
            line.label.setText(written(first, last))
            line.label.setVisible(True)
            line.setZValue(1)

    def _draw_bars(self, chart: BarChart, coloured: list[tuple[Series, Colour]]) -> None:
        ends: dict[tuple[int, bool], float] = {}
        thickness = 0.66 if chart.stacked else 0.76 / max(len(coloured), 1)
        for number, (series, colour) in enumerate(coloured):
            shift = 0 if chart.stacked else (number - (len(coloured) - 1) / 2) * thickness
            bars = []
            for position, value in enumerate(series.values):
                if value is not None:
                    start = ends.get((position, value < 0), 0) if chart.stacked else 0
                    ends[position, value < 0] = start + value
                    bars.append((position + shift, start, start + value))
                    self._points.append(_Point(number, position, position + shift, start + value))
            if bars:
                keys = ("y", "x0", "x1", "height") if chart.horizontal else ("x", "y0", "y1", "width")
                shape = dict(zip(keys, (*zip(*bars, strict=True), thickness), strict=True))
                self.plot.addItem(pg.BarGraphItem(**shape, brush=theme.shade(colour), pen=pg.mkPen(None)))

    def _draw_lines(self, coloured: list[tuple[Series, Colour]]) -> None:
        for number, (series, colour) in enumerate(coloured):
            xs, shade = list(series.x or range(len(series.values))), theme.shade(colour)
            pairs = enumerate(zip(xs, series.values, strict=True))
            self._points += [_Point(number, position, x, y) for position, (x, y) in pairs if y is not None]
            if any(value is not None for value in series.values):
                self.plot.plot(
                    xs,
                    [math.nan if value is None else value for value in series.values],
                    connect="finite",
                    antialias=True,
                    pen=pg.mkPen(shade, width=2) if series.joined else None,
                    symbol="o" if not series.joined or len(xs) <= 32 else None,
                    symbolSize=7 if series.joined or len(xs) > 60 else 9,
                    symbolBrush=shade,
                    symbolPen=pg.mkPen(theme.colors().card),
                )

    def _fit_axes(self, chart: Chart) -> None:
        lying = self._lying()
        along, across = (self._left, self._bottom) if lying else (self._bottom, self._left)
        along.names, across.names = chart.categories, ()
        across.write = lambda value: write(chart.unit, value)
        along.write = self._write_x
        for axis in (along, across):
            axis.setZValue(-1000)
            axis.setPen(QColor(Qt.GlobalColor.transparent))
            axis.setTickPen(theme.colors().border)
            axis.setTextPen(theme.colors().muted)
            axis.setGrid(255 if axis is across else False)
        xs = [point.x for point in self._points] + [x for x, _ in self._marks] or [0]
        ys = [0, *(point.y for point in self._points)]
        margin = (max(xs) - min(xs)) * 0.03 or 1
        span = (-0.6, len(chart.categories) - 0.4) if chart.categories else (min(xs) - margin, max(xs) + margin)
        height = max(ys) - min(ys) or 1
        reach = (min(ys) - height * 0.02, min(ys) + height * (1.2 if self._marks else 1.08))
        self.plot.invertY(lying)
        self.plot.setRange(xRange=reach if lying else span, yRange=span if lying else reach, padding=0)

    def _lying(self) -> bool:
        return isinstance(self.chart, BarChart) and self.chart.horizontal

    def _nearest(self, at: QPointF) -> _Point | None:
        box = self.plot.getViewBox()
        if not self.chart or not self._points or not box.sceneBoundingRect().contains(at):
            return None
        place, (wide, high) = box.mapSceneToView(at), box.viewPixelSize()
        x, y = (place.y(), place.x()) if self._lying() else (place.x(), place.y())
        if isinstance(self.chart, BarChart):
            return min(self._points, key=lambda point: (abs(point.x - x), point.y < y, abs(point.y - y)))
        return min(self._points, key=lambda point: math.hypot(3 * (point.x - x) / wide, (point.y - y) / high))

    def _hover(self, at: QPointF) -> None:
        point = self._nearest(at)
        self._tip.show(self.describe(point.series, point.position) if point else "")

    def _click(self, event: Any) -> None:
        if point := self._nearest(event.scenePos()):
            self.clicked.emit(point.series, point.position)
