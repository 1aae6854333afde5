"""The processes that read a large history side by side."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_SAFE_PATH = "PYTHONSAFEPATH"
_starting = threading.Lock()


class Helpers(ProcessPoolExecutor):
    """They start as they are needed, from nothing: a fork would copy the locks that Qt's threads hold."""

    def __init__(self, count: int, initializer: Callable[[], object]) -> None:
        with _not_from_this_folder():
            super().__init__(count, mp_context=get_context("spawn"), initializer=initializer)

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        with _not_from_this_folder(), _deaf_to_ctrl_c():
            return super().submit(function, *args, **kwargs)


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A helper inherits this, and so prints no traceback before it can ignore the signal itself."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _not_from_this_folder() -> Iterator[None]:
    """A new Python imports from the current folder first, and that may be a stranger's repository."""
    with _starting:
        before = os.environ.get(_SAFE_PATH)
        os.environ[_SAFE_PATH] = "1"
        try:
            yield
        finally:
            if before is None:
                del os.environ[_SAFE_PATH]
            else:
                os.environ[_SAFE_PATH] = before
