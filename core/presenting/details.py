"""What the window says of one item, with secrets masked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec.structs import replace as with_fields

from tare.core.advice.sections import movable
from tare.core.changes.plan import Plan
from tare.core.formats.secrets import mask
from tare.core.model.baseline import Baseline
from tare.core.model.errors import TareError
from tare.core.model.intents import State, Switch
from tare.core.model.items import Item, Kind, Scope, Trait
from tare.core.presenting.opening import short_path
from tare.core.workbench import Workbench

_LONGEST_TEXT = 40_000
_LONGEST_PATH = 44
_MOST_NAMED = 3
_MOST_TRIED = 100
_KINDS = {
    Kind.SYSTEM: "System text",
    Kind.AGENT: "Subagent",
    Kind.MCP_SERVER: "MCP server",
    Kind.MCP_TOOL: "MCP tool",
}
_SCOPES = {
    Scope.BUILTIN: "built in",
    Scope.MANAGED: "set by your organisation",
    Scope.ACCOUNT: "from your account",
    Scope.USER: "in all your projects",
    Scope.PROJECT: "in this project",
    Scope.LOCAL: "yours, in this project",
    Scope.PLUGIN: "from a plugin",
}


@dataclass(frozen=True)
class Effect:
    """`saves` is what a request weighs with the switch on, less what it weighs with it off, all else as planned.

    `unknown` says that part of that cannot be weighed. `text` is a title and the text itself.
    """

    saves: int | None = None
    is_off: bool = False
    unknown: bool = False
    refusal: str = ""
    grown: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    other_hosts: tuple[str, ...] = ()
    movable: bool = False
    text: tuple[str, str] = ("", "")


def prose(text: str) -> str:
    """A message that was worded for the terminal too."""
    return re.sub(r"`([^`\n]+)`", r"“\1”", mask(text))


def kind_and_scope(item: Item) -> str:
    return f"{_KINDS.get(item.kind, item.kind.title())}, {_SCOPES[item.scope]}"


def about(item: Item) -> str:
    return prose("\n".join(filter(None, (item.name, kind_and_scope(item), item.lock))))


def unasked_servers(baseline: Baseline) -> list[Item]:
    """Those whose weight is unknown, and that Tare may ask."""
    items = (baseline.by_id.get(server.item_id) for server in baseline.servers if server.refusal is None)
    return [item for item in items if item and item.tokens is None]


def as_seen_by(bench: Workbench, plan: Plan, agent: str) -> Plan:
    """The plan with a subagent's baselines in place of the main conversation's. For show only."""
    if not agent:
        return plan
    if agent not in bench.host.subagents(plan.after):
        raise TareError(f"That switches the subagent {agent} off, so it has no request to weigh.")
    before, after, main = bench.baseline_of_agent(agent), bench.baseline_of_agent(agent, plan), plan.before.by_id
    withheld = {item.id for item in before.items if item.id in main and main[item.id].enabled and not item.enabled}

    def locked(baseline: Baseline) -> Baseline:
        """A switch is the main conversation's, so it cannot give the subagent what its own file withholds."""
        items = (
            with_fields(item, lock=item.lock or f"The definition of {agent} decides this.")
            if item.id in withheld or item.id not in main
            else item
            for item in baseline.items
        )
        return replace(baseline, items=tuple(items))

    return replace(plan, before=locked(before), after=locked(after))


def effect_of(bench: Workbench, plan: Plan, item: Item | None, switches: Sequence[str], agent: str = "") -> Effect:
    """Of a click on a row's checkbox, found by planning it. `item` is None for a group.

    With `agent`, the figures and the text are those of that subagent's request.
    """
    items = [found for key in switches if (found := plan.after.by_id.get(key))]
    effect = _tried(bench, plan, items, item is None, agent)
    if item is None:
        return effect
    return replace(
        effect,
        refusal=prose(item.lock) if item.lock else effect.refusal,
        notes=tuple(map(prose, item.notes)),
        other_hosts=bench.other_hosts.reading(item),
        movable=item.kind in (Kind.RULE, Kind.MEMORY) and any(each.id == item.id for each in movable(bench)),
        text=_text(item, bench.baseline_of_agent(agent) if agent else plan.before),
    )


def _tried(bench: Workbench, plan: Plan, items: list[Item], is_group: bool, agent: str) -> Effect:
    on = [item for item in items if item.enabled and not (is_group and Trait.ESSENTIAL in item.traits)]
    flipped = {item.id for item in on or items if on or not item.enabled}
    if not flipped or len(flipped) > _MOST_TRIED:
        return Effect()
    kept = [intent for intent in plan.intents if not isinstance(intent, Switch) or intent.item_id not in flipped]
    pending = not on and len(kept) < len(plan.intents)
    added = [] if pending else [Switch(key, State.OFF if on else State.ON) for key in sorted(flipped)]
    other = bench.preview([*kept, *added], plan.reach)
    if refusals := [refusal.reason for refusal in other.refusals if refusal.intent in added]:
        return Effect(refusal=prose(refusals[0]))
    heavy, light = (as_seen_by(bench, each, agent) for each in ((plan, other) if on else (other, plan)))
    actions = [action for action in (plan if pending else other).actions if action.item_id in flipped]
    paths = dict.fromkeys(step.target.path for action in actions for step in action.steps)
    grown = [
        mask(item.name)
        for item in light.after.items
        if (item.tokens or 0) > (getattr(heavy.after.by_id.get(item.id), "tokens", 0) or 0)
    ]
    cautions = [caution for action in actions for caution in action.cautions]
    if on and any(Trait.ESSENTIAL in item.traits for item in on):
        cautions.append("An agent needs it for its everyday work.")
    return Effect(
        saves=heavy.after.total_tokens - light.after.total_tokens,
        is_off=not on and not pending,
        unknown=len(heavy.after.unknown) > len(light.after.unknown),
        grown=_few(grown),
        files=_few(list(dict.fromkeys(_file_name(path, bench) for path in paths))),
        cautions=tuple(map(prose, dict.fromkeys(cautions)))[:_MOST_NAMED],
    )


def _file_name(path: Path, bench: Workbench) -> str:
    short = short_path(path, bench.setup.machine.home, bench.setup.project)
    return short if len(short) <= _LONGEST_PATH else path.name


def _few(names: list[str]) -> tuple[str, ...]:
    return (*names[:_MOST_NAMED], *([f"{len(names) - _MOST_NAMED} others"] if len(names) > _MOST_NAMED else []))


def _text(item: Item, baseline: Baseline) -> tuple[str, str]:
    sent = [each.text.strip("\n") for each in (item, *baseline.children.get(item.id, ())) if each.text]
    if sent:
        title, text = "Sent with every request" if item.enabled else "Sent while it is on", "\n".join(sent)
    elif item.on_demand_text:
        title, text = "Sent only once it is called for", item.on_demand_text
    else:
        return ("Tare has its size, but not its text." if item.tokens else ""), ""
    text = mask(text[: 2 * _LONGEST_TEXT])
    return title, text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}\n… (open the file for the rest)"
