"""A plugin's manifest and MCP files. Cursor checks each as a whole, and passes over one with a single wrong value."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from tare.core.formats.view import View
from tare.core.hosts.kit.findings import Findings, Refused
from tare.core.hosts.kit.paths import is_link
from tare.core.hosts.kit.untyped import table
from tare.core.model.edits import Syntax

NAMES = (".cursor-plugin/plugin.json", ".claude-plugin/plugin.json", "plugin.json")
PARTS = ("skills", "rules", "agents", "commands", "hooks", "mcpServers")

_TELLING = {*PARTS, "displayName", "description", "author", "logo", "variables", "capabilities"}
_Filled = Annotated[str, Meta(min_length=1)]
_Url = Annotated[str, Meta(pattern=r"^\s*[A-Za-z][A-Za-z0-9+.-]*:")]
_Places = str | list[str]


class _Author(Struct):
    name: _Filled
    email: Annotated[str, Meta(pattern=r"^[\w'+.-]+@([A-Za-z0-9-]+\.)+[A-Za-z]{2,}$")] = ""


class _Variables(Struct):
    type: Literal["object"]


class _Manifest(Struct, rename="camel"):
    name: Annotated[str, Meta(pattern=r"^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$")]
    display_name: str = ""
    description: str = ""
    version: str = ""
    author: _Author | UnsetType = UNSET
    publisher: _Filled = ""
    homepage: _Url = ""
    repository: _Url = ""
    license: str = ""
    logo: str = ""
    keywords: tuple[str, ...] = ()
    variables: _Variables | UnsetType = UNSET
    skills: _Places = ""
    rules: _Places = ""
    agents: _Places = ""
    commands: _Places = ""
    hooks: str | dict[str, Any] = ""
    mcp_servers: str | dict[str, Any] | list[str | dict[str, Any]] = ""


class _Auth(Struct):
    CLIENT_ID: str
    CLIENT_SECRET: str = ""
    scopes: tuple[str, ...] = ()


class _Server(Struct, rename="camel"):
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    cwd: str = ""
    env_file: str = ""
    auth: _Auth | UnsetType = UNSET
    enabled_tools: tuple[str, ...] = ()
    placement: Literal["server", "client"] = "client"


def valid(view: View, folder: Path, found: Findings) -> list[dict[str, Any]]:
    manifests = []
    for path in (folder / name for name in NAMES):
        with found.reading():
            if not is_link(view, path) and (raw := view.read(path)) is not None:
                try:
                    msgspec.convert(manifest := msgspec.json.decode(raw), _Manifest)
                except (ValueError, RecursionError) as error:
                    reason = "it starts with a byte order mark" if raw.startswith(b"\xef\xbb\xbf") else str(error)
                    raise Refused(path, "Cursor ignores this manifest, and uses the usual folders", reason) from error
                manifests.append(manifest)
    return manifests


def for_parts(manifests: list[dict[str, Any]]) -> dict[str, Any]:
    """One that has no more than a name and a version gives way to the next."""
    return next((manifest for manifest in manifests if not _TELLING.isdisjoint(manifest)), {})


def place(folder: Path, name: str) -> Path | None:
    return None if ".." in name or "://" in name or "\0" in name or Path(name).anchor else folder / name


def server_fault(entry: object) -> str | None:
    """Names the key, and never its value."""
    try:
        msgspec.convert(entry, _Server)
    except msgspec.ValidationError as error:
        key = str(error).partition("at `$.")[2].rstrip("`").partition("[")[0]
        return f"has the wrong kind of value for `{key}`" if key else "is not an object"
    return None


def servers(
    view: View, folder: Path, manifests: list[dict[str, Any]], found: Findings
) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Each file's entries. Of two of one name, the later is used."""
    named = manifests[0].get("mcpServers", []) if manifests else []
    for source in ("mcp.json", ".mcp.json", *(named if isinstance(named, list) else [named])):
        with found.reading():
            if isinstance(source, dict):
                yield folder, _entries(folder, source)
            elif (path := place(folder, source)) and view.is_file(path) and not is_link(view, path):
                yield path, _entries(path, table(view.document(path, Syntax.JSONC)))


def _entries(path: Path, document: dict[str, Any]) -> dict[str, Any]:
    bare = {name: entry for name, entry in document.items() if {"command", "url"} & table(entry).keys()}
    entries = table(document, "mcpServers") or bare
    for name, entry in entries.items():
        if fault := server_fault(entry):
            raise Refused(path, "Cursor loads none of the servers here", f"the server {name} {fault}")
    return entries
