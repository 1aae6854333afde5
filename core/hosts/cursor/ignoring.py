"""What ignore files hide from Cursor. It searches with ripgrep, and they hide folders only, never a file it wants."""

import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tare.core.formats.view import View
from tare.core.hosts.kit.paths import ignore_patterns, is_hidden, resolved
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

FILES = (".rgignore", ".ignore", ".gitignore", ".git/info/exclude")
"""The strongest first. Of two of a kind, the nearer one decides."""
OWN_FILE = ".cursorignore"

_EXCLUDES_FILE = re.compile(r"""^\s*excludesfile\s*=\s*"?([^"\r\n]+?)"?\s*$""", re.I | re.M)

Ignores = tuple[tuple[int, str, "GitIgnoreSpec"], ...]
"""Each file's rank, folder and patterns, the strongest first."""


def global_file(view: View, machine: Machine) -> Path:
    folder = machine.folder_from_env("XDG_CONFIG_HOME", machine.home / ".config") / "git"
    for config in (machine.home / ".gitconfig", folder / "config"):
        with suppress(Unreadable):
            if named := _EXCLUDES_FILE.search(view.text(config) or ""):
                return resolved(named[1], machine.home, machine.home)
    return folder / "ignore"


def at(view: View, machine: Machine, start: Path) -> Ignores:
    """Those that hold where a search starts."""
    everywhere = view.remember(ignore_patterns, global_file(view, machine))
    ignores: Ignores = ((len(FILES), _prefix(start), everywhere),) if everywhere else ()
    for folder in (*reversed(start.parents), start):
        ignores = entered(view, ignores, folder)
    return ignores


def entered(view: View, ignores: Ignores, folder: Path) -> Ignores:
    own = ((rank, view.remember(ignore_patterns, folder / name)) for rank, name in enumerate(FILES))
    added = [(rank, _prefix(folder), patterns) for rank, patterns in own if patterns]
    return tuple(sorted([*added, *ignores], key=lambda each: each[0])) if added else ignores


def hides(ignores: Ignores, folder: Path) -> bool:
    """By its own name: a pattern for a folder above where the search started hides nothing."""
    whole = _prefix(folder) if ignores else ""
    for _, prefix, patterns in ignores:
        path = whole.removeprefix(prefix)
        for pattern in reversed(list(patterns.patterns)):
            if pattern.regex and (found := pattern.regex.search(path)) and _names_the_last(found):
                return bool(pattern.include)
    return False


def cursor_ignores(view: View, path: Path) -> bool:
    """By a `.cursorignore` in any folder above it."""
    real = view.real(path)
    files = ((_prefix(folder), view.remember(ignore_patterns, folder / OWN_FILE)) for folder in real.parents)
    return is_hidden(real.as_posix(), files)


def _names_the_last(found: re.Match[str]) -> bool:
    """pathspec also matches all below a folder, and marks its slash with a group. `a/**` and `*` have none."""
    is_at_end = found.end() == len(found.string)
    return is_at_end or found[0] == "/" if found.lastgroup else not is_at_end


def _prefix(folder: Path) -> str:
    return folder.as_posix().rstrip("/") + "/"
