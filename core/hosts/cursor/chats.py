"""Cursor's own figures for a project's last chat. The database can pass 1 GB, so every query is bounded."""

import base64
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec

from tare.core.formats.database import reading
from tare.core.formats.view import View
from tare.core.hosts.cursor import paths
from tare.core.hosts.kit.untyped import table
from tare.core.model import limits
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Setup

CATEGORIES = ("system_prompt", "tools", "rules", "skills", "mcp", "subagents")

_CHAT = "composerData:"
_NAMED_CHATS = 20
_LATEST_CHATS = 500
_MATCHES = 5
_LAST_MOMENT = 2**32
_MESSAGE_HASH = re.compile(rb"\x0a\x20(.{32})", re.S)
_OPENING_MESSAGES = 3


class Chat(NamedTuple):
    """`prompt` is the context message that Cursor stored, or empty. It is private: show only parts of it."""

    at: float
    model: str
    window: int | None
    tokens: dict[str, int]
    prompt: str = ""


class _Row(msgspec.Struct, rename="camel"):
    """Only these fields are decoded: the row also holds chat text and keys."""

    created_at: Any = None
    last_updated_at: Any = None
    model_config: Any = None
    context_token_limit: Any = None
    prompt_token_breakdown: Any = None
    workspace_identifier: Any = None
    subagent_info: Any = None
    conversation_state: Any = None


def last_chat(view: View, setup: Setup) -> Chat | None:
    """It never asks the view about the database, so a plan that edits a row there does not repeat the search."""
    ids = _transcript_ids(view, setup)
    with suppress(Unreadable), reading(paths.global_database(setup.machine)) as connection:
        # A row is replaced whenever its chat changes, so the highest rowids are the latest chats.
        latest = connection.execute(
            "SELECT key FROM cursorDiskKV WHERE key > ? AND key < 'composerData;' ORDER BY +rowid DESC LIMIT ?",
            (_CHAT, _LATEST_CHATS),
        )
        latest_ids = (key.removeprefix(_CHAT) for (key,) in latest.fetchall() if isinstance(key, str))
        candidates = list(dict.fromkeys(chain(ids[:_NAMED_CHATS], latest_ids)))
        folders = {paths.same_folder_key(setup.project), paths.same_folder_key(view.real(setup.project))}
        matches = list(islice(_matches(connection, candidates, set(ids), folders), _MATCHES))
        if matches:
            chat, conversation = max(matches, key=lambda match: match[0].at)
            return chat._replace(prompt=_prompt(connection, conversation))
    return None


def _transcript_ids(view: View, setup: Setup) -> list[str]:
    with suppress(Unreadable):
        entries = view.entries(paths.project_folder(setup.machine, setup.project) / "agent-transcripts")
        newest_first = sorted(entries, key=lambda entry: -(view.modified(entry.path) or 0))
        return [entry.path.stem for entry in newest_first if entry.name.isprintable()]
    return []


def _value(connection: sqlite3.Connection, key: str) -> bytes:
    query = "SELECT CAST(value AS BLOB) FROM cursorDiskKV WHERE key = ?"
    return (connection.execute(query, (key,)).fetchone() or (None,))[0] or b""


def _matches(
    connection: sqlite3.Connection, candidates: list[str], own: set[str], folders: set[str]
) -> Iterator[tuple[Chat, object]]:
    budget = limits.FILE_BYTES
    for chat_id in candidates:
        raw = _value(connection, _CHAT + chat_id)
        with suppress(msgspec.MsgspecError, ValueError, RecursionError):
            row = msgspec.json.decode(raw, type=_Row)
            folder = table(row.workspace_identifier, "uri").get("fsPath")
            is_here = paths.same_folder_key(folder) in folders if isinstance(folder, str) else chat_id in own
            if is_here and not row.subagent_info and (chat := _figures(row)):
                yield chat, row.conversation_state
        if (budget := budget - len(raw)) < 0:
            return


def _count(value: object, limit: int = 10**8) -> int | None:
    return int(value) if isinstance(value, int | float) and 0 <= value < limit else None


def _figures(row: _Row) -> Chat | None:
    breakdown = table(row.prompt_token_breakdown)
    categories = breakdown.get("categories")
    tokens = {
        category["id"]: count
        for category in map(table, categories if isinstance(categories, list) else ())
        if category.get("id") in CATEGORIES and (count := _count(category.get("estimatedTokens"))) is not None
    }
    at = _count(row.last_updated_at or row.created_at, _LAST_MOMENT * 1000)
    if not at or not any(tokens.values()):
        return None
    model = table(row.model_config).get("modelName")
    window = _count(row.context_token_limit) or _count(breakdown.get("maxTokens"))
    return Chat(at / 1000, model if isinstance(model, str) and model not in ("", "default") else "auto", window, tokens)


def _prompt(connection: sqlite3.Connection, conversation: object) -> str:
    """The state is a protobuf that opens with its messages' hashes, each the key of a row."""
    position = 0
    with suppress(msgspec.MsgspecError, ValueError, RecursionError):
        state = base64.b64decode(conversation[1:]) if isinstance(conversation, str) else b""
        for _ in range(_OPENING_MESSAGES):
            if not (digest := _MESSAGE_HASH.match(state, position)):
                break
            position = digest.end()
            message = table(msgspec.json.decode(_value(connection, f"agentKv:blob:{digest[1].hex()}")))
            content = message.get("content")
            parts = [table(part).get("text") for part in content] if isinstance(content, list) else [content]
            text = "".join(part for part in parts if isinstance(part, str)).partition("<user_query>")[0]
            if message.get("role") == "user" and ("<rules>" in text or "<agent_skills>" in text):
                return text
    return ""
