"""The settings files, and what they come to together."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tare import resources
from tare.core.formats.view import View
from tare.core.hosts.claude_code.paths import Locations, read_table
from tare.core.hosts.kit.servers import as_text as as_text
from tare.core.hosts.kit.untyped import dig, table
from tare.core.model.errors import Unreadable
from tare.core.model.items import Scope

_TYPES = {"boolean": (bool,), "string": (str,), "number": (int, float), "object": (dict,), "array": (list,)}
_COUNTS = ("cleanupPeriodDays", "skillListingMaxDescChars")


class SettingsFile(NamedTuple):
    """`void` says why Claude Code ignores the whole file. Its `values` are then empty."""

    path: Path
    scope: Scope
    values: dict[str, Any]
    void: str | None = None

    def get(self, *keys: str) -> Any:
        return dig(self.values, *keys)

    def entries(self, *keys: str) -> list[Any]:
        value = self.get(*keys)
        return value if isinstance(value, list) else []


class Settings:
    """`files` run from the weakest to the strongest. `user` and `local` are the two that Tare adds to."""

    def __init__(self, files: list[SettingsFile], user: SettingsFile, local: SettingsFile) -> None:
        self.files = files
        self.user = user
        self.local = local

    def deciding(self, *keys: str) -> SettingsFile | None:
        return next((file for file in reversed(self.files) if file.get(*keys) is not None), None)

    def get(self, *keys: str) -> Any:
        file = self.deciding(*keys)
        return file.get(*keys) if file else None

    def table(self, key: str) -> dict[str, Any]:
        return {name: value for file in self.files for name, value in table(file.get(key)).items()}

    def entries(self, *keys: str) -> list[Any]:
        return [entry for file in self.files for entry in file.entries(*keys)]

    def only(self, *scopes: Scope) -> "Settings":
        return Settings([file for file in self.files if file.scope in scopes], self.user, self.local)

    @cached_property
    def managed(self) -> "Settings":
        return self.only(Scope.MANAGED)

    @cached_property
    def env(self) -> dict[str, str]:
        return {name: as_text(value) for name, value in self.table("env").items()}


def local_folder(places: Locations) -> Path:
    """Whose `.claude/settings.local.json` holds personal choices: the repository's, even from a subfolder."""
    return places.repository if places.repository == places.git_root != places.home else places.project


def load_settings(view: View, places: Locations, older: bool = False) -> Settings:
    """Older versions know only the working folder's local file."""
    sources, local = view.remember(_sources, places, older)
    files = {path: view.remember(_read, path, scope) for path, scope in sources}
    return Settings(list(files.values()), files[sources[0][0]], files[local])


def _sources(view: View, places: Locations, older: bool) -> tuple[list[tuple[Path, Scope]], Path]:
    user, shared = places.config_dir / "settings.json", places.project / ".claude" / "settings.json"
    name = ".claude/settings.local.json"
    sources = [(user, Scope.USER)]
    if view.real(shared) != view.real(user):
        sources.append((shared, Scope.PROJECT))
    sources.append((places.project / name, Scope.LOCAL))
    if not older and places.repository not in (places.project, places.home):
        sources.append((places.repository / name, Scope.LOCAL))
    sources.append((places.managed_dir / "managed-settings.json", Scope.MANAGED))
    with suppress(Unreadable):
        for entry in view.entries(places.managed_dir / "managed-settings.d"):
            if entry.name.endswith(".json") and not entry.name.startswith("."):
                sources.append((entry.path, Scope.MANAGED))
    return sources, (places.project if older else local_folder(places)) / name


def _read(view: View, path: Path, scope: Scope) -> SettingsFile:
    try:
        values = read_table(view, path)
    except Unreadable as error:
        return SettingsFile(path, scope, {}, error.reason)
    faults = dict(_faults(values))
    if faults and scope is not Scope.MANAGED:
        return SettingsFile(path, scope, {}, next(iter(faults.values())))
    # A policy loses only its bad keys.
    return SettingsFile(path, scope, {key: value for key, value in values.items() if key not in faults})


def is_valid(values: dict[str, Any]) -> bool:
    return not any(_faults(values))


@cache
def _expected() -> dict[str, list[tuple[list[str], str | list[str]]]]:
    """By top-level key, the places where a wrong value voids the file: a type, or the values allowed."""
    found: dict[str, list[tuple[list[str], str | list[str]]]] = {}
    for place, wanted in json.loads((resources.FOLDER / "claude-code-settings.json").read_bytes()).items():
        key, *below = place.split(".")
        found.setdefault(key, []).append((below, wanted))
    return found


def _faults(values: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        for below, wanted in _expected().get(key, ()):
            place = ".".join([key, *below]).replace(".*", "")
            subject = f"each entry of {place}" if "*" in below else place
            found = _at(value, below)
            if isinstance(wanted, list):
                if any(entry not in wanted for entry in found):
                    yield key, f"{subject} must be one of: {', '.join(wanted)}"
            elif not {kind for name in wanted.split(" or ") for kind in _TYPES[name]}.issuperset(map(type, found)):
                yield key, f"{subject} must be a JSON {wanted}"
        if isinstance(value, int | float):
            if key in _COUNTS and not (value >= 1 and value % 1 == 0):
                yield key, f"{key} must be a whole number, 1 or more"
            elif key == "skillListingBudgetFraction" and not 0 < value <= 1:
                yield key, f"{key} must be above 0 and at most 1"


def _at(value: object, keys: list[str]) -> list[object]:
    found = [value]
    for key in keys:
        if key == "*":
            groups = [
                node.values() if isinstance(node, dict) else node for node in found if isinstance(node, dict | list)
            ]
            found = [entry for group in groups for entry in group]
        else:
            found = [node[key] for node in found if isinstance(node, dict) and key in node]
    return found
