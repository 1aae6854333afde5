"""Long work on widgets, which only the GUI thread may do, in slices between which the window answers."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from functools import cache

from PySide6.QtCore import QObject, QRect, QTimer
from PySide6.QtWidgets import QScrollArea, QWidget
from shiboken6 import isValid

Steps = Iterator[None]
"""A generator that yields wherever it may be interrupted."""

_SLICE_SECONDS = 0.006
_LONGEST_WAIT_SECONDS = 1
_queue: deque[tuple[QObject, Steps]] = deque()
_at_rest = threading.Event()
_at_rest.set()
_slice_ends = 0.0


def run(owner: QObject, steps: Steps) -> None:
    """After those that are already under way, and for as long as `owner` lasts."""
    _queue.append((owner, steps))
    _at_rest.clear()
    _timer().start()


def under_way() -> bool:
    return bool(_queue)


def drop_all() -> None:
    _queue.clear()
    _at_rest.set()


def give_way() -> None:
    """For other threads: side by side with one, each slice would take twice as long."""
    _at_rest.wait(_LONGEST_WAIT_SECONDS)


def pause() -> Steps:
    """Ends the slice, so that the window paints before the next step."""
    global _slice_ends
    for _ in range(2):  # Qt runs a timer that is due straight after a paint, before it looks for input.
        _slice_ends = 0
        yield


def polishing(widget: QWidget) -> Steps:
    """Styles and measures all that it holds, which Qt would otherwise do in one go as it first shows."""
    for part in reversed(widget.findChildren(QWidget)):
        if isValid(part):
            part.ensurePolished()
            part.sizeHint()
            yield


def laying_out(widget: QWidget) -> Steps:
    """All that showing it would do but the painting."""
    yield from polishing(widget)
    for part in (*widget.findChildren(QScrollArea), widget):
        yield from pause()
        if isValid(part):
            part.grab(QRect(0, 0, 1, 1))  # Qt lays out a hidden widget only to draw it.
    yield from pause()


@cache
def _timer() -> QTimer:
    # Not 0: Qt would then run the next slice before it has looked at the screen and at other timers.
    timer = QTimer(singleShot=True, interval=1)
    timer.timeout.connect(_take_slice)
    return timer


def _take_slice() -> None:
    global _slice_ends
    _slice_ends = time.perf_counter() + _SLICE_SECONDS
    try:
        while _queue and time.perf_counter() < _slice_ends:
            first = owner, steps = _queue.popleft()
            if isValid(owner) and next(steps, "over") is None:
                _queue.appendleft(first)
    finally:
        _timer().start() if _queue else _at_rest.set()
