"""Sums, pairs and rankings of self-reports. Only runs that finished count in them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from tare.core.costs.figures import plural
from tare.core.experiments.self_reports.model import FIGURES, Outcome, SelfReport
from tare.core.experiments.wording import listed

RANKINGS = {
    "duration_total_ms": "Fastest",
    "tokens_input_est": "Least input",
    "tokens_output_est": "Least output",
    "tools_called_count": "Fewest tool calls",
}
_PAIRED_IN_FULL = 6


@dataclass(frozen=True)
class Group:
    """A figure that no run gave is missing from `sums`, and a mean is over the runs that gave it."""

    name: str
    runs: Sequence[SelfReport]

    @cached_property
    def _given(self) -> dict[str, list[int]]:
        found = {name: [run.figures[name] for run in self.runs if name in run.figures] for name in FIGURES}
        return {name: values for name, values in found.items() if values}

    @cached_property
    def sums(self) -> dict[str, int]:
        return {name: sum(values) for name, values in self._given.items()}

    @cached_property
    def means(self) -> dict[str, float]:
        return {name: sum(values) / len(values) for name, values in self._given.items()}

    @property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(run.task_id for run in self.runs))


class Pair(NamedTuple):
    a: SelfReport
    b: SelfReport

    @property
    def differences(self) -> dict[str, int]:
        return {name: self.b.figures[name] - a for name, a in self.a.figures.items() if name in self.b.figures}

    @property
    def ratios(self) -> dict[str, float]:
        return {name: self.b.figures[name] / a for name, a in self.a.figures.items() if a and name in self.b.figures}


@dataclass(frozen=True)
class Analysis:
    runs: Sequence[SelfReport]

    @cached_property
    def finished(self) -> Group:
        return Group("All", [run for run in self.runs if run.ok])

    @property
    def failures(self) -> list[SelfReport]:
        return [run for run in self.runs if not run.ok]

    @cached_property
    def families(self) -> list[Group]:
        return _grouped(self.finished.runs, lambda run: run.family)

    @cached_property
    def pairs(self) -> list[Pair]:
        """Every two runs of a task. Where it has many, each is set against the first."""
        found: list[Pair] = []
        for task in _grouped(self.finished.runs, lambda run: run.task_id):
            if len(task.runs) <= _PAIRED_IN_FULL:
                found += [Pair(a, b) for a, b in combinations(task.runs, 2)]
            else:
                found += [Pair(task.runs[0], b) for b in task.runs[1:]]
        return found

    def ranked_runs(self, figure: str) -> list[SelfReport]:
        """Lowest first."""
        return sorted((run for run in self.finished.runs if figure in run.figures), key=lambda run: run.figures[figure])

    def ranked_families(self, figure: str) -> list[Group]:
        """Lowest mean first."""
        return sorted(
            (group for group in self.families if figure in group.means), key=lambda group: group.means[figure]
        )

    @cached_property
    def warnings(self) -> list[str]:
        found = ["A self-report is the agent's own estimate, not a bill. Cursor's dashboard has the billed figures."]
        if len({frozenset(family.tasks) for family in self.families}) > 1:
            tasks = "; ".join(f"{family.name}: {listed(family.tasks)}" for family in self.families)
            found.append(f"The families ran different tasks ({tasks}). Compare pairs, not sums, means or ranks.")
        for outcome, what in ((Outcome.QUOTA, "stopped at a quota"), (Outcome.FAILED, "did not finish")):
            if stopped := sum(run.outcome is outcome for run in self.runs):
                found.append(f"{plural(stopped, 'run')} {what}. Such runs are listed, and left out of the sums.")
        if fallbacks := sum(run.fell_back for run in self.finished.runs):
            found.append(f"{plural(fallbacks, 'run')} fell back to another model, whose family gets the figures.")
        given = set(self.finished.sums)
        if partial := sum(set(run.figures) != given for run in self.finished.runs):
            found.append(f"{plural(partial, 'run')} left out some figures, so those sums are too low.")
        return found


def _grouped(runs: Iterable[SelfReport], name_of: Callable[[SelfReport], str]) -> list[Group]:
    groups: dict[str, list[SelfReport]] = {}
    for run in runs:
        groups.setdefault(name_of(run), []).append(run)
    return [Group(name, members) for name, members in groups.items()]
