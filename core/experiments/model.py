"""An A/B experiment: tasks, two arms, and runs. These are stored, so their field names are a format."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from tare.core.costs.figures import plural
from tare.core.costs.prices import ASSUMED_WEIGHTS
from tare.core.experiments.wording import listed
from tare.core.formats.secrets import mask
from tare.core.model.errors import TareError
from tare.core.model.intents import Amendment, Intent, Switch

_CONTROL_NAMES = ("a", "before", "baseline", "control", "current", "default", "now", "old")


class Metric(StrEnum):
    TOTAL = "total"
    INPUT = "input"
    OUTPUT = "output"
    WEIGHTED = "weighted_input"
    TURNS = "turns"
    DURATION = "duration_ms"

    @property
    def label(self) -> str:
        labels = ("Total tokens", "Input tokens", "Output tokens", "Cache-weighted input", "Turns", "Duration (ms)")
        return dict(zip(Metric, labels, strict=True))[self]


class Money(StrEnum):
    COST = "cost_usd"

    @property
    def label(self) -> str:
        return "Cost"


Measure = Metric | Money
MEASURES: tuple[Measure, ...] = (*Metric, *Money)


class Task(Struct, frozen=True, omit_defaults=True):
    """Only a task with a prompt can be run by Tare. `check` is a shell command that tells whether it was done."""

    name: str
    prompt: str = ""
    check: str = ""


class Arm(Struct, frozen=True, omit_defaults=True):
    """No profile is the setup as it stands, and no model or effort is the one that the host would choose.

    `switches` and `amendments` are made in the arm's copy, after its profile.
    """

    name: str
    profile: str | None = None
    model: str | None = None
    effort: str | None = None
    switches: tuple[Switch, ...] = ()
    amendments: tuple[Amendment, ...] = ()

    @property
    def intents(self) -> tuple[Intent, ...]:
        return (*self.switches, *self.amendments)

    @property
    def changes(self) -> str:
        """Its switches and amendments, in a few words."""
        titles = [mask(amendment.title) for amendment in self.amendments]
        return listed([f"{plural(len(self.switches), 'item')} switched", *titles] if self.switches else titles)

    @property
    def description(self) -> str:
        parts = (self.profile and f"Profile {self.profile}", self.changes, self.model)
        return ", ".join(filter(None, (*parts, self.effort and f"{self.effort} effort")))


class Run(Struct, frozen=True, omit_defaults=True):
    """None is a figure that was not recorded.

    `input` is the uncached part alone, and `cache_write` includes `cache_write_1h`. `total` is given only by a file.
    `warm` says whether the first call found its prompt in the cache. `denied` tool calls lacked permission.
    `ok` says that the agent finished, and `passed` that the task's check then found the work done.
    `weighted` is its input by its models' own prices, and `price_from` the model whose price is assumed for them.
    """

    task: str
    arm: str
    model: str = ""
    input: int | None = None
    cache_write: int | None = None
    cache_write_1h: int | None = None
    cache_read: int | None = None
    output: int | None = None
    total: int | None = None
    turns: int | None = None
    duration_ms: int | None = None
    cost_usd: float | None = None
    warm: bool | None = None
    denied: int = 0
    ok: bool = True
    note: str = ""
    source: str = ""
    passed: bool | None = None
    weighted: float | None = None
    price_from: str = ""

    @property
    def input_parts(self) -> tuple[int, int, int, int]:
        """Uncached, written for five minutes, written for an hour, and read."""
        hour = self.cache_write_1h or 0
        return self.input or 0, (self.cache_write or 0) - hour, hour, self.cache_read or 0

    @property
    def checked(self) -> bool:
        return self.passed is not None

    def value(self, metric: Measure) -> float | None:
        sent = None if self.input is None else self.input + (self.cache_write or 0) + (self.cache_read or 0)
        match metric:
            case Metric.INPUT:
                return sent
            case Metric.TOTAL if self.total is None:
                return None if sent is None or self.output is None else sent + self.output
            case Metric.WEIGHTED:
                if self.input is None or (self.cache_write is None and self.cache_read is None):
                    return None
                return ASSUMED_WEIGHTS.of_input(*self.input_parts) if self.weighted is None else self.weighted
        recorded: int | None = getattr(self, metric)
        return recorded


class Experiment(Struct, frozen=True):
    """Runs name their task and arm. The first arm is A, against which B is measured."""

    name: str
    arms: tuple[Arm, Arm] = (Arm("A"), Arm("B"))
    tasks: tuple[Task, ...] = ()
    runs: tuple[Run, ...] = ()
    id: str = ""
    sample: bool = False

    def finished_by_task(self) -> dict[str, tuple[list[Run], list[Run]]]:
        cells: dict[str, tuple[list[Run], list[Run]]] = {task.name: ([], []) for task in self.tasks}
        for run in self.runs:
            if run.ok:
                cells.setdefault(run.task, ([], []))[run.arm != self.arms[0].name].append(run)
        return cells

    def with_runs(self, runs: Sequence[Run]) -> "Experiment":
        """New tasks are added, and a run that is already here is not added again.

        `A` and `B` always name the arms, and so do `before` and `after`.
        """
        arms = self.arms
        if not self.runs and arms == (Arm("A"), Arm("B")) and len(named := arm_names(runs)) == 2:
            arms = (Arm(named[0]), Arm(named[1]))
        spelled = dict(zip(("a", "b", "before", "after"), [arm.name for arm in arms] * 2, strict=True))
        spelled |= {arm.name.casefold(): arm.name for arm in arms}
        if any(run.arm.casefold() not in spelled for run in runs):
            raise TareError(
                f"The runs name the arms {listed(arm_names(runs))}, but this experiment has {arms[0].name} and "
                f"{arms[1].name}. Use those names, or A and B."
            )
        present = Counter(self.runs)
        added = []
        for run in (replace(run, arm=spelled[run.arm.casefold()]) for run in runs):
            present[run] -= 1
            if present[run] < 0:
                added.append(run)
        tasks = {task.name: task for task in self.tasks}
        tasks |= {run.task: Task(run.task) for run in added if run.task not in tasks}
        return replace(self, arms=arms, tasks=tuple(tasks.values()), runs=(*self.runs, *added))

    def without_runs(self, positions: Iterable[int]) -> "Experiment":
        gone = set(positions)
        return replace(self, runs=tuple(run for position, run in enumerate(self.runs) if position not in gone))

    def revised(self, name: str, arms: tuple[Arm, Arm], tasks: Sequence[tuple[str | None, Task]]) -> "Experiment":
        """Each task comes with its former name, if it had one, so that its runs follow it."""
        names = [task.name for _, task in tasks]
        if not (name and all(names) and all(arm.name for arm in arms)):
            raise TareError("Give the experiment, both arms and every task a name.")
        if arms[0].name.casefold() == arms[1].name.casefold() or len(set(names)) < len(names):
            raise TareError("Give each arm and each task a name of its own.")
        task_now = {former: task.name for former, task in tasks}
        if lost := [run.task for run in self.runs if run.task not in task_now]:
            raise TareError(f"{lost[0]} has runs. Remove them before you remove the task.")
        arm_now = {old.name: new.name for old, new in zip(self.arms, arms, strict=True)}
        runs = tuple(replace(run, task=task_now[run.task], arm=arm_now.get(run.arm, run.arm)) for run in self.runs)
        return replace(self, name=name, arms=arms, tasks=tuple(task for _, task in tasks), runs=runs)


def arm_names(runs: Sequence[Run]) -> list[str]:
    """In order of appearance, except that a name such as `before` comes first."""
    names: dict[str, str] = {}
    for run in runs:
        names.setdefault(run.arm.casefold(), run.arm)
    return sorted(names.values(), key=lambda name: name.casefold() not in _CONTROL_NAMES)
