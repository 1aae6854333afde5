"""Brings the index up to date: finds what is new, and reads it on every core."""

import os
import stat
import sys
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import cast

from tare.core.costs.prices import price_of
from tare.core.history.index import FileState, Index
from tare.core.history.worker import Part, ThreadRows, read_parts, start_worker, tail_of
from tare.core.hosts.kit.transcript import Reader, Source
from tare.core.model.errors import TareError
from tare.core.model.machine import Machine
from tare.core.model.progress import Progress

PART_BYTES = 8 * 2**20
_BATCHES_A_WORKER = 4  # Fewer are read sooner than a process starts.
_MOST_WORKERS = 8  # More than this wait for the one writer, and only take up memory.
_BATCHES_AHEAD = 24
_SAVE_EVERY_BYTES = 300 * 2**20


@dataclass
class _File:
    path: Path
    size: int
    written: float
    stamp: str
    state: FileState


_Batch = list[tuple[_File, Source]]


class Backlog:
    """The transcripts that have changed since the index last read them. `failures` has a reason for each bad one."""

    def __init__(self, index: Index, reader: Reader, machine: Machine) -> None:
        self._index, self._reader, self._machine = index, reader, machine
        self.failures: dict[Path, str] = {}
        known = index.files()
        found = (self._changed(path, known.get(os.fsencode(path), FileState())) for path in reader.sources(machine))
        # Oldest first, so that rows which a resumed conversation repeats stay with the original.
        self._files = sorted(filter(None, found), key=lambda file: (file.written, file.path))

    def __len__(self) -> int:
        return len(self._files)

    def read(self, progress: Progress) -> None:
        """What was read before a cancel is kept, and the next reading starts from there."""
        total = sum(file.size - file.state.end for file in self._files)
        done = saved = 0
        threads: list[ThreadRows] = []
        states: dict[bytes, FileState] = {}
        try:
            with closing(self._parts(progress)) as parts:
                for file, source, part in parts:
                    if part.failure:
                        self.failures[file.path] = part.failure
                    elif file.path not in self.failures:
                        threads += part.threads
                        file.state = states[os.fsencode(file.path)] = _advanced(file, source, part)
                    done += min(source.stop, file.size) - source.start
                    if done - saved > _SAVE_EVERY_BYTES:
                        unsaved, threads, states, saved = (threads, states), [], {}, done
                        self._index.store(*unsaved)
                    progress.report(done // 1024, total // 1024, "Reading transcripts")
                    progress.check()
        finally:
            if states:
                self._index.store(threads, states)
        self._files = []

    def _changed(self, path: Path, state: FileState) -> _File | None:
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                folder = stat.S_ISDIR(status.st_mode)
                self.failures[path] = "the folder cannot be listed" if folder else "it is not an ordinary file"
                return None
            stamp = f"{status.st_size} {status.st_mtime_ns}"
            if path.suffix in (".vscdb", ".db"):
                with suppress(FileNotFoundError):  # A live database changes in its log alone.
                    log = Path(f"{path}-wal").stat()
                    stamp += f" {log.st_size} {log.st_mtime_ns}" * bool(log.st_size)
            if stamp == state.stamp:
                return None
            same_size = state.stamp.partition(" ")[0] == str(status.st_size)
            grown = self._reader.RESUMABLE and 0 < state.end <= status.st_size and not same_size
            if not (grown and tail_of(path, state.end) == state.tail):
                state = FileState(written=state.written)
            return _File(path, status.st_size, status.st_mtime, stamp, state)
        except FileNotFoundError:
            return None
        except OSError as error:
            self.failures[path] = error.strerror or str(error)
            return None

    def _batches(self) -> Iterator[_Batch]:
        """Large files in parts and small ones together, so that the workers get even shares."""
        batch: _Batch = []
        size = 0
        for file in self._files:
            first, since = file.state.end, file.state.written
            starts = (range(first, file.size, PART_BYTES) if self._reader.RESUMABLE else None) or [first]
            for start in starts:
                stop = sys.maxsize if start == starts[-1] else start + PART_BYTES
                batch.append((file, Source(self._machine, file.path, start, stop, since)))
                size += min(stop, file.size) - start
                if size >= PART_BYTES:
                    yield batch
                    batch, size = [], 0
        if batch:
            yield batch

    def _parts(self, progress: Progress) -> Generator[tuple[_File, Source, Part], None, None]:
        name = cast(ModuleType, self._reader).__name__
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        batches = list(self._batches())
        workers = min(cores, _MOST_WORKERS, len(batches) // _BATCHES_A_WORKER)
        if workers > 1:
            results = _in_workers(name, batches, workers)
        else:
            results = ((batch, read_parts(name, [source for _, source in batch], progress)) for batch in batches)
        with closing(results):
            for batch, parts in results:
                for (file, source), part in zip(batch, parts, strict=True):
                    yield file, source, part


def _advanced(file: _File, source: Source, part: Part) -> FileState:
    old = file.state
    end, tail = (part.end, part.tail) if part.end > old.end else (old.end, old.tail)
    stamp, written = (file.stamp, file.written) if source.stop == sys.maxsize else ("", old.written)
    torn = part.torn or (old.torn and source.start > old.end)  # An earlier part of this reading found it.
    return FileState(stamp, written, end, tail, old.skipped + part.skipped, torn)


def _in_workers(name: str, batches: list[_Batch], workers: int) -> Generator[tuple[_Batch, list[Part]], None, None]:
    """In order, and only a few batches ahead, which keeps memory flat and a cancel quick."""
    from concurrent.futures import BrokenExecutor, Future

    from tare.core.history.processes import Helpers

    pool = Helpers(workers, start_worker)
    waiting: deque[tuple[_Batch, Future[list[Part]]]] = deque()
    try:
        for batch in batches:
            waiting.append((batch, pool.submit(read_parts, name, [source for _, source in batch])))
            if len(waiting) > _BATCHES_AHEAD * workers:
                price_of("")  # Loads the price list now, while there is nothing else to do but wait.
                oldest, result = waiting.popleft()
                yield oldest, result.result()
        for batch, result in waiting:
            yield batch, result.result()
    except BrokenExecutor as error:
        raise TareError("A process that was reading transcripts stopped. Try again to read the rest.") from error
    finally:
        pool.shutdown(cancel_futures=True)
