"""Cursor's agent transcripts. They hold activity alone: no tokens, no models, and times only on some prompts."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta, timezone
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from tare.core.formats.files import read_file
from tare.core.hosts.cursor import paths
from tare.core.hosts.cursor.transcripts_chat import Chat
from tare.core.hosts.cursor.transcripts_database import read_database
from tare.core.hosts.transcript import Source, files_under
from tare.core.model.activity import Thread
from tare.core.model.machine import Machine

TRACE_KINDS = frozenset({"tool", "slash", "agent", "read"})
RESUMABLE = False
HOME_VARIABLE = "CURSOR_DATA_DIR"

_FOLDER = "agent-transcripts"
_TIME = re.compile(r"<timestamp>([^<(]{6,80})(?:\(UTC(?:([+-])(\d\d?)(?::?(\d\d))?)?\))?\s*</timestamp>")
_SPEAKER = re.compile(r"^(user|assistant):[ \t]*\r?$", re.M)
_TOOL_CALL = re.compile(r"^\[Tool call\] (\S+).*((?:\n[ \t]+.*)*)", re.M)
_ARGUMENT = re.compile(r"^[ \t]+(\w+): (.*?)\r?$", re.M)


class _Block(Struct):
    text: str | None = None
    name: str | None = None
    input: Any = None


class _Message(Struct):
    content: str | list[_Block] = ""


class _Row(Struct):
    role: str | None = None
    message: _Message | str | None = None


def sources(machine: Machine) -> Iterator[Path]:
    with suppress(FileNotFoundError, NotADirectoryError):
        for project in paths.projects_folder(machine).iterdir():
            yield from files_under(project / _FOLDER, ".jsonl", ".txt")
    if paths.global_database(machine).exists():
        yield paths.global_database(machine)


def read(source: Source) -> Iterable[Thread]:
    path = source.path
    if path.suffix == ".vscdb":
        return read_database(source)
    slug = next(folder.parent.name for folder in path.parents if folder.name == _FOLDER)
    parent = path.parent.parent.name if path.parent.name == "subagents" else None
    chat = Chat(path.stem, parent, _folder_called(slug))
    at = path.stat().st_mtime
    for row in _plain_rows(path) if path.suffix == ".txt" else source.rows(_Row):
        content = row.message.content if isinstance(row.message, _Message) else row.message or ""
        blocks = [_Block(content)] if isinstance(content, str) else content
        if row.role == "user":
            text = "\n".join(block.text or "" for block in blocks)
            at = _time_in(text) or at
            chat.prompt(at, text)
        elif row.role == "assistant":
            chat.call(at)
            for block in blocks:
                if block.name:
                    chat.tool(at, block.name, block.input)
    return [chat.thread]


def _plain_rows(path: Path) -> Iterator[_Row]:
    """The older text form, in which a line names the speaker."""
    _, *pieces = _SPEAKER.split((read_file(path) or b"").decode("utf-8-sig", errors="replace"))
    for role, text in zip(pieces[::2], pieces[1::2], strict=True):
        tools = [_Block(None, name, dict(_ARGUMENT.findall(lines))) for name, lines in _TOOL_CALL.findall(text)]
        yield _Row(role, _Message([_Block(text), *tools]))


def _time_in(text: str) -> float | None:
    """As in `Monday, Nov 2, 2026, 9:15 AM (UTC+2)`."""
    found = _TIME.search(text)
    if not found:
        return None
    from dateutil import parser

    try:
        moment = parser.parse(found[1])
        if "(UTC" in found[0]:
            offset = timedelta(hours=int(found[3] or 0), minutes=int(found[4] or 0))
            moment = moment.replace(tzinfo=timezone(-offset if found[2] == "-" else offset))
        return moment.timestamp()
    except (ValueError, OverflowError, OSError):
        return None


@lru_cache(maxsize=256)
def _folder_called(slug: str) -> str | None:
    """A slug cannot be reversed, but the folder that has it can be found by going down from the root."""
    drive = Path(f"{slug[:1].upper()}:\\")
    waiting = [drive if drive.is_absolute() else Path("/")]
    while waiting:
        folder = waiting.pop()
        found = paths.slug(folder)
        if found == slug:
            return str(folder)
        with suppress(OSError):
            below = ((child, paths.slug(child)) for child in sorted(folder.iterdir(), reverse=True))
            waiting += [
                child for child, name in below if name != found and f"{slug}-".startswith(f"{name}-") and child.is_dir()
            ]
    return None
