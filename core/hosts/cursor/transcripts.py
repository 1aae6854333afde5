"""Cursor's agent transcripts. They hold activity alone: no tokens, no models, and times only on some prompts."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from tare.core.formats.files import read_file
from tare.core.hosts.cursor import paths
from tare.core.hosts.cursor.transcripts_chat import Chat, time_in
from tare.core.hosts.cursor.transcripts_database import read_database
from tare.core.hosts.cursor.transcripts_projects import chat_homes, workspaces
from tare.core.hosts.cursor.transcripts_store import SDK_FOLDER, STORE, read_store
from tare.core.hosts.kit.transcript import Clues, Source, files_under
from tare.core.model.activity import Thread
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine

TRACE_KINDS = frozenset({"tool", "slash", "agent", "read"})
RESUMABLE = False
HOME_VARIABLE = "CURSOR_DATA_DIR"
CLUES = Clues(
    subagent_tool="tool:Task",
    missing="Cursor keeps no bill on this computer. For tokens and money, open the usage CSV from its dashboard.",
)

_FOLDER = "agent-transcripts"
_UNKNOWN_FORM = "it is not a transcript in any form that Tare knows"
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
            yield from files_under(project / SDK_FOLDER, STORE)
    for home in chat_homes(machine):
        for name in ("chats", "acp-sessions"):
            yield from files_under(home / name, STORE)
    if paths.global_database(machine).exists():
        yield paths.global_database(machine)


def read(source: Source) -> Iterable[Thread]:
    path = source.path
    if path.suffix == ".vscdb":
        return read_database(source)
    if path.name.endswith(STORE):
        return read_store(source)
    slug = next(folder.parent.name for folder in path.parents if folder.name == _FOLDER)
    parent = path.parent.parent.name if path.parent.name == "subagents" else None
    chat = Chat(path.stem, parent, workspaces(source.machine).with_slug(slug, parent or path.stem))
    at = path.stat().st_mtime
    for row in _plain_rows(path) if path.suffix == ".txt" else source.rows(_Row):
        content = row.message.content if isinstance(row.message, _Message) else row.message or ""
        blocks = [_Block(content)] if isinstance(content, str) else content
        if row.role == "user":
            text = "\n".join(block.text or "" for block in blocks)
            at = time_in(text) or at
            chat.prompt(at, text)
        elif row.role == "assistant":
            chat.call(at)
            for block in blocks:
                if block.name:
                    chat.tool(at, block.name, block.input)
    if source.skipped and not (chat.thread.prompts or chat.thread.calls):
        raise Unreadable(path, _UNKNOWN_FORM)
    return [chat.thread]


def _plain_rows(path: Path) -> Iterator[_Row]:
    """The older text form, in which a line names the speaker."""
    opening, *pieces = _SPEAKER.split((read_file(path) or b"").decode("utf-8-sig", errors="replace"))
    if opening.strip() and not pieces:
        raise Unreadable(path, _UNKNOWN_FORM)
    for role, text in zip(pieces[::2], pieces[1::2], strict=True):
        tools = [_Block(None, name, dict(_ARGUMENT.findall(lines))) for name, lines in _TOOL_CALL.findall(text)]
        yield _Row(role, _Message([_Block(text), *tools]))
