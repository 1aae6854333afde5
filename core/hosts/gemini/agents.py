"""Subagents, which the system prompt lists by name and description."""

import hashlib
import re
from pathlib import Path

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.gemini.builtins import LEGACY, has_own_prompt, has_tool, stand_in
from tare.core.hosts.gemini.plugins import Extension
from tare.core.hosts.gemini.settings import NOT_TRUSTED, Settings
from tare.core.hosts.kit import yaml_header
from tare.core.hosts.kit.fixed_sizes import Fixed, Size
from tare.core.hosts.kit.items import unsent
from tare.core.hosts.kit.paths import is_link
from tare.core.hosts.kit.shelves import Place, Shelf, Skipped
from tare.core.hosts.kit.survey import Survey
from tare.core.hosts.kit.untyped import dig, string
from tare.core.model.items import Item, Kind, Scope, Trait

ALL_AGENTS = ("experimental", "enableAgents")
_NOT_ACCEPTED = "Gemini CLI loads it once you have accepted it there."
_TRAITS = {"generalist": Trait.SHAPES_WORK}
_KEYS = {
    *("kind", "name", "description", "display_name", "tools", "mcp_servers"),
    *("model", "temperature", "max_turns", "timeout_mins"),
}


def entry(model: str, name: str, description: str) -> str:
    if stand_in(model, []) == LEGACY:
        return f"- {name} -> {description}\n"
    return f"  <subagent>\n    <name>{name}</name>\n    <description>{description}</description>\n  </subagent>\n"


def add_agents(survey: Survey, settings: Settings, fixed: Fixed, extensions: list[Extension]) -> None:
    has_list, project = has_own_prompt(survey) and has_tool(survey, "invoke_agent"), survey.setup.project
    items = []
    for name in fixed.names("agent:"):
        size = fixed.size(f"agent:{name}") if has_list else Size()
        items.append(fixed.item(Kind.AGENT, name, name, size, traits=_TRAITS.get(name, Trait.NONE)))
    accepted = dig(survey.document(settings.home / "acknowledgments" / "agents.json"), str(project))
    scopes = {project / ".gemini": Scope.PROJECT, settings.home: Scope.USER}
    places = [Place(folder / "agents", scope) for folder, scope in scopes.items()]
    places += [Place(each.folder / "agents", Scope.PLUGIN, each.item_id) for each in extensions]
    for item, digest in _AGENTS.gather(survey.view, places, survey, fixed.model):
        size = fixed.beside(text := (item.text or "") * has_list, Size())
        item = replace(item, text=text, chars=size.chars, tokens=size.tokens)
        if item.scope is Scope.PROJECT and not (settings.loads_project and dig(accepted, item.name) == digest):
            item = unsent(item, _NOT_ACCEPTED if settings.loads_project else NOT_TRUSTED)
        items.append(item)
    is_listed = False
    for item in items:
        if item.enabled and not settings.is_on(*ALL_AGENTS):
            item = unsent(item, "All subagents are switched off.")
        item_id = settings.feature(survey, item, "agents", "overrides", item.name, "enabled", wins="first")
        is_listed |= has_list and survey.is_sent(item_id)
    size = fixed.size("agent-list") if is_listed else Size()
    settings.feature(survey, fixed.item(Kind.SYSTEM, "subagent-list", "Subagent list", size), *ALL_AGENTS)


def _files(view: View, folder: Path) -> list[Path]:
    return [each.path for each in view.entries(folder) if re.fullmatch(r"(?!_).*\.md", each.name) and not each.is_dir]


def _read(view: View, place: Place, path: Path, model: str) -> tuple[Item, str]:
    """With the digest by which the user accepts a project's subagent."""
    if is_link(view, path):
        raise Skipped("it is a link. Copy the file instead")
    fields, body = yaml_header.read_page(view.text(path) or "")
    name, description = string(fields.get("name")), string(fields.get("description"))
    if not re.fullmatch(r"[a-z0-9_-]+", name):
        raise Skipped("its name must be made of small letters, digits, `-` and `_`")
    if fields.keys().isdisjoint(("agent_card_url", "agent_card_json")):
        if unknown := fields.keys() - _KEYS:
            raise Skipped(f"`{min(unknown)}` is not a key that it knows")
        if not description:
            raise Skipped("it has no description")
        if not isinstance(fields.get("tools", []), list):
            raise Skipped("`tools` must be a list")
    item = place.item(view, Kind.AGENT, name, path, text=entry(model, name, description), on_demand_text=body)
    return item, hashlib.sha256(view.read(path) or b"").hexdigest()


_AGENTS = Shelf(_files, _read, "Gemini CLI skips this subagent")
