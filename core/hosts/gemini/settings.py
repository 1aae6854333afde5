"""Gemini CLI's layers of settings, the trust that decides which are read, and edits to them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tare.core.formats.documents import blank_comments
from tare.core.formats.view import View
from tare.core.hosts.survey import Survey, Switcher
from tare.core.hosts.untyped import TEXTS, as_strings, dig, string_table
from tare.core.model.baseline import Problem
from tare.core.model.edits import AddToList, Edit, RemoveFromList, SetValue, Syntax, Target
from tare.core.model.errors import TareError
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Scope
from tare.core.model.machine import Machine

NOT_TRUSTED = "Gemini CLI loads this only in a folder that you have told it to trust."
_SYSTEM_FOLDERS = {"darwin": "/Library/Application Support/GeminiCli", "win32": "C:\\ProgramData\\gemini-cli"}
_SERVER = {
    **dict.fromkeys(("command", "url", "httpUrl", "cwd"), str),
    **dict.fromkeys(("args", "includeTools", "excludeTools"), TEXTS),
    **dict.fromkeys(("env", "headers"), dict),
}
# The types of the settings that decide a figure.
SHAPE = {
    "mcpServers": {"*": _SERVER},
    "mcp": {"allowed": TEXTS, "excluded": TEXTS},
    "skills": {"enabled": bool, "disabled": TEXTS},
    "tools": {"core": TEXTS, "exclude": TEXTS},
    "agents": {"overrides": {"*": {"enabled": bool}}},
    "experimental": {"enableAgents": bool},
    "general": {"topicUpdateNarration": bool, "plan": {"enabled": bool}},
    "context": {"includeDirectoryTree": bool, "memoryBoundaryMarkers": TEXTS},
}


@dataclass(frozen=True)
class Layer:
    path: Path
    scope: Scope
    values: dict[str, Any]

    def add(self, keys: tuple[str, ...], value: str) -> AddToList:
        return AddToList(Target(self.path), keys, value, Syntax.JSONC)

    def remove(self, keys: tuple[str, ...], value: str, guard: bool = False) -> RemoveFromList:
        return RemoveFromList(Target(self.path), keys, value, Syntax.JSONC, guard)


@dataclass(frozen=True)
class Settings:
    """`layers` are those in force, weakest first. `trusted` is None while the user has not been asked."""

    home: Path
    layers: tuple[Layer, ...]
    user: Layer
    project: Layer
    trusted: bool | None

    @property
    def loads_project(self) -> bool:
        """Nothing is sent until the user has answered, so a folder with no answer is weighed as after a yes."""
        return self.trusted is not False

    def setting(self, *keys: str) -> list[Layer]:
        return [layer for layer in self.layers if dig(layer.values, *keys) is not None]

    def get(self, *keys: str) -> Any:
        return next((dig(layer.values, *keys) for layer in reversed(self.setting(*keys))), None)

    def is_on(self, *keys: str) -> bool:
        return self.get(*keys) is not False

    def entries(self, *keys: str) -> list[str]:
        """Of a list that adds up over the layers."""
        return [entry for layer in self.layers for entry in as_strings(dig(layer.values, *keys))]

    def target(self, reach: Reach) -> Layer:
        return self.project if reach is Reach.PROJECT and self.loads_project else self.user

    def amendment(self, title: str, edits: list[Edit], *cautions: str) -> Amendment:
        paths = {edit.target.path for edit in edits}
        if managed := paths & {layer.path for layer in self.layers if layer.scope is Scope.MANAGED}:
            raise TareError(f"Your administrator decides this, in {managed.pop()}.")
        own = paths & {self.project.path} - {self.user.path}
        return Amendment(title, tuple(edits), cautions, everywhere=own != paths, personal=tuple(own))

    def assigned(self, keys: tuple[str, ...], value: object, reach: Reach) -> Amendment:
        """Sets the value, also in each stronger layer that would overrule it."""
        target = self.target(reach)
        stronger = self.layers[self.layers.index(target) + 1 :]
        layers = [target, *(layer for layer in stronger if dig(layer.values, *keys) not in (None, value))]
        edits: list[Edit] = [SetValue(Target(layer.path), keys, value, Syntax.JSONC) for layer in layers]
        return self.amendment(f"Set {'.'.join(keys)}", edits)

    def toggle(self, *keys: str, on: object = True, off: object = False) -> Switcher:
        return lambda state, reach: self.assigned(keys, on if state is State.ON else off, reach)

    def removals(self, keys: tuple[str, ...], matches: Callable[[str], bool], guard: bool = False) -> list[Edit]:
        return [
            layer.remove(keys, entry, guard)
            for layer in self.layers
            for entry in as_strings(dig(layer.values, *keys))
            if matches(entry)
        ]


def user_home(machine: Machine) -> Path:
    return machine.folder_from_env("GEMINI_CLI_HOME", machine.home)


def gemini_home(machine: Machine) -> Path:
    return user_home(machine) / ".gemini"


def system_settings(machine: Machine) -> Path:
    default = machine.system_path(_SYSTEM_FOLDERS.get(machine.platform, "/etc/gemini-cli")) / "settings.json"
    return machine.folder_from_env("GEMINI_CLI_SYSTEM_SETTINGS_PATH", default)


def load(survey: Survey) -> Settings:
    machine, home = survey.setup.machine, gemini_home(survey.setup.machine)
    system_path = system_settings(machine)
    defaults_path = system_path.with_name("system-defaults.json")
    defaults = _layer(survey, machine.folder_from_env("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", defaults_path), Scope.MANAGED)
    user, system = _layer(survey, home / "settings.json", Scope.USER), _layer(survey, system_path, Scope.MANAGED)
    project_path = survey.setup.project / ".gemini" / "settings.json"
    project = user if project_path == user.path else _layer(survey, project_path, Scope.PROJECT)
    without_project = Settings(home, (defaults, user, system), user, project, None)
    trusted = _trust(survey, without_project)
    layers = (
        (defaults, user, project, system) if trusted is not False and project is not user else without_project.layers
    )
    return Settings(home, layers, user, project, trusted)


def _layer(survey: Survey, path: Path, scope: Scope) -> Layer:
    problems = len(survey.problems)
    values = survey.document(path, Syntax.JSONC)
    if len(survey.problems) == problems and (fault := survey.view.remember(_fatal_fault, path)):
        survey.problems.append(Problem(path, f"Gemini CLI does not start while this file has {fault}."))
    return Layer(path, scope, values)


def _fatal_fault(view: View, path: Path) -> str:
    """What other readers of JSON with comments forgive."""
    text = (view.read(path) or b"{}").decode()
    if text.startswith("\ufeff"):
        return "a byte order mark. Save it as UTF-8 without one"
    try:
        json.loads(blank_comments(text))
    except ValueError:
        return "a comma before a closing bracket. Remove the comma"
    return ""


def _trust(survey: Survey, settings: Settings) -> bool | None:
    machine = survey.setup.machine
    forced = (
        "false"
        if machine.env.get("GEMINI_RESTRICTED_MODE") == "true"
        else machine.env.get("GEMINI_CLI_TRUST_WORKSPACE")
    )
    if forced in ("true", "false"):
        return forced == "true"
    if not settings.is_on("security", "folderTrust", "enabled"):
        return True
    path = machine.folder_from_env("GEMINI_CLI_TRUSTED_FOLDERS_PATH", settings.home / "trustedFolders.json")
    rules = tuple(string_table(survey.document(path, Syntax.JSONC)).items())
    return survey.view.remember(_longest_rule, survey.setup.project, rules)


def _longest_rule(view: View, project: Path, rules: tuple[tuple[str, str], ...]) -> bool | None:
    for name, level in sorted(rules, key=lambda rule: -len(rule[0])):
        folder = Path(name).parent if level == "TRUST_PARENT" else Path(name)
        if folder.is_absolute() and view.real(project).is_relative_to(view.real(folder)):
            return level in ("TRUST_FOLDER", "TRUST_PARENT")
    return None
