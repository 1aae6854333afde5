"""Where Cursor keeps things on each system."""

import os
import re
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from tare.core.formats.view import View
from tare.core.hosts.kit.untyped import dig, string, tables
from tare.core.model.edits import Syntax
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine

_DRIVE = re.compile(r"/?([A-Za-z]):(?=[\\/]|$)")


def dot_folder(machine: Machine) -> Path:
    return machine.home / ".cursor"


def editor_folder(machine: Machine) -> Path:
    return machine.app_data / "Cursor" / "User"


def global_database(machine: Machine) -> Path:
    return editor_folder(machine) / "globalStorage" / "state.vscdb"


def projects_folder(machine: Machine) -> Path:
    return machine.folder_from_env("CURSOR_DATA_DIR", dot_folder(machine)) / "projects"


def slug(project: PurePath | str) -> str:
    """The name of a project's folder under `projects_folder`. It cannot be reversed."""
    return re.sub(r"[^A-Za-z0-9]+", "-", same_folder_key(project)).strip("-")


def project_folder(machine: Machine, project: PurePath) -> Path:
    """Holds the project's transcripts, its descriptor cache and the command line's switches."""
    return projects_folder(machine) / slug(project)


def same_folder_key(folder: PurePath | str) -> str:
    """Equal for `C:\\p`, `c:/p` and `/c:/p`."""
    text = str(folder)
    if drive := _DRIVE.match(text):
        text = f"{drive[1].lower()}:{text[drive.end() :]}".replace("\\", "/")
    return text.rstrip("/")


def folder_of_uri(uri: object) -> Path | None:
    """None for a folder on another computer, as in a WSL or SSH window."""
    with suppress(ValueError):
        if isinstance(uri, str) and (parts := urlsplit(uri)).scheme == "file" and parts.path:
            path = unquote(parts.path)
            if drive := _DRIVE.match(path):
                return Path(f"{drive[1].upper()}:{path[drive.end() :]}")
            return Path(f"//{parts.netloc}{path}" if parts.netloc else path)
    return None


class Window(NamedTuple):
    """What the editor has opened: a folder, or a `.code-workspace` file with its roots."""

    opened: Path
    roots: tuple[Path, ...]
    database: Path


def windows(view: View, machine: Machine) -> list[Window]:
    """The last used comes first."""
    found = []
    with suppress(Unreadable):
        for entry in view.entries(editor_folder(machine) / "workspaceStorage"):
            with suppress(Unreadable):
                described = view.document(entry.path / "workspace.json")
                if folder := folder_of_uri(dig(described, "folder")):
                    found.append(Window(folder, (folder,), entry.path / "state.vscdb"))
                elif file := folder_of_uri(dig(described, "workspace")):
                    found.append(Window(file, tuple(filter(None, folders_of(view, file))), entry.path / "state.vscdb"))
    return sorted(found, key=lambda window: -(view.modified(window.database.parent) or 0))


def folders_of(view: View, file: Path) -> list[Path | None]:
    """Of a `.code-workspace` file. None stands for one on another computer."""
    return [
        Path(os.path.normpath(file.parent / path)) if path and "\0" not in path else folder_of_uri(entry.get("uri"))
        for entry in tables(dig(view.document(file, Syntax.JSONC), "folders"))
        for path in [string(entry.get("path"))]
    ]


def workspaces(view: View, machine: Machine) -> list[tuple[Path, Path]]:
    """Each folder that the editor has opened, with its database. The last used comes first."""
    return [(root, window.database) for window in windows(view, machine) for root in window.roots]


def window_of(view: View, machine: Machine, project: Path) -> Window | None:
    """The one in which the project was last open. Among its roots, the project is spelled as given."""
    return next((each for each in view.remember(_windows_of, machine, project) if view.is_file(each.database)), None)


def workspace_database(view: View, machine: Machine, project: Path) -> Path | None:
    return window.database if (window := window_of(view, machine, project)) else None


def _windows_of(view: View, machine: Machine, project: Path) -> list[Window]:
    keys = {same_folder_key(project), same_folder_key(view.real(project))}
    return [
        window._replace(roots=roots)
        for window in windows(view, machine)
        if project in (roots := tuple(project if same_folder_key(root) in keys else root for root in window.roots))
    ]


def managed_hooks(machine: Machine) -> Path:
    folders = {"darwin": "/Library/Application Support/Cursor", "win32": "C:\\ProgramData\\Cursor"}
    return machine.system_path(folders.get(machine.platform, "/etc/cursor")) / "hooks.json"
