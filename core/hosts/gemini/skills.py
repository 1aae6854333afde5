"""Skills: an entry each in the system prompt, and the name twice more in the tool that activates one."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts import fixed_sizes, yaml_header
from tare.core.hosts.findings import unreadable, unsent
from tare.core.hosts.fixed_sizes import Fixed, Size
from tare.core.hosts.gemini.builtins import has_own_prompt, has_tool
from tare.core.hosts.gemini.extensions import Extension
from tare.core.hosts.gemini.settings import NOT_TRUSTED, Settings
from tare.core.hosts.survey import Survey, state_of
from tare.core.hosts.untyped import compact, string
from tare.core.model.baseline import Problem
from tare.core.model.errors import Unreadable
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Basis, Item, Kind, Scope
from tare.core.model.machine import Machine
from tare.core.tokens import counter_for

HEADER = re.compile(r"---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n(.*))?\Z", re.S)
_LOOSE_FIELD = re.compile(
    r"^([ \t]*)(name|description)[ \t]*:(.*(?:\n(?![ \t]*(?:#|\r?$)|\1[\w-]+[ \t]*:).*)*)", re.I | re.M
)
_DISABLED = ("skills", "disabled")
_USUAL_PACKAGE = Path("/usr/local/lib/node_modules/@google/gemini-cli")


@dataclass(frozen=True)
class _File:
    name: str
    path: Path
    entry: str
    body: str
    since: float | None


class _Listing(NamedTuple):
    """Where skills appear in the request: in the prompt's list, and by name in `activate_skill`."""

    model: str
    has_list: bool
    is_named: bool

    def text(self, name: str, listed: str) -> str:
        return listed * self.has_list + mentions(name) * self.is_named


def entry(name: str, description: str, location: object) -> str:
    fields = f"<name>{name}</name>\n    <description>{description}</description>\n    <location>{location}</location>"
    return f"  <skill>\n    {fields}\n  </skill>\n"


def mentions(name: str) -> str:
    """What a skill adds to the declaration of `activate_skill`."""
    return f"{compact(name)},'{compact(name)[1:-1]}', "


def add_skills(survey: Survey, settings: Settings, fixed: Fixed, extensions: list[Extension]) -> None:
    is_on, has_list = settings.is_on("skills", "enabled"), has_own_prompt(survey)
    is_named = has_tool(survey, "activate_skill")
    disabled = {name.lower() for name in settings.entries(*_DISABLED)}
    winners: dict[str, str] = {}

    listing = _Listing(fixed.model, has_list, is_named)
    items = _built_in(survey, fixed, listing)
    for folder, scope, parent in _folders(survey, settings, extensions):
        found, problems = survey.view.remember(_items, survey.setup.machine, folder, scope, parent, listing)
        items += found
        survey.problems += problems
    for item in items:
        if item.name.lower() in disabled:
            item = replace(item, state=State.OFF)
        if item.scope is Scope.PROJECT and not settings.loads_project:
            item = unsent(item, NOT_TRUSTED)
        elif not is_on:
            item = unsent(item, "All skills are switched off.")
        item_id = survey.add(item, partial(_switch, settings, item.name))
        if item.enabled and survey.is_sent(item.parent):
            if item.name in winners:
                survey.change(winners[item.name], enabled=False, notes=("Another skill of this name takes its place.",))
            winners[item.name] = item_id
    is_sent = any(map(survey.is_sent, winners.values()))
    size = (
        Size()
        .plus(fixed.size("skill-list"), is_sent and has_list)
        .plus(fixed.size("skill-names"), is_sent and is_named)
    )
    item = fixed.item(Kind.SYSTEM, "skill-list", "Skill list", size, state=state_of(is_on))
    survey.add(item, settings.toggle("skills", "enabled"))


def _built_in(survey: Survey, fixed: Fixed, listing: _Listing) -> list[Item]:
    items = []
    for name in fixed.names("skill:"):
        path = survey.view.remember(_built_in_path, survey.setup.machine, name)
        description = fixed.size(f"skill:{name}") if listing.has_list else Size()
        size = fixed.beside(listing.text(name, entry(name, "", path)), description)
        items.append(fixed.item(Kind.SKILL, name, name, size, traces=(f"skill:{name}",)))
    return items


def _built_in_path(view: View, machine: Machine, name: str) -> Path:
    package = fixed_sizes.package_folder(view, machine, "gemini") or _USUAL_PACKAGE
    return package / "bundle/builtin" / name / "SKILL.md"


def _items(
    view: View, machine: Machine, folder: Path, scope: Scope, parent: str | None, listing: _Listing
) -> tuple[list[Item], list[Problem]]:
    """As if they were on, so that a tick need not count them again."""
    files, problems = view.remember(_find, folder)
    count = counter_for(listing.model, machine).count
    items = [
        Item(
            id=f"skill:{scope}:{file.name}",
            kind=Kind.SKILL,
            name=file.name,
            scope=scope,
            parent=parent,
            path=file.path,
            basis=Basis.ESTIMATED,
            text=file.entry * listing.has_list,
            chars=len(sent := listing.text(file.name, file.entry)),
            tokens=count(sent),
            on_demand_text=file.body,
            traces=(f"skill:{file.name}",),
            since=file.since,
        )
        for file in files
    ]
    return items, problems


def _folders(survey: Survey, settings: Settings, extensions: list[Extension]) -> list[tuple[Path, Scope, str | None]]:
    """Weakest first."""
    homes = {survey.setup.project: Scope.PROJECT, settings.home.parent: Scope.USER}
    return [
        *((extension.folder / "skills", Scope.PLUGIN, extension.item_id) for extension in extensions),
        *((home / name / "skills", homes[home], None) for home in reversed(homes) for name in (".gemini", ".agents")),
    ]


def _find(view: View, folder: Path) -> tuple[list[_File], list[Problem]]:
    files, problems = [], []
    try:
        inside = [entry.path for entry in view.entries(folder) if entry.is_dir and not entry.name.startswith(".")]
    except Unreadable as error:
        return [], [unreadable(error)]
    for path in (place / "SKILL.md" for place in (folder, *inside) if place.name != "node_modules"):
        try:
            files += [_read(path, text, view.modified(path))] if (text := view.text(path)) is not None else []
        except Unreadable as error:
            problems.append(Problem(path, f"Gemini CLI skips this skill: {error.reason}."))
    return files, problems


def _read(path: Path, text: str, since: float | None) -> _File:
    if not (header := HEADER.match(text)):
        raise Unreadable(path, "it has no header between `---` lines")
    fields: dict[str, Any] = {}
    with suppress(yaml_header.BadHeader):
        fields = yaml_header.read(f"---\n{header[1]}")
    if not all(isinstance(fields.get(key), str) for key in ("name", "description")):
        fields = {found[2].lower(): _loose_value(found[3]) for found in _LOOSE_FIELD.finditer(header[1])}
    if missing := {"name", "description"} - fields.keys():
        raise Unreadable(path, f"it has no {min(missing)}")
    name = re.sub(r'[:\\/<>*?"|]', "-", string(fields["name"]))
    return _File(name, path, entry(name, fields["description"], path), (header[2] or "").strip(), since)


def _loose_value(lines: str) -> str:
    """Gemini CLI's second try, for a header that is not YAML."""
    value = " ".join(filter(None, map(str.strip, re.sub(r"\A\s*[>|][-+]?\s*\n", "", lines).split("\n"))))
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value


def _switch(settings: Settings, name: str, state: State, reach: Reach) -> Amendment:
    if state is State.ON:
        edits = settings.removals(_DISABLED, lambda given: given.lower() == name.lower())
    else:
        edits = [settings.target(reach).add(_DISABLED, name)]
    return settings.amendment(f"Switch the skill {name}", edits)
