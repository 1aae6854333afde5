"""The picture of the project's files that opens every conversation."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from tare.core.formats.view import View
from tare.core.hosts.survey import folders_down_to
from tare.core.model.errors import Unreadable

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_ENTRIES = 200
_NEVER_OPENED = {"node_modules", ".git", "dist", "__pycache__"}
_MORE = "..."
# JavaScript sorts punctuation in this order, and before digits and letters.
_COLLATION = str.maketrans({mark: chr(place + 1) for place, mark in enumerate(" _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$")})

_Ignores = tuple[tuple[str, "GitIgnoreSpec"], ...]


@dataclass
class _Node:
    label: str
    children: list["_Node"] = field(default_factory=list)


def folder_tree(view: View, project: Path, respect_git: bool, respect_own: bool) -> tuple[str, bool]:
    """The lines below the project's own, and whether anything is left out."""
    above = folders_down_to(view, project, (".git",))
    respect_git &= view.is_dir(above[0] / ".git") or view.is_file(above[0] / ".git")
    ignores: _Ignores = ()
    if respect_git:
        ignores = _ignores(view, above[0], ".git/info/exclude")
        ignores += tuple(rules for folder in above[:-1] for rules in _ignores(view, folder, ".gitignore"))
    own = _ignores(view, project, ".geminiignore") if respect_own else ()
    root, left = _Node(""), _ENTRIES
    pending = deque([(root, project, ignores)])
    while pending and left:
        node, folder, ignores = pending.popleft()
        ignores += _ignores(view, folder, ".gitignore") if respect_git else ()
        with suppress(Unreadable):
            entries = [entry for entry in view.entries(folder) if not entry.is_link]
            entries.sort(key=lambda entry: (entry.name.lower().translate(_COLLATION), entry.name.swapcase()))
            for are_folders in (False, True):
                for entry in (entry for entry in entries if entry.is_dir is are_folders):
                    if not left:
                        node.children.append(_Node(_MORE))
                        break
                    is_ignored = _is_ignored(entry.path.as_posix() + "/" * are_folders, ignores + own)
                    if are_folders or not is_ignored:
                        is_closed = are_folders and (is_ignored or entry.name in _NEVER_OPENED)
                        node.children.append(child := _Node(entry.name + os.sep * are_folders + _MORE * is_closed))
                        pending += [(child, entry.path, ignores)] if are_folders and not is_closed else []
                        left -= 1
    lines = list(_lines(root, ""))
    return "\n".join(lines), any(line.endswith(_MORE) for line in lines)


def _lines(node: _Node, indent: str) -> Iterator[str]:
    for child in node.children:
        is_last = child is node.children[-1]
        yield f"{indent}{'└' if is_last else '├'}───{child.label}"
        yield from _lines(child, indent + ("    " if is_last else "│   "))


def _ignores(view: View, folder: Path, name: str) -> _Ignores:
    with suppress(Unreadable):
        lines = tuple(line for line in (view.text(folder / name) or "").splitlines() if line.strip() and line[0] != "#")
        if lines:
            return ((folder.as_posix().rstrip("/") + "/", _patterns(lines)),)
    return ()


@lru_cache(maxsize=256)
def _patterns(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    patterns = []
    for line in lines:
        # Git passes over a pattern that makes no sense.
        with suppress(ValueError, re.error):
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(patterns)


def _is_ignored(path: str, ignores: _Ignores) -> bool:
    verdicts = (patterns.check_file(path.removeprefix(folder)).include for folder, patterns in reversed(ignores))
    return next((verdict for verdict in verdicts if verdict is not None), False)
