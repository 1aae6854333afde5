"""History as charts, for the Usage page and its report."""

from collections.abc import Callable
from datetime import date
from typing import TYPE_CHECKING

from tare.core.history import trends
from tare.core.history.history import Conversation, Span
from tare.core.history.totals import Totals
from tare.core.history.usage import Usage
from tare.core.report.document import BarChart, LineChart, Series, Unit
from tare.core.report.palette import AMBER, BLUE, GREEN, ROSE, SKY, SLATE, VERMILION, Colour

if TYPE_CHECKING:
    from tare.core.history.compaction import Study

_Part = tuple[str, Colour, Callable[[Totals], float | None]]

ACTIVITY = "Prompts and calls"
MEASURES: dict[str, tuple[Unit, list[_Part]]] = {
    "Weighted input": (
        Unit.COMPACT,
        [
            ("Baseline", AMBER, lambda totals: totals.baseline),
            ("Conversation", BLUE, lambda totals: totals.weighted_input - totals.baseline),
        ],
    ),
    "Weighted input a call": (Unit.COMPACT, [("A call", BLUE, lambda totals: totals.per_call)]),
    "Weighted input a prompt": (Unit.COMPACT, [("A prompt", BLUE, lambda totals: totals.per_prompt)]),
    "Tokens": (
        Unit.COMPACT,
        [
            ("Cache read", SKY, lambda totals: totals.cache_read),
            ("Cache write", BLUE, lambda totals: totals.cache_write),
            ("Input", AMBER, lambda totals: totals.input),
            ("Output", ROSE, lambda totals: totals.output),
        ],
    ),
    "Money": (Unit.MONEY, [("Money", GREEN, lambda totals: totals.dollars)]),
    ACTIVITY: (
        Unit.COUNT,
        [("Prompts", AMBER, lambda totals: totals.prompts), ("Calls", BLUE, lambda totals: totals.calls)],
    ),
}


def timeline(usage: Usage, weekly: bool, measure: str = "Weighted input") -> BarChart:
    """Activity, whatever the measure, where there are no token counts."""
    whole, periods = usage.history.totals, usage.timeline(weekly)
    measure = measure if whole.recorded else ACTIVITY
    unit, parts = MEASURES[measure]
    if measure == "Weighted input" and not whole.baseline:
        parts = [(measure, *parts[-1][1:])]
    series = [Series(name, [value(totals) for totals in periods.values()], colour) for name, colour, value in parts]
    title, labels = f"{measure} each {'week' if weekly else 'day'}", [f"{day.day} {day:%b}" for day in periods]
    return BarChart(title, labels, series, unit, stacked=measure != ACTIVITY)


def bands(usage: Usage) -> BarChart:
    shares = Series("Share of weighted input", [band.share for band in usage.bands], BLUE)
    return BarChart("Spend by context size", [band.label for band in usage.bands], [shares], Unit.PERCENT)


def first_calls(usage: Usage, with_changes: bool = False) -> LineChart:
    """Where a format cannot draw upright lines, `with_changes` marks the changes by dots along the top."""
    series = [_dots(usage, "First call", [(call.at, call.tokens) for call in usage.first_calls], AMBER)]
    if with_changes and usage.changes:
        top = max(call.tokens for call in usage.first_calls) * 8 // 7  # Clear of the highest dot.
        series.append(_dots(usage, "Tare's changes", [(change.at, top) for change in usage.changes], SLATE))
    return _over_time(usage, "Size of the first call", series)


def peaks(usage: Usage) -> LineChart:
    dots = _dots(usage, "Peak", [(each.start, each.peak) for each in usage.sized], BLUE)
    return _over_time(usage, "Peak context of each conversation", [dots])


def curve(usage: Usage, conversation: Conversation) -> LineChart:
    points = dict(enumerate(trends.curve(usage.history, conversation.id), 1))
    dots = {call: point.context for call, point in points.items() if point.compacted}
    series = [Series("Context", [point.context for point in points.values()], BLUE, list(points))]
    series += [Series("Compaction", list(dots.values()), VERMILION, list(dots), joined=False)] if dots else []
    return LineChart(f"One conversation, begun on {date.fromtimestamp(conversation.start)}", series, x_title="Call")


def windows(study: "Study") -> LineChart:
    """The first series has every window, in the order of `study.outcomes`."""
    picked = [("Windows", BLUE, study.outcomes), ("Now", AMBER, [study.current])]
    picked += [("Recommended", GREEN, [study.recommended])] if study.recommended else []
    series = [
        Series(name, [one.weighted for one in some], colour, [one.compactions for one in some], joined=len(some) > 1)
        for name, colour, some in picked
    ]
    return LineChart("Weighted tokens under each window", series, x_title="Compactions", x_unit=Unit.COUNT)


def periods(usage: Usage, first: Span, second: Span) -> BarChart:
    series = []
    for span, colour in ((first, SLATE), (second, BLUE)):
        days = usage.any_day.narrow(span.first, span.last).by_day()
        measure = "weighted_input" if usage.any_day.totals.recorded else "calls"
        by_place = {(day - span.first).days: getattr(totals, measure) for day, totals in days.items()}
        series.append((span.label, colour, by_place))
    length = max((place + 1 for _, _, values in series for place in values), default=0)
    return BarChart(
        f"{'Weighted input' if usage.any_day.totals.recorded else 'Calls'}, day by day",
        [f"Day {place + 1}" for place in range(length)],
        [Series(name, [values.get(place, 0) for place in range(length)], colour) for name, colour, values in series],
        stacked=False,
    )


def _dots(usage: Usage, name: str, points: list[tuple[float, int]], colour: Colour) -> Series:
    return Series(name, [size for _, size in points], colour, [usage.days_in(at) for at, _ in points], joined=False)


def _over_time(usage: Usage, title: str, series: list[Series]) -> LineChart:
    return LineChart(title, series, x_title=f"Days from {usage.moment_at(0).date()}")
