"""Self-reports as a report. The page and the command show these same tables."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from tare.core.costs import figures
from tare.core.experiments.self_reports.analysis import RANKINGS, Analysis, Pair
from tare.core.experiments.self_reports.model import FIGURES, TIME_PARTS, SelfReport
from tare.core.experiments.wording import NOTHING, times
from tare.core.report.document import BarChart, Bullets, Cell, Column, Document, Figure, Section, Series, Table, Unit
from tare.core.report.palette import AMBER, BLUE, GREEN, SLATE

_TITLES = {name: f"{title} (ms)" if name.endswith("_ms") else title for name, title in FIGURES.items()}
_MAIN = [name for name in FIGURES if name not in TIME_PARTS]


def headlines(analysis: Analysis) -> list[Figure]:
    sums, failures = analysis.finished.sums, len(analysis.failures)
    seconds = sums["duration_total_ms"] / 1000 if "duration_total_ms" in sums else None
    return [
        Figure("Finished runs", figures.count(len(analysis.finished.runs)), f"{failures:,} more left out"),
        Figure("Seconds", figures.count(seconds), f"{figures.count(sums.get('duration_total_ms'))} ms"),
        Figure("Input tokens", figures.count(sums.get("tokens_input_est")), "estimated"),
        Figure("Output tokens", figures.count(sums.get("tokens_output_est")), "estimated"),
        Figure("Characters read", figures.count(sums.get("context_chars_read")), "estimated"),
        Figure("Tool calls", figures.count(sums.get("tools_called_count")), "as reported"),
    ]


def flag_lines(analysis: Analysis) -> list[str]:
    return [f"{_label(run)}: {flag.message}" for run in analysis.runs for flag in run.flags]


def run_table(analysis: Analysis) -> Table:
    columns = [Column("Task"), Column("Model"), *(Column(title, Unit.COUNT) for title in _TITLES.values())]
    rows = [
        [run.task_id, run.model, *_cells(run.figures), run.status + (", flagged" if run.flags else "")]
        for run in analysis.runs
    ]
    total = ["Finished", "", *_cells(analysis.finished.sums), figures.plural(len(analysis.finished.runs), "run")]
    return Table([*columns, Column("Result")], rows, total)


def pair_table(analysis: Analysis) -> Table:
    def rows(pair: Pair) -> list[list[Cell]]:
        start = [pair.a.task_id, pair.a.model, pair.b.model]
        differences = [
            figures.count(pair.differences[name], True) if name in pair.differences else NOTHING for name in _MAIN
        ]
        return [[*start, "B − A", *differences], [*start, "B ÷ A", *(times(pair.ratios.get(name)) for name in _MAIN)]]

    columns = [*map(Column, ("Task", "A", "B", "Measure")), *(Column(_TITLES[name], Unit.COUNT) for name in _MAIN)]
    return Table(columns, [row for pair in analysis.pairs for row in rows(pair)])


def family_table(analysis: Analysis) -> Table:
    columns = [Column("Family"), Column("Runs", Unit.COUNT), Column("Measure")]
    rows = [
        [family.name, len(family.runs), measure, *_cells(values)]
        for family in analysis.families
        for measure, values in (("Sum", family.sums), ("Mean", family.means))
    ]
    return Table([*columns, *(Column(title, Unit.COUNT) for title in _TITLES.values())], rows)


def ranking_table(analysis: Analysis) -> Table:
    def places(among: str, rankings: Sequence[Sequence[tuple[str, float]]]) -> list[list[Cell]]:
        columns = [[f"{label}  ({figures.count(value)})" for label, value in ranking] for ranking in rankings]
        return [[f"{among} {place}", *row] for place, row in enumerate(zip_longest(*columns, fillvalue=""), 1)]

    families = [[(group.name, group.means[name]) for group in analysis.ranked_families(name)] for name in RANKINGS]
    runs = [[(f"{r.task_id} · {r.family}", r.figures[name]) for r in analysis.ranked_runs(name)] for name in RANKINGS]
    titles = [f"{title} (ms)" if name.endswith("_ms") else title for name, title in RANKINGS.items()]
    return Table([Column("Place"), *map(Column, titles)], places("Family", families) + places("Run", runs))


TABLES = {"Runs": run_table, "Pairs": pair_table, "Families": family_table, "Rankings": ranking_table}


def time_chart(analysis: Analysis) -> BarChart:
    runs = analysis.finished.runs
    series = [
        Series(title, [run.figures.get(name, 0) / 1000 for run in runs], colour)
        for (name, title), colour in zip(TIME_PARTS.items(), (AMBER, BLUE, GREEN), strict=True)
    ]
    rest = [run.figures.get("duration_total_ms", 0) - sum(run.figures.get(n, 0) for n in TIME_PARTS) for run in runs]
    if any(milliseconds > len(TIME_PARTS) for milliseconds in rest):
        series.append(Series("Not split", [max(0, milliseconds) / 1000 for milliseconds in rest], SLATE))
    return BarChart("Where the time went, in seconds", list(map(_label, runs)), series, Unit.NUMBER, horizontal=True)


def token_chart(analysis: Analysis) -> BarChart:
    runs = analysis.finished.runs
    series = [
        Series(FIGURES[name], [run.figures.get(name) for run in runs], colour)
        for name, colour in (("tokens_input_est", BLUE), ("tokens_output_est", GREEN))
    ]
    return BarChart("Reported tokens", list(map(_label, runs)), series, horizontal=True)


def document(analysis: Analysis) -> Document:
    sections = [Section("Before you rely on this", [Bullets([*analysis.warnings, *flag_lines(analysis)])])]
    if analysis.finished.runs:
        sections.append(Section("Time and tokens", [time_chart(analysis), token_chart(analysis)]))
    sections += [Section(title, [table]) for title, make in TABLES.items() if (table := make(analysis)).rows]
    subtitle = f"{figures.plural(len(analysis.runs), 'run')}, as their agents reported them."
    return Document("Self-reports", subtitle, headlines(analysis), sections, _data(analysis))


def _data(analysis: Analysis) -> dict[str, Any]:
    place = {id(run): index for index, run in enumerate(analysis.runs)}
    return {
        "kind": "self_reports",
        "runs": [_run_data(run) for run in analysis.runs],
        "totals": analysis.finished.sums,
        "finished": len(analysis.finished.runs),
        "failures": len(analysis.failures),
        "families": {
            family.name: {"runs": len(family.runs), "tasks": family.tasks, "sums": family.sums, "means": family.means}
            for family in analysis.families
        },
        "pairs": [
            {
                "task_id": pair.a.task_id,
                "a": place[id(pair.a)],
                "b": place[id(pair.b)],
                "differences": pair.differences,
                "ratios": pair.ratios,
            }
            for pair in analysis.pairs
        ],
        "rankings": {
            name: {
                "families": [family.name for family in analysis.ranked_families(name)],
                "runs": [place[id(run)] for run in analysis.ranked_runs(name)],
            }
            for name in RANKINGS
        },
        "warnings": analysis.warnings,
    }


def _run_data(run: SelfReport) -> dict[str, Any]:
    return {
        "task_id": run.task_id,
        "model_requested": run.model_requested or None,
        "model_effective": run.model_effective or None,
        "started_at_iso": run.started_at_iso and run.started_at_iso.isoformat(),
        "ended_at_iso": run.ended_at_iso and run.ended_at_iso.isoformat(),
        **{name: run.figures.get(name) for name in FIGURES},
        "result_ok": run.ok,
        "status": run.status,
        "family": run.family,
        "fallback": run.fell_back,
        "input_ratio": run.input_ratio,
        "flags": [flag._asdict() for flag in run.flags],
    }


def _label(run: SelfReport) -> str:
    return f"{run.task_id} · {run.model}"


def _cells(values: Mapping[str, float]) -> list[Cell]:
    return [values.get(name, NOTHING) for name in FIGURES]
