"""Skills: an entry each in the system prompt, and the name twice more in the tool that activates one."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.gemini.builtins import has_own_prompt, has_tool
from tare.core.hosts.gemini.plugins import Extension
from tare.core.hosts.gemini.settings import NOT_TRUSTED, Settings
from tare.core.hosts.kit import fixed_sizes, yaml_header
from tare.core.hosts.kit.fixed_sizes import Fixed, Size
from tare.core.hosts.kit.items import unsent
from tare.core.hosts.kit.shelves import Place, Shelf, Skipped
from tare.core.hosts.kit.survey import Survey
from tare.core.hosts.kit.untyped import compact, string
from tare.core.model.items import Basis, Item, Kind, Scope
from tare.core.model.machine import Machine
from tare.core.tokens import Counter, counter_for

HEADER = yaml_header.PAGE
_LOOSE_FIELD = re.compile(
    r"^([ \t]*)(name|description)[ \t]*:(.*(?:\n(?![ \t]*(?:#|\r?$)|\1[\w-]+[ \t]*:).*)*)", re.I | re.M
)
_USUAL_PACKAGE = Path("/usr/local/lib/node_modules/@google/gemini-cli")


class _Listing(NamedTuple):
    """Where skills appear in the request: in the prompt's list, and by name in `activate_skill`."""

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
    listing = _Listing(has_own_prompt(survey), has_tool(survey, "activate_skill"))
    counter = counter_for(fixed.model, survey.setup.machine)
    found = _SKILLS.gather(survey.view, _places(survey, settings, extensions), survey, counter, listing)
    is_on, is_sent = settings.is_on("skills", "enabled"), False
    for item in (*_built_in(survey, fixed, listing), *found):
        if item.scope is Scope.PROJECT and not settings.loads_project:
            item = unsent(item, NOT_TRUSTED)
        elif not is_on:
            item = unsent(item, "All skills are switched off.")
        item_id = settings.excludable(survey, item, "skills", "disabled", fold=str.lower, wins="last")
        is_sent = is_sent or survey.is_sent(item_id)
    size = Size().plus(fixed.size("skill-list"), listing.has_list).plus(fixed.size("skill-names"), listing.is_named)
    item = fixed.item(Kind.SYSTEM, "skill-list", "Skill list", size if is_sent else Size())
    settings.feature(survey, item, "skills", "enabled")


def _built_in(survey: Survey, fixed: Fixed, listing: _Listing) -> list[Item]:
    items = []
    for name in fixed.names("skill:"):
        path = survey.view.remember(_built_in_path, survey.setup.machine, name)
        description = fixed.size(f"skill:{name}") if listing.has_list else Size()
        size = fixed.beside(listing.text(name, entry(name, "", path)), description)
        items.append(fixed.item(Kind.SKILL, name, name, size))
    return items


def _built_in_path(view: View, machine: Machine, name: str) -> Path:
    package = fixed_sizes.package_folder(view, machine, "gemini") or _USUAL_PACKAGE
    return package / "bundle/builtin" / name / "SKILL.md"


def _places(survey: Survey, settings: Settings, extensions: list[Extension]) -> list[Place]:
    """Weakest first."""
    homes = {survey.setup.project: Scope.PROJECT, settings.home.parent: Scope.USER}
    return [
        *(Place(extension.folder / "skills", Scope.PLUGIN, extension.item_id) for extension in extensions),
        *(Place(home / name / "skills", homes[home]) for home in reversed(homes) for name in (".gemini", ".agents")),
    ]


def _files(view: View, folder: Path) -> list[Path]:
    inside = [entry.path for entry in view.entries(folder) if entry.is_dir and not entry.name.startswith(".")]
    return [place / "SKILL.md" for place in (folder, *inside) if place.name != "node_modules"]


def _read(view: View, place: Place, path: Path, counter: Counter, listing: _Listing) -> Item | None:
    """As if it were on, so that a tick need not count it again."""
    if (text := view.text(path)) is None:
        return None
    fields, body = yaml_header.read_page(text, _loose_fields)
    if not all(isinstance(fields.get(key), str) for key in ("name", "description")) and (page := HEADER.match(text)):
        fields = _loose_fields(page[1])
    if missing := {"name", "description"} - fields.keys():
        raise Skipped(f"it has no {min(missing)}")
    name = re.sub(r'[:\\/<>*?"|]', "-", string(fields["name"]))
    sent = listing.text(name, listed := entry(name, fields["description"], path))
    item = place.item(view, Kind.SKILL, name, path, text=listed * listing.has_list, on_demand_text=body)
    return replace(item, basis=Basis.ESTIMATED, chars=len(sent), tokens=counter.count(sent))


def _loose_fields(header: str) -> dict[str, Any]:
    """Gemini CLI's second try, for a header that is not YAML."""
    return {found[2].lower(): _loose_value(found[3]) for found in _LOOSE_FIELD.finditer(header)}


def _loose_value(lines: str) -> str:
    value = " ".join(filter(None, map(str.strip, re.sub(r"\A\s*[>|][-+]?\s*\n", "", lines).split("\n"))))
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value


_SKILLS = Shelf(_files, _read, "Gemini CLI skips this skill")
