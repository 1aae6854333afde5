"""The folders beside the project's own that a conversation draws on: added ones, and a worktree's main checkout."""

import os
from collections.abc import Iterable
from pathlib import Path

from tare.core.formats.searching import files_below
from tare.core.formats.view import View
from tare.core.hosts.claude_code.paths import Locations
from tare.core.hosts.kit.paths import git_dir, resolved

ADDED = ("permissions", "additionalDirectories")
_OF_ADDED = ("skills", "commands", "agents")
_OF_MAIN_CHECKOUT = (*_OF_ADDED, "output-styles")


def project_folders(view: View, places: Locations, name: str, older: bool = False) -> list[Path]:
    """Each `.claude` whose folder of that name counts as the project's, the strongest first."""
    folders = places.project_config_dirs
    shared = name in _OF_MAIN_CHECKOUT and not (older and name == "skills")
    root = places.git_root
    if shared and root and root != places.repository and not view.is_dir(root / ".claude" / name):
        folders.append(places.repository / ".claude")
    return list(dict.fromkeys((*folders, *(added / ".claude" for added in places.added if name in _OF_ADDED))))


def working_folders(view: View, places: Locations, settings: Iterable[str]) -> list[Path]:
    """Those that the model is told of. `settings` are the entries at `ADDED`."""
    found: list[Path] = []
    # Even a look at a network share would reach out to it.
    names = (f"{name}/" if name == "~" else name for name in settings if not name.startswith(("//", "\\\\")))
    for named in (*(resolved(name, places.project, places.home) for name in names), *places.added):
        folder = Path(os.path.normpath(named))
        if folder not in found and not folder.is_relative_to(places.project) and view.is_dir(folder):
            found.append(folder)
    return found


def nested_instructions(view: View, places: Locations) -> list[Path]:
    """A home is not searched: on macOS that would ask for access to each of its private folders."""
    project, root = places.project, places.git_root
    if places.home.is_relative_to(project):
        return []
    index = str(git_dir(view, root) / "index") if root else ""
    prefix = "".join(f"{part}/" for part in project.relative_to(root or project).parts)
    found = view.on_disk.remember(_below, str(project), index, prefix)
    return [project / path for path in found if "/" in path and not path.startswith(".claude/")]


def _below(_: View, project: str, index: str, prefix: str) -> list[str]:
    return files_below(project, index, prefix, "CLAUDE.md", "CLAUDE.local.md")
