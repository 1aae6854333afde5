"""Finds the files of some names below a project, in a time that does not grow with its folders."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from tare.core.formats.ledger import question
from tare.core.model import limits

_MOST_ENTRIES = 3_000
_MOST_FOUND = 200
_NOT_SOURCE = frozenset({"node_modules", "__pycache__", "venv", "vendor", "target", "build", "dist"})
_LONGEST_PATH = 0xFFF


@question
def files_below(folder: str, index: str, prefix: str, *names: str) -> list[str]:
    """Paths from the folder, with `/`: the nearest files on the disk, and at any depth those that git tracks.

    `index` is git's, or empty, and `prefix` is the folder's path in it. Only the answer is noted, not the way to it.
    """
    tracked = (path.removeprefix(prefix) for path in _tracked(index, names) if path.startswith(prefix))
    found = {*_nearest(folder, names), *(path for path in tracked if ".." not in path.split("/") and path[0] != "/")}
    return sorted(found, key=lambda path: (path.count("/"), path))[:_MOST_FOUND]


def _nearest(folder: str, names: tuple[str, ...]) -> Iterator[str]:
    pending, left = deque([""]), _MOST_ENTRIES
    while pending and left > 0:
        below = pending.popleft()
        with suppress(OSError), os.scandir(Path(folder, below)) as listing:
            # Opening a folder costs about as much as ten of its entries.
            entries = sorted(islice(listing, left), key=lambda entry: entry.name)
            left -= len(entries) + 10
            for entry in entries:
                if entry.name in names:
                    yield below + entry.name
                elif entry.is_dir(follow_symlinks=False) and not (entry.name[0] == "." or entry.name in _NOT_SOURCE):
                    pending.append(f"{below}{entry.name}/")


def _tracked(index: str, names: tuple[str, ...]) -> Iterator[str]:
    """In the index, a path ends in a zero, and follows two bytes that hold its length. Version 4 shortens them."""
    raw = b""
    with suppress(OSError):
        if (path := Path(index)).is_file() and path.stat().st_size <= limits.FILE_BYTES:
            raw = path.read_bytes()
    for ending in (f"/{name}\0".encode() for name in names):
        end = 0
        while (at := raw.find(ending, end)) >= 0:
            end = at + len(ending) - 1
            for start in range(at, max(raw.rfind(b"\0", 0, at), end - _LONGEST_PATH), -1):
                if int.from_bytes(raw[start - 2 : start]) & _LONGEST_PATH == end - start:
                    yield os.fsdecode(raw[start:end])
                    break
