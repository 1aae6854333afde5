"""Finds skills and commands, in the order of Claude Code's list."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tare.core.formats.view import Entry, View
from tare.core.hosts.claude_code.folders import project_folders
from tare.core.hosts.claude_code.frontmatter import Page, load_page
from tare.core.hosts.claude_code.paths import Locations
from tare.core.hosts.claude_code.plugins import Plugin, find_plugins
from tare.core.hosts.claude_code.survey import markdown_files, noting
from tare.core.hosts.kit.items import unique_id
from tare.core.hosts.kit.paths import collated
from tare.core.model.baseline import Problem
from tare.core.model.intents import State
from tare.core.model.items import Item, Kind, Scope, Trait

_FIRST_LINE_CHARS = 100


class Skill(NamedTuple):
    """`item` lacks only its line. `unlisted` says why it has none whatever the settings are."""

    item: Item
    alias: str
    description: str
    unlisted: str | None
    scoped: bool = False


class _Source(NamedTuple):
    name: str
    path: Path
    kind: Kind
    scope: Scope
    plugin: Plugin | None = None
    parent: str | None = None
    scoped: bool = False


def find_skills(view: View, places: Locations, older: bool) -> tuple[list[Skill], list[Problem]]:
    skills: list[Skill] = []
    problems: list[Problem] = []
    ids: set[str] = set()
    seen = set()
    for source in _sources(view, places, older, problems):
        if (same := (str(view.real(source.path)), source.plugin and source.plugin.key)) not in seen:
            seen.add(same)
            with noting(problems):
                if page := load_page(view, source.path, older):
                    skills.append(_skill(view, source, page, unique_id(_id(source), ids), older))
                    if page.fault:
                        message = f"Claude Code ignores its description, because {page.fault}."
                        problems.append(Problem(source.path, message, skills[-1].item.id))
    return skills, problems


def _id(source: _Source) -> str:
    return f"{source.kind}:{source.scope}:{source.name}"


def _sources(view: View, places: Locations, older: bool, problems: list[Problem]) -> Iterator[_Source]:
    plugins = view.remember(find_plugins, places).plugins

    def folders(name: str) -> list[tuple[Path, Scope]]:
        own = [(places.managed_dir / ".claude", Scope.MANAGED), (places.config_dir, Scope.USER)]
        return own + [(folder, Scope.PROJECT) for folder in project_folders(view, places, name, older)]

    names = set()
    for folder, scope in folders("skills"):
        # A skill's folder may be a plugin too, and then goes with it.
        owners = {plugin.root.name: plugin.id for plugin in plugins if plugin.root.parent == folder / "skills"}
        for entry in _skill_folders(view, folder / "skills", problems):
            # That of an added folder is not hidden by another of its name, and goes by the folder's too.
            scoped = entry.name in names and folder.parent in places.added and not older
            name = f"{folder.parent.name}:{entry.name}" if scoped else entry.name
            names.add(name)
            yield _Source(
                name, entry.path / "SKILL.md", Kind.SKILL, scope, parent=owners.get(entry.name), scoped=scoped
            )
    commands = [
        _Source(name, path, Kind.COMMAND, scope)
        for folder, scope in folders("commands")
        for name, path in _command_files(view, folder / "commands", problems)
    ]
    yield from sorted(commands, key=lambda source: collated(source.name))
    yield from _of_plugins(view, plugins, problems)


def pages_of(view: View, plugin: Plugin) -> list[tuple[str, Path]]:
    """Each skill and command, as `KIND:NAME`."""
    return [(f"{source.kind}:{source.name}", source.path) for source in _of_plugins(view, [plugin], [])]


def _of_plugins(view: View, plugins: list[Plugin], problems: list[Problem]) -> Iterator[_Source]:
    for plugin in plugins:
        for place in plugin.commands:
            for name, path in _command_files(view, place, problems):
                yield _Source(f"{plugin.name}:{name}", path, Kind.COMMAND, Scope.PLUGIN, plugin)
    for plugin in plugins:
        for place in plugin.skills:
            own = place / "SKILL.md"
            roots = [place] if view.is_file(own) else [entry.path for entry in _skill_folders(view, place, problems)]
            for root in roots:
                name, path = root.name, root / "SKILL.md"
                with noting(problems):
                    if path == own and (page := load_page(view, own, older=False)):
                        name = page.text("name") or name
                name = re.sub(r"[^A-Za-z0-9_-]", "-", name)
                yield _Source(f"{plugin.name}:{name}", path, Kind.SKILL, Scope.PLUGIN, plugin)


def _skill_folders(view: View, folder: Path, problems: list[Problem]) -> list[Entry]:
    with noting(problems):
        return sorted((entry for entry in view.entries(folder) if entry.is_dir), key=lambda one: collated(one.name))
    return []


def _command_files(view: View, place: Path, problems: list[Problem]) -> Iterator[tuple[str, Path]]:
    if place.suffix == ".md" and view.is_file(place):
        yield place.stem, place
        return
    paths = markdown_files(view, place, problems)
    # A folder with a SKILL.md is one command, and the files beside that are its material.
    packaged = {path.parent for path in paths if path.name.lower() == "skill.md"}
    for path in paths:
        below = path.parts[len(place.parts) :]
        if not packaged or path.parent not in packaged:
            yield ":".join(below).removesuffix(".md"), path
        elif path.name.lower() == "skill.md":
            yield ":".join(below[:-1]) or place.name, path


def _skill(view: View, source: _Source, page: Page, item_id: str, older: bool) -> Skill:
    written, when = page.text("description").strip(), page.text("when_to_use")
    description = (written or _first_line(page.body, source)) + (f" - {when}" if when else "")
    alias = "" if source.scoped else page.text("name")
    description = description if older else escaped(description)
    if older or not re.fullmatch(r"[\w.:-]+", alias) or (source.kind is Kind.COMMAND and not source.plugin):
        alias = ""
    elif source.plugin:
        alias = f"{source.name.rpartition(':')[0]}:{alias}"
    yes = ("true",) if older else ("true", "yes", "on", "1")
    switched = dict(source.plugin.switched).get(source.path) if source.plugin else None
    manual = not switched and page.text("disable-model-invocation").lower() in yes
    traits = Trait.NONE if written else Trait.UNDESCRIBED
    if switched or page.text("user-invocable").lower() != "false":
        traits |= Trait.CAN_BE_MANUAL
    unlisted = None
    if manual:
        unlisted = "Its own `disable-model-invocation` hides it from the model."
    elif page.paths and source.kind is Kind.SKILL and not source.plugin:
        unlisted = f"It is listed only once a file that matches is read: {', '.join(page.paths)}"
        traits |= Trait.ON_DEMAND
    elif source.plugin and not (written or when):
        unlisted = "A plugin's skill or command is listed only if it has a description."
    lock = _lock(source.plugin, unlisted) if source.plugin else None
    if source.plugin:
        traits = traits & ~Trait.CAN_BE_MANUAL if lock else traits | Trait.NEEDS_COPY
    names = dict.fromkeys(filter(None, (source.name, alias, source.name.partition(":")[2] if source.plugin else "")))
    item = Item(
        id=item_id,
        kind=source.kind,
        name=source.name,
        scope=source.scope,
        parent=source.plugin.id if source.plugin else source.parent,
        path=source.path,
        state=switched or (State.MANUAL if manual and not source.plugin else State.ON),
        lock=lock,
        text="",
        on_demand_text=page.body,
        notes=(unlisted,) if unlisted else (),
        traits=traits,
        traces=(*(f"{by}:{name}" for name in names for by in ("skill", "slash")), f"read:{source.path}"),
        needs=(f"agent:{page.text('agent') or 'general-purpose'}",) if page.text("context") == "fork" else (),
        since=source.plugin.since if source.plugin else view.since(source.path),
    )
    return Skill(item, "" if alias == source.name else alias, description, unlisted, source.scoped)


def _lock(plugin: Plugin, unlisted: str | None) -> str | None:
    if plugin.whole:
        return "Claude Code has no switch for one part of this plugin, and would load no copy. Switch off the plugin."
    return unlisted and "It is not in the list of skills, so a switch would save nothing."


def escaped(description: str) -> str:
    one_line = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", description)
    return one_line.replace("<", "&lt;").replace(">", "&gt;")


def _first_line(body: str, source: _Source) -> str:
    line = re.sub(r"^#+\s+", "", body.strip().partition("\n")[0].strip())
    if len(line) > _FIRST_LINE_CHARS:
        return line[: _FIRST_LINE_CHARS - 3] + "..."
    noun = "skill" if source.kind is Kind.SKILL else "command"
    return line or (f"Plugin {noun}" if source.plugin else "Skill" if noun == "skill" else "Custom command")
