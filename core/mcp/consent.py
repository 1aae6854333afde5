"""What to show before a server is first started, and the record of those that the user has agreed to."""

import hashlib
import json
import re
import shlex
from collections.abc import Iterable
from dataclasses import replace

from msgspec import Struct

from tare.core.formats import stored
from tare.core.formats.secrets import MASK, mask
from tare.core.formats.secrets_finding import in_server
from tare.core.formats.secrets_known import KNOWN, Secrets
from tare.core.mcp.cache import fingerprint
from tare.core.mcp.hiding import in_queries
from tare.core.mcp.hiding import without_secrets as without_secrets
from tare.core.model.machine import Machine
from tare.core.model.servers import Server

FORMAT = 1
_FILE = "servers.json"
_USER = re.compile(r"://[^/@\s]+@")


class _Confirmed(Struct, frozen=True):
    fingerprints: tuple[str, ...] = ()


def describe(server: Server) -> str:
    """The command as a shell would take it, or the address, with secrets masked."""
    KNOWN.learn(in_server(server))
    variables = [f"{name}={MASK}" for name in {**server.inherited, **server.env}]
    if server.transport != "stdio":
        address = _USER.sub(f"://{MASK}@", without_secrets(server.url, server))
        if server.helper is None:
            return address
        return f"{address} with headers from: {' '.join([*variables, _line(server.helper.command)])}"
    # A variable's plain value, such as a password that is also the program's name, must not blank out the command.
    own = Secrets({*dict(in_server(replace(server, env={}))), *in_queries(server)})
    words = [_USER.sub(f"://{MASK}@", mask(own.hide(word))) for word in (server.command, *server.args)]
    quoted = [word if shlex.quote(word.replace(MASK, "x"))[0] != "'" else shlex.quote(word) for word in words]
    return " ".join([*variables, *quoted])


def _line(command: str) -> str:
    try:
        words = shlex.split(command)
    except ValueError:
        words = command.split()
    own = Secrets(dict(in_server(Server("", "", "stdio", args=tuple(words)))))
    return _USER.sub(f"://{MASK}@", mask(own.hide(command)))


def unconfirmed(servers: Iterable[Server], machine: Machine) -> list[Server]:
    """Those that could be started, and whose command the user has not yet agreed to. Any change to it asks again."""
    known = set(_load(machine).fingerprints)
    return [server for server in servers if server.refusal is None and _agreement(server) not in known]


def confirm(servers: Iterable[Server], machine: Machine) -> None:
    known = {*_load(machine).fingerprints, *(_agreement(server) for server in servers if server.refusal is None)}
    stored.save(machine.data_dir / _FILE, _Confirmed(tuple(sorted(known))), FORMAT)


def _agreement(server: Server) -> str:
    """Variables from the settings count here. They do not for the cache, or setting one would lose every listing."""
    if not server.inherited:
        return fingerprint(server)
    both = json.dumps([fingerprint(server), dict(server.inherited)], sort_keys=True)
    return hashlib.sha256(both.encode()).hexdigest()[:32]


def _load(machine: Machine) -> _Confirmed:
    return stored.load(machine.data_dir / _FILE, _Confirmed, FORMAT) or _Confirmed()
