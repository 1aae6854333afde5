"""The switches that Cursor keeps in its databases, read by exact key: the same tables hold sign-in secrets."""

from pathlib import Path
from typing import Any, NamedTuple

from tare.core.formats.view import View
from tare.core.hosts.cursor import paths
from tare.core.hosts.kit.findings import Reader
from tare.core.hosts.kit.items import unsent
from tare.core.model.edits import Target
from tare.core.model.errors import Unreadable
from tare.core.model.items import Item
from tare.core.model.machine import Mode, Setup

SETTINGS = "src.vs.platform.reactivestorage.browser.reactiveStorageServiceImpl.persistentStorage.applicationUser"
THIRD_PARTY = "cursor/thirdPartyExtensibilityEnabled"
OFF_HERE = "cursor/disabledMcpServers"
OFF_EVERYWHERE = "cursor/disabledGlobalMcpServers"
APPROVED = "cursor/approvedProjectMcpServers"
OLD_USER_RULES = "aicontext.personalContext"

IMPORT_OFF = "Cursor does not read it while third-party import is off."
NOT_STARTED = "Cursor has not saved its settings on this computer yet. Start it once, then try again."
NOT_OPENED = "Cursor keeps this switch with the project. Open the project in Cursor once, then try again."


class Editor(NamedTuple):
    """The editor's state for one project. None stands for what is missing, and for everything in headless mode."""

    database: Path | None = None
    workspace: Path | None = None
    settings: dict[str, Any] | None = None
    third_party: bool = True


def editor(view: View, setup: Setup, found: Reader) -> Editor:
    if setup.mode is Mode.HEADLESS:
        return Editor()
    database = paths.global_database(setup.machine)
    workspace = paths.workspace_database(view, setup.machine, setup.project)
    if not view.is_file(database):
        return Editor(workspace=workspace)
    settings = row(view, database, SETTINGS, found)
    third_party = text_row(view, database, THIRD_PARTY, found) != "false"
    return Editor(database, workspace, settings if isinstance(settings, dict) else None, third_party)


def row(view: View, database: Path | None, key: str, found: Reader) -> Any:
    with found.reading():
        if database and view.content(Target(database, key)) is not None:
            try:
                return view.document(database, row=key)
            except Unreadable as error:
                raise Unreadable(database, f"in its row {key.rpartition('.')[2]}, {error.reason}") from error
    return None


def text_row(view: View, database: Path | None, key: str, found: Reader) -> str | None:
    with found.reading():
        if database and (raw := view.content(Target(database, key))) is not None:
            return raw.decode(errors="replace")
    return None


def without_import(item: Item) -> Item:
    """For a file of another agent's."""
    return unsent(item, IMPORT_OFF)
