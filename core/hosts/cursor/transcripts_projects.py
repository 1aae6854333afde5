"""Which project a Cursor chat belongs to, where the chat itself does not say."""

import hashlib
import os
import sqlite3
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from tare.core.formats.database import reading
from tare.core.formats.view import View
from tare.core.hosts.cursor import paths
from tare.core.hosts.kit.untyped import dig
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine

_LISTED_CHATS = """
    SELECT json_extract(chat.value, '$.composerId')
    FROM ItemTable AS row, json_each(CAST(row.value AS TEXT), '$.allComposers') AS chat
    WHERE row.key = 'composer.composerData'"""


def chat_homes(machine: Machine) -> list[Path]:
    """Where the command line may keep `chats` and `acp-sessions`."""
    moved = machine.folder_from_env("XDG_CONFIG_HOME", machine.home / ".config") / "cursor"
    return list(dict.fromkeys((paths.dot_folder(machine), machine.folder_from_env("CURSOR_CONFIG_DIR", moved))))


def digest(folder: str) -> str:
    """The name of a project's folder under `chats`."""
    return hashlib.md5(os.fsencode(folder), usedforsecurity=False).hexdigest()


class Workspaces:
    """What the editor has opened. `folders` has each one's project by its id, and `opened` by what was opened."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._storage = machine, _storage(machine)
        self.folders: dict[str, str] = {}
        self.opened: dict[Path, str] = {}
        view = View()
        for described in self._storage.glob("*/workspace.json"):
            with suppress(Unreadable):
                document = view.document(described)
                folder, file = (paths.folder_of_uri(dig(document, key)) for key in ("folder", "workspace"))
                if (opened := folder or file) and (project := folder or _root_of(view, opened)):
                    self.folders[described.parent.name] = self.opened[opened] = str(project)

    @cached_property
    def of_chats(self) -> dict[str, str]:
        """By the id of each chat that a workspace lists as its own."""
        found: dict[str, str] = {}
        for name, folder in self.folders.items():
            with suppress(Unreadable, sqlite3.Error), reading(self._storage / name / "state.vscdb", True) as connection:
                found |= {chat_id: folder for (chat_id,) in connection.execute(_LISTED_CHATS)}
        return found

    @cached_property
    def _by_slug(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for opened, folder in self.opened.items():
            found.setdefault(paths.slug(opened), set()).add(folder)
        return found

    def with_slug(self, slug: str, chat_id: str) -> str | None:
        """`shop-api` and `shop/api` share a slug. None where nothing tells them apart."""
        known = self._by_slug.get(slug, set())
        folders = known | _folders_called(slug)
        if len(folders) > 1:
            chats = [home / "chats" for home in chat_homes(self._machine)]
            stored = {each for each in folders if any((home / digest(each) / chat_id).is_dir() for home in chats)}
            folders = stored or folders & {self.of_chats.get(chat_id)} or known
        return next(iter(folders)) if len(folders) == 1 else None


def workspaces(machine: Machine) -> Workspaces:
    """Shared by the many transcripts of one reading, until the editor opens another folder."""
    with suppress(OSError):
        return _workspaces(machine, _storage(machine), _storage(machine).stat().st_mtime_ns)
    return Workspaces(machine)


@lru_cache(maxsize=1)
def _workspaces(machine: Machine, storage: Path, changed: int) -> Workspaces:
    return Workspaces(machine)


def _storage(machine: Machine) -> Path:
    return paths.editor_folder(machine) / "workspaceStorage"


def _root_of(view: View, file: Path) -> Path | None:
    """The folder of a `.code-workspace` file that holds its others. A chat across several belongs to no one of them."""
    folders = paths.folders_of(view, file)
    return next((top for top in folders if top and all(each and each.is_relative_to(top) for each in folders)), None)


@lru_cache(maxsize=256)
def _folders_called(slug: str) -> frozenset[str]:
    """A slug cannot be reversed, but the folders that have it can be found by going down from the root."""
    drive = Path(f"{slug[:1].upper()}:\\")
    waiting, found = [drive if drive.is_absolute() else Path("/")], {}
    while waiting:
        folder = waiting.pop()
        own = paths.slug(folder)
        if own == slug:
            found[folder.resolve()] = str(folder)
            continue
        with suppress(OSError):
            below = ((child, paths.slug(child)) for child in folder.iterdir())
            waiting += [
                child for child, name in below if name != own and f"{slug}-".startswith(f"{name}-") and child.is_dir()
            ]
    return frozenset(found.values())
