"""The picture of the project's files that opens every conversation."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tare.core.formats.view import View
from tare.core.hosts.kit.paths import collated, git_root, ignore_patterns, is_hidden
from tare.core.model.errors import Unreadable

_ENTRIES = 200
_NEVER_OPENED = {"node_modules", ".git", "dist", "__pycache__"}
_MORE = "..."

_Ignores = tuple[tuple[Path, str], ...]  # Ignore files by folder and name, the strongest first.
_Line = tuple[str, Path | None]  # A label, and the folder to go on into.


@dataclass
class _Node:
    label: str
    children: list["_Node"] = field(default_factory=list)
    has_corner: bool = False


def is_in_git(view: View, project: Path) -> bool:
    return git_root(view, project) is not None


def folder_tree(view: View, project: Path, respect_git: bool, respect_own: bool) -> tuple[str, bool]:
    """The lines below the project's own, and whether anything is left out."""
    respect_git &= is_in_git(view, project)
    # Unlike git, Gemini CLI reads no rules from above the folder that it was started in.
    ignores = _ignores(view, project, ".git/info/exclude") if respect_git else ()
    own = _ignores(view, project, ".geminiignore") if respect_own else ()
    root, left = _Node(""), _ENTRIES
    pending = deque([(root, project, ignores)])
    while pending and left:
        node, folder, ignores = pending.popleft()
        ignores = _ignores(view, folder, ".gitignore") + ignores if respect_git else ()
        files, folders = view.remember(_listing, folder, own + ignores)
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
    rules = [(base.as_posix().rstrip("/") + "/", view.remember(ignore_patterns, base / name)) for base, name in ignores]
    with suppress(Unreadable):
        entries = [entry for entry in view.entries(folder) if not entry.is_link]
        entries.sort(key=lambda entry: collated(entry.name))
        for name, path, is_dir, _ in entries:
            if is_dir and len(folders) <= _ENTRIES:
                is_closed = name in _NEVER_OPENED or is_hidden(f"{path.as_posix()}/", rules)
                folders.append((name + os.sep + _MORE, None) if is_closed else (name + os.sep, path))
            elif not is_dir and len(files) <= _ENTRIES and not is_hidden(path.as_posix(), rules):
                files.append((name, None))
    return files, folders


def _lines(node: _Node, indent: str) -> Iterator[str]:
    for child in node.children:
        is_last = child is node.children[-1]
        yield f"{indent}{'└' if is_last or child.has_corner else '├'}───{child.label}"
        yield from _lines(child, indent + ("    " if is_last else "│   "))


def _ignores(view: View, folder: Path, name: str) -> _Ignores:
    return ((folder, name),) if view.remember(ignore_patterns, folder / name) else ()
