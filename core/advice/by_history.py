"""Ideas that come from what history shows in use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tare.core.advice.ideas import Idea, Situation, Topic, label
from tare.core.changes.git import workspace_of
from tare.core.costs.figures import plural
from tare.core.history.evidence import Finding, Verdict
from tare.core.model.errors import TareError
from tare.core.model.intents import Reach, State, Switch
from tare.core.model.items import Item, Kind, Scope, Trait

LARGE_BUILT_IN_TOKENS = 150
_NAMED_SINGLY = 60
_OTHER_PROJECTS = 12
_PER_PROJECT_KINDS = (Kind.MCP_SERVER, Kind.SKILL, Kind.COMMAND, Kind.AGENT, Kind.PLUGIN)


def unused(situation: Situation) -> Iterator[Idea]:
    weights = situation.baseline.tokens_with_children
    found: dict[str, Item] = {}
    for item in situation.removable:
        small = item.kind in (Kind.TOOL, Kind.SYSTEM) and weights[item.id] < LARGE_BUILT_IN_TOKENS
        covered = any(each.id in found for each in situation.lineage(item))
        if situation.findings[item.id].verdict is Verdict.UNUSED and weights[item.id] and not small and not covered:
            found[item.id] = item
    # Each suggestion costs a scan and a row, so a server's tools, and the long tail, go in bundles.
    singles = sorted(
        (item for item in found.values() if item.kind is not Kind.MCP_TOOL), key=lambda item: -weights[item.id]
    )
    bundles: dict[object, list[Item]] = {item.id: [item] for item in singles[:_NAMED_SINGLY]}
    for item in found.values():
        if item.id not in bundles:
            bundles.setdefault((item.kind, item.parent, item.scope), []).append(item)
    for items in bundles.values():
        yield Idea(
            Topic.UNUSED,
            f"Switch off {_bundle_name(situation, items)}",
            tuple(item.id for item in items),
            situation.findings[items[0].id].reason,
            f"The agent can no longer use {'it' if len(items) == 1 else ', '.join(item.name for item in items)}.",
            tuple(situation.switch(item) for item in items),
            sound=True,
        )


def by_name_only(situation: Situation) -> Iterator[Idea]:
    for item in situation.removable:
        finding = situation.findings[item.id]
        if finding.only_by_slash and item.tokens and Trait.CAN_BE_MANUAL in item.traits:
            yield Idea(
                Topic.BY_NAME_ONLY,
                f"Hide {label(item)} from the model, and keep /{item.name}",
                (item.id,),
                f"You have typed it {plural(finding.uses, 'time')}; the model has never chosen it.",
                "The model will not think of it by itself.",
                (situation.switch(item, State.MANUAL),),
                sound=situation.evidence.covers(),
            )


def one_project(situation: Situation) -> Iterator[Idea]:
    """Off in each of the other projects: a switch for all of them would reach the one that uses it too."""
    projects = _projects(situation)
    elsewhere: dict[Path, dict[str, Finding]] = {}
    for item in situation.removable:
        finding = situation.findings[item.id]
        shared = item.scope is Scope.USER and item.parent is None and item.kind in _PER_PROJECT_KINDS
        if not shared or finding.verdict is not Verdict.USED or finding.only_by_slash or None in finding.projects:
            continue
        users = {workspace_of(folder) for folder in finding.projects if folder}
        if len(users) > 1:
            continue
        elsewhere = elsewhere or _findings_in(situation, projects)
        idle = [
            project
            for project, findings in elsewhere.items()
            if workspace_of(project) not in users
            and item.id in findings
            and findings[item.id].verdict is Verdict.UNUSED
        ]
        if idle:
            here, names = situation.bench.setup.project, ", ".join(project.name for project in idle)
            yield Idea(
                Topic.ONE_PROJECT,
                f"Switch off {label(item)} in {names}",
                (item.id,),
                f"All of its {plural(finding.uses, 'use')} were in {users.pop().name}, where it stays on.",
                f"The agent can no longer use it in {names}.",
                tuple(Switch(item.id, State.OFF, Reach.PROJECT, None if each == here else each) for each in idle),
                sound=True,
            )


def _bundle_name(situation: Situation, items: list[Item]) -> str:
    if len(items) == 1:
        return label(items[0])
    parent = situation.baseline.by_id.get(items[0].parent or "")
    noun = "tool" if items[0].kind is Kind.MCP_TOOL else f"{items[0].scope} {items[0].kind.noun}"
    return plural(len(items), f"unused {noun}") + (f" of {parent.name}" if parent else "")


def _projects(situation: Situation) -> list[Path]:
    """The open one, then the busiest others that still exist. The home folder's settings are everyone's."""
    setup = situation.bench.setup
    busiest = [
        workspace_of(folder.resolve()) for folder in situation.history.by_project() if folder and folder.is_dir()
    ]
    others = [folder for folder in dict.fromkeys(busiest) if folder != workspace_of(setup.project)][:_OTHER_PROJECTS]
    return [folder for folder in (setup.project, *others) if not setup.machine.home.is_relative_to(folder)]


def _findings_in(situation: Situation, projects: list[Path]) -> dict[Path, dict[str, Finding]]:
    findings = {}
    for project in projects:
        with suppress(TareError):
            findings[project] = situation.evidence.of_all(situation.bench.baseline_of(project), project, only_here=True)
    return findings
