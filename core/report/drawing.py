"""Lays a chart out as plain shapes, which the web page and the PDF both draw. The origin is at the top left."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from tare.core.report.document import BarChart, Chart, LineChart, Series, Unit
from tare.core.report.palette import SERIES_COLOURS, Colour

WIDTH = 760
FONT_SIZE = 12
_CHAR = 6.8  # A generous width for one character, as the reader's fonts are not known.
_HEIGHT = 240
_LONGEST_LABEL = 30

Scale = Callable[[float], float]


@dataclass(frozen=True)
class Bar:
    x: float
    y: float
    width: float
    height: float
    colour: Colour
    tip: str


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    colour: Colour
    tip: str


@dataclass(frozen=True)
class Line:
    """Without a colour, it is a line of the grid."""

    points: Sequence[tuple[float, float]]
    colour: Colour | None = None


@dataclass(frozen=True)
class Label:
    """`y` is the middle of the text."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"]
    strong: bool = False


@dataclass
class Drawing:
    """Painted in the order of the fields."""

    height: float = _HEIGHT
    lines: list[Line] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)


def draw(chart: Chart) -> Drawing:
    drawing = Drawing()
    if isinstance(chart, LineChart):
        _lines(drawing, chart)
    elif chart.horizontal:
        _horizontal_bars(drawing, chart)
    else:
        _upright_bars(drawing, chart)
    if len(chart.series) > 1:
        _legend(drawing, chart)
    return drawing


def _coloured(chart: Chart) -> list[tuple[Series, Colour]]:
    return [(one, one.colour or SERIES_COLOURS[n % len(SERIES_COLOURS)]) for n, one in enumerate(chart.series)]


def _spans(chart: BarChart) -> Iterator[tuple[int, int, float, float, Colour, str]]:
    """Each bar's category, its lane within that, its two ends, its colour and its tip."""
    for index, category in enumerate(chart.categories):
        reached = {True: 0.0, False: 0.0}
        for lane, (series, colour) in enumerate(_coloured(chart)):
            if value := series.values[index]:
                start = reached[value > 0] if chart.stacked else 0.0
                reached[value > 0] = start + value
                tip = f"{category}, {series.name}: {_exact(chart.unit).write(value)}"
                yield index, 0 if chart.stacked else lane, start, start + value, colour, tip


def _horizontal_bars(drawing: Drawing, chart: BarChart) -> None:
    spans = list(_spans(chart))
    lanes = 1 if chart.stacked else len(chart.series)
    thick = 38 if lanes * len(chart.categories) <= 3 else 18
    row = lanes * (thick + 2) + 10
    names = [_shortened(name) for name in chart.categories]
    left = _CHAR * max(map(len, names), default=0) + 14
    ends = [0, *(span[3] for span in spans)]
    x = _scale(min(ends), max(ends), left, WIDTH - 70)
    reached: dict[tuple[int, int], float] = {}
    for index, lane, start, end, colour, tip in spans:
        low, high = sorted((x(start), x(end)))
        drawing.bars.append(Bar(low, index * row + lane * (thick + 2), max(high - low - 1, 0.8), thick, colour, tip))
        reached[index, lane] = max(high, reached.get((index, lane), 0))
    for index, name in enumerate(names):
        drawing.labels.append(Label(left - 12, index * row + (row - 12) / 2, name, "end"))
        values = [series.values[index] for series in chart.series]
        known = [value for value in values if value is not None]
        for lane, value in enumerate([sum(known) if known else None] if chart.stacked else values):
            place = (reached.get((index, lane), x(0)) + 8, index * row + lane * (thick + 2) + thick / 2)
            drawing.labels.append(Label(*place, chart.unit.write(value), "start", strong=True))
    drawing.height = row * len(names)


def _upright_bars(drawing: Drawing, chart: BarChart) -> None:
    spans = list(_spans(chart))
    left, y = _value_axis(drawing, [span[3] for span in spans], chart.unit)
    slot = _category_axis(drawing, chart.categories, left)
    lanes = 1 if chart.stacked else max(len(chart.series), 1)
    thick = min(slot * 0.76 / lanes, 44)
    for index, lane, start, end, colour, tip in spans:
        top, bottom = sorted((y(start), y(end)))
        x = left + slot * (index + 0.5) + thick * (lane - lanes / 2)
        drawing.bars.append(Bar(x, top, thick * 0.94, bottom - top, colour, tip))


def _lines(drawing: Drawing, chart: LineChart) -> None:
    left, y = _value_axis(drawing, [v for one in chart.series for v in one.values if v is not None], chart.unit)
    if chart.categories:
        slot = _category_axis(drawing, chart.categories, left)
        x = _scale(0, 1, left + slot / 2, left + slot * 1.5)
    else:
        ticks = _ticks([place for one in chart.series for place in one.x or range(len(one.values))] or [0])
        x = _scale(ticks[0], ticks[-1], left + 8, WIDTH - 28)
        drawing.labels += [Label(x(tick), _HEIGHT - 12, chart.x_unit.write(tick), "middle") for tick in ticks]
    if chart.x_title:
        drawing.labels.append(Label((left + WIDTH) / 2, _HEIGHT + 8, chart.x_title, "middle"))
        drawing.height += 20
    for series, colour in _coloured(chart):
        pairs = zip(series.x or range(len(series.values)), series.values, strict=True)
        for _, run in groupby(pairs, key=lambda pair: pair[1] is None):
            dots = [
                Dot(x(place), y(value), colour, f"{series.name}: {_exact(chart.unit).write(value)}")
                for place, value in run
                if value is not None
            ]
            if series.joined and len(dots) > 1:
                drawing.lines.append(Line([(dot.x, dot.y) for dot in dots], colour))
            if not series.joined or len(dots) == 1 or len(series.values) <= 20:
                drawing.dots += dots


def _value_axis(drawing: Drawing, values: list[float], unit: Unit) -> tuple[float, Scale]:
    ticks = _ticks([0, *values])
    left = _CHAR * max(len(unit.write(tick)) for tick in ticks) + 12
    y = _scale(ticks[0], ticks[-1], _HEIGHT - 28, 10)
    for tick in ticks:
        drawing.lines.append(Line([(left, y(tick)), (WIDTH, y(tick))]))
        drawing.labels.append(Label(left - 8, y(tick), unit.write(tick), "end"))
    return left, y


def _category_axis(drawing: Drawing, categories: Sequence[str], left: float) -> float:
    """Names as many categories as fit, and gives the width of one."""
    names = [_shortened(name) for name in categories]
    slot = (WIDTH - left) / max(len(names), 1)
    room = _CHAR * max(map(len, names), default=0) + 10
    for index in range(0, len(names), math.ceil(room / slot)):
        if (x := left + slot * (index + 0.5)) + _CHAR * len(names[index]) / 2 <= WIDTH:
            drawing.labels.append(Label(x, _HEIGHT - 12, names[index], "middle"))
    return slot


def _legend(drawing: Drawing, chart: Chart) -> None:
    """On one line where that fits, else in even columns."""
    widths = [34 + _CHAR * len(_shortened(series.name)) for series in chart.series]
    if sum(widths) > WIDTH:
        widths = [max(widths)] * len(widths)
    x, y = 0.0, drawing.height + 14
    for (series, colour), width in zip(_coloured(chart), widths, strict=True):
        if x + width > WIDTH:
            x, y = 0, y + 20
        drawing.bars.append(Bar(x, y - 5, 10, 10, colour, series.name))
        drawing.labels.append(Label(x + 16, y, _shortened(series.name), "start"))
        x += width
    drawing.height = y + 10


def _ticks(values: Sequence[float]) -> list[float]:
    """Round figures that span the values."""
    low, high = min(values), max(values)
    high = high if high > low else low + 5
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if (high - low) / (power * factor) <= 5)
    return [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _scale(low: float, high: float, start: float, end: float) -> Scale:
    return lambda value: start + (value - low) / (high - low or 1) * (end - start)


def _exact(unit: Unit) -> Unit:
    return Unit.COUNT if unit is Unit.COMPACT else unit


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…"
