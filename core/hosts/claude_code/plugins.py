"""Installed plugins, and where each keeps its parts."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from tare.core.formats.view import View
from tare.core.hosts.claude_code.locations import Locations, folder_key, read_table, strings, table
from tare.core.hosts.claude_code.survey import noting
from tare.core.model.baseline import Problem
from tare.core.model.items import Scope

_SCOPES = {"managed": Scope.MANAGED, "project": Scope.PROJECT, "local": Scope.LOCAL}


class Plugin(NamedTuple):
    """`key` is `NAME@MARKET`, as in `enabledPlugins`. `name` is the manifest's, which its parts are named after.

    `skills`, `commands`, `agents` and `styles` are files or folders to look in.
    """

    key: str
    name: str
    scope: Scope
    root: Path
    data_dir: Path
    since: float | None
    skills: tuple[Path, ...]
    commands: tuple[Path, ...]
    agents: tuple[Path, ...]
    styles: tuple[Path, ...]

    @property
    def id(self) -> str:
        return f"plugin:{self.scope}:{self.key}"


class Installed(NamedTuple):
    """`servers` and `hooks` give, by a plugin's key, each table of them and the file that it stands in."""

    plugins: list[Plugin]
    servers: dict[str, list[tuple[Path, dict[str, Any]]]]
    hooks: dict[str, list[tuple[Path, dict[str, Any]]]]
    problems: list[Problem]


def find_plugins(view: View, places: Locations) -> Installed:
    """Only the copy that `installed_plugins.json` names counts: the cache and the marketplaces hold others."""
    found, folder = Installed([], {}, {}, []), places.config_dir / "plugins"
    index: dict[str, Any] = {}
    with noting(found.problems):
        index = table(read_table(view, folder / "installed_plugins.json").get("plugins"))
    here = {folder_key(path) for path in (places.project, places.repository)}
    for key, entries in index.items():
        installs = [table(entry) for entry in (entries if isinstance(entries, list) else [entries])]
        for install in installs:
            scope = _SCOPES.get(str(install.get("scope")), Scope.USER)
            applies = scope in (Scope.USER, Scope.MANAGED) or folder_key(str(install.get("projectPath"))) in here
            if applies and isinstance(install.get("installPath"), str):
                with noting(found.problems):
                    _add(view, found, folder, key, scope, install)
                break
    return found


def _add(view: View, found: Installed, folder: Path, key: str, scope: Scope, install: dict[str, Any]) -> None:
    root = folder / install["installPath"]
    if not view.is_dir(root):
        found.problems.append(Problem(root, f"The folder of the plugin {key} is missing. Install it again."))
        return
    manifest_path = root / ".claude-plugin" / "plugin.json"
    manifest, entry = read_table(view, manifest_path), _marketplace_entry(view, folder, key)

    def named(field: str) -> list[Path]:
        values = [source.get(field) for source in (manifest, entry)]
        names = [name for value in values for name in ([value] if isinstance(value, str) else strings(value))]
        return [path for name in names if (path := Path(os.path.normpath(root / name))).is_relative_to(root)]

    def tables(field: str, default: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
        for path in dict.fromkeys([default, *named(field)]):
            with noting(found.problems):
                if path.suffix == ".json" and (data := read_table(view, path)):
                    yield path, table(data.get(field, data))
        for value in (manifest.get(field), entry.get(field)):
            yield from ((manifest_path, inline) for inline in map(table, _as_list(value)) if inline)

    # Plugins that share one repository each name their own skills in the marketplace.
    shares_root = entry.get("source") in ("./", ".") and "skills" in entry
    name = manifest.get("name")
    plugin = Plugin(
        key=key,
        name=name if isinstance(name, str) and name else key.partition("@")[0],
        scope=scope,
        root=root,
        data_dir=folder / "data" / "".join(c if c.isalnum() or c in "_-" else "-" for c in key),
        since=_seconds(install.get("installedAt")) or view.modified(root),
        skills=tuple(named("skills") if shares_root else [root / "skills", *named("skills")]),
        commands=tuple(named("commands") or [root / "commands"]),
        agents=tuple(named("agents") or [root / "agents"]),
        styles=tuple(named("outputStyles") or [root / "output-styles"]),
    )
    found.plugins.append(plugin)
    found.servers[key] = list(tables("mcpServers", root / ".mcp.json"))
    found.hooks[key] = list(tables("hooks", root / "hooks" / "hooks.json"))


def _marketplace_entry(view: View, folder: Path, key: str) -> dict[str, Any]:
    """It may name parts that the plugin's own manifest does not."""
    name, _, market = key.partition("@")
    with noting([]):
        location = table(read_table(view, folder / "known_marketplaces.json").get(market)).get("installLocation")
        if isinstance(location, str):
            listing = folder / location
            listing = listing / ".claude-plugin" / "marketplace.json" if view.is_dir(listing) else listing
            entries = map(table, _as_list(read_table(view, listing).get("plugins")))
            return next((entry for entry in entries if entry.get("name") == name), {})
    return {}


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _seconds(stamp: object) -> float | None:
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(str(stamp)).timestamp()
    return None
