"""The picture of the project's files that opens every conversation."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tare.core.formats.view import View
from tare.core.model.errors import Unreadable

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_ENTRIES = 200
_NEVER_OPENED = {"node_modules", ".git", "dist", "__pycache__"}
_MORE = "..."
# JavaScript sorts punctuation in this order, and before digits and letters.
_COLLATION = str.maketrans({mark: chr(place + 1) for place, mark in enumerate(" _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$")})

_Ignores = tuple[tuple[str, tuple[str, ...]], ...]  # The lines of each ignore file, with the folder that it is for.
_Line = tuple[str, Path | None]  # A label, and the folder to go on into.


@dataclass
class _Node:
    label: str
    children: list["_Node"] = field(default_factory=list)
    has_corner: bool = False


def is_in_git(view: View, project: Path) -> bool:
    return any(view.is_dir(folder / ".git") or view.is_file(folder / ".git") for folder in (project, *project.parents))


def folder_tree(view: View, project: Path, respect_git: bool, respect_own: bool) -> tuple[str, bool]:
    """The lines below the project's own, and whether anything is left out."""
    respect_git &= view.remember(is_in_git, project)
    # Unlike git, Gemini CLI reads no rules from above the folder that it was started in.
    ignores = _ignores(view, project, ".git/info/exclude") if respect_git else ()
    own = _ignores(view, project, ".geminiignore") if respect_own else ()
    root, left = _Node(""), _ENTRIES
    pending = deque([(root, project, ignores)])
    while pending and left:
        node, folder, ignores = pending.popleft()
        ignores += view.remember(_ignores, folder, ".gitignore") if respect_git else ()
        files, folders = view.remember(_listing, folder, ignores + own)
        for group in (files, folders):
            for label, inside in group[:left]:
                node.children.append(child := _Node(label))
                pending += [(child, inside, ignores)] if inside else []
            if group and not folders:
                node.children[-1].has_corner = True  # Even where the mark for more files follows it.
            node.children += [_Node(_MORE)] if len(group) > left else []
            left = max(0, left - len(group))
    lines = list(_lines(root, ""))
    return "\n".join(lines), any(line.endswith(_MORE) for line in lines)


def _listing(view: View, folder: Path, ignores: _Ignores) -> tuple[list[_Line], list[_Line]]:
    """The files and the folders, up to one more of each than can be shown."""
    files: list[_Line] = []
    folders: list[_Line] = []
    with suppress(Unreadable):
        entries = [entry for entry in view.entries(folder) if not entry.is_link]
        entries.sort(key=lambda entry: (entry.name.lower().translate(_COLLATION), entry.name.swapcase()))
        for name, path, is_dir, _ in entries:
            if is_dir and len(folders) <= _ENTRIES:
                is_closed = name in _NEVER_OPENED or _is_ignored(f"{path.as_posix()}/", ignores)
                folders.append((name + os.sep + _MORE, None) if is_closed else (name + os.sep, path))
            elif not is_dir and len(files) <= _ENTRIES and not _is_ignored(path.as_posix(), ignores):
                files.append((name, None))
    return files, folders


def _lines(node: _Node, indent: str) -> Iterator[str]:
    for child in node.children:
        is_last = child is node.children[-1]
        yield f"{indent}{'└' if is_last or child.has_corner else '├'}───{child.label}"
        yield from _lines(child, indent + ("    " if is_last else "│   "))


def _ignores(view: View, folder: Path, name: str) -> _Ignores:
    with suppress(Unreadable):
        lines = tuple(line for line in (view.text(folder / name) or "").splitlines() if line.strip() and line[0] != "#")
        if lines:
            return ((folder.as_posix().rstrip("/") + "/", lines),)
    return ()


@lru_cache(maxsize=256)
def _patterns(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in lines:
        # Git passes over a pattern that makes no sense.
        with suppress(ValueError, re.error):
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(patterns)


def _is_ignored(path: str, ignores: _Ignores) -> bool:
    verdicts = (_patterns(lines).check_file(path.removeprefix(folder)).include for folder, lines in reversed(ignores))
    return next((verdict for verdict in verdicts if verdict is not None), False)
