"""What to show before a server is first started, and the record of those that the user has agreed to."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from tare.core.formats import stored
from tare.core.formats.secrets import MASK, mask
from tare.core.mcp.cache import fingerprint
from tare.core.model.machine import Machine
from tare.core.model.servers import Server

FORMAT = 1
_FILE = "servers.json"

_SECRET_NAME = re.compile(r"key|token|secret|pass|auth|credential|cookie|dsn|(?<![a-z])pat(?![a-z])", re.IGNORECASE)
_NAMED_VALUE = re.compile(r"([\w.-]+)[=:]\s*(\S+(?: \S+)?)")  # Two words at most, so a script is never hidden whole.
_IN_ADDRESS = re.compile(r"://([^/@\s]+)@|[?&#][^=&\s]*=([^&#\s]+)")
_RANDOM = re.compile(r"(?<![\w=+-])(?=[\w=+-]*\d[\w=+-]*\d[\w=+-]*\d)(?=[\w=+-]*[A-Za-z])[\w=+-]{20,200}(?![\w=+-])")
_SHORTEST_SECRET = 4


class _Confirmed(Struct, frozen=True):
    fingerprints: tuple[str, ...] = ()


def describe(server: Server) -> str:
    """The command as a shell would take it, or the address, with secrets masked."""
    if server.transport != "stdio":
        return without_secrets(server.url, server)
    secrets = set(_secrets(server, {}))
    words = [_hidden(word, secrets) for word in (server.command, *server.args)]
    quoted = [word if shlex.quote(word.replace(MASK, "x"))[0] != "'" else shlex.quote(word) for word in words]
    return " ".join([*(f"{name}={MASK}" for name in server.env), *quoted])


def without_secrets(text: str, server: Server, env: Mapping[str, str] | None = None) -> str:
    """For what a server or its client has said, which may repeat anything that it was given."""
    given = [*server.env.values(), *(part for value in server.headers.values() for part in value.split())]
    return _hidden(text, {*_secrets(server, env or {}), *(value for value in given if len(value) >= 8)})


def unconfirmed(servers: Iterable[Server], machine: Machine) -> list[Server]:
    """Those that could be started, and whose command the user has not yet agreed to. Any change to it asks again."""
    known = set(_load(machine).fingerprints)
    return [server for server in servers if server.refusal is None and fingerprint(server) not in known]


def confirm(servers: Iterable[Server], machine: Machine) -> None:
    known = {*_load(machine).fingerprints, *(fingerprint(server) for server in servers if server.refusal is None)}
    stored.save(machine.data_dir / _FILE, _Confirmed(tuple(sorted(known))), FORMAT)


def _load(machine: Machine) -> _Confirmed:
    return stored.load(machine.data_dir / _FILE, _Confirmed, FORMAT) or _Confirmed()


def _secrets(server: Server, env: Mapping[str, str]) -> Iterator[str]:
    named = [*env.items(), *server.env.items(), *server.headers.items()]
    for flag, word in zip(("", *server.args), server.args, strict=False):
        if flag.startswith("-") and "=" not in flag and not word.startswith("-"):
            named.append((flag, word))
        if found := _NAMED_VALUE.fullmatch(word):
            named.append((found[1], found[2]))
    for name, value in named:
        if _SECRET_NAME.search(name):
            yield from (value, *value.split()[-1:])
    for word in (server.url, *server.args):
        yield from (found[1] or found[2] for found in _IN_ADDRESS.finditer(word))
        # A key in an address's path, or alone as an argument, has no name to know it by.
        if "://" in word or not re.search(r"[/\\]", word):
            yield from _RANDOM.findall(word[:2000])


def _hidden(text: str, secrets: set[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    return mask(text)
