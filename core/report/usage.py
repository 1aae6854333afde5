"""History as tables and as a whole report. The page and the command show the same tables."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from tare.core.costs.figures import Notation
from tare.core.history import trends
from tare.core.history.history import Conversation, Span
from tare.core.history.prompts import spells_of
from tare.core.history.totals import Totals
from tare.core.history.usage import Usage
from tare.core.report import usage_charts as charts
from tare.core.report.causes import agents_table, causes_table, prompt_figures
from tare.core.report.document import (
    Block,
    Bullets,
    Cell,
    Column,
    Document,
    Figure,
    Paragraph,
    Section,
    Table,
    Unit,
)

if TYPE_CHECKING:
    from tare.core.history.compaction import Study

NOT_RECORDED = "not recorded"
WEIGHTS = (
    "Weighted input is the number of fresh tokens that would cost the same, by each model's own prices for cache "
    "reads, cache writes and long contexts. Money is at API prices; subscribers pay in usage limits instead."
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
_ENGLISH = Notation()
_ACTIVITY = 2  # So many of the measures need no token counts.


def headline(usage: Usage, write: Notation = _ENGLISH) -> list[Figure]:
    totals, talks = usage.history.totals, len(usage.history.conversations)
    activity = [
        Figure(
            "Prompts",
            write.count(totals.prompts),
            f"in {write.count(talks)} conversation{'s' * (talks != 1)}" if talks else "",
        ),
        Figure("Calls", write.count(totals.calls), f"{write.number(totals.turns)} a prompt" if totals.turns else ""),
    ]
    if not totals.recorded:
        return [*activity, Figure("Tokens", NOT_RECORDED)]
    share = Figure("Baseline's share", write.percent(totals.baseline_share), "of weighted input")
    return [
        *activity,
        Figure("Weighted input", write.compact(totals.weighted_input), f"{write.compact(totals.per_call)} a call"),
        *([share] if totals.baseline_share else []),
        Figure("Money", write.money(totals.dollars), "at API prices" if usage.history.index else "from the export"),
    ]


def totals_tables(usage: Usage, short_names: bool = False) -> dict[str, Table]:
    """By what they are grouped by. With `short_names`, a project's path is shown only where its name is not unique."""
    names = Counter(map(project_name, usage.projects))
    short = {folder for folder in usage.projects if not folder or (short_names and names[project_name(folder)] == 1)}
    groups: dict[str, Mapping[str, Totals]] = {
        "Week": {str(day): totals for day, totals in usage.weeks.items()},
        "Day": {str(day): totals for day, totals in usage.days.items()},
        "Project": {
            project_name(folder) if folder in short else str(folder): totals
            for folder, totals in usage.projects.items()
        },
        "Model": {model or "unknown": totals for model, totals in usage.models.items()},
    }
    measures = _MEASURES if usage.history.totals.recorded else _MEASURES[:_ACTIVITY]

    def cells(name: str, totals: Totals) -> list[Cell]:
        known = measures if totals.recorded else measures[:_ACTIVITY]
        # Where only subagents worked, a figure per prompt is not unknown: there is none.
        values = ("" if field == "per_prompt" and not totals.prompts else getattr(totals, field) for *_, field in known)
        return [name, *values, *[""] * (len(measures) - len(known))]

    return {
        title: Table(
            [Column(title), *(Column(name, unit) for name, unit, _ in measures)],
            [cells(name, totals) for name, totals in group.items()],
            cells("Total", usage.history.totals),
        )
        for title, group in groups.items()
    }


def changes_table(usage: Usage) -> Table:
    columns = [Column("No."), Column("Date"), Column("Change"), Column("Project")]
    columns += [Column("Saving promised", Unit.COUNT), Column("Saving seen", Unit.COUNT), Column("Conversations")]
    rows: list[list[Cell]] = [
        [
            str(number),
            str(date.fromtimestamp(change.at)),
            change.title,
            change.project.name,
            change.promised,
            change.seen if change.seen is not None else "not yet" if change.before else None,
            f"{change.before} before, {change.after} after",
        ]
        for number, change in enumerate(usage.changes, 1)
    ]
    return Table(columns, rows)


def periods_table(usage: Usage, first: Span, second: Span, write: Notation = _ENGLISH) -> Table:
    rows: list[list[Cell]] = [
        [row.name, *map(getattr(write, row.unit), (row.first, row.second)), row.change]
        for row in trends.compare_periods(usage.any_day, first, second)
        if usage.any_day.totals.recorded or row.first is not None
    ]
    spans = (Column(span.label, Unit.NUMBER) for span in (first, second))
    return Table([Column("Measure"), *spans, Column("Change", Unit.PERCENT, signed=True)], rows)


def windows_table(study: "Study") -> Table:
    columns = [Column("Window"), Column("Weighted", Unit.COMPACT), Column("Saving", Unit.PERCENT)]
    columns += [Column("Compactions", Unit.COUNT), Column("Long conversations compacted", Unit.PERCENT)]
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
        *cause_sections(usage),
        Section("Each week", [charts.timeline(usage, weekly=True), tables["Week"]]),
        Section("By project", [tables["Project"]]),
        Section("By model", [tables["Model"]]),
    ]
    if history.span:
        sections += _context_sections(usage, conversation)
        pair = periods or trends.latest_periods(history.span)
        dates = Paragraph(f"{pair[0]} against {pair[1]}.")
        sections.append(Section("Two periods", [dates, periods_table(usage, *pair)]))
    if study:
        notes = map(Paragraph, study_notes(study))
        sections.append(Section("Compaction", [*notes, charts.windows(study), windows_table(study)]))
    sections.append(Section("Notes", [Bullets([WEIGHTS, *history.caveats])]))
    data = usage.as_json() | ({"compaction": study_json(study)} if study else {})
    return Document(f"Usage of {host_title}", usage.scope, headline(usage), sections, data)


def cause_sections(usage: Usage) -> list[Section]:
    history, sections = usage.history, []
    if history.totals.counted:
        lines = [f"{each.label}: {each.value} ({each.note})." for each in prompt_figures(history, spells_of(history))]
        sections.append(Section("Where it went", [causes_table(usage.account), *map(Paragraph, lines)]))
    return sections + [Section("Subagents", [agents_table(history)])] * bool(history.agents)


def _context_sections(usage: Usage, chosen: Conversation | None) -> list[Section]:
    sections = []
    if usage.first_calls:
        changes = [changes_table(usage)] if usage.changes else []
        sections.append(Section("First calls", [charts.first_calls(usage, with_changes=True), *changes]))
    if usage.sized:
        columns = [Column("Context"), Column("Calls", Unit.COUNT), Column("Share of spend", Unit.PERCENT)]
        blocks: list[Block] = [
            charts.bands(usage),
            Table(columns, [[band.label, band.totals.calls, band.share] for band in usage.bands]),
            charts.peaks(usage),
            charts.curve(usage, chosen or usage.largest),
        ]
        sections.append(Section("Context", blocks))
    return sections
