"""Subagents: one line each in the list that the Agent tool comes with."""

from collections.abc import Collection, Iterable
from operator import attrgetter
from pathlib import Path

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.claude_code.builtins import Part
from tare.core.hosts.claude_code.frontmatter import Page, load_page
from tare.core.hosts.claude_code.patterns import sanitized
from tare.core.hosts.claude_code.plugins import pages_at, places_of
from tare.core.hosts.claude_code.subagent_header import Header, read_header
from tare.core.hosts.claude_code.survey import POLICY_LOCK, Survey, is_own
from tare.core.hosts.kit.items import sized_item
from tare.core.hosts.kit.shelves import Place, Shelf, Skipped
from tare.core.model.intents import State
from tare.core.model.items import Item, Kind, Trait

# The Agent tool falls back on the first, and plan mode calls the others.
_SHAPE_WORK = ("general-purpose", "Explore", "Plan")
_OF_PLUGIN = attrgetter("agents")
_HIDDEN = ("Another subagent of the same name hides it.",)


def defined_agents(survey: Survey, part: Part, remembers: bool) -> list[Item]:
    """The one that wins a name comes first."""
    places = survey.view.remember(places_of, survey.places, "agents", _OF_PLUGIN)
    found = list(_AGENTS.gather(survey.view, places, survey, survey.older, remembers))
    if survey.plugins_only("agents"):
        found = [item for item in found if not is_own(item.scope)]
    for name, size in part.agents.items():
        item = sized_item(Kind.AGENT, name, size, survey.fixed.basis)
        found.append(replace(item, traits=Trait.SHAPES_WORK) if name in _SHAPE_WORK else item)
    return found


def agent_items(
    survey: Survey, part: Part, plugins_on: set[str], remembers: bool, offered: Collection[str] | None = None
) -> list[Item]:
    """With `offered`, only those of these names are listed."""
    found = defined_agents(survey, part, remembers)
    items, taken, listed = [], set(), False
    main = survey.settings.get("agent")
    for item in found:
        if main in (item.name, item.name.rpartition(":")[2]):
            # It runs the conversation itself, so nothing ever calls it.
            item = replace(item, traits=Trait.WORKS_UNSEEN)
        active = item.parent is None or item.parent in plugins_on
        if item.name in taken or not part.lists_agents or (offered is not None and item.name not in offered):
            item = replace(item, text="", chars=None, tokens=None, notes=_HIDDEN if item.name in taken else ())
        if item.name in survey.denials.agents:
            lock = POLICY_LOCK if item.name in survey.policy_denials.agents else None
            item = replace(item, state=State.OFF, lock=lock)
        elif active and item.text != "":
            listed = True
        if active:
            taken.add(item.name)
        items.append(item)
    return [*items, part.wrapper("agent-list")] if listed else items


def startable(items: Iterable[Item], plugins_on: Collection[str]) -> list[Item]:
    """The subagents that the Agent tool offers."""
    return [
        item
        for item in items
        if item.kind is Kind.AGENT and item.state is State.ON and item.text != "" and item.parent in (None, *plugins_on)
    ]


def _read(view: View, place: Place, path: Path, older: bool, remembers: bool) -> Item | None:
    page = load_page(view, path, older)
    if not page or not (place.plugin or page.fields or page.fault):
        return None
    name, description = page.text("name"), page.text("description")
    if place.plugin:
        name = ":".join((place.plugin, *path.relative_to(place.folder).parts[:-1], name or path.stem))
        description = (description or page.text("when-to-use")).strip() or f"Agent from {place.plugin} plugin"
    elif fault := _fault(page, older):
        raise Skipped(fault)
    else:
        description = description.replace("\\n", "\n")
    header = read_header(page, older, remembers, bool(place.plugin))
    needs = [f"skill:{skill}" for skill in header.skills]
    needs += [f"tool:mcp__{sanitized(server)}__*" for server, _ in header.servers]
    text = f"- {name}: {description} (Tools: {_tools(header)})\n"
    return place.item(view, Kind.AGENT, name, path, text=text, on_demand_text=page.body, needs=tuple(needs))


_AGENTS = Shelf(pages_at, _read, "Claude Code skips this subagent", once=True)


def _fault(page: Page, older: bool) -> str | None:
    name = page.text("name")
    if page.fault:
        return page.fault
    if not (name and page.text("description")):
        return "it needs both a name and a description"
    if name.startswith("-") or (":" in name and not older):
        return "its name may not start with a dash or hold a colon"
    return None


def _tools(header: Header) -> str:
    barred = header.barred
    if header.tools:
        return ", ".join(name for name in header.tools if name not in barred) or "None"
    return f"All tools except {', '.join(barred)}" if barred and "*" not in barred else "All tools"
