"""The plugins that the configuration names, as Codex finds them in its cache."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.codex.settings import Config
from tare.core.hosts.kit.hooks import add_plugin
from tare.core.hosts.kit.items import group_item, new_item, unsent
from tare.core.hosts.kit.survey import Survey
from tare.core.hosts.kit.untyped import as_strings, string, table
from tare.core.model.items import Kind, Scope, Trait

_MANIFESTS = (".codex-plugin/plugin.json", ".claude-plugin/plugin.json")


@dataclass(frozen=True)
class Plugin:
    """`key` is `plugin@marketplace`. `name` stands before the names of its skills."""

    item_id: str
    key: str
    name: str
    folder: Path
    skill_folders: tuple[Path, ...]
    servers: dict[str, Any]
    servers_path: Path


def add_plugins(survey: Survey, config: Config) -> list[Plugin]:
    plugins = []
    for key in table(config.get("plugins")):
        with survey.reading():
            if found := survey.view.remember(_installed, config.home, key):
                plugins.append(_add_plugin(survey, config, key, *found))
    if plugins:
        traits = Trait.HAS_HOOKS if any(survey.items[plugin.item_id].traits for plugin in plugins) else Trait.NONE
        group = group_item(Kind.PLUGIN, Scope.BUILTIN, "All plugins", "all", traits=traits)
        config.feature(survey, group, "features", "plugins")
    return plugins


def _installed(view: View, home: Path, key: str) -> tuple[Path, Path] | None:
    """The folder and the manifest of the version in use: `local`, else the highest."""
    if not (named := re.fullmatch(r"(\w[\w.-]*)@(\w[\w.-]*)", key)):
        return None
    versions = [entry.path for entry in view.entries(home / "plugins" / "cache" / named[2] / named[1]) if entry.is_dir]
    if not versions:
        return None
    folder = max(versions, key=lambda path: (path.name == "local", list(map(int, re.findall(r"\d+", path.name))), path))
    return next(((folder, folder / name) for name in _MANIFESTS if view.is_file(folder / name)), None)


def _add_plugin(survey: Survey, config: Config, key: str, folder: Path, manifest_path: Path) -> Plugin:
    manifest = survey.document(manifest_path)

    def paths(field: str, default: str) -> list[Path]:
        given = [name for name in as_strings(manifest.get(field)) if name.startswith("./") and ".." not in name]
        return [folder / name for name in given or [default]]

    keys = ("plugins", key, "enabled")
    item = new_item(Kind.PLUGIN, Scope.USER, key, path=manifest_path, text="", on=config.is_on(*keys))
    item = replace(
        item, traits=Trait.HAS_HOOKS if manifest.get("hooks") else Trait.NONE, since=survey.view.since(folder)
    )
    if not config.is_on("features", "plugins"):
        item = unsent(item, "All plugins are switched off.")
    item_id = add_plugin(survey, item, config.toggle(*keys), paths("hooks", "hooks/hooks.json")[0])
    is_inline = isinstance(manifest.get("mcpServers"), dict)
    servers_path = manifest_path if is_inline else paths("mcpServers", ".mcp.json")[0]
    servers = survey.document(servers_path)
    name = string(manifest.get("name")) or key.partition("@")[0]
    skill_folders = tuple(paths("skills", "skills"))
    return Plugin(item_id, key, name, folder, skill_folders, table(servers.get("mcpServers", servers)), servers_path)
