"""What running an experiment would involve, worked out without starting anything."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from tare.core.advice.profiles import difference, load_profile
from tare.core.costs import figures
from tare.core.costs.prices import Price
from tare.core.experiments.model import Arm, Experiment, Task
from tare.core.experiments.starting import HOST_ID as HOST_ID
from tare.core.formats.programs import guarded_setup
from tare.core.formats.secrets import mask
from tare.core.formats.view import View
from tare.core.hosts.registry import get_host, part
from tare.core.model.baseline import Baseline
from tare.core.model.errors import TareError
from tare.core.model.items import Kind, Trait
from tare.core.model.machine import Mode, Setup
from tare.core.probe.trial import Trial, Variant
from tare.core.workbench import Workbench


class Effect(NamedTuple):
    """A server or a hook that will run. `arms` names those in which it does."""

    kind: str
    name: str
    origin: str
    arms: tuple[str, ...] = ()


@dataclass(frozen=True)
class _OfArm:
    arm: Arm


@dataclass(frozen=True)
class ArmPlan(Variant, _OfArm):
    """Its fields are the arm, those of a variant, and these."""

    prices: Mapping[str, Price] = field(default_factory=dict)
    """Those that the user has entered."""

    @property
    def flags(self) -> list[str]:
        return trial().flags(self.arm.model, self.arm.effort)


@dataclass(frozen=True)
class Proposal:
    """What the user confirms. `fingerprint` changes with anything that would be started or allowed."""

    setup: Setup
    experiment: Experiment
    program: Path
    arms: tuple[ArmPlan, ArmPlan]
    effects: tuple[Effect, ...]
    fingerprint: int

    @property
    def tasks(self) -> list[Task]:
        return [task for task in self.experiment.tasks if task.prompt]

    @property
    def denied(self) -> list[str]:
        return list(dict.fromkeys(name for plan in self.arms for name in plan.denied))

    @property
    def arms_alike(self) -> bool:
        paths = [path for plan in self.arms for path in plan.edited]
        a, b = ((plan.baseline.model, plan.arm.effort, [*map(plan.view.read, paths)]) for plan in self.arms)
        return a == b

    @property
    def checks(self) -> list[tuple[str, str]]:
        """Each task that has a check, and its command as it is shown."""
        return [(task.name, mask(task.check)) for task in self.tasks if task.check]

    def schedule(self, repeats: int) -> list[tuple[Task, ArmPlan]]:
        """The arms take turns at going first, so that neither has the warmer cache or the quieter hour."""
        return [
            (task, plan)
            for repeat in range(repeats)
            for number, task in enumerate(self.tasks)
            for plan in (self.arms[::-1] if (repeat + number) % 2 else self.arms)
        ]

    def statement(self, repeats: int, dollars: float) -> str:
        runs = figures.plural(len(self.schedule(repeats)), "run")
        return (
            f"Up to {runs}, on your account, for at most {figures.money(dollars)} at API prices. Claude Code checks "
            "that limit after each call, so the calls under way when it is reached come on top."
        )


def trial() -> Trial:
    module = part(HOST_ID, "trial")
    assert module
    found: Trial = module.TRIAL
    return found


def propose(setup: Setup, experiment: Experiment) -> Proposal:
    """Raises `TareError` with the reason why the experiment cannot be run."""
    setup = guarded_setup(Setup(setup.machine, setup.project.resolve(), None, Mode.HEADLESS))
    if not any(task.prompt for task in experiment.tasks):
        raise TareError("No task has a prompt. Edit the experiment, and write what the agent should do.")
    if experiment.sample:
        raise TareError("This experiment is sample data. Make a new one for real runs.")
    program = trial().program(View(), setup)
    a, b = (_plan(setup, arm) for arm in experiment.arms)
    arms_of: dict[Effect, list[str]] = {}
    for plan in (a, b):
        for effect in dict.fromkeys(_effects(plan.baseline)):
            arms_of.setdefault(effect, []).append(plan.arm.name)
    effects = tuple(effect._replace(arms=tuple(arms)) for effect, arms in sorted(arms_of.items()))
    started = json.dumps([trial().started(plan) for plan in (a, b)], default=str)
    return Proposal(setup, experiment, program, (a, b), effects, hash((effects, started, program)))


def _plan(setup: Setup, arm: Arm) -> ArmPlan:
    setup = Setup(setup.machine, setup.project, arm.model, Mode.HEADLESS)
    bench = Workbench(get_host(HOST_ID), setup)
    bench.refresh()
    plan = bench.plan
    if arm.profile:
        found = difference(bench, load_profile(setup.machine, HOST_ID, arm.profile))
        if found.skipped:
            raise TareError(f"{arm.name} would not be what the profile {arm.profile} says. {found.skipped[0]}")
        plan = found.plan
    if arm.intents:
        plan = bench.preview([*plan.intents, *arm.intents])
        if plan.refusals:
            raise TareError(mask(f"{arm.name} cannot be set up here. {plan.refusals[0].reason}"))
    planned = Variant(setup, plan.view, tuple(plan.paths), plan.after, {}, ())
    source = f"the profile {arm.profile}" if arm.profile else "that change"
    return ArmPlan(arm, **vars(trial().variant(planned, arm.name, arm.effort, source)), prices=bench.preferences.prices)


def _effects(baseline: Baseline) -> Iterator[Effect]:
    servers = {server.item_id: server for server in baseline.servers}
    for item in baseline.items:
        if not item.enabled:
            continue
        if item.kind is Kind.MCP_SERVER:
            server = servers.get(item.id)
            what = server and (Path(server.command).name or _host_of(server.url))
            yield Effect("Server", mask(f"{item.name} ({what})" if what else item.name), str(item.path or item.scope))
        elif item.kind is Kind.HOOK:
            yield Effect("Hook", mask(item.name), str(item.path))
        elif Trait.HAS_HOOKS in item.traits and item.kind is not Kind.PLUGIN:
            yield Effect("Hook", mask(f"While {item.name} is in use"), str(item.path))


def _host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
