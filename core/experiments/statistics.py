"""Medians for each task, the mean change over tasks, and how much of it may be chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median, stdev, variance
from typing import NamedTuple

from tare.core.experiments.model import MEASURES, Experiment, Measure, Money, Run

# Student's t for a two-sided 95% interval, by degrees of freedom.
_T = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 5: 2.57, 6: 2.45, 7: 2.36, 8: 2.31, 10: 2.23, 15: 2.13, 30: 2.04, 120: 1.98}


class Sample(NamedTuple):
    """One arm's values for one task."""

    values: tuple[float, ...]

    @property
    def median(self) -> float | None:
        return median(self.values) if self.values else None

    @property
    def spread(self) -> tuple[float, float] | None:
        return (min(self.values), max(self.values)) if self.values else None

    @property
    def median_variance(self) -> float:
        """A median of more than two values is less steady than their mean, by up to π/2 in variance."""
        return variance(self.values) / len(self.values) * (math.pi / 2 if len(self.values) > 2 else 1)


class TaskResult(NamedTuple):
    task: str
    a: Sample
    b: Sample

    @property
    def difference(self) -> float | None:
        return None if self.a.median is None or self.b.median is None else self.b.median - self.a.median

    @property
    def ratio(self) -> float | None:
        return self.b.median / self.a.median if self.a.median and self.b.median is not None else None

    @property
    def change(self) -> float | None:
        return None if self.ratio is None else self.ratio - 1

    @property
    def repeated(self) -> bool:
        return min(len(self.a.values), len(self.b.values)) > 1

    @property
    def overlaps(self) -> bool:
        """Whether the arms' runs lie among each other, so that their order could be chance."""
        a, b = self.a.values, self.b.values
        return bool(a and b) and len(a) + len(b) > 2 and min(a) <= max(b) and min(b) <= max(a)


@dataclass(frozen=True)
class Comparison:
    """Arm B against arm A on one metric."""

    metric: Measure
    tasks: Sequence[TaskResult]

    @cached_property
    def paired(self) -> list[TaskResult]:
        return [task for task in self.tasks if task.change is not None]

    @cached_property
    def _changes(self) -> list[float]:
        return [task.change for task in self.tasks if task.change is not None]

    @property
    def mean_change(self) -> float | None:
        """Each task weighs the same, however large it is."""
        return fmean(self._changes) if self._changes else None

    @cached_property
    def margin(self) -> float | None:
        """Half the 95% interval of the mean change: from repeated runs if all tasks have them, else across tasks."""
        count = len(self.paired)
        if count and all(task.repeated for task in self.paired):
            shares = [
                (sample.median_variance * (scale / median(task.a.values)) ** 2, len(sample.values) - 1)
                for task, change in zip(self.paired, self._changes, strict=True)
                for sample, scale in ((task.a, 1 + change), (task.b, 1))
            ]
            total = sum(share for share, _ in shares)
            if not total:
                return 0.0
            welch_freedom = total**2 / sum(share**2 / freedom for share, freedom in shares)
            return _t(welch_freedom) * math.sqrt(total) / count
        return _t(count - 1) * stdev(self._changes) / math.sqrt(count) if count > 1 else None

    @property
    def within_noise(self) -> bool | None:
        """None where there are too few runs to tell."""
        return None if self.mean_change is None or self.margin is None else abs(self.mean_change) <= self.margin


def compare(experiment: Experiment) -> dict[Measure, Comparison]:
    """For each metric that some finished run has. Cost is first where tokens would not tell the whole story."""
    cells = experiment.finished_by_task()
    first, second = ((arm.model, arm.effort, arm.amendments) for arm in experiment.arms)
    by_cost = first != second or any(run.checked for run in experiment.runs)
    found = {
        metric: Comparison(
            metric, [TaskResult(task, _sample(a, metric), _sample(b, metric)) for task, (a, b) in cells.items()]
        )
        for metric in ((Money.COST, *MEASURES) if by_cost else MEASURES)
    }
    return {metric: result for metric, result in found.items() if any(t.a.values or t.b.values for t in result.tasks)}


def leading(comparisons: dict[Measure, Comparison]) -> Comparison | None:
    return next((comparison for comparison in comparisons.values() if comparison.paired), None)


def _sample(runs: Sequence[Run], metric: Measure) -> Sample:
    return Sample(tuple(value for run in runs if (value := run.value(metric)) is not None))


def _t(freedom: float) -> float:
    return _T[max((known for known in _T if known <= freedom + 1e-9), default=1)]
