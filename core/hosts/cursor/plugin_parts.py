"""What one plugin brings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.cursor import mdc, server_configs, skills
from tare.core.hosts.cursor.agents import MARKDOWN, subagent
from tare.core.hosts.cursor.hooks import hook_items
from tare.core.hosts.cursor.instructions import rule_item
from tare.core.hosts.cursor.plugins import Plugin
from tare.core.hosts.kit import yaml_header
from tare.core.hosts.kit.findings import Findings
from tare.core.hosts.kit.items import file_item, state_of
from tare.core.hosts.kit.paths import inside
from tare.core.hosts.kit.untyped import as_strings, string, table
from tare.core.model.baseline import Problem
from tare.core.model.edits import Syntax
from tare.core.model.items import Item, Kind, Scope, Trait
from tare.core.model.machine import Setup

_MANIFESTS = (".cursor-plugin/plugin.json", ".claude-plugin/plugin.json", "plugin.json")
_LOCKS = {
    "account": "It is installed on your account. Remove it in Cursor Settings, under Plugins.",
    "folder": "Cursor loads it while its folder is there. Put a dot before the folder's name to switch it off.",
}
_WITH_PLUGIN = "It comes with its plugin, and goes only when the plugin is switched off."
_UNCONFIRMED = "Cursor has downloaded it, but only your account says whether it is installed."


def plugin_parts(view: View, setup: Setup, plugin: Plugin) -> tuple[Findings, list[server_configs.Declared]]:
    found = Findings()
    item = file_item(view, Kind.PLUGIN, plugin.scope, plugin.name, plugin.folder, plugin.label, text="", on=True)
    item = replace(item, state=state_of(plugin.is_on is not False), lock=_LOCKS.get(plugin.source))
    if plugin.is_on is None:
        return Findings([replace(item, text=None, notes=(_UNCONFIRMED,))]), []
    if not view.is_dir(plugin.folder):
        found.problem(plugin.folder, f"The folder of the plugin {plugin.name} is missing.", item.id)
    manifest = _manifest(view, plugin.folder, found)
    _add_prose(view, setup, plugin, manifest, found)
    for path, document in _documents(view, plugin.folder, manifest.get("hooks"), ["hooks/hooks.json"], found):
        events = document if "hooks" in document else {"hooks": document}
        found.items += hook_items(events, path, f"hook:plugin:{plugin.label}:", Scope.PLUGIN)
    origin = server_configs.Origin(Scope.PLUGIN, plugin.label, plugin.name, plugin.folder, item.id)
    declared: dict[str, server_configs.Declared] = {}
    for path, document in _documents(view, plugin.folder, manifest.get("mcpServers"), [".mcp.json", "mcp.json"], found):
        entries = table(document, "mcpServers") if "mcpServers" in document else document
        declared |= {one.identifier: one for one in server_configs.declare(view, setup, entries, path, origin, found)}
    parts = [_inside(part, plugin) for part in found.items]
    traces = [trace for part in parts for trace in part.traces]
    traces += [f"tool:mcp__{name}__*" for one in declared.values() for name in (one.identifier, one.server.name)]
    traits = Trait.HAS_HOOKS if any(part.kind is Kind.HOOK for part in parts) else Trait.NONE
    # An always rule is at work without leaving a trace, so no history can show that its plugin is unused.
    is_silent = any(part.text and not part.traces for part in parts)
    item = replace(item, traits=traits, traces=() if is_silent else tuple(traces))
    return Findings([item, *parts], found.problems if plugin.is_on else ()), list(declared.values())


def _inside(part: Item, plugin: Plugin) -> Item:
    """Only a plugin in the user's own folder may be edited. Any other is a copy that an update replaces."""
    part = replace(part, parent=plugin.item_id)
    if plugin.source == "folder" and part.kind is Kind.SKILL:
        return part
    return replace(part, lock=_WITH_PLUGIN, traits=part.traits & ~Trait.CAN_BE_MANUAL)


def _manifest(view: View, folder: Path, found: Findings) -> dict[str, Any]:
    for name in _MANIFESTS:
        with found.reading():
            if isinstance(manifest := view.document(folder / name, Syntax.JSONC), dict):
                return manifest
    return {}


def _named(folder: Path, value: object, defaults: list[str]) -> list[Path]:
    return inside(folder, as_strings(value) or defaults)


def _documents(
    view: View, folder: Path, value: object, defaults: list[str], found: Findings
) -> Iterator[tuple[Path, dict[str, Any]]]:
    if isinstance(value, dict):
        yield folder, value
    for path in _named(folder, value, defaults):
        with found.reading():
            yield path, table(view.document(path, Syntax.JSONC))


def _add_prose(view: View, setup: Setup, plugin: Plugin, manifest: dict[str, Any], found: Findings) -> None:
    def files(part: str) -> list[Path]:
        places = _named(plugin.folder, manifest.get(part), [part])
        listed = [path for place in places for path in ([place] if view.is_file(place) else found.files(view, place))]
        return [path for path in dict.fromkeys(listed) if path.suffix.lower() in MARKDOWN]

    prefix = f"plugin:{plugin.label}:"
    folders = _named(plugin.folder, manifest.get("skills"), ["skills"])
    skill_files = [path for folder in folders for path in skills.skill_files(view, folder, found)]
    for path in dict.fromkeys(skill_files or [plugin.folder / "SKILL.md"]):
        found.add(view.remember(skills.skill, path, f"skill:{prefix}{path.parent.name}", Scope.PLUGIN, setup.mode))
    for path in files("rules"):
        with found.reading():
            found.add(_rule(path, view.text(path) or "", f"rule:{prefix}{path.stem}"))
    for path in files("agents"):
        found.add(subagent(view, path, f"agent:{prefix}", Scope.PLUGIN))
    for path in files("commands"):
        found.add(skills.command(view, path, f"command:{prefix}", Scope.PLUGIN))


def _rule(path: Path, text: str, item_id: str) -> Findings:
    """Unlike a project's rule, it has a YAML header, and the header is sent too."""
    try:
        fields = yaml_header.read(text)
    except yaml_header.BadHeader as error:
        return Findings(problems=[Problem(path, f"Cursor drops this plugin's rule: its header is not YAML ({error}).")])
    description = string(fields.get("description")).strip()[: mdc.DESCRIPTION_CHARS]
    rule = mdc.Rule(text, fields.get("alwaysApply") is True, mdc.split_globs(fields.get("globs")), description)
    return Findings([rule_item(path, rule, item_id, path.stem, Scope.PLUGIN)])
