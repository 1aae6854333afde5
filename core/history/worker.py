"""Turns parts of transcripts into rows for the index. Worker processes import this, so it imports little."""

import gc
import os
import signal
import struct
import threading
import zlib
from collections.abc import Sequence
from hashlib import blake2b
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import msgspec

from tare.core.hosts.kit.transcript import Reader, Source
from tare.core.model.activity import Thread
from tare.core.model.errors import Unreadable
from tare.core.model.progress import Progress

Row = tuple[object, ...]

_MOST = 2**32  # No real count of tokens or seconds comes near it.
_TAIL_BYTES = 256
_HASH = blake2b(digest_size=8)
_pack = msgspec.msgpack.Encoder().encode
_SIGNED_64 = struct.Struct(">q").unpack


class ThreadRows(NamedTuple):
    """In the column order of the index's tables, without the thread's id."""

    thread: Row
    calls: list[Row]
    prompts: list[Row]
    uses: list[Row]
    compactions: list[Row]
    copied: Sequence[Row] = ()


class Part(NamedTuple):
    """What one `Source` held. `failure` says why it could not be read."""

    threads: list[ThreadRows]
    end: int = 0
    tail: int = 0
    skipped: int = 0
    torn: bool = False
    failure: str | None = None


def start_worker() -> None:
    """A worker leaves Ctrl+C to Tare, and does not outlive it."""
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    if hasattr(os, "nice"):
        os.nice(10)  # The one process that stores it all comes first, and so does the user's own work.
    gc.disable()  # Reading makes millions of objects and no cycles.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def read_parts(reader_name: str, sources: list[Source], progress: Progress | None = None) -> list[Part]:
    reader: Reader = import_module(reader_name)
    return [_read(reader, source, progress or Progress()) for source in sources]


def tail_of(path: Path, end: int) -> int:
    """A checksum of the bytes before `end`, which tells a file that has grown from one that was rewritten."""
    with path.open("rb") as file:
        file.seek(max(0, end - _TAIL_BYTES))
        return zlib.crc32(file.read(min(end, _TAIL_BYTES)))


def _read(reader: Reader, source: Source, progress: Progress) -> Part:
    threads: list[ThreadRows] = []
    try:
        for thread in reader.read(source):
            progress.check()
            threads += filter(None, [_rows(thread, source)])
        return Part(threads, source.end, tail_of(source.path, source.end), source.skipped, source.torn)
    except Unreadable as error:
        return Part([], failure=error.reason)
    except OSError as error:
        return Part([], failure=error.strerror or str(error))


def _rows(thread: Thread, source: Source) -> ThreadRows | None:
    calls: list[Row] = []
    first = None
    before, before_number = "", None
    for call in thread.calls:
        short_lived = call.cache_write - call.cache_write_1h
        figures = (call.at, call.input, short_lived, call.cache_write_1h, call.cache_read, call.output)
        context = call.input + call.cache_write + call.cache_read if call.context is None else call.context
        if min(*figures, context, call.searches) < 0 or max(*figures, context, call.searches) >= _MOST:
            source.skipped += 1
            continue
        if context and first is None:
            first = (call.at, context)
        after = (before_number if call.after == before else _number(call.after)) if call.after else None
        before, before_number = call.key, _number(call.key)
        named = (before_number, zlib.crc32(call.request.encode()), call.model, context)
        rebuild = call.rebuild and str(call.rebuild)
        calls.append((*named, *figures, call.terms, call.searches, call.looks, after, rebuild, _pack(call.added)))
    prompts: list[Row] = [(_number(prompt.key), prompt.at) for prompt in thread.prompts if 0 < prompt.at < _MOST]
    uses: list[Row] = [(_number(use.key + use.trace), use.at, use.trace) for use in thread.uses if 0 < use.at < _MOST]
    compactions: list[Row] = [
        (_number(each.key), each.at, each.automatic, _sane(each.before), _sane(each.after), _sane(each.seconds))
        for each in thread.compactions
        if 0 < each.at < _MOST
    ]
    if thread.baseline and _sane(thread.baseline) and thread.calls and _sane(thread.calls[0].at):
        first = (thread.calls[0].at, thread.baseline)
    if not (calls or prompts or uses or compactions or thread.copied):
        return None
    name = (_printable(thread.conversation), _printable(thread.agent), str(thread.origin))
    return ThreadRows(
        (*name, thread.project and _printable(thread.project), *(first or (None, None)), _printable(thread.agent_type)),
        calls,
        prompts,
        uses,
        compactions,
        [(_number(key),) for key in thread.copied],
    )


def _sane(figure: float | None) -> float | None:
    return figure if figure and 0 < figure < _MOST else None


def _printable(name: str) -> str:
    """A file's name may hold bytes that are not text."""
    return name.encode(errors="replace").decode()


def _number(key: str) -> int:
    digest = _HASH.copy()  # Quicker than setting up a new one.
    digest.update(key.encode("utf-8", "replace"))
    number: int = _SIGNED_64(digest.digest())[0]
    return number
