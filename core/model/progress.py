"""How a long job reports to, and is stopped by, whoever started it."""

import threading
from collections.abc import Callable

from tare.core.model.errors import Cancelled


class Progress:
    """Passed to every slow function. `Progress()` reports to nobody. Safe to use across threads."""

    def __init__(self, listener: Callable[[int, int, str], None] | None = None) -> None:
        self._listener = listener
        self._cancelled = threading.Event()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled("Cancelled.")

    def report(self, done: int, total: int, message: str = "") -> None:
        if self._listener:
            self._listener(done, total, message)
