"""An experiment as a report. The page and the command show these same tables."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tare.core.costs import figures
from tare.core.experiments.cautions import cautions
from tare.core.experiments.model import MEASURES, Experiment, Metric, Money, Run
from tare.core.experiments.outcome import Score, ruled_out, scores
from tare.core.experiments.pricing import priced
from tare.core.experiments.run_rows import COLUMNS, COUNTS
from tare.core.experiments.statistics import Comparison, Sample, TaskResult, compare, leading
from tare.core.experiments.wording import NOTHING, percent, times
from tare.core.model.machine import Machine
from tare.core.report.document import (
    BarChart,
    Block,
    Bullets,
    Cell,
    Column,
    Document,
    Figure,
    Paragraph,
    Section,
    Series,
    Table,
    Unit,
)
from tare.core.report.palette import AMBER, GREEN, SKY, SLATE, VERMILION, Colour

ARM_COLOURS = (SLATE, SKY)
_SHORT_TITLES = ("Total", "Input", "Output", "Weighted", "Turns", "Time (ms)", "Cost")
_UNITS = {Metric.TURNS: Unit.NUMBER, Money.COST: Unit.MONEY}
NO_CAUTIONS = "Every task has enough runs in both arms, and nothing in their models, caches or failures stands out."
METHOD = (
    "Each figure is the median of an arm's finished runs on a task, and its spread is their lowest and highest. The "
    "mean change gives every task the same weight. Its margin is half a 95% interval: from repeated runs where every "
    "task has them, and otherwise from how much the tasks differ. Input counts cached and uncached tokens alike; "
    "weighted input counts each by its model's price. Cost is as recorded, or else the tokens at API prices."
)
PASSES = "A run passes when its task's check ends with code 0. The cost of failed runs is charged to those that passed."


def verdict(experiment: Experiment, comparison: Comparison | None) -> str:
    """No arm that passes less is left looking like the better one."""
    if loser := ruled_out(experiment, comparison.mean_change if comparison else None):
        return f"{_difference(experiment, comparison)} But {loser.arm} passes less, so it is not better."
    behind = [f"{score.arm} passes less." for score in scores(experiment) if score.behind]
    return " ".join([_difference(experiment, comparison), *behind])


def pass_figure(score: Score) -> Figure:
    if not score.checked:
        return Figure(score.arm, NOTHING, "no run was checked")
    each = (
        f"{figures.money(score.dollars_a_pass)} per passed task" if score.dollars_a_pass is not None else "cost unknown"
    )
    return Figure(score.arm, f"{score.passed:,} of {score.checked:,} passed", each if score.passed else "")


def pass_table(experiment: Experiment) -> Table:
    columns = [Column("Arm"), Column("Checked", Unit.COUNT), Column("Passed", Unit.COUNT), Column("Cost", Unit.MONEY)]
    rows = [
        [score.arm, score.checked, score.passed, score.dollars, score.dollars_a_pass if score.passed else NOTHING]
        for score in scores(experiment)
    ]
    return Table([*columns, Column("Cost per passed task", Unit.MONEY)], rows)


def _difference(experiment: Experiment, comparison: Comparison | None) -> str:
    a, b = (arm.name for arm in experiment.arms)
    if comparison is None or (change := comparison.mean_change) is None:
        return "No task has a finished run in both arms yet."
    over = f"over {figures.plural(len(comparison.paired), 'task')}"
    if not round(change, 3):
        return f"{comparison.metric.label}: {b} is level with {a} {over}."
    doubt = {True: ", which is inside the noise", False: "", None: ", from too few runs to judge"}
    size = f"{abs(change):.1%} {'below' if change < 0 else 'above'}"
    return f"{comparison.metric.label}: {b} is {size} {a} {over}{doubt[comparison.within_noise]}."


def headline(comparison: Comparison) -> Figure:
    if comparison.margin is None:
        note = "too few runs to judge"
    else:
        note = f"± {comparison.margin:.1%}" + (", noise" if comparison.within_noise else "")
    return Figure(comparison.metric.label, percent(comparison.mean_change), note)


def task_table(experiment: Experiment, comparison: Comparison) -> Table:
    unit = _UNITS.get(comparison.metric, Unit.COUNT)

    def cells(sample: Sample) -> list[Cell]:
        spread = "–".join(map(unit.write, sample.spread)) if sample.spread and len(sample.values) > 1 else ""
        return [_blank(sample.median), spread]

    a, b = (arm.name for arm in experiment.arms)
    columns = [Column("Task"), Column("Runs", unit), Column(a, unit), Column("Spread", unit), Column(b, unit)]
    columns += [Column("Spread", unit), Column("Difference", unit, True), Column("Ratio", unit), Column("Change", unit)]
    rows = [
        [
            task.task,
            f"{len(task.a.values)} + {len(task.b.values)}",
            *cells(task.a),
            *cells(task.b),
            _blank(task.difference),
            times(task.ratio),
            percent(task.change),
        ]
        for task in comparison.tasks
    ]
    return Table(columns, rows, ["Mean change", *[""] * 7, percent(comparison.mean_change)])


def run_table(experiment: Experiment) -> Table:
    costed = any(run.value(Money.COST) is not None for run in experiment.runs)
    metrics = MEASURES if costed else tuple(Metric)
    columns = [Column("Task"), Column("Arm"), Column("Model")]
    for title, metric in zip(_SHORT_TITLES, metrics, strict=False):
        columns.append(Column(title, Unit.MONEY if metric is Money.COST else Unit.COUNT))
    rows = [
        [run.task, run.arm, run.model, *(_blank(run.value(metric)) for metric in metrics), _status(run), run.source]
        for run in experiment.runs
    ]
    return Table([*columns, Column("Result"), Column("From")], rows)


def chart(experiment: Experiment, comparison: Comparison) -> BarChart:
    medians = [[task.a.median for task in comparison.tasks], [task.b.median for task in comparison.tasks]]
    series = list(map(Series, [arm.name for arm in experiment.arms], medians, ARM_COLOURS))
    names = [task.task for task in comparison.tasks]
    unit = Unit.MONEY if comparison.metric is Money.COST else Unit.COMPACT
    return BarChart(f"{comparison.metric.label}, median", names, series, unit, stacked=False, horizontal=True)


def change_chart(comparison: Comparison, judged: bool = True) -> BarChart:
    """Unless it is `judged`, less is not drawn as good, nor more as bad."""

    def series(name: str, colour: Colour, wanted: Callable[[TaskResult], bool]) -> Series:
        return Series(name, [task.change if wanted(task) else None for task in comparison.tasks], colour)

    kinds = [
        series("Less", GREEN if judged else SKY, lambda task: not task.overlaps and (task.change or 0) <= 0),
        series("More", VERMILION if judged else AMBER, lambda task: not task.overlaps and (task.change or 0) > 0),
        series("Inside the noise", SLATE, lambda task: task.overlaps),
    ]
    shown = [kind for kind in kinds if any(value is not None for value in kind.values)]
    return BarChart("Change by task", [task.task for task in comparison.tasks], shown, Unit.PERCENT, horizontal=True)


def document(
    experiment: Experiment, names: Mapping[str, str] | None = None, machine: Machine | None = None
) -> Document:
    """`names` renames the runs' fields in the JSON, to those of the file that they came from. `machine` has prices."""
    recorded, experiment = experiment.runs, priced(experiment, machine) if machine else experiment
    comparisons = compare(experiment)
    lead = leading(comparisons)
    warnings = [caution.message for caution in cautions(experiment, lead)]
    sections = [Section("Passes", [pass_table(experiment), Paragraph(PASSES)])] if scores(experiment) else []
    sections += [Section("Before you rely on this", [Bullets(warnings)])] if warnings else []
    sections += [
        Section(metric.label, [chart(experiment, comparison), task_table(experiment, comparison)])
        for metric, comparison in comparisons.items()
    ]
    sections += [Section("Runs", [run_table(experiment)]), Section("Method", [Paragraph(METHOD)])]
    headlines = [*map(pass_figure, scores(experiment))]
    headlines += [headline(comparison) for comparison in comparisons.values() if comparison.paired]
    return Document(
        experiment.name, verdict(experiment, lead), headlines, sections, _data(experiment, recorded, names or {})
    )


def summary(experiment: Experiment) -> Section:
    """The leading metric alone, for the before and after report."""
    lead = leading(compare(experiment))
    blocks: list[Block] = [Paragraph(verdict(experiment, lead))]
    blocks += [pass_table(experiment)] if scores(experiment) else []
    blocks += [chart(experiment, lead), task_table(experiment, lead)] if lead else []
    warnings = [caution.message for caution in cautions(experiment, lead)]
    return Section(f"Experiment: {experiment.name}", [*blocks, Bullets(warnings)] if warnings else blocks)


def _data(experiment: Experiment, recorded: Sequence[Run], names: Mapping[str, str]) -> dict[str, Any]:
    comparisons = compare(experiment)
    fields = [field for field in COLUMNS if any(getattr(run, field) not in (None, "") for run in recorded)]

    def totals(runs: Sequence[Run]) -> dict[str, float]:
        summed = [field for field in (*COUNTS, "cost_usd") if field in fields]
        return {
            names.get(field, field): round(sum(getattr(run, field) or 0 for run in runs if run.ok), 6)
            for field in summed
        }

    passes = {
        score.arm: {
            "checked": score.checked,
            "passed": score.passed,
            "cost_per_passed_task": score.dollars_a_pass,
            "passes_less": score.behind,
        }
        for score in scores(experiment)
    }
    return {
        "kind": "experiment",
        "runs": [{names.get(field, field): getattr(run, field) for field in fields} for run in recorded],
        "totals": totals(recorded),
        "failures": sum(not run.ok for run in experiment.runs),
        "arms": [
            {"name": arm.name, "totals": totals([run for run in recorded if run.arm == arm.name])}
            | passes.get(arm.name, {})
            for arm in experiment.arms
        ],
        "metrics": {str(metric): _comparison_data(comparison) for metric, comparison in comparisons.items()},
        "warnings": [caution._asdict() for caution in cautions(experiment, leading(comparisons))],
    }


def _comparison_data(comparison: Comparison) -> dict[str, Any]:
    def arm(sample: Sample) -> dict[str, Any]:
        low, high = sample.spread or (None, None)
        return {"runs": len(sample.values), "median": sample.median, "low": low, "high": high}

    tasks = [
        {"task": t.task, "a": arm(t.a), "b": arm(t.b), "difference": t.difference, "ratio": t.ratio, "change": t.change}
        for t in comparison.tasks
    ]
    return {
        "mean_change": comparison.mean_change,
        "margin": comparison.margin,
        "within_noise": comparison.within_noise,
        "tasks": tasks,
    }


def _status(run: Run) -> str:
    start = {True: ", warm cache", False: ", cold cache", None: ""}[run.warm]
    done = {True: "Passed", False: "Did not pass", None: "Done"}[run.passed]
    return (f"{done}{start}" if run.ok else "Failed") + (f". {run.note}" if run.note else "")


def _blank(value: float | None) -> Cell:
    return NOTHING if value is None else value
