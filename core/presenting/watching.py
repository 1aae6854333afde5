"""Notices when a file that a scan looked at has changed."""

import os
import threading
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

# Each watch costs a thread and, on Linux, may cost one of the user's 128 inotify instances.
_MOST_WATCHES = 48
_CROWD = 6
# Plain reads are left out, or a scan would set off the next one.
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
]


class Watcher(events.FileSystemEventHandler):
    """Calls `changed` on a thread of its own. It watches folders, since an atomic save replaces the file."""

    def __init__(self, changed: Callable[[], object]) -> None:
        self._changed = changed
        self._paths: Collection[str] = ()
        self._listed: Collection[str] = ()
        self._watches: dict[tuple[str, bool, int], ObservedWatch] = {}
        self._lock = threading.Lock()
        self._observer = Observer()
        self._observer.start()

    def follow(self, looked_at: Collection[str], listed: Collection[str], large: Iterable[Path]) -> None:
        """`large` folders, such as the home and the project, are never watched whole."""
        self._paths, self._listed = {*map(str, _with_parents(looked_at)), *listed}, listed
        wanted = set()
        for folder, whole in folders_to_watch(self._paths, listed, large).items():
            with suppress(OSError):
                # The inode tells a folder from one that has taken its place.
                wanted.add((folder, whole, Path(folder).stat().st_ino))
        with self._lock:
            for key in self._watches.keys() - wanted:
                with suppress(KeyError, OSError):
                    self._observer.unschedule(self._watches.pop(key))
            for key in wanted - self._watches.keys() if self._observer.is_alive() else ():
                with suppress(OSError):  # Out of watches, or not allowed: Refresh still works.
                    self._watches[key] = self._observer.schedule(self, key[0], recursive=key[1], event_filter=_WRITES)

    def stop(self) -> None:
        with self._lock:
            self._observer.stop()
            self._observer.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path) if path]
        comes_or_goes = event.event_type != events.EVENT_TYPE_MODIFIED
        if any(path in self._paths or (comes_or_goes and _parent(path) in self._listed) for path in paths):
            self._changed()


def folders_to_watch(paths: Iterable[str], listed: Iterable[str], large: Iterable[Path]) -> dict[str, bool]:
    """Folders that exist, each with whether to watch all below it. A crowd of them shares one watch."""
    wanted = {folder: False for folder in {*map(_parent, paths), *listed} if os.path.isdir(folder)}  # noqa: PTH112
    never_whole = _with_parents(map(str, large))
    below: dict[str, list[str]] = {}
    for folder in sorted(_with_parents(wanted), key=len, reverse=True):
        inside = below.pop(folder, [])
        if len(inside) > _CROWD and folder not in never_whole:
            for each in inside:
                del wanted[each]
            inside, wanted[folder] = [], True
        below.setdefault(_parent(folder), []).extend([*inside, folder] if folder in wanted else inside)
    return dict(sorted(wanted.items(), key=lambda pair: (not pair[1], pair[0].count(os.sep)))[:_MOST_WATCHES])


def _parent(path: str) -> str:
    return os.path.dirname(path)  # noqa: PTH120  Much faster than pathlib, over thousands of paths.


def _with_parents(paths: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for path in paths:
        while path not in found:
            found.add(path)
            path = _parent(path)
    return found
