"""A server may repeat anything that it was given: in its errors, its instructions and its tools."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from tare.core.formats.secrets import MASK, mask
from tare.core.formats.secrets_finding import Certainty, in_environment, in_server, is_harmless
from tare.core.formats.secrets_known import KNOWN, Secrets
from tare.core.model.servers import Listing, Server

_STAND_IN = re.compile(rf"{MASK}<(\d{{1,6}})>".encode())
_IN_QUERY = re.compile(r"[?&#][^=&\s]*=([^&#\s]{4,})")
_NAMING_KEYS = ("name", "type", "required")


def without_secrets(text: str, server: Server, env: Mapping[str, str] | None = None) -> str:
    """For what a server or its client has said. `env` is what it inherits."""
    found = dict((*in_server(server), *in_environment(env or {})))
    given = [value for name, value in (*server.env.items(), *server.headers.items()) if not is_harmless(name, value)]
    return mask(Secrets({*found, *given, *in_queries(server)}).hide(text))


def in_queries(server: Server) -> list[str]:
    """Whatever their names. Most are ordinary words, which a tool's description may keep."""
    return [value for word in (server.url, *server.args) if "://" in word for value in _IN_QUERY.findall(word)]


def put_aside(listing: Listing, server: Server, env: Mapping[str, str]) -> Listing:
    """Fit for the cache, and of the same size once `put_back` has read it.

    A secret that is hidden wherever text is shown becomes a reference to the server's entry. Any other, and another
    spelling, becomes as many dots.
    """
    KNOWN.learn((*in_server(server), *in_environment(env)))
    numbers = {value: number for number, value in enumerate(_restorable(server))}
    everywhere, own = KNOWN.secrets, Secrets(dict(in_server(server)))
    sure = Secrets(value for value, how in in_server(server) if how is Certainty.SURE)

    def stand_in(found: str) -> str:
        return f"{MASK}<{numbers[found]}>" if found in numbers else _dots(found)

    def in_words(text: str) -> str:
        return own.hide(everywhere.hide(text, stand_in), _dots)

    def hidden(value: Any, hide: Callable[[str], str]) -> Any:
        if isinstance(value, dict):
            return {
                in_names(key): hidden(inner, in_names if names(key, inner) else in_words)
                for key, inner in value.items()
            }
        if isinstance(value, list):
            return [hidden(inner, hide) for inner in value]
        return hide(value) if isinstance(value, str) else value

    def names(key: str, value: object) -> bool:
        return key in _NAMING_KEYS and not isinstance(value, dict)

    def in_names(text: str) -> str:
        # A name becomes an id, which is stored and has to be typed.
        return sure.hide(text, _dots)

    tools = tuple(hidden(tool, in_words) for tool in listing.tools)
    return replace(listing, tools=tools, instructions=in_words(listing.instructions))


def put_back(stored: bytes, server: Server) -> bytes:
    """For the JSON of a listing, which is then weighed as the host sends it."""
    if not _STAND_IN.search(stored):
        return stored
    KNOWN.learn(in_server(server))
    values = {
        str(number).encode(): json.dumps(value)[1:-1].encode() for number, value in enumerate(_restorable(server))
    }
    return _STAND_IN.sub(lambda found: values.get(found[1], found[0]), stored)


def _restorable(server: Server) -> list[str]:
    """In an order that the server's fingerprint decides."""
    return sorted({value for value, how in in_server(server) if how > Certainty.WEAK})


def _dots(found: str) -> str:
    return MASK[0] * len(found)
