"""History as tables and charts. The page, the command and the exported report all show these."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from tare.core.costs.figures import compact, count, money, number, percent
from tare.core.history import trends
from tare.core.history.history import Conversation, Span
from tare.core.history.totals import Totals
from tare.core.history.usage import Usage
from tare.core.report import palette
from tare.core.report.document import (
    BarChart,
    Block,
    Bullets,
    Cell,
    Column,
    Document,
    Figure,
    LineChart,
    Paragraph,
    Section,
    Series,
    Table,
    Unit,
)

if TYPE_CHECKING:
    from tare.core.history.compaction import Study

NOT_RECORDED = "not recorded"
WEIGHTS = (
    "Weighted input counts fresh input 1×, cache writes 1.25× (2× when kept for an hour) and cache reads 0.1×. Money "
    "is at API prices; subscribers pay in usage limits instead."
)
_MEASURES = (
    ("Prompts", Unit.COUNT, "prompts"),
    ("Calls", Unit.COUNT, "calls"),
    ("Input", Unit.COMPACT, "input"),
    ("Cache write", Unit.COMPACT, "cache_write"),
    ("Cache read", Unit.COMPACT, "cache_read"),
    ("Output", Unit.COMPACT, "output"),
    ("Weighted", Unit.COMPACT, "weighted_input"),
    ("Per call", Unit.COMPACT, "per_call"),
    ("Per prompt", Unit.COMPACT, "per_prompt"),
    ("Baseline", Unit.PERCENT, "baseline_share"),
    ("Money", Unit.MONEY, "dollars"),
)
_ACTIVITY = 2  # So many of the measures need no token counts.


def headline(usage: Usage) -> list[Figure]:
    totals = usage.history.totals
    activity = [
        Figure("Prompts", count(totals.prompts)),
        Figure("Calls", count(totals.calls), f"{number(totals.turns)} a prompt" if totals.turns else ""),
    ]
    if not totals.recorded:
        return [*activity, Figure("Tokens", NOT_RECORDED)]
    share = Figure("Baseline's share", percent(totals.baseline_share), "of weighted input")
    return [
        *activity,
        Figure("Weighted input", compact(totals.weighted_input), f"{compact(totals.per_call)} a call"),
        *([share] if totals.baseline_share else []),
        Figure("Money", money(totals.dollars), "at API prices" if usage.history.index else "from the export"),
    ]


def totals_tables(usage: Usage) -> dict[str, Table]:
    """By what they are grouped by."""
    groups: dict[str, Mapping[str, Totals]] = {
        "Week": {str(day): totals for day, totals in usage.weeks.items()},
        "Day": {str(day): totals for day, totals in usage.days.items()},
        "Project": {str(folder or "unknown"): totals for folder, totals in usage.projects.items()},
        "Model": {model or "unknown": totals for model, totals in usage.models.items()},
    }
    return {
        title: Table(
            [Column(title), *(Column(name, unit) for name, unit, _ in _MEASURES)],
            [_cells(name, totals) for name, totals in group.items()],
            _cells("Total", usage.history.totals),
        )
        for title, group in groups.items()
    }


def _cells(name: str, totals: Totals) -> list[Cell]:
    values = [getattr(totals, field) for _, _, field in _MEASURES]
    if not totals.recorded:
        values[_ACTIVITY:] = [NOT_RECORDED] * (len(values) - _ACTIVITY)
    return [name, *values]


def timeline_chart(usage: Usage, weekly: bool) -> BarChart:
    periods = usage.timeline(weekly)
    labels, each = [short_date(day) for day in periods], "each week" if weekly else "each day"
    if not usage.history.totals.recorded:
        calls = Series("Calls", [totals.calls for totals in periods.values()], palette.BLUE)
        prompts = Series("Prompts", [totals.prompts for totals in periods.values()], palette.AMBER)
        return BarChart(f"Activity {each}", labels, [prompts, calls], Unit.COUNT, stacked=False)
    rest = [totals.weighted_input - totals.baseline for totals in periods.values()]
    series = [Series("Weighted input", rest, palette.BLUE)]
    if usage.history.totals.baseline:
        baseline = Series("Baseline", [totals.baseline for totals in periods.values()], palette.AMBER)
        series = [baseline, Series("The conversation", rest, palette.BLUE)]
    return BarChart(f"Weighted input {each}", labels, series)


def bands_chart(usage: Usage) -> BarChart:
    shares = Series("Share of weighted input", [band.share for band in usage.bands], palette.BLUE)
    return BarChart("Spend by context size", [band.label for band in usage.bands], [shares], Unit.PERCENT)


def changes_table(usage: Usage) -> Table:
    columns = [Column("Date"), Column("Change"), Column("Project")]
    columns += [Column("Saving promised", Unit.COUNT), Column("Saving seen", Unit.COUNT), Column("Conversations")]
    rows: list[list[Cell]] = [
        [
            str(date.fromtimestamp(change.at)),
            change.title,
            change.project.name,
            change.promised,
            change.seen if change.seen is not None else "not yet" if change.before else None,
            f"{change.before} before, {change.after} after",
        ]
        for change in usage.changes
    ]
    return Table(columns, rows)


def conversations_table(conversations: Sequence[Conversation]) -> Table:
    columns = [Column("Started"), Column("Project"), Column("Model"), Column("Prompts", Unit.COUNT)]
    columns += [Column("Calls", Unit.COUNT), Column("Peak", Unit.COMPACT), Column("Weighted", Unit.COMPACT)]
    rows: list[list[Cell]] = [
        [
            f"{datetime.fromtimestamp(each.start):%Y-%m-%d %H:%M}",
            project_name(each.project),
            each.model or "unknown",
            each.totals.prompts,
            each.totals.calls,
            *([each.peak, each.totals.weighted_input] if each.totals.recorded else [NOT_RECORDED] * 2),
            each.totals.dollars,
        ]
        for each in conversations
    ]
    return Table([*columns, Column("Money", Unit.MONEY)], rows)


def periods_table(usage: Usage, first: Span, second: Span) -> Table:
    rows: list[list[Cell]] = [
        [row.name, Unit(row.unit).write(row.first), Unit(row.unit).write(row.second), row.change]
        for row in trends.compare_periods(usage.any_day, first, second)
    ]
    spans = (Column(str(span), Unit.NUMBER) for span in (first, second))
    return Table([Column("Measure"), *spans, Column("Change", Unit.PERCENT, signed=True)], rows)


def windows_table(study: "Study") -> Table:
    columns = [Column("Window"), Column("Weighted", Unit.COMPACT), Column("Saving", Unit.PERCENT)]
    columns += [Column("Compactions", Unit.COUNT), Column("Long conversations hit", Unit.PERCENT)]
    rows: list[list[Cell]] = [
        [
            each.label + " (now)" * (each == study.current) + " (recommended)" * (each == study.recommended),
            *(each.weighted, each.saving, each.compactions, each.hit, each.minutes),
        ]
        for each in study.outcomes
    ]
    return Table([*columns, Column("Minutes waiting", Unit.COUNT)], rows)


def study_notes(study: "Study") -> list[str]:
    return [study.advice, *([study.avoided.sentence] if study.avoided else []), study.assumptions]


def study_json(study: "Study") -> dict[str, object]:
    avoided = study.avoided
    return {
        "window": study.current.window,
        "recommended": study.recommended and study.recommended.window,
        "actual": study.actual,
        "replay_error": study.error,
        "avoided": avoided and {**asdict(avoided), "since": str(avoided.since)},
        "outcomes": [asdict(outcome) for outcome in study.outcomes],
    }


def short_date(day: date) -> str:
    return f"{day.day} {day:%b}"


def project_name(folder: Path | None) -> str:
    return (folder.name or str(folder)) if folder else "unknown"


def usage_document(
    usage: Usage,
    host_title: str,
    study: "Study | None" = None,
    periods: tuple[Span, Span] | None = None,
    conversation: Conversation | None = None,
) -> Document:
    """Without `periods` it compares the latest two, and without `conversation` it draws the one that grew most."""
    history, tables = usage.history, totals_tables(usage)
    sections = [
        Section("Each week", [timeline_chart(usage, weekly=True), tables["Week"]]),
        Section("By project", [tables["Project"]]),
        Section("By model", [tables["Model"]]),
    ]
    if history.span:
        sections += _context_sections(usage, history.span, conversation)
        pair = periods or trends.latest_periods(history.span)
        sections.append(Section("Two periods", [periods_table(usage, *pair)]))
    if study:
        outcomes = study.outcomes
        costs = Series("Windows", [each.weighted for each in outcomes], x=[each.compactions for each in outcomes])
        chart = LineChart("Weighted tokens under each window", [costs], x_title="Compactions", x_unit=Unit.COUNT)
        sections.append(Section("Compaction", [*map(Paragraph, study_notes(study)), chart, windows_table(study)]))
    sections.append(Section("Notes", [Bullets([WEIGHTS, *history.caveats])]))
    data = usage.as_json() | ({"compaction": study_json(study)} if study else {})
    return Document(f"Usage of {host_title}", usage.scope, headline(usage), sections, data)


def _context_sections(usage: Usage, span: Span, chosen: Conversation | None) -> list[Section]:
    def over_time(title: str, points: list[tuple[float, int]], *more: Series) -> LineChart:
        series = Series("Conversations", [size for _, size in points], x=[day(at) for at, _ in points], joined=False)
        return LineChart(title, [series, *more], x_title=f"Days from {span.first}")

    def day(at: float) -> float:
        return (at - span.start) / 86_400

    sections = []
    if usage.first_calls:
        top, days = max(call.tokens for call in usage.first_calls), [day(change.at) for change in usage.changes]
        marks = [Series("Tare's changes", [top] * len(days), x=days, joined=False)] if days else []
        chart = over_time("Size of the first call", [(call.at, call.tokens) for call in usage.first_calls], *marks)
        sections.append(Section("First calls", [chart, *([changes_table(usage)] if days else [])]))
    if sized := [each for each in usage.history.conversations if each.peak]:
        columns = [Column("Context"), Column("Calls", Unit.COUNT), Column("Share of spend", Unit.PERCENT)]
        blocks: list[Block] = [
            bands_chart(usage),
            Table(columns, [[band.label, band.totals.calls, band.share] for band in usage.bands]),
            over_time("Peak of each conversation", [(each.start, each.peak) for each in sized]),
            _curve_chart(usage, chosen or max(sized, key=lambda each: each.peak)),
        ]
        sections.append(Section("Context", blocks))
    return sections


def _curve_chart(usage: Usage, conversation: Conversation) -> LineChart:
    points = dict(enumerate(trends.curve(usage.history, conversation.id), 1))
    dots = {call: point.context for call, point in points.items() if point.compacted}
    series = [Series("Context", [point.context for point in points.values()], x=list(points))]
    series += [Series("Compaction", list(dots.values()), x=list(dots), joined=False)] if dots else []
    return LineChart(f"One conversation, begun on {date.fromtimestamp(conversation.start)}", series, x_title="Call")
