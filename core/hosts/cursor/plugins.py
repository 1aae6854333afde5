"""Which plugins Cursor loads: its own, from a marketplace or a folder, and Claude Code's."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from tare.core.formats.view import View
from tare.core.hosts.cursor import paths, settings
from tare.core.hosts.kit.findings import Findings
from tare.core.hosts.kit.items import unique_id
from tare.core.hosts.kit.untyped import table
from tare.core.model.edits import Syntax
from tare.core.model.items import Scope
from tare.core.model.machine import Setup

_LINKED = "Cursor rejects a local plugin that is a link to a folder elsewhere. Put a copy of the folder here."
_SNAPSHOTS = [f"workbench.customize.primitiveSourceSnapshot.{part}.v3" for part in ("skills", "mcps")]


class Plugin(NamedTuple):
    """`key` is its name in the settings file that switches it. `is_on` is None where nothing on disk tells.

    `barred` says why Cursor does not load it, whatever its switch.
    """

    source: Literal["account", "project", "folder", "claude"]
    name: str
    key: str
    scope: Scope
    folder: Path
    is_on: bool | None
    label: str = ""
    barred: str | None = None

    @property
    def item_id(self) -> str:
        return f"plugin:{self.scope}:{self.label}"


def plugins(view: View, setup: Setup, editor: settings.Editor, found: Findings) -> list[Plugin]:
    listed = []
    for source in (_from_folders, _from_marketplaces, _from_claude):
        with found.reading():
            listed += source(view, setup, editor, found)
    taken: set[str] = set()
    listed = [plugin._replace(label=unique_id(plugin.name, taken)) for plugin in listed]
    listed.sort(key=lambda plugin: (plugin.source == "folder", plugin.source == "claude"))
    firsts: dict[Path, Plugin] = {}
    for index, plugin in enumerate(listed):
        is_loaded = plugin.is_on and not plugin.barred and (editor.third_party or plugin.source != "claude")
        if is_loaded and (first := firsts.setdefault(view.real(plugin.folder), plugin)) is not plugin:
            listed[index] = plugin._replace(barred=f"It is the same folder as {first.name}, which Cursor loads once.")
    return listed


def project_settings(setup: Setup) -> Path:
    return setup.project / ".cursor" / "settings.json"


def claude_settings(setup: Setup) -> tuple[Path, Path, Path]:
    """The user's, the project's and the local one. Cursor does not follow CLAUDE_CONFIG_DIR."""
    folder = setup.project / ".claude"
    return setup.machine.home / ".claude" / "settings.json", folder / "settings.json", folder / "settings.local.json"


def _from_folders(view: View, setup: Setup, editor: settings.Editor, found: Findings) -> list[Plugin]:
    listed, local = [], paths.dot_folder(setup.machine) / "plugins" / "local"
    for name, path, is_dir, *_ in view.entries(local):
        if is_dir:
            plugin = Plugin("folder", name.lstrip("."), name, Scope.USER, path, name[0] != ".")
            if plugin.is_on and not view.real(path).is_relative_to(view.real(local)):
                plugin = plugin._replace(barred=_LINKED)
                found.problem(path, _LINKED)
            listed.append(plugin)
    return listed


def _from_marketplaces(view: View, setup: Setup, editor: settings.Editor, found: Findings) -> list[Plugin]:
    cached = view.remember(_cached, paths.dot_folder(setup.machine) / "plugins" / "cache")
    if not cached:
        return []
    chosen = {}
    with found.reading():
        chosen = table(view.document(project_settings(setup), Syntax.JSONC), "plugins")
    snapshots = "".join(settings.text_row(view, editor.workspace, key, found) or "" for key in _SNAPSHOTS)
    snapshots = re.sub(r"\\+", "/", snapshots)
    listed = []
    for market, name, folder in cached:
        if key := next((key for key in (name, f"{market}/{name}") if key in chosen), None):
            is_on = table(chosen, key).get("enabled") is True
            listed.append(Plugin("project", name, key, Scope.PROJECT, folder, is_on))
        else:
            is_seen = f"/{market}/{name}/" in snapshots
            listed.append(Plugin("account", name, name, Scope.ACCOUNT, folder, is_seen or None))
    return listed


def _cached(view: View, cache: Path) -> list[tuple[str, str, Path]]:
    """The newest complete copy of each."""
    found = []
    for market in view.entries(cache):
        for plugin in view.entries(market.path):
            marks = filter(view.is_file, (copy.path / ".cache-complete" for copy in view.entries(plugin.path)))
            if newest := max(marks, key=lambda mark: view.modified(mark) or 0, default=None):
                found.append((market.name, plugin.name, newest.parent))
    return found


def _from_claude(view: View, setup: Setup, editor: settings.Editor, found: Findings) -> list[Plugin]:
    installed = table(view.document(setup.machine.home / ".claude" / "plugins" / "installed_plugins.json"), "plugins")
    if not installed:
        return []
    for_user: dict[str, object] = {}
    for_project: dict[str, object] = {}
    for path, chosen in zip(claude_settings(setup), (for_user, for_project, for_project), strict=True):
        with found.reading():
            chosen |= table(view.document(path), "enabledPlugins")
    here = paths.same_folder_key(setup.project)
    listed = []
    for key, installs in installed.items():
        usable = [one for one in (installs if isinstance(installs, list) else []) if _has_folder(one)]
        own = [one for one in usable if paths.same_folder_key(str(one.get("projectPath"))) == here]
        users = [one for one in usable if one.get("scope") == "user"]
        active = own * (for_project.get(key) is True) + users * (for_user.get(key) is True)
        if candidates := active + own + users:
            is_on = bool(active) and for_project.get(key) is not False
            folder = setup.machine.home / candidates[0]["installPath"]
            scope = Scope.USER if users else Scope.PROJECT
            listed.append(Plugin("claude", key.partition("@")[0], key, scope, folder, is_on))
    return listed


def _has_folder(install: object) -> bool:
    folder = table(install).get("installPath")
    return isinstance(folder, str) and bool(folder)
