"""Whether the work got done: each arm's passes, and what a pass cost."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from tare.core.experiments.model import Experiment, Money, Run


class Score(NamedTuple):
    """Over one arm's checked runs. `dollars` includes those that failed, and is None where any has no cost."""

    arm: str
    checked: int
    passed: int
    dollars: float | None
    behind: bool
    """It passes less than the other arm."""

    @property
    def dollars_a_pass(self) -> float | None:
        return self.dollars / self.passed if self.passed and self.dollars is not None else None


def scores(experiment: Experiment) -> list[Score]:
    """A's and B's, or none where no run was checked."""
    a, b = ([run for run in experiment.runs if run.arm == arm.name and run.checked] for arm in experiment.arms)
    if not (a or b):
        return []
    return [_score(arm.name, *runs) for arm, runs in zip(experiment.arms, ((a, b), (b, a)), strict=True)]


def ruled_out(experiment: Experiment, change: float | None) -> Score | None:
    """The arm that a change of B against A favours, if it passes less. It is then not the better one."""
    found = scores(experiment)
    favoured = found[change < 0] if found and change else None
    return favoured if favoured and favoured.behind else None


def _score(arm: str, runs: Sequence[Run], others: Sequence[Run]) -> Score:
    costs = [run.value(Money.COST) for run in runs]
    dollars = sum(filter(None, costs)) if runs and None not in costs else None
    return Score(arm, len(runs), sum(bool(run.passed) for run in runs), dollars, _passes_less(runs, others))


def _passes_less(runs: Sequence[Run], others: Sequence[Run]) -> bool:
    """Over all runs, or task by task: more runs of an easy task must not hide a loss on a hard one."""

    def rate(of: Sequence[Run], task: str | None = None) -> Fraction:
        passes = [bool(run.passed) for run in of if task in (None, run.task)]
        return Fraction(sum(passes), len(passes))

    if not (runs and others):
        return False
    shared = {run.task for run in runs} & {run.task for run in others}
    return rate(runs) < rate(others) or sum(rate(runs, task) - rate(others, task) for task in shared) < 0
