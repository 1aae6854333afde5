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

_BLOCK_BYTES = 2**18  # Small enough to stay in the processor's cache between the read and the parse.
_BOM = b"\xef\xbb\xbf"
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

    def rows(self, kind: type[T]) -> Iterator[T]:
        """Each line as `kind`: best a struct that names only the fields needed, as the others are then never built."""
        decoder = msgspec.json.Decoder(kind)
        for block in self._blocks():
            try:
                rows = decoder.decode_lines(block)
            except BAD_ROW:
                rows = self._one_by_one(bytes(block), decoder)
            yield from rows

    def _blocks(self) -> Iterator[bytes | memoryview]:
        with self.path.open("rb") as file:
            if self.start:
                file.seek(self.start - 1)
                _finish_line(file)
            position = file.tell()
            while position < self.stop and (block := file.read(min(_BLOCK_BYTES, self.stop - position))):
                whole = block.rfind(b"\n") + 1
                yield memoryview(block)[:whole]
                self.end = position + whole
                if whole < len(block):
                    rest = _finish_line(file)
                    self.skipped += rest is None
                    if rest is not None:
                        yield block[whole:] + rest
                    if rest is None or rest.endswith(b"\n"):
                        self.end = file.tell()
                    else:
                        return
                position = self.end

    def _one_by_one(self, block: bytes, decoder: "msgspec.json.Decoder[T]") -> list[T]:
        rows = []
        for line in block.removeprefix(_BOM).splitlines(keepends=True):
            try:
                rows.append(decode_leniently(decoder, line))
            except BAD_ROW:
                if line.strip() and line.endswith((b"\n", b"\r")):
                    self.skipped += 1
                elif line.strip():
                    self.torn = True
        return rows


def decode_leniently(decoder: "msgspec.json.Decoder[T]", row: bytes) -> T:
    """Hosts cut text in the middle of a character, which only the standard parser accepts. Raises one of `BAD_ROW`."""
    try:
        return decoder.decode(row)
    except BAD_ROW:
        whole = json.dumps(json.loads(row.decode(errors="replace")), ensure_ascii=False)
        return decoder.decode(_SURROGATE.sub("\ufffd", whole))


def _finish_line(file: BinaryIO) -> bytes | None:
    """The rest of the current line, or None where that is too long to hold."""
    rest = file.readline(limits.FILE_BYTES)
    if len(rest) < limits.FILE_BYTES:
        return rest
    while rest and not rest.endswith(b"\n"):
        rest = file.readline(_BLOCK_BYTES)
    return None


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
