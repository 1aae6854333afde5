"""Counting in a process of its own. A tokenizer holds the interpreter for a fifth of a second as it loads.

Not by `multiprocessing`, which would run the main script again, and needs the current folder to be there still.
"""

import atexit
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from tare.core.system.programs import NO_WINDOW

_TEXTS_A_MESSAGE = 100
_LARGE_SETUP_TEXTS = 300


class _Helper:
    """Started when it is needed. It ends with its input, so it cannot outlive Tare."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()

    def count(self, count: Callable[[str], int], texts: Sequence[str]) -> list[int]:
        with self._lock:
            try:
                return self._ask(count, texts)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.stop()
        # A slow answer is better than none. Whatever the helper failed of comes up here, with its message.
        return list(map(count, texts))

    def stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def _ask(self, count: Callable[[str], int], texts: Sequence[str]) -> list[int]:
        self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],  # -P: the current folder may be a stranger's repository.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=NO_WINDOW,
            start_new_session=True,  # Ctrl+C is for Tare.
        )
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(pickle.dumps((count, texts)))
        self._process.stdin.flush()
        counts: list[int] = pickle.load(self._process.stdout)
        return counts


_helper = _Helper()
atexit.register(_helper.stop)


def count_apart(count: Callable[[str], int], texts: Sequence[str]) -> list[int]:
    starts = range(0, len(texts), _TEXTS_A_MESSAGE)
    counts = [each for start in starts for each in _helper.count(count, texts[start : start + _TEXTS_A_MESSAGE])]
    if len(texts) > _LARGE_SETUP_TEXTS:
        _helper.stop()  # Such a setup needs the memory, up to 150 MB.
    return counts


def _serve() -> None:
    with open(0, "rb") as questions, open(1, "wb") as answers:
        while questions.peek(1):
            count, texts = pickle.load(questions)
            answers.write(pickle.dumps(list(map(count, texts))))
            answers.flush()


if __name__ == "__main__":
    _serve()
