"""Reasons not to trust an experiment's result yet."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from tare.core.costs.figures import plural
from tare.core.costs.prices import ASSUMED_WEIGHTS
from tare.core.experiments.model import Experiment, Metric, Run
from tare.core.experiments.outcome import scores
from tare.core.experiments.statistics import Comparison
from tare.core.experiments.wording import listed, percent

ENOUGH_RUNS = 3
_CACHE_SHARE_GAP = 0.25


class Caution(NamedTuple):
    kind: str
    message: str


def cautions(experiment: Experiment, comparison: Comparison | None) -> list[Caution]:
    return [
        *_of_checks(experiment),
        *_of_noise(comparison),
        *_of_runs(experiment),
        *_of_models(experiment),
        *_of_prices(experiment),
    ]


def _of_checks(experiment: Experiment) -> Iterator[Caution]:
    if experiment.sample:
        yield Caution("sample", "This is sample data. The runs are made up, to show what a result looks like.")
    for score in scores(experiment):
        if score.behind:
            yield Caution("passes_less", f"{score.arm} passes its checks less often. No saving makes up for that.")
        elif not score.checked:
            yield Caution("unchecked", f"No run of {score.arm} was checked, so the arms' passes do not compare.")


def _of_noise(comparison: Comparison | None) -> Iterator[Caution]:
    if comparison is None:
        return
    if comparison.within_noise:
        size = f"{percent(comparison.mean_change)} ± {comparison.margin:.1%}"
        yield Caution("noise", f"The difference ({size}) is inside the noise. More runs may settle it.")
    elif overlapping := [task.task for task in comparison.paired if task.overlaps]:
        yield Caution("noise", f"On {listed(overlapping)} the difference is inside the noise: the runs overlap.")


def _of_runs(experiment: Experiment) -> Iterator[Caution]:
    cells = experiment.finished_by_task()
    if few := [task for task, (a, b) in cells.items() if 0 < min(len(a), len(b)) < ENOUGH_RUNS]:
        yield Caution("few_runs", f"An arm has fewer than {ENOUGH_RUNS} runs on {listed(few)}. Repeat those tasks.")
    if lone := [task for task, (a, b) in cells.items() if bool(a) != bool(b)]:
        yield Caution("unpaired", f"Only one arm finished {listed(lone)}. Such tasks are left out of the mean.")
    if uneven := [task for task, (a, b) in cells.items() if _caches_differ(a, b)]:
        message = f"A cold cache is set against a warm one on {listed(uneven)}, which skews weighted input and time."
        yield Caution("cache", message)
    if held_back := sum(run.ok and run.denied > 0 for run in experiment.runs):
        message = f"{plural(held_back, 'run')} had tool calls denied for lack of permission, and may have done less."
        yield Caution("denied", message)
    if failed := [run for run in experiment.runs if not run.ok]:
        of_what = " of the medians" if any(run.checked for run in failed) else ""
        split = ", ".join(f"{sum(run.arm == arm.name for run in failed)} in {arm.name}" for arm in experiment.arms)
        yield Caution("failed", f"{plural(len(failed), 'run')} failed ({split}). Failed runs are left out{of_what}.")


def _of_models(experiment: Experiment) -> Iterator[Caution]:
    a, b = (
        sorted({run.model for run in experiment.runs if run.ok and run.arm == arm.name and run.model})
        for arm in experiment.arms
    )
    for arm, models in zip(experiment.arms, (a, b), strict=True):
        if len(models) > 1:
            yield Caution("mixed_models", f"{arm.name} mixes models ({listed(models)}), whose tokens do not compare.")
    if len(a) == len(b) == 1 and a != b and experiment.arms[0].model == experiment.arms[1].model:
        yield Caution("mixed_models", f"The arms ran different models ({a[0]}, {b[0]}), which may explain the change.")


def _of_prices(experiment: Experiment) -> Iterator[Caution]:
    for model, source in sorted({(run.model or run.arm, run.price_from) for run in experiment.runs if run.price_from}):
        yield Caution("assumed_price", f"{model} has no listed price, so that of {source} is assumed.")
    unpriced = {
        run.model or "runs that name no model"
        for run in experiment.runs
        if run.weighted is None and run.value(Metric.WEIGHTED)
    }
    if unpriced:
        names = listed(sorted(unpriced))
        yield Caution("assumed_weights", f"With no price for {names}, these weights are assumed: {ASSUMED_WEIGHTS}.")


def _caches_differ(a: Sequence[Run], b: Sequence[Run]) -> bool:
    starts = [[run.warm for run in runs if run.warm is not None] for runs in (a, b)]
    if all(starts):
        return median(starts[0]) != median(starts[1])
    shares = [
        [run.cache_read / total for run in runs if run.cache_read is not None and (total := run.value(Metric.INPUT))]
        for runs in (a, b)
    ]
    return all(shares) and abs(median(shares[0]) - median(shares[1])) > _CACHE_SHARE_GAP
