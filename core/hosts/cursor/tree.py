"""The shape of a project: its git root, what it ignores, and the subfolders that hold rules or skills."""

import os
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tare.core.formats.view import View
from tare.core.hosts.kit.paths import git_root as git_root
from tare.core.hosts.kit.paths import ignore_patterns, is_hidden
from tare.core.hosts.kit.renaming import OFF_SUFFIX
from tare.core.model import limits
from tare.core.model.baseline import Problem
from tare.core.model.machine import Setup

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md")
SKILL_HOLDERS = (".cursor", ".claude", ".codex", ".grok", ".agents")
THIRD_PARTY = frozenset({".claude", ".codex", ".grok", "CLAUDE.md", "CLAUDE.local.md"})

_MARKS = frozenset({*SKILL_HOLDERS, *INSTRUCTION_FILES, *(name + OFF_SUFFIX for name in INSTRUCTION_FILES)})
_IGNORE_FILES = (".gitignore", ".ignore")
_SKIPPED = frozenset(
    {
        *("node_modules", ".git", ".turbo", ".next", ".cache", ".pnpm", ".yarn", "dist", "build", "out", "target"),
        *(".vscode", ".idea", "venv", "__pycache__", "logs", "tmp", "temp", *SKILL_HOLDERS),
    }
)
_FOLDERS = 5_000

_Patterns = tuple[tuple[str, "GitIgnoreSpec"], ...]


class Nested(NamedTuple):
    """`marks` are the names in each subfolder that Cursor would look into."""

    marks: dict[Path, frozenset[str]]
    problems: tuple[Problem, ...] = ()


def is_ignored(view: View, ignore_file: Path, path: Path, is_dir: bool = False) -> bool:
    patterns = view.remember(ignore_patterns, ignore_file)
    if patterns is None or not path.is_relative_to(ignore_file.parent):
        return False
    return patterns.match_file(path.relative_to(ignore_file.parent).as_posix() + "/" * is_dir)


def nested(view: View, setup: Setup) -> Nested:
    """Nothing found here is baseline, so the search is bounded, and is not watched for changes."""
    if setup.project == setup.machine.home or not git_root(view, setup.project):
        return Nested({})
    marks = {}
    pending: deque[tuple[str, str, _Patterns]] = deque([(str(setup.project), "", ())])
    root = os.path.realpath(setup.project)
    linked: set[str] = set()
    entries = folders = 0
    while pending and entries < limits.WALK_ENTRIES and folders < _FOLDERS:
        folder, relative, patterns = pending.popleft()
        names, subfolders = _listing(folder, limits.WALK_ENTRIES - entries)
        entries, folders = entries + len(names), folders + 1
        for name in _IGNORE_FILES:
            if name in names and (own := view.remember(ignore_patterns, Path(folder, name))):
                patterns = ((relative, own), *patterns)
        if relative and (
            found := frozenset(name for name in names & _MARKS if not is_hidden(relative + name, patterns))
        ):
            marks[Path(folder)] = found
        for entry in subfolders:
            if len(pending) > _FOLDERS or is_hidden(f"{relative}{entry.name}/", patterns):
                continue
            if entry.is_symlink():
                real = os.path.realpath(entry.path)
                if real in linked or Path(real).is_relative_to(root) or Path(root).is_relative_to(real):
                    continue
                linked.add(real)
            pending.append((entry.path, f"{relative}{entry.name}/", patterns))
    if not pending and entries < limits.WALK_ENTRIES:
        return Nested(marks)
    message = (
        f"This project is too large to search in full (the limit is {limits.WALK_ENTRIES:,} files or {_FOLDERS:,} "
        "folders). Rules and skills deep in subfolders may be missing. They load on demand, so the total stands."
    )
    return Nested(marks, (Problem(setup.project, message),))


def _listing(folder: str, limit: int) -> tuple[set[str], list[os.DirEntry[str]]]:
    names: set[str] = set()
    subfolders = []
    with suppress(OSError), os.scandir(folder) as listing:
        for _, entry in zip(range(limit), listing, strict=False):
            names.add(entry.name)
            try:
                if entry.is_dir() and entry.name not in _SKIPPED:
                    subfolders.append(entry)
            except OSError:  # A link that loops.
                continue
    return names, sorted(subfolders, key=lambda entry: entry.name)
