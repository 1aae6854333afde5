"""What a host's `transcripts` module provides, and the streaming of JSON lines that it builds on."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Protocol, TypeVar

import msgspec

from tare.core.model import limits
from tare.core.model.activity import Thread
from tare.core.model.machine import Machine

T = TypeVar("T")

_BUFFER_BYTES = 2**19
_HEAD_BYTES = 600
_NEWLINE = ord("\n")
_SURROGATE = re.compile("[\ud800-\udfff]")
BAD_ROW = (ValueError, msgspec.MsgspecError, RecursionError)


@dataclass
class Source:
    """The lines of a file that begin from byte `start` and before `stop`.

    `since` is the file's modification time when it was last read, or 0. Reading moves `end` past the last finished
    line, and counts in `skipped` the rows that cannot be understood. `torn` says that the last line is unfinished.
    """

    machine: Machine
    path: Path
    start: int = 0
    stop: int = sys.maxsize
    since: float = 0
    end: int = 0
    skipped: int = 0
    torn: bool = False

    def rows(self, kind: type[T], ignore: tuple[bytes, bytes] | None = None) -> Iterator[T]:
        """Each line as `kind`: best a struct that names only the fields needed, as the others are then never built.

        A line with either of `ignore` near its start is not parsed at all.
        """
        decoder = msgspec.json.Decoder(kind)
        with self.path.open("rb", buffering=_BUFFER_BYTES) as file:
            if self.start:
                file.seek(self.start - 1)
                _pass_line(file)
            position = file.tell()
            while position < self.stop and (line := file.readline(limits.FILE_BYTES)):
                finished = line[-1] == _NEWLINE
                if finished:
                    self.end = position = position + len(line)
                    if ignore and (
                        line.find(ignore[0], 0, _HEAD_BYTES) > 0 or line.find(ignore[1], 0, _HEAD_BYTES) > 0
                    ):
                        continue
                elif len(line) == limits.FILE_BYTES:
                    self.end = position = _pass_line(file)
                    self.skipped += 1
                    continue
                try:
                    row = decode_leniently(decoder, line)
                except BAD_ROW:
                    if line.strip():
                        self.skipped += finished
                        self.torn = not finished
                else:
                    yield row
                if not finished:
                    return


def decode_leniently(decoder: "msgspec.json.Decoder[T]", row: bytes) -> T:
    """Hosts cut text in the middle of a character, which only the standard parser accepts. Raises one of `BAD_ROW`."""
    try:
        return decoder.decode(row)
    except BAD_ROW:
        whole = json.dumps(json.loads(row.decode("utf-8-sig", "replace")), ensure_ascii=False)
        return decoder.decode(_SURROGATE.sub("\ufffd", whole))


def _pass_line(file: BinaryIO) -> int:
    while (piece := file.readline(_BUFFER_BYTES)) and piece[-1] != _NEWLINE:
        pass
    return file.tell()


def files_under(folder: Path, *suffixes: str) -> Iterator[Path]:
    """A folder that cannot be listed is given as if it were a file, so that it is reported as unread."""
    closed: list[OSError] = []
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=closed.append, followlinks=True):
        status = os.stat(parent)  # noqa: PTH116  A path object for each of thousands of folders is felt.
        if (status.st_dev, status.st_ino) in seen:
            folders.clear()
            continue
        seen.add((status.st_dev, status.st_ino))
        yield from (Path(parent, name) for name in names if name.endswith(suffixes))
    yield from (Path(error.filename) for error in closed if isinstance(error, PermissionError))


def seconds(stamp: str | None) -> float | None:
    """An ISO 8601 time as seconds since the epoch."""
    try:
        return datetime.fromisoformat(stamp).timestamp() if stamp else None
    except (ValueError, OverflowError, OSError):
        return None


class Reader(Protocol):
    """A host's `transcripts` module. It also runs in worker processes, so it should import little.

    Where an environment variable moves the host's folder, the module names it in `HOME_VARIABLE`, and each such
    folder gets a history of its own.
    """

    TRACE_KINDS: frozenset[str]
    """The kinds of trace (`tool`, `skill`, `slash`, `agent`, `read`) that it finds whenever there is such a use."""
    RESUMABLE: bool
    """Whether a row can be understood without those before it. If not, a changed file is read again from the top."""

    def sources(self, machine: Machine) -> Iterable[Path]:
        """The files to read."""

    def read(self, source: Source) -> Iterable[Thread]:
        """Raises `OSError` or `Unreadable` where the file as a whole cannot be read."""
