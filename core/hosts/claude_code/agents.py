"""Subagents: one line each in the list that the Agent tool comes with."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.claude_code.fixed import Part
from tare.core.hosts.claude_code.frontmatter import Page, load_page
from tare.core.hosts.claude_code.locations import Locations
from tare.core.hosts.claude_code.plugins import Plugin, find_plugins
from tare.core.hosts.claude_code.server_configs import sanitized
from tare.core.hosts.claude_code.subagent_header import Header, read_header
from tare.core.hosts.claude_code.survey import POLICY_LOCK, Survey, is_own, markdown_files, noting
from tare.core.hosts.findings import unique_id
from tare.core.model.baseline import Problem
from tare.core.model.intents import State
from tare.core.model.items import Item, Kind, Scope, Trait

# The Agent tool falls back on the first, and plan mode calls the others.
_SHAPE_WORK = ("general-purpose", "Explore", "Plan")
_HIDDEN = ("Another subagent of the same name hides it.",)


def agent_items(survey: Survey, part: Part, plugins_on: set[str], remembers: bool) -> list[Item]:
    found, problems = survey.view.remember(_find, survey.places, survey.older, remembers)
    survey.problems += problems
    if survey.plugins_only("agents"):
        found = [item for item in found if not is_own(item.scope)]
    built_in = [
        Item(
            id=f"agent:builtin:{name}",
            kind=Kind.AGENT,
            name=name,
            scope=Scope.BUILTIN,
            basis=survey.fixed.basis,
            chars=size.chars,
            tokens=size.tokens,
            traits=Trait.SHAPES_WORK if name in _SHAPE_WORK else Trait.NONE,
            traces=(f"agent:{name}",),
        )
        for name, size in part.agents.items()
    ]
    items, taken, listed = [], set(), False
    main = survey.settings.get("agent")
    for item in (*found, *built_in):
        if main in (item.name, item.name.rpartition(":")[2]):
            # It runs the conversation itself, so nothing ever calls it.
            item = replace(item, traits=Trait.WORKS_UNSEEN)
        active = item.parent is None or item.parent in plugins_on
        if item.name in taken or not part.lists_agents:
            item = replace(item, text="", chars=None, tokens=None, notes=_HIDDEN if item.name in taken else ())
        if item.name in survey.denials.agents:
            item = replace(
                item, state=State.OFF, lock=POLICY_LOCK if item.name in survey.policy_denials.agents else None
            )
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


def _find(view: View, places: Locations, older: bool, remembers: bool) -> tuple[list[Item], list[Problem]]:
    """The one that wins a name comes first."""
    items: list[Item] = []
    problems: list[Problem] = []
    ids: set[str] = set()
    seen = set()
    for path, scope, plugin, prefix in _files(view, places, problems):
        with noting(problems):
            if (same := (view.real(path), plugin)) in seen or not (page := load_page(view, path, older)):
                continue
            seen.add(same)
            name, description = page.text("name"), page.text("description")
            if plugin:
                name = prefix + (name or path.stem)
                description = (description or page.text("when-to-use")).strip() or f"Agent from {plugin.name} plugin"
            elif fault := _fault(page, older):
                if page.fields or page.fault:
                    problems.append(Problem(path, f"Claude Code skips this subagent: {fault}."))
                continue
            else:
                description = description.replace("\\n", "\n")
            header = read_header(page, older, remembers, plugin is not None)
            item = Item(
                id=unique_id(f"agent:{scope}:{name}", ids),
                kind=Kind.AGENT,
                name=name,
                scope=scope,
                parent=plugin.id if plugin else None,
                path=path,
                text=f"- {name}: {description} (Tools: {_tools(header)})\n",
                on_demand_text=page.body,
                traces=(f"agent:{name}",),
                needs=(
                    *(f"skill:{skill}" for skill in header.skills),
                    *(f"tool:mcp__{sanitized(server)}__*" for server, _ in header.servers),
                ),
                since=plugin.since if plugin else view.since(path),
            )
            items.append(item)
    return items, problems


def _files(view: View, places: Locations, problems: list[Problem]) -> Iterator[tuple[Path, Scope, Plugin | None, str]]:
    folders = [(places.managed_dir / ".claude", Scope.MANAGED)]
    folders += [(folder, Scope.PROJECT) for folder in places.project_config_dirs]
    for folder, scope in (*folders, (places.config_dir, Scope.USER)):
        yield from ((path, scope, None, "") for path in markdown_files(view, folder / "agents", problems))
    for plugin in view.remember(find_plugins, places).plugins:
        for place in plugin.agents:
            for path in [place] if view.is_file(place) else markdown_files(view, place, problems):
                yield path, Scope.PLUGIN, plugin, ":".join((plugin.name, *path.relative_to(place).parts[:-1], ""))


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
