"""An MCP server as a host would start it, and what it answered."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct


@dataclass(frozen=True)
class Helper:
    """A shell command that prints more headers as JSON. Unless it `gets_secrets`, no variable with one reaches it."""

    command: str = field(repr=False)
    cwd: Path
    gets_secrets: bool = True


@dataclass(frozen=True)
class Server:
    """Variables are already expanded, so anything left out of `repr` may hold a secret.

    `refusal` says why Tare must not start it: a project's server that the user has not approved in the host, say.
    """

    item_id: str
    name: str
    transport: Literal["stdio", "http", "sse"]
    command: str = field(default="", repr=False)
    args: tuple[str, ...] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    cwd: Path | None = None
    url: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    refusal: str | None = None
    client_offers: frozenset[str] = frozenset({"roots", "elicitation"})
    """What the host offers as a client. Some servers list more tools for each."""
    inherited: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    """What the host's settings add to the environment of every program. `host_env`, then `env`, go above it."""
    host_env: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    helper: Helper | None = None
    tries_sse: bool = False
    """Whether the host falls back on the older transport, where the address refuses the newer."""


class Listing(Struct, frozen=True):
    """`tools` are the server's own objects from `tools/list`, with their keys in its order."""

    tools: tuple[dict[str, Any], ...]
    instructions: str = ""
    taken_at: float = 0.0
    resources: bool = False
