"""Gemini CLI's chat files, in which a message is written again each time that it changes."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from tare.core.formats.files import read_file
from tare.core.hosts.transcript import Source, files_under, seconds
from tare.core.model.activity import Call, Origin, Prompt, Thread, Use
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine

HOME_VARIABLE = "GEMINI_CLI_HOME"
TRACE_KINDS = frozenset({"tool", "skill", "agent"})
RESUMABLE = False

_MCP_TOOL = re.compile(r"(.+?) \((.+) MCP Server\)")
_NAMING_ARGUMENTS = {"activate_skill": ("skill", "name"), "invoke_agent": ("agent", "agent_name")}
_NOT_TYPED = ("<session_context>", "<state_snapshot>")


class _Tokens(Struct):
    input: int = 0
    output: int = 0
    cached: int = 0
    thoughts: int = 0
    tool: int = 0


class _ToolCall(Struct, rename="camel"):
    id: str = ""
    name: str = ""
    display_name: str = ""
    args: dict[str, Any] | None = None


class _Part(Struct):
    text: str = ""


class _Row(Struct, rename="camel"):
    """The first line, a message, or the whole of a chat that an older version saved as one document."""

    session_id: str = ""
    kind: str = ""
    id: str = ""
    timestamp: str | None = None
    type: str = ""
    content: str | _Part | list[str | _Part] | None = None
    model: str | None = None
    tokens: _Tokens | None = None
    tool_calls: list[_ToolCall] = field(default_factory=list)
    messages: list["_Row"] = field(default_factory=list)


def sources(machine: Machine) -> Iterable[Path]:
    root = machine.folder_from_env(HOME_VARIABLE, machine.home) / ".gemini" / "tmp"
    for chats in sorted(root.glob("*/chats")):
        yield from files_under(chats, ".jsonl", ".json")


def read(source: Source) -> Iterable[Thread]:
    rows = source.rows(_Row) if source.path.suffix == ".jsonl" else _whole_document(source.path)
    head = _Row()
    calls: dict[str, Call] = {}
    prompts: dict[str, Prompt] = {}
    uses: dict[tuple[str, str], Use] = {}
    for row in rows:
        head = row if row.session_id and not head.session_id else head
        if not row.id or (at := seconds(row.timestamp)) is None:
            continue
        if row.type == "user" and _is_typed(row):
            prompts[row.id] = Prompt(row.id, at)
        if row.type == "gemini" and (tokens := row.tokens):
            fresh, output = max(0, tokens.input - tokens.cached) + tokens.tool, tokens.output + tokens.thoughts
            calls[row.id] = Call(row.id, at, row.model or "", input=fresh, cache_read=tokens.cached, output=output)
        for number, call in enumerate(row.tool_calls):
            key = f"{row.id}:{number}"
            uses |= {(key, trace): Use(key, at, trace) for trace in _traces(call)}
    own_id, is_subagent = head.session_id or source.path.stem, head.kind == "subagent"
    # A subagent's file is in a folder that is named after its conversation.
    is_nested = source.path.parent.name != "chats"
    thread = Thread(
        conversation=source.path.parent.name if is_nested else own_id,
        origin=Origin.SUBAGENT if is_subagent else Origin.INTERACTIVE,
        agent=own_id * is_subagent,
        project=_project(source.path),
        calls=list(calls.values()),
        prompts=[] if is_subagent else list(prompts.values()),
        uses=list(uses.values()),
    )
    return [thread]


def _whole_document(path: Path) -> Iterator[_Row]:
    try:
        chat = msgspec.json.decode((read_file(path) or b"").decode("utf-8-sig", "replace"), type=_Row)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unreadable(path, "it is not a chat of Gemini CLI's") from error
    return iter((chat, *chat.messages))


def _project(path: Path) -> str | None:
    chats = next(folder for folder in path.parents if folder.name == "chats")
    with suppress(Unreadable):
        return (read_file(chats.with_name(".project_root")) or b"").decode(errors="replace").strip() or None
    return None


def _is_typed(row: _Row) -> bool:
    """Tool results and the opening context are also stored as the user's messages."""
    parts = row.content if isinstance(row.content, list) else [row.content or ""]
    texts = (part if isinstance(part, str) else part.text for part in parts)
    return any(text and not text.startswith(_NOT_TYPED) for text in texts)


def _traces(call: _ToolCall) -> Iterator[str]:
    found = _MCP_TOOL.fullmatch(call.display_name)
    yield f"tool:mcp__{found[2]}__{found[1]}" if found else f"tool:{call.name}"
    if call.name in _NAMING_ARGUMENTS and call.args:
        kind, argument = _NAMING_ARGUMENTS[call.name]
        yield f"{kind}:{call.args.get(argument)}"
