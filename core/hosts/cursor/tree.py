"""The shape of a workspace: its roots, the subfolders that hold rules or skills, and how Cursor lists their files."""

import dataclasses
import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.cursor import ignoring, paths
from tare.core.hosts.kit.paths import collated, ignore_patterns
from tare.core.hosts.kit.paths import git_root as git_root
from tare.core.hosts.kit.renaming import OFF_SUFFIX
from tare.core.model import limits
from tare.core.model.baseline import Problem
from tare.core.model.errors import Unreadable
from tare.core.model.items import Item, Scope
from tare.core.model.machine import Mode, Setup

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md")
SKILL_HOLDERS = (".cursor", ".claude", ".codex", ".grok", ".agents")
THIRD_PARTY = frozenset({".claude", ".codex", ".grok", "CLAUDE.md", "CLAUDE.local.md"})

_MARKS = frozenset({*SKILL_HOLDERS, *INSTRUCTION_FILES, *(name + OFF_SUFFIX for name in INSTRUCTION_FILES)})
_IGNORE_FILES = frozenset(name.partition("/")[0] for name in ignoring.FILES)
_SKIPPED = frozenset(
    {
        *("node_modules", ".git", ".turbo", ".next", ".cache", ".pnpm", ".yarn", "dist", "build", "out", "target"),
        *(".vscode", ".idea", "venv", "__pycache__", "logs", "tmp", "temp"),
    }
)
_FOLDERS = 5_000
_DEPTH = 10
_BUILT = frozenset({"node_modules", "__pycache__", "dist", "build"})


class Nested(NamedTuple):
    """`marks` are the names in each subfolder that Cursor would look into."""

    marks: dict[Path, frozenset[str]]
    problems: tuple[Problem, ...] = ()


def is_ignored(view: View, ignore_file: Path, path: Path, is_dir: bool = False) -> bool:
    patterns = view.remember(ignore_patterns, ignore_file)
    if patterns is None or not path.is_relative_to(ignore_file.parent):
        return False
    return patterns.match_file(path.relative_to(ignore_file.parent).as_posix() + "/" * is_dir)


def roots(view: View, setup: Setup) -> tuple[Path, ...]:
    """The project, or all the folders of the multi-root workspace in which the editor last had it open."""
    window = paths.window_of(view, setup.machine, setup.project) if setup.mode is Mode.INTERACTIVE else None
    return tuple(dict.fromkeys(window.roots)) if window else (setup.project,)


def seen_from(setup: Setup, root: Path) -> Setup:
    return dataclasses.replace(setup, project=root)


def prefix(setup: Setup, owner: Path) -> str:
    """What sets the names in another folder apart from the project's own."""
    if owner in (setup.project, setup.machine.home):
        return ""
    is_same_drive = owner.anchor == setup.project.anchor
    return f"{Path(os.path.relpath(owner, setup.project) if is_same_drive else owner).as_posix()}/"


def locked_outside(view: View, setup: Setup, owner: Path, item: Item) -> Item:
    if item.scope is Scope.USER or owner.is_relative_to(git_root(view, setup.project) or setup.project):
        return item
    return replace(item, lock=f"It lies outside this project. Open {owner} in Tare to switch it.")


def files(view: View, folder: Path, within: Path | None = None) -> list[Path]:
    """As Cursor lists skills and subagents. Of two ways to one folder, it takes the later name."""
    found: list[Path] = []
    pending, seen = [(folder, 0)] if view.is_dir(folder) else [], set()
    while pending:
        here, depth = pending.pop()
        if (real := view.real(here)) in seen or (within and not real.is_relative_to(view.real(within))):
            continue
        seen.add(real)
        for entry in view.entries(here):
            if not entry.is_dir:
                found.append(entry.path)
            elif depth < _DEPTH and not (entry.name.startswith(".") or entry.name in _BUILT):
                pending.append((entry.path, depth + 1))
        if len(found) + len(seen) > limits.WALK_ENTRIES:
            raise Unreadable(folder, f"it holds more than the limit of {limits.WALK_ENTRIES:,} files")
    return found


def in_order(listed: list[Path]) -> list[Path]:
    return sorted(listed, key=lambda path: collated(str(path)))


def nested_files(view: View, folder: Path) -> Iterator[Path]:
    """Of a folder such as `api/.cursor/rules`, inside which no ignore file has a say."""
    return view.walk(folder, lambda entry: entry.name.lower() not in _SKIPPED)


def holders_below(view: View, setup: Setup) -> list[tuple[Path, str]]:
    """Each folder such as `.cursor` that lies in a subfolder of a root, with that subfolder."""
    tops = roots(view, setup)
    marks = {key: names for top in tops for key, names in view.remember(nested, seen_from(setup, top)).marks.items()}
    return [(owner, name) for owner in marks if owner not in tops for name in SKILL_HOLDERS if name in marks[owner]]


def nested(view: View, setup: Setup) -> Nested:
    """Little that is found here is baseline, so the search is bounded, and is not watched for changes."""
    if setup.project == setup.machine.home or not git_root(view, setup.project):
        return Nested({})
    marks = {}
    top = str(setup.project)
    pending: deque[tuple[str, ignoring.Ignores | None]] = deque(
        [(top, ignoring.at(view, setup.machine, setup.project))]
    )
    root = os.path.realpath(setup.project)
    linked: set[str] = set()
    entries = folders = 0
    while pending and entries < limits.WALK_ENTRIES and folders < _FOLDERS:
        folder, ignores = pending.popleft()
        names, subfolders = _listing(folder, limits.WALK_ENTRIES - entries)
        entries, folders = entries + len(names), folders + 1
        if folder != top and ignores is not None and not names.isdisjoint(_IGNORE_FILES):
            ignores = ignoring.entered(view, ignores, Path(folder))
        hidden = {entry.name for entry in subfolders if ignores and ignoring.hides(ignores, Path(entry.path))}
        if folder != top and (found := (names & _MARKS) - hidden):
            marks[Path(folder)] = frozenset(found)
        for entry in subfolders:
            if len(pending) > _FOLDERS or entry.name in hidden:
                continue
            if entry.is_symlink():
                real = os.path.realpath(entry.path)
                if real in linked or Path(real).is_relative_to(root) or Path(root).is_relative_to(real):
                    continue
                linked.add(real)
            pending.append((entry.path, None if folder != top and entry.name in SKILL_HOLDERS else ignores))
    if not pending and entries < limits.WALK_ENTRIES:
        return Nested(marks)
    message = (
        f"This project is too large to search in full (the limit is {limits.WALK_ENTRIES:,} files or {_FOLDERS:,} "
        "folders). What lies deep in subfolders may be missing. Rules and skills there do not affect the total."
    )
    return Nested(marks, (Problem(setup.project, message),))


def _listing(folder: str, limit: int) -> tuple[set[str], list[os.DirEntry[str]]]:
    names: set[str] = set()
    subfolders = []
    with suppress(OSError), os.scandir(folder) as listing:
        for _, entry in zip(range(limit), listing, strict=False):
            names.add(entry.name)
            try:
                if entry.is_dir() and entry.name.lower() not in _SKIPPED:
                    subfolders.append(entry)
            except OSError:  # A link that loops.
                continue
    return names, sorted(subfolders, key=lambda entry: entry.name)
