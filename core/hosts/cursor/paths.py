"""Where Cursor keeps things on each system."""

import re
from contextlib import suppress
from pathlib import Path, PurePath
from urllib.parse import unquote, urlsplit

from tare.core.formats.view import View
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


def workspaces(view: View, machine: Machine) -> list[tuple[Path, Path]]:
    """Each folder that the editor has opened, with its database. The last used comes first."""
    found = []
    with suppress(Unreadable):
        for entry in view.entries(editor_folder(machine) / "workspaceStorage"):
            with suppress(Unreadable):
                described = view.document(entry.path / "workspace.json")
                if isinstance(described, dict) and (folder := folder_of_uri(described.get("folder"))):
                    found.append((folder, entry.path / "state.vscdb"))
    return sorted(found, key=lambda pair: -(view.modified(pair[1].parent) or 0))


def workspace_database(view: View, machine: Machine, project: Path) -> Path | None:
    return next(filter(view.is_file, view.remember(_databases_of, machine, project)), None)


def _databases_of(view: View, machine: Machine, project: Path) -> list[Path]:
    keys = {same_folder_key(project), same_folder_key(view.real(project))}
    return [database for folder, database in workspaces(view, machine) if same_folder_key(folder) in keys]


def managed_hooks(machine: Machine) -> Path:
    folders = {"darwin": "/Library/Application Support/Cursor", "win32": "C:\\ProgramData\\Cursor"}
    return machine.system_path(folders.get(machine.platform, "/etc/cursor")) / "hooks.json"
