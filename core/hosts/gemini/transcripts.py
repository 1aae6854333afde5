"""Gemini CLI's chat files, in which a message is written again each time that it changes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from tare.core.formats.files import read_file
from tare.core.hosts.kit.transcript import MEDIA_CHARS, Clues, Source, files_under, seconds, skills_in
from tare.core.hosts.kit.untyped import compact, dig, string
from tare.core.model.activity import CHARS_PER_TOKEN, Call, Cause, Compaction, Origin, Piece, Prompt, Thread, Use
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine

HOME_VARIABLE = "GEMINI_CLI_HOME"
TRACE_KINDS = frozenset({"tool", "skill", "agent"})
RESUMABLE = False
CLUES = Clues(
    subagent_tool="tool:invoke_agent",
    together=(
        ("tool:enter_plan_mode", "tool:exit_plan_mode"),
        ("tool:list_background_processes", "tool:read_background_output"),
    ),
    missing="Gemini CLI does not record the calls that choose a model, write a summary, or search and fetch the web.",
)

_UNKNOWN_FORM = "it is not a chat of Gemini CLI's"
_MCP_TOOL = re.compile(r"(.+?) \((.+) MCP Server\)")
_NAMING_ARGUMENTS = {
    "activate_skill": ("skill", "name"),
    **dict.fromkeys(("invoke_agent", "delegate_to_agent"), ("agent", "agent_name")),
}
_READING_TOOLS = {"read_file", "read_many_files", "list_directory", "glob", "grep_search", "search_file_content"}
_TYPED_NAME = re.compile(r"/([\w.:-]{1,100})(?!\S)")
_HOOK_TEXT = re.compile(r"<hook_context>.*?</hook_context>", re.S)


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
    result: Any = None
    agent_id: str | None = None


class _Part(Struct, rename="camel"):
    text: str = ""
    inline_data: Raw = Raw()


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
    patch: Raw = field(default_factory=Raw, name="$patch")


def sources(machine: Machine) -> Iterable[Path]:
    root = machine.folder_from_env(HOME_VARIABLE, machine.home) / ".gemini" / "tmp"
    for chats in sorted(root.glob("*/chats")):
        yield from files_under(chats, ".jsonl", ".json")


class _Message(Struct):
    """What is kept of a message's last version. `pieces` join the context with it."""

    pieces: list[Piece]
    call: Call | None = None
    prompt: Prompt | None = None
    compaction: Compaction | None = None
    is_from_host: bool = False
    is_settled: bool = False


def read(source: Source) -> Iterable[Thread]:
    rows = source.rows(_Row) if source.path.suffix == ".jsonl" else _whole_document(source.path)
    head = _Row()
    messages: dict[str, _Message] = {}
    uses: dict[tuple[str, str], Use] = {}
    spawned: dict[str, Use] = {}
    copied: list[str] = []
    for row in rows:
        head = row if row.session_id and not head.session_id else head
        if row.patch:
            copied += _drop_kept(messages)
        if not row.id or (at := seconds(row.timestamp)) is None:
            continue
        if row.type == "user":
            messages[row.id] = _request(row, at)
            if typed := _TYPED_NAME.match(next(_texts(row), "")):
                uses[row.id, ""] = Use(row.id, at, f"skill:{typed[1]}")
        elif row.type == "gemini" and (row.tokens or row.id not in messages):
            messages[row.id] = _reply(row, at)
        for number, call in enumerate(row.tool_calls):
            key = f"{row.id}:{number}"
            uses |= {(key, trace): Use(key, at, trace) for trace in _traces(call)}
            if call.agent_id:
                spawned[call.agent_id] = Use(key, at, f"agent:{dig(call.args, 'agent_name') or call.name}")
    if source.skipped and not messages:
        raise Unreadable(source.path, _UNKNOWN_FORM)
    own_id, is_subagent = head.session_id or source.path.stem, head.kind == "subagent"
    # A subagent's file is in a folder that is named after its conversation.
    is_nested = source.path.parent.name != "chats"
    thread = Thread(
        conversation=source.path.parent.name if is_nested else own_id,
        origin=Origin.SUBAGENT if is_subagent else Origin.INTERACTIVE,
        agent=own_id * is_subagent,
        project=_project(source.path),
        calls=list(_calls(messages.values())),
        prompts=[each.prompt for each in messages.values() if each.prompt and not is_subagent],
        uses=list(uses.values()),
        compactions=[each.compaction for each in messages.values() if each.compaction],
        copied=copied + [key for key, each in messages.items() if each.is_from_host],
    )
    # Only the caller's file names a subagent.
    return [thread, *(_subagent(thread, agent, use) for agent, use in spawned.items())]


def said(path: Path, at: float) -> list[tuple[str, str]]:
    """What was typed at that time, or what the call that was made then asked of its tools."""
    found = []
    for row in Source(Machine(path.parent), path).rows(_Row) if path.suffix == ".jsonl" else _whole_document(path):
        if row.id and seconds(row.timestamp) == at:
            if row.type == "gemini":
                found = [(call.name, compact(call.args or {})) for call in row.tool_calls]
            elif _request(row, at).prompt:
                found = [("", _HOOK_TEXT.sub("", "\n".join(_texts(row))))]
    return found


def _drop_kept(messages: dict[str, _Message]) -> list[str]:
    """The turns that a compaction keeps are written again under new ids, between its summary and a patch."""
    kept: list[str] = []
    for key, message in reversed(messages.items()):
        if message.call or message.is_settled:
            break
        if message.compaction:
            message.pieces += [(Cause.COMPACTION, "", size) for each in kept for *_, size in messages.pop(each).pieces]
            message.is_settled = True
            return kept
        kept.append(key)
    return []


def _subagent(caller: Thread, agent: str, use: Use) -> Thread:
    thread = Thread(conversation=caller.conversation, origin=Origin.SUBAGENT, agent=agent, project=caller.project)
    thread.agent_type, thread.uses = use.trace.removeprefix("agent:"), [use]
    return thread


def _request(row: _Row, at: float) -> _Message:
    """Tool results, hooks' text, summaries and the opening context are also stored as the user's messages."""
    texts = list(_texts(row))
    if any("</state_snapshot>" in text for text in texts):
        return _Message([(Cause.COMPACTION, "", sum(map(len, texts)))], compaction=Compaction(row.id, at))
    if texts and texts[0].startswith(("System: ", "<state_snapshot>")):
        return _Message([(Cause.UNATTRIBUTED, "", len(texts[0]))], is_from_host=True)
    pieces = [piece for text in texts if not text.startswith("<session_context>") for piece in _split(text)]
    is_typed = any(cause is Cause.PROMPT and length for cause, _, length in pieces)
    if is_typed and isinstance(row.content, list):
        pieces += [
            (Cause.PROMPT, "", MEDIA_CHARS) for part in row.content if isinstance(part, _Part) and part.inline_data
        ]
    return _Message(pieces, prompt=Prompt(row.id, at) if is_typed else None)


def _reply(row: _Row, at: float) -> _Message:
    tools = row.tool_calls
    length = sum(map(len, _texts(row))) + sum(len(compact(each.args or {})) for each in tools)
    if row.tokens and row.tokens.thoughts:
        length = max(length, round((row.tokens.output + row.tokens.thoughts) * CHARS_PER_TOKEN))
    pieces = [(Cause.REPLY, "", length)]
    for each in tools:
        for part in each.result if isinstance(each.result, list) else filter(None, [each.result]):
            text = compact(dig(part, "functionResponse", "response") or part)
            media = [(Cause.TOOL_RESULT, each.name, MEDIA_CHARS)] if dig(part, "inlineData") else None
            pieces += media or _split(text, Cause.TOOL_RESULT, each.name)
    if not (tokens := row.tokens):
        return _Message(pieces)
    fresh, output = max(0, tokens.input - tokens.cached) + tokens.tool, tokens.output + tokens.thoughts
    call = Call(row.id, at, row.model or "", input=fresh, cache_read=tokens.cached, output=output)
    call.looks = len(tools) == 1 and tools[0].name in _READING_TOOLS
    return _Message(pieces, call)


def _split(text: str, cause: Cause = Cause.PROMPT, name: str = "") -> list[Piece]:
    own = len(_HOOK_TEXT.sub("", text))
    return [(cause, name, own), (Cause.HOOK, "", len(text) - own)]


def _calls(messages: Iterable[_Message]) -> Iterator[Call]:
    added: Counter[tuple[Cause, str]] = Counter()
    after = ""
    for message in messages:
        if call := message.call:
            call.added = [(cause, name, length) for (cause, name), length in added.items() if length]
            call.added += [] if after else [(Cause.BASELINE, "", 0)]  # The prompt and tools are not recorded.
            call.after, after, added = after, call.key, Counter()
            yield call
        if message.compaction:
            added.clear()
        for cause, name, length in message.pieces:
            added[cause, name] += length


def _whole_document(path: Path) -> Iterator[_Row]:
    try:
        chat = msgspec.json.decode((read_file(path) or b"").decode("utf-8-sig", "replace"), type=_Row)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unreadable(path, _UNKNOWN_FORM) from error
    return iter((chat, *chat.messages))


def _project(path: Path) -> str | None:
    chats = next(folder for folder in path.parents if folder.name == "chats")
    with suppress(Unreadable):
        return (read_file(chats.with_name(".project_root")) or b"").decode(errors="replace").strip() or None
    return None


def _texts(row: _Row) -> Iterator[str]:
    parts = row.content if isinstance(row.content, list) else [row.content or ""]
    return (part if isinstance(part, str) else part.text for part in parts)


def _traces(call: _ToolCall) -> Iterator[str]:
    found = _MCP_TOOL.fullmatch(call.display_name)
    yield f"tool:mcp__{found[2]}__{found[1]}" if found else f"tool:{call.name}"
    if call.name in _NAMING_ARGUMENTS and call.args:
        kind, argument = _NAMING_ARGUMENTS[call.name]
        yield f"{kind}:{call.args.get(argument)}"
    for argument in ("file_path", "absolute_path", "command"):
        yield from skills_in(string(dig(call.args, argument)))
