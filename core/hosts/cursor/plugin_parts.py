"""What one plugin brings."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.cursor import agents, manifests, mdc, prose, server_configs, skills
from tare.core.hosts.cursor.hooks import hook_items
from tare.core.hosts.cursor.instructions import rule_item
from tare.core.hosts.cursor.plugin_files import PluginFiles
from tare.core.hosts.cursor.plugins import Plugin
from tare.core.hosts.kit import yaml_header
from tare.core.hosts.kit.findings import Findings
from tare.core.hosts.kit.items import file_item, state_of, unsent
from tare.core.hosts.kit.untyped import table
from tare.core.model.edits import Syntax
from tare.core.model.items import Item, Kind, Scope, Trait
from tare.core.model.machine import Setup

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
    if plugin.barred:
        return Findings([unsent(item, plugin.barred)]), []
    if not view.is_dir(plugin.folder):
        found.problem(plugin.folder, f"The folder of the plugin {plugin.name} is missing.", item.id)
    valid = manifests.valid(view, plugin.folder, found)
    manifest = manifests.for_parts(valid)
    _add_prose(PluginFiles(view, plugin.folder, manifest, found), setup, f"plugin:{plugin.label}:")
    with found.reading():
        found.items += _hooks(view, plugin, manifest.get("hooks", "hooks"))
    origin = server_configs.Origin(Scope.PLUGIN, plugin.label, plugin.name, plugin.folder, item.id)
    declared: dict[str, server_configs.Declared] = {}
    for path, entries in manifests.servers(view, plugin.folder, valid, found):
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


def _hooks(view: View, plugin: Plugin, named: str | dict[str, Any]) -> list[Item]:
    path, document = plugin.folder, table(named)
    if isinstance(named, str) and (place := manifests.place(plugin.folder, named)):
        path = place if place.suffix == ".json" else place / "hooks.json"
        document = table(view.document(path, Syntax.JSONC))
    events = document if "hooks" in document else {"hooks": document}
    return hook_items(events, path, f"hook:plugin:{plugin.label}:", Scope.PLUGIN)


def _add_prose(files: PluginFiles, setup: Setup, prefix: str) -> None:
    view, found = files.view, files.found
    for kind, listed in (
        (Kind.SKILL, files.skills()),
        (Kind.RULE, files.pages("rules")),
        (Kind.AGENT, files.pages("agents")),
    ):
        for path in listed:
            try:
                found.items += _part(view, setup, kind, path, files.text(path), f"{kind}:{prefix}")
            except yaml_header.BadHeader as error:
                found.problem(path, f"Cursor drops this plugin's {kind.noun}: its header is not YAML ({error}).")
    for path in files.pages("commands", (*prose.MARKDOWN, ".txt")):
        found.add(skills.command(view, path, f"command:{prefix}", Scope.PLUGIN))


def _part(view: View, setup: Setup, kind: Kind, path: Path, text: str, prefix: str) -> list[Item]:
    """Unlike a project's, each has a YAML header. That of a rule is sent too."""
    if kind is Kind.SKILL:
        return [skills.plugin_skill(view, path, prefix + path.parent.name, text, setup.mode)]
    fields, body = prose.page(text)
    description = prose.words(fields, "description", text)
    if kind is Kind.AGENT:
        name, prompt = prose.words(fields, "name", text), body.lstrip("\ufeff").strip()
        return [agents.described(view, path, prefix, Scope.PLUGIN, name, description, prompt)] if prompt else []
    always, globs = fields.get("alwaysApply") is True, mdc.split_globs(fields.get("globs"))
    rule = mdc.Rule(text, always, globs, mdc.cut(description), skills.is_local(fields))
    return [rule_item(path, rule, prefix + path.stem, path.stem, Scope.PLUGIN)]
