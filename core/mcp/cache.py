"""What each server answered when it was last asked."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import msgspec

from tare.core.formats.files import write_private
from tare.core.formats.view import View
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine
from tare.core.model.servers import Listing, Server


def fingerprint(server: Server) -> str:
    """The same for the same server in any host or project. It does not give away the secrets in it."""
    folder = (
        str(server.cwd)
        if any(not Path(part).is_absolute() and _is_in(server.cwd, part) for part in _words(server))
        else ""
    )
    launch = [server.transport, _words(server), dict(server.env), server.url, dict(server.headers), folder]
    return hashlib.sha256(json.dumps(launch, sort_keys=True).encode()).hexdigest()[:32]


def cached_listing(view: View, machine: Machine, server: Server) -> Listing | None:
    return view.remember(_read, _path(machine, server))


def store_listing(machine: Machine, server: Server, listing: Listing) -> None:
    write_private(_path(machine, server), msgspec.json.encode(listing))


def _words(server: Server) -> tuple[str, ...]:
    return (server.command, *server.args)


def _is_in(folder: Path | None, name: str) -> bool:
    with suppress(OSError, ValueError):
        return bool(folder and name and (folder / name).exists())
    return False


def _path(machine: Machine, server: Server) -> Path:
    return machine.cache_dir / "servers" / f"{fingerprint(server)}.json"


def _read(view: View, path: Path) -> Listing | None:
    with suppress(Unreadable, msgspec.DecodeError):
        return msgspec.json.decode(view.read(path) or b"", type=Listing)
    return None
