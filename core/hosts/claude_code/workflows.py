"""Saved workflows: scripts that have a line in the list of skills."""

from operator import attrgetter
from pathlib import Path

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.claude_code.plugins import places_of
from tare.core.hosts.claude_code.skill_files import Skill, escaped
from tare.core.hosts.claude_code.survey import Survey
from tare.core.hosts.claude_code.workflow_meta import read_meta
from tare.core.hosts.kit.items import free_id
from tare.core.hosts.kit.paths import collated
from tare.core.hosts.kit.shelves import Place, Shelf, Skipped
from tare.core.hosts.kit.untyped import string
from tare.core.model.items import Kind, Scope, Trait

_MOST_BYTES = 512 * 2**10
_OF_PLUGIN = attrgetter("workflows")
_PLUGIN_LOCK = "Claude Code has no switch for one workflow of a plugin. Switch off the plugin, or all workflows."
_ALL_OFF = "It is not listed while workflows are switched off."


def with_workflows(survey: Survey, skills: list[Skill], on: bool) -> list[Skill]:
    """They follow the user's own skills and commands, with those of plugins first."""
    places = survey.view.remember(places_of, survey.places, "workflows", _OF_PLUGIN)
    found = list(
        _WORKFLOWS.gather(survey.view, (place for place in places if place.scope is not Scope.MANAGED), survey)
    )
    if not found:
        return skills
    found.sort(key=lambda each: (each.item.parent is None, collated("" if each.item.parent else each.item.name)))
    ids, names, workflows = {skill.item.id for skill in skills}, set(), []
    for workflow in found:
        item = replace(workflow.item, id=free_id(workflow.item.id, ids))
        why = _ALL_OFF if not on else "Another workflow of the same name hides it." if item.name in names else None
        description = escaped(workflow.description) if item.parent and not survey.older else workflow.description
        workflows.append(Skill(replace(item, notes=(why,)) if why else item, "", description, why))
        ids.add(item.id)
        names.add(item.name)
    own = sum(skill.item.scope is not Scope.PLUGIN for skill in skills)
    return [*skills[:own], *workflows, *skills[own:]]


def _scripts(view: View, place: Path) -> list[Path]:
    """Of two in a folder that have one name, the last wins. A manifest may name one file instead of a folder."""
    paths = [place] if view.is_file(place) else [entry.path for entry in view.entries(place) if not entry.is_dir]
    return [path for path in reversed(paths) if path.suffix == ".js"]


def _read(view: View, place: Place, path: Path) -> Skill:
    if len(view.read(path) or b"") > _MOST_BYTES:
        raise Skipped(f"it is larger than {_MOST_BYTES // 2**10} KB")
    if (meta := read_meta(view.text(path) or "")) is None:
        raise Skipped("it must start with `export const meta = {…}`, with plain values only")
    name, description, when = (string(meta.get(key)) for key in ("name", "description", "whenToUse"))
    if not (name and description):
        raise Skipped("its `meta` needs both a name and a description")
    name = f"{place.plugin}:{name}" if place.plugin else name
    # History does not tell which workflow the tool ran, so any run counts as a use.
    traces = (f"skill:{name}", f"slash:{name}", "tool:Workflow")
    item = place.item(view, Kind.SKILL, name, path, text="", traces=traces, notes=("A saved workflow.",))
    item = replace(item, lock=_PLUGIN_LOCK) if place.plugin else replace(item, traits=Trait.CAN_BE_MANUAL)
    return Skill(item, "", f"{description} - {when}" if when else description, None)


_WORKFLOWS = Shelf(_scripts, _read, "Claude Code skips this workflow")
