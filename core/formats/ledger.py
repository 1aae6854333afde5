"""What a piece of work asked of the machine, and what it was told. While the answers stand, so does its result."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import TypeVar, TypeVarTuple

from tare.core.model.errors import Unreadable

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

Line = tuple[str, tuple[object, ...], str]
"""A question's name, its arguments and a digest of all the answers so far. A digest of one could be guessed."""

_questions: dict[str, Callable[..., object]] = {}
_noted: ContextVar[list[tuple[str, tuple[object, ...], object]] | None] = ContextVar("noted", default=None)


@contextmanager
def recording(
    matters: Callable[[str, tuple[object, ...]], bool] = lambda *_: True,
) -> Iterator[Callable[[], list[Line]]]:
    """Gives a function that lists what this thread has asked. A question that was answered two ways is there twice."""
    noted: list[tuple[str, tuple[object, ...], object]] = []

    def lines() -> list[Line]:
        running = hashlib.sha256()
        kept = (line for line in noted if matters(*line[:2]))
        distinct = dict.fromkeys((name, arguments, _as_bytes(answer)) for name, arguments, answer in kept)
        return [(name, arguments, _digest(running, answer)) for name, arguments, answer in distinct]

    token = _noted.set(noted)
    try:
        yield lines
    finally:
        _noted.reset(token)


def question(function: Callable[[*Arguments], T]) -> Callable[[*Arguments], T]:
    """Has each call noted. The arguments must be strings or numbers, and the answer plain data or `Unreadable`."""
    _questions[function.__name__] = function

    @wraps(function)
    def ask(*arguments: *Arguments) -> T:
        try:
            answer = function(*arguments)
        except Unreadable as error:
            note(function, arguments, error)
            raise
        note(function, arguments, answer)
        return answer

    return ask


def note(asked: Callable[..., object], arguments: tuple[object, ...], answer: object) -> None:
    """For an answer that was had without asking the question."""
    if (noted := _noted.get()) is not None:
        noted.append((asked.__name__, arguments, answer))


def stands(lines: Iterable[Line]) -> bool:
    """Asks again, up to the first answer that differs."""
    running = hashlib.sha256()
    for name, arguments, digest in lines:
        try:
            answer = _questions[name](*arguments)
        except Unreadable as error:
            answer = error
        if _digest(running, _as_bytes(answer)) != digest:
            return False
    return True


def _as_bytes(answer: object) -> bytes:
    return b"=" + answer if isinstance(answer, bytes) else ascii(answer).encode()


def _digest(running: "hashlib._Hash", answer: bytes) -> str:
    running.update(answer)
    return running.hexdigest()[:24]
