"""Settings that keep a run in a copy from being allowed anything that it would not be allowed at home."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tare.core.hosts.claude_code.paths import Locations
from tare.core.hosts.claude_code.settings import SettingsFile
from tare.core.hosts.claude_code.survey import Survey
from tare.core.hosts.kit.paths import resolved
from tare.core.hosts.kit.untyped import strings
from tare.core.model.items import Scope
from tare.core.probe.copying import Copy

_PATH_RULE = re.compile(r"(Read|Edit|Write|Glob|Grep|NotebookEdit)\((//|~/|/)(.*)\)", re.S)


def restrictions(survey: Survey, copy: Copy) -> dict[str, Any]:
    """Edits to the originals are denied, and each rule that names a place holds both there and in the copy."""
    places = survey.places
    originals = (places.git_root or places.project, places.repository, places.config_dir, places.state_file)
    rules: dict[str, list[str]] = {"deny": [], "ask": []}
    fences: dict[str, list[str]] = {"denyRead": [], "denyWrite": []}
    for path in dict.fromkeys((*originals, *sorted(copy.outside))):
        rules["deny"] += [f"Edit({_pattern(path)})", f"Edit({_pattern(path)}/**)"]
    for file in survey.settings.files:
        for kind, found in rules.items():
            for rule in strings(file.entries("permissions", kind)):
                found += _in_both(rule, file, places, copy)
        for kind, found in fences.items():
            found += with_copies(strings(file.entries("sandbox", "filesystem", kind)), places, copy)
    return {"permissions": rules, "sandbox": {"filesystem": fences}}


def with_copies(patterns: list[str], places: Locations, copy: Copy) -> list[str]:
    """Absolute paths and globs, followed by their places in the copy."""
    paths = [resolved(each, Path(), places.home) for each in patterns]
    return [*patterns, *(copy.path(path).as_posix() for path in paths if path.is_absolute())]


def _in_both(rule: str, file: SettingsFile, places: Locations, copy: Copy) -> Iterator[str]:
    found = _PATH_RULE.fullmatch(rule)
    if found is None:
        yield rule
        return
    tool, anchor, rest = found.groups()
    if anchor == "//":
        yield from (rule, f"{tool}({_pattern(copy.root)}/{rest})")
        return
    # One slash starts from where the settings are, and they have moved.
    base = places.home if anchor == "~/" else file.path.parent if file.scope is Scope.USER else places.project
    yield from (f"{tool}({_pattern(at)}/{rest})" for at in (base, copy.path(base)))


def _pattern(path: Path) -> str:
    """In a rule, `//` starts an absolute path, and the rest is a gitignore pattern."""
    drive = [path.drive.rstrip(":").lower()] if path.drive else []
    return "//" + re.sub(r"[*?\[\]]", r"\\\g<0>", "/".join([*drive, *path.parts[1:]]))
