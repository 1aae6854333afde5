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
from tare.core.experiments.wording import listed
from tare.core.formats.programs import guarded_setup
from tare.core.formats.secrets import mask
from tare.core.formats.view import View
from tare.core.hosts.claude_code import server_configs
from tare.core.hosts.claude_code.locations import table
from tare.core.hosts.claude_code.plugins import find_plugins
from tare.core.hosts.claude_code.survey import Survey
from tare.core.hosts.claude_code.version import PROGRAM_VARIABLE, find_program
from tare.core.hosts.registry import get_host
from tare.core.hosts.weighing import weigh
from tare.core.model.baseline import Baseline
from tare.core.model.edits import AddToList, Target
from tare.core.model.errors import TareError
from tare.core.model.items import Kind, Scope, Trait
from tare.core.model.machine import Mode, Setup
from tare.core.workbench import Workbench

_EFFORT_VARIABLE = "CLAUDE_CODE_EFFORT_LEVEL"


class Effect(NamedTuple):
    """A server or a hook that will run. `arms` names those in which it does."""

    kind: str
    name: str
    origin: str
    arms: tuple[str, ...] = ()


@dataclass(frozen=True)
class ArmPlan:
    """`view` is the files as the arm has them, and `edited` the paths at which that differs from the disk.

    `denials` are the settings that keep unapproved servers from starting, and `denied` their names.
    """

    arm: Arm
    setup: Setup
    view: View
    edited: tuple[Path, ...]
    baseline: Baseline
    denials: dict[str, list[object]]
    denied: tuple[str, ...]
    prices: Mapping[str, Price] = field(default_factory=dict)
    """Those that the user has entered."""

    @property
    def flags(self) -> list[str]:
        """`effortLevel` in the user's settings does not reach every model, and the flag does."""
        chosen = {"model": self.arm.model, "effort": self.arm.effort}
        return [f"--{name}={value}" for name, value in chosen.items() if value]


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


def propose(setup: Setup, experiment: Experiment) -> Proposal:
    """Raises `TareError` with the reason why the experiment cannot be run."""
    setup = guarded_setup(Setup(setup.machine, setup.project.resolve(), None, Mode.HEADLESS))
    if not any(task.prompt for task in experiment.tasks):
        raise TareError("No task has a prompt. Edit the experiment, and write what the agent should do.")
    if experiment.sample:
        raise TareError("This experiment is sample data. Make a new one for real runs.")
    program = find_program(setup.machine)
    if program is None:
        raise TareError(f"Tare finds no Claude Code to run. Install it, or set {PROGRAM_VARIABLE} to its path.")
    survey = Survey(View(), setup)
    _refuse_unsafe(survey)
    a, b = (_plan(survey, arm) for arm in experiment.arms)
    arms_of: dict[Effect, list[str]] = {}
    for plan in (a, b):
        for effect in dict.fromkeys(_effects(plan.baseline)):
            arms_of.setdefault(effect, []).append(plan.arm.name)
    effects = tuple(effect._replace(arms=tuple(arms)) for effect, arms in sorted(arms_of.items()))
    started = json.dumps([_started(plan) for plan in (a, b)], default=str)
    return Proposal(setup, experiment, program, (a, b), effects, hash((effects, started, program)))


def _refuse_unsafe(survey: Survey) -> None:
    places = survey.places
    root = places.git_root or places.project
    if places.home.is_relative_to(root):
        raise TareError(f"Each run needs a copy of {root}, which holds your whole home. Open a project's folder.")
    if void := next((file for file in survey.settings.files if file.void), None):
        raise TareError(f"Claude Code would ignore {void.path} and its permissions: {void.void}. Mend it first.")
    own = server_configs.users_own(survey)
    foreign = [file for file in survey.settings.files if file.values and file not in own]
    if foreign and not server_configs.is_trusted(survey):
        raise TareError(
            f"A run would obey {foreign[0].path} without asking, and you have not told Claude Code to trust this "
            "folder. Start Claude Code here once to be asked."
        )


def _plan(survey: Survey, arm: Arm) -> ArmPlan:
    setup = Setup(survey.setup.machine, survey.setup.project, arm.model, Mode.HEADLESS)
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
    after = Survey(plan.view, setup)
    environments = (setup.machine.env, *(table(file.get("env")) for file in after.settings.files))
    if arm.effort and any(env.get(_EFFORT_VARIABLE) not in (None, "", arm.effort) for env in environments):
        raise TareError(f"{_EFFORT_VARIABLE} is set, and would overrule the effort of {arm.name}. Remove it first.")
    kept = after.settings.entries("permissions", "deny")
    if lifted := [str(rule) for rule in survey.settings.entries("permissions", "deny") if rule not in kept]:
        raise TareError(
            f"{arm.name} would lift your deny rule for {listed(lifted)}, and a run never widens permissions. Apply "
            f"{f'the profile {arm.profile}' if arm.profile else 'that change'} yourself, and let the other arm "
            "switch things off."
        )
    # Approval is judged on the files as they are, so that no profile can grant it.
    own = server_configs.users_own(survey)
    unapproved = [
        config.name
        for config in server_configs.configs(after, find_plugins(plan.view, after.places))
        if config.scope is Scope.PROJECT and not server_configs.is_approved(survey, config.name, own)
    ]
    of_plugins = [
        server.name
        for server in plan.after.servers
        if server.refusal and (item := plan.after.by_id[server.item_id]).enabled and item.scope is Scope.PLUGIN
    ]
    denials: dict[str, list[object]] = {
        "disabledMcpjsonServers": [*unapproved],
        "deniedMcpServers": [{"serverName": name} for name in of_plugins],
    }
    settings = survey.settings.user.path
    view = plan.view.over(AddToList(Target(settings), (key,), each) for key, all_ in denials.items() for each in all_)
    baseline = weigh(bench.host, view, setup)
    return ArmPlan(
        arm,
        setup,
        view,
        (*plan.paths, settings),
        baseline,
        denials,
        (*unapproved, *of_plugins),
        bench.preferences.prices,
    )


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


def _started(plan: ArmPlan) -> list[object]:
    survey = Survey(plan.view, plan.setup)
    installed = find_plugins(plan.view, survey.places)
    entries = [config.entry for config in server_configs.configs(survey, installed)]
    return [[file.values for file in survey.settings.files], installed.hooks, entries]
