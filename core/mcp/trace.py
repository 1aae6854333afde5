"""The limits on what a server may send, and what a transport has seen that explains a failure."""

import math
from dataclasses import dataclass

import anyio

from tare.core.model.errors import TareError

REPLY_BYTES = 16 * 2**20
"""For all that one server sends."""
TOOLS = 5_000
PAGES = 1_000


@dataclass
class Trace:
    """`limit` is the time limit of the whole exchange."""

    limit: anyio.CancelScope
    greeted: bool = False
    received: int = 0
    complaints: bytes = b""
    exit_code: int | None = None
    http_status: int | None = None

    def receive(self, size: int) -> None:
        self.received += size
        self.check_size()

    def check_size(self) -> None:
        if self.received > REPLY_BYTES:
            self.limit.deadline = -math.inf  # The client's transports may swallow the error and wait on.
            raise TareError(f"It sent more than the limit of {REPLY_BYTES // 2**20} MB.")
