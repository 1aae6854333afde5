"""Cursor's cache of what each MCP server offers: the one way to know without starting it."""

from contextlib import suppress
from pathlib import Path

from tare.core.formats.view import View
from tare.core.hosts.cursor import paths
from tare.core.hosts.kit.untyped import table
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Mode, Setup
from tare.core.model.servers import Listing


def described(view: View, setup: Setup, identifier: str) -> Listing | None:
    folder = view.remember(folders, setup).get(identifier)
    return view.remember(_listing, folder) if folder else None


def folders(view: View, setup: Setup) -> dict[str, Path]:
    """By identifier. Folder names are sanitised, so it is taken from the metadata."""
    found = {}
    window = paths.window_of(view, setup.machine, setup.project) if setup.mode is Mode.INTERACTIVE else None
    opened = dict.fromkeys((setup.project, window.opened if window else setup.project))
    with suppress(Unreadable):
        caches = (paths.project_folder(setup.machine, each) / "mcps" for each in opened)
        for entry in (entry for cache in caches for entry in view.entries(cache)):
            with suppress(Unreadable):
                identifier = table(view.document(entry.path / "SERVER_METADATA.json")).get("serverIdentifier")
                found[identifier if isinstance(identifier, str) else entry.name] = entry.path
    return found


def _listing(view: View, folder: Path) -> Listing | None:
    """None for a cache that is damaged, or that holds only an error or a call to sign in."""
    with suppress(Unreadable):
        files = [entry.path for entry in view.entries(folder / "tools") if entry.name.endswith(".json")]
        tools = tuple(
            {
                "name": tool["name"],
                "description": tool.get("description") or "",
                "inputSchema": table(tool, "arguments"),
            }
            | ({"annotations": tool["annotations"]} if table(tool, "annotations") else {})
            for tool in (table(view.document(path)) for path in files)
            if isinstance(tool.get("name"), str)
        )
        instructions = (view.text(folder / "INSTRUCTIONS.md") or "").strip()
        if tools or (instructions and not view.is_file(folder / "STATUS.md")):
            return Listing(tools, instructions, view.modified(folder) or 0.0)
    return None
