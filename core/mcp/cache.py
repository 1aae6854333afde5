"""What each server answered when it was last asked."""

import hashlib
import json
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from tare.core.formats.files import write_private
from tare.core.formats.view import View
from tare.core.mcp.hiding import put_aside, put_back
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine
from tare.core.model.servers import Listing, Server

_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")
_RELATIVE_FILE = re.compile(r"(?:^|[=\s])\.\.?(?:[/\\]|$)|\.(?:[cm]?[jt]s|py|rb|sh|php|jar|json|toml|ya?ml)$")
_RUNNER = re.compile(
    r"(?:^|[/\\])(?:node|tsx|deno|bun|npm|pnpm|yarn|python[\d.]*|uv|poetry|ruby|bundle|php|go|cargo|dotnet|make|(?:ba)?sh)"
    r"(?:\.exe|\.cmd)?$"
)


def fingerprint(server: Server) -> str:
    """The same for the same server in any project, and any host that offers the same. It hides the secrets in it."""
    words = (server.command, *server.args)
    folder = str(server.cwd) if _runs_from_its_folder(words) else ""
    launch = [
        server.transport,
        words,
        dict(server.env),
        server.url,
        dict(server.headers),
        folder,
        sorted(server.client_offers),
        *((server.helper.command, str(server.helper.cwd)) if server.helper else ()),
    ]
    return hashlib.sha256(json.dumps(launch, sort_keys=True).encode()).hexdigest()[:32]


def cached_listing(view: View, machine: Machine, server: Server) -> Listing | None:
    return view.remember(_read, machine.cache_dir, server)


def store_listing(machine: Machine, server: Server, listing: Listing) -> None:
    stored = msgspec.json.encode(put_aside(listing, server, machine.env))
    write_private(_path(machine.cache_dir, fingerprint(server)), stored)


def store_failure(machine: Machine, server: Server) -> None:
    write_private(_path(machine.cache_dir, fingerprint(server)).with_suffix(".failed"), b"")


def last_asked(view: View, machine: Machine, server: Server) -> tuple[float, float]:
    """When it last answered, and when it last failed to; 0 for never."""
    return view.remember(_times, machine.cache_dir, server)


def _times(view: View, cache_dir: Path, server: Server) -> tuple[float, float]:
    path = _path(cache_dir, fingerprint(server))
    return view.modified(path) or 0, view.modified(path.with_suffix(".failed")) or 0


@lru_cache(maxsize=1024)
def _runs_from_its_folder(words: tuple[str, ...]) -> bool:
    """`node server.js` and `npm run mcp` are other servers in another project. The words alone decide, not the disk."""
    command, *arguments = words
    relative = [word for word in arguments if not _ABSOLUTE.match(word) and "://" not in word]
    if any(_RELATIVE_FILE.search(word) for word in relative):
        return True
    if not _ABSOLUTE.match(command) and re.search(r"[/\\]", command):
        return True
    return len(relative) == len(arguments) and bool(_RUNNER.search(command))


def _path(cache_dir: Path, key: str) -> Path:
    return cache_dir / "servers" / f"{key}.json"


def _read(view: View, cache_dir: Path, server: Server) -> Listing | None:
    with suppress(Unreadable, msgspec.DecodeError, RecursionError):
        stored = view.read(_path(cache_dir, fingerprint(server))) or b""
        return msgspec.json.decode(put_back(stored, server), type=Listing)
    return None
