"""The `store.db` in which Cursor's command line and SDK keep one chat: JSON messages, ordered by protobuf blobs."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from tare.core.formats import protobuf
from tare.core.formats.database import reading
from tare.core.formats.view import View
from tare.core.hosts.cursor import paths
from tare.core.hosts.cursor.transcripts_chat import NOT_BASELINE, Chat, time_in
from tare.core.hosts.cursor.transcripts_projects import digest, workspaces
from tare.core.hosts.kit.transcript import BAD_ROW, Source, decode_leniently
from tare.core.hosts.kit.untyped import dig, string
from tare.core.model.activity import Thread
from tare.core.model.errors import Unreadable

STORE = "store.db"
SDK_FOLDER = "sdk-agent-store"

# The numbers of protobuf fields: in the root, then in an archive of summarized messages or a category of tokens.
_MESSAGES, _TOKENS, _TURNS, _WORKSPACES, _ARCHIVES = 1, 5, 8, 9, 13
_BREAKDOWN, _CATEGORIES, _NAME, _ESTIMATE = 3, 3, 1, 3
# What Cursor adds to the user's side of a chat, and leaves out of its transcript.
_CONTEXT = re.compile(
    r"<(mcp_\w+|\w*(?:rules|skills|instructions|notification|files)|user_info|project_layout|system[_-]reminder"
    r"|instructions_update|git_status|agent_transcripts|cursor_rules_context)\b.*?(?:</\1>|\Z)",
    re.S,
)
_WORKSPACE = re.compile(r"^Workspace Path: (.+?)\r?$", re.M)


class _Subagent(Struct, rename="camel"):
    parent_agent_id: str = ""
    type_name: str = ""


class _Meta(Struct, rename="camel"):
    agent_id: str = ""
    latest_root_blob_id: str | None = None
    created_at: float | str | None = None
    last_used_model: str | None = None
    subagent_info: _Subagent | None = None


class _Part(Struct, rename="camel"):
    type: str = ""
    text: str | None = None
    tool_name: str = ""
    args: Any = None


class _Message(Struct, rename="camel"):
    role: str = ""
    content: str | list[_Part] | None = None
    provider_options: Any = None

    @property
    def parts(self) -> list[_Part]:
        return self.content if isinstance(self.content, list) else [_Part(text=self.content)]

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if part.text)


_META, _MESSAGE = msgspec.json.Decoder(_Meta), msgspec.json.Decoder(_Message)


def read_store(source: Source) -> list[Thread]:
    with reading(source.path, briefly=True) as connection:
        if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            return []  # It gets its tables with the first message.
        try:
            return _read(connection, source)
        except (*BAD_ROW, LookupError) as error:
            raise Unreadable(source.path, "it is damaged, or holds a chat in a form that Tare does not know") from error


def _read(connection: sqlite3.Connection, source: Source) -> list[Thread]:
    def blob(name: str) -> bytes:
        found: list[tuple[bytes]] = connection.execute(
            "SELECT ifnull(CAST(data AS BLOB), x'') FROM blobs WHERE id = ?", (name,)
        ).fetchall()
        return found[0][0]

    stored = connection.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0' AND value NOT NULL").fetchone()
    meta = decode_leniently(_META, bytes.fromhex(stored[0])) if stored else _Meta()
    root = protobuf.Message(blob(meta.latest_root_blob_id) if meta.latest_root_blob_id else b"")
    archived = [
        name for archive in root.values(_ARCHIVES) for name in protobuf.Message(blob(archive.hex())).values(_MESSAGES)
    ]
    order = [name.hex() for name in (*archived, *root.values(_MESSAGES))]
    messages = dict(_messages(connection))
    if not order and (messages or root.fields[_TURNS]):
        raise LookupError("no messages are listed")
    listed = [messages[name] for name in order]
    chat_id, spawned = meta.agent_id or source.path.parent.name, meta.subagent_info or _Subagent()
    chat = Chat(chat_id, spawned.parent_agent_id or None, _project(source, chat_id, root, listed), spawned.type_name)
    chat.thread.baseline = _baseline(root)
    at = float(meta.created_at or 0) / 1000 or source.path.stat().st_mtime
    # As Cursor writes its transcript, so that a chat that has both counts once.
    spoken = [
        each for each in listed if each.role != "system" and not dig(each.provider_options, "cursor", "isSummary")
    ]
    opens_with_context = [each.role for each in spoken[:2]] == ["user", "user"]
    for message in spoken[opens_with_context:]:
        if message.role == "user" and _CONTEXT.sub("", message.text).strip():
            at = time_in(message.text) or at
            chat.prompt(at, message.text)
        elif message.role == "assistant" and any(part.type or part.text for part in message.parts):
            chat.call(at, meta.last_used_model or "")
            _add_tools(chat, at, message)
    # What the chat no longer lists, such as a rewound turn or a subagent's, was used all the same.
    for name in sorted(messages.keys() - set(order)):
        _add_tools(chat, at, messages[name])
    return [chat.thread]


def _messages(connection: sqlite3.Connection) -> Iterator[tuple[str, _Message]]:
    for name, data in connection.execute("SELECT id, CAST(data AS BLOB) FROM blobs"):
        with suppress(*BAD_ROW):
            if data and data.startswith(b"{") and (message := decode_leniently(_MESSAGE, data)).role:
                yield name, message


def _add_tools(chat: Chat, at: float, message: _Message) -> None:
    for part in message.parts:
        if part.type == "tool-call":
            chat.tool(at, part.tool_name, part.args)


def _project(source: Source, chat_id: str, root: protobuf.Message, messages: list[_Message]) -> str | None:
    path = source.path
    with suppress(Unreadable):
        if folder := string(dig(View().document(path.with_name("meta.json")), "cwd")):
            return folder
    named: list[str | Path | None] = [found[1] for each in messages[:2] if (found := _WORKSPACE.search(each.text))]
    named += [paths.folder_of_uri(uri.decode(errors="replace")) for uri in root.values(_WORKSPACES)]
    if first := next(filter(None, named), None):
        return str(first)
    known = workspaces(source.machine)
    if store := next((folder for folder in path.parents if folder.name == SDK_FOLDER), None):
        return known.with_slug(store.parent.name, chat_id)
    return next((folder for folder in known.folders.values() if digest(folder) == path.parent.parent.name), None)


def _baseline(root: protobuf.Message) -> int:
    found = [root]
    for number in (_TOKENS, _BREAKDOWN, _CATEGORIES):
        found = [protobuf.Message(data) for message in found for data in message.values(number)]
    counted = (each for each in found if b"".join(each.values(_NAME)).decode() not in NOT_BASELINE)
    return sum(tokens for each in counted for tokens in each.fields[_ESTIMATE] if isinstance(tokens, int))
