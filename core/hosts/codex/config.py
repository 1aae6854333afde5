"""Codex's layers of TOML, and edits to them that never leave it unable to start."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tare.core.formats.view import View
from tare.core.hosts.codex.names import codex_home
from tare.core.hosts.survey import Survey, Switcher, folders_down_to
from tare.core.hosts.untyped import TEXTS, as_strings, dig, string, table
from tare.core.model.edits import Edit, RemoveValue, SetValue, Syntax, Target
from tare.core.model.errors import Unreadable
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Scope

FILE_NAME = "config.toml"
NOT_TRUSTED = "Codex reads this only in a project that you have told it to trust."
_SERVER = {
    **dict.fromkeys(("command", "url", "cwd"), str),
    **dict.fromkeys(("args", "enabled_tools", "disabled_tools"), TEXTS),
    "env": dict,
    "enabled": bool,
}
# The types of the settings that decide a figure.
SHAPE = {
    **dict.fromkeys(("model", "developer_instructions", "model_instructions_file", "web_search"), str),
    **dict.fromkeys(("model_context_window", "project_doc_max_bytes"), int),
    **dict.fromkeys(("project_doc_fallback_filenames", "project_root_markers"), TEXTS),
    **dict.fromkeys(("include_permissions_instructions", "include_environment_context"), bool),
    "features": dict,
    "agents": {"enabled": bool},
    "projects": {"*": {"trust_level": str}},
    "mcp_servers": {"*": _SERVER},
    "plugins": {"*": {"enabled": bool, "mcp_servers": {"*": _SERVER}}},
    "skills": {
        "include_instructions": bool,
        "bundled": {"enabled": bool},
        "config": [{"name": str, "path": str, "enabled": bool}],
    },
}


@dataclass(frozen=True)
class Layer:
    path: Path
    scope: Scope
    values: dict[str, Any]

    def set(self, keys: tuple[str, ...], value: object) -> SetValue:
        return SetValue(Target(self.path), keys, value, Syntax.TOML)

    def unset(self, keys: tuple[str, ...]) -> RemoveValue:
        return RemoveValue(Target(self.path), keys, Syntax.TOML)


@dataclass(frozen=True)
class Config:
    """`layers` are those in force, weakest first. `folders` run from the project's root down to the project."""

    home: Path
    folders: tuple[Path, ...]
    trust: str
    layers: tuple[Layer, ...]
    ignored: tuple[Layer, ...]

    @cached_property
    def values(self) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for layer in self.layers:
            merged = merge(merged, layer.values)
        return merged

    @property
    def user(self) -> Layer:
        return self.layers[1]

    def get(self, *keys: str) -> Any:
        return dig(self.values, *keys)

    def is_on(self, *keys: str) -> bool:
        return self.get(*keys) is not False

    def count(self, key: str, default: int) -> int:
        value = self.get(key)
        return value if type(value) is int and value >= 0 else default

    def setting(self, *keys: str) -> list[Layer]:
        """The layers that give a value, weakest first."""
        return [layer for layer in self.layers if dig(layer.values, *keys) is not None]

    def target(self, reach: Reach) -> Layer:
        """The project's own file, which is the strongest, or the user's where Codex would not read that."""
        return self.layers[-1] if reach is Reach.PROJECT else self.user

    def edits(self, keys: tuple[str, ...], value: object, target: Layer) -> list[Edit]:
        """Sets the value in the target, and in each stronger layer that would overrule it."""
        stronger = self.layers[self.layers.index(target) + 1 :]
        overruling = [layer for layer in stronger if dig(layer.values, *keys) not in (None, value)]
        return [layer.set(keys, value) for layer in (target, *overruling)]

    def amendment(self, title: str, edits: list[Edit], *cautions: str) -> Amendment:
        paths = {edit.target.path for edit in edits}
        return Amendment(
            title,
            tuple(edits),
            cautions,
            everywhere=self.user.path in paths,
            personal=tuple(paths - {self.user.path}),
        )

    def toggle(self, *keys: str, on: object = True, off: object = False) -> Switcher:
        def switch(state: State, reach: Reach) -> Amendment:
            edits = self.edits(keys, on if state is State.ON else off, self.target(reach))
            return self.amendment(f"Set {'.'.join(keys)}", edits)

        return switch


def merge(weaker: dict[str, Any], stronger: dict[str, Any]) -> dict[str, Any]:
    merged = dict(weaker)
    for key, value in stronger.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge(merged[key], value) if both_tables else value
    return merged


def load(survey: Survey) -> Config:
    view, machine = survey.view, survey.setup.machine
    home = codex_home(machine)

    def layer(folder: Path, scope: Scope) -> Layer:
        return Layer(folder / FILE_NAME, scope, survey.document(folder / FILE_NAME, Syntax.TOML))

    system, user = layer(machine.system_path("/etc/codex"), Scope.MANAGED), layer(home, Scope.USER)
    own = merge(system.values, user.values)
    markers = tuple(as_strings(own.get("project_root_markers", [".git"])))
    folders = view.remember(folders_down_to, survey.setup.project, markers)
    entries = table(own.get("projects"))
    levels = (string(dig(entries, key, "trust_level")) for key in view.remember(_trust_keys, folders))
    trust = next(filter(None, levels), "")
    project = tuple(layer(folder / ".codex", Scope.PROJECT) for folder in folders if folder / ".codex" != home)
    if trust == "trusted":
        return Config(home, folders, trust, (system, user, *project), ())
    return Config(home, folders, trust, (system, user), project)


def _trust_keys(view: View, folders: tuple[Path, ...]) -> list[str]:
    """The project, its root and, for a linked worktree, the main one."""
    places = [folders[-1], folders[0]]
    try:
        link = (view.text(folders[0] / ".git") or "") if view.is_file(folders[0] / ".git") else ""
    except Unreadable:
        link = ""
    git_dir = folders[0] / link.removeprefix("gitdir:").strip()
    if link and git_dir.parent.name == "worktrees":
        places.append(git_dir.parent.parent.parent)
    return [str(form) for place in places for form in (view.real(place), place)]
