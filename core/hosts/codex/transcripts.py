"""Codex's rollout files: one for each conversation, and one for each of its subagents."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field

from tare.core.hosts.codex.names import codex_home, tool_name
from tare.core.hosts.transcript import Source, files_under, seconds
from tare.core.model.activity import Call, Compaction, Origin, Prompt, Thread, Use
from tare.core.model.machine import Machine

HOME_VARIABLE = "CODEX_HOME"
TRACE_KINDS = frozenset({"tool", "skill", "slash", "agent"})
RESUMABLE = False

_NESTED_CALL = re.compile(r"\btools(?:\.|\[\\?[\"'])(\w+)")
_SKILL_FILE = re.compile(r"([^/\\\"'\n]{1,255})[/\\]+SKILL\.md")
_ROLE = re.compile(r'"agent_type"\s*:\s*"([^"]+)"')
_NAMED_SKILL = re.compile(rb'"<skill>\\n<name>(.*?)</name>')


class _Usage(Struct):
    input_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0


class _Totals(Struct):
    last_token_usage: _Usage
    total_token_usage: _Usage


class _Item(Struct):
    type: str = ""
    id: str = ""
    server: str = ""
    tool: Any = ""


class _Payload(Struct):
    """The fields of every kind of row that counts."""

    type: str = ""
    id: str | None = None
    session_id: str | None = None
    cwd: str | None = None
    source: Any = None
    subagent_history_start_ordinal: int | None = None
    model: str | None = None
    response_id: str | None = None
    usage: _Usage | None = None
    info: _Totals | None = None
    item: _Item | None = None
    invocation: _Item | None = None
    role: str | None = None
    content: Raw = field(default_factory=Raw)
    call_id: str | None = None
    namespace: str | None = None
    name: str | None = None
    input: Any = None
    arguments: Any = None


class _Row(Struct):
    type: str = ""
    timestamp: str | None = None
    ordinal: int = 0
    payload: _Payload = field(default_factory=_Payload)


def sources(machine: Machine) -> Iterable[Path]:
    for name in ("sessions", "archived_sessions"):
        yield from files_under(codex_home(machine) / name, ".jsonl")


def read(source: Source) -> Iterable[Thread]:
    rows = source.rows(_Row)
    meta = next((row.payload for row in rows if row.type == "session_meta"), None)
    if meta is None:
        return []
    own_id = meta.id or source.path.stem
    is_subagent = isinstance(meta.source, dict) and "subagent" in meta.source
    origin = Origin.SUBAGENT if is_subagent else Origin.HEADLESS if meta.source == "exec" else Origin.INTERACTIVE
    thread = Thread(conversation=meta.session_id or own_id, origin=origin, agent=own_id * is_subagent, project=meta.cwd)
    # Older versions write only these events, and newer ones repeat in them what their own rows say.
    counted: list[Call] = []
    typed: list[Prompt] = []
    model = ""
    for row in rows:
        payload, at = row.payload, seconds(row.timestamp)
        model = payload.model or model if row.type == "turn_context" else model
        # A subagent's file opens with a copy of its parent's history.
        if at is None or row.ordinal < (meta.subagent_history_start_ordinal or 0):
            continue
        key = payload.call_id or (payload.item.id if payload.item else payload.id) or f"{own_id}:{row.timestamp}"
        if row.type == "token_usage_record" and payload.usage:
            thread.calls.append(_call(payload.response_id or key, at, payload.model or model, payload.usage))
        elif payload.type == "token_count" and payload.info and not thread.calls:
            so_far = payload.info.total_token_usage.total_tokens
            counted.append(_call(f"{own_id}:{so_far}", at, model, payload.info.last_token_usage))
        elif row.type == "compacted":
            thread.compactions.append(Compaction(key, at))
        elif payload.type == "user_message":
            typed.append(Prompt(key, at))
        elif payload.type == "item_completed" and payload.item and payload.item.type == "UserMessage":
            thread.prompts.append(Prompt(key, at))
        else:
            thread.uses += [Use(key, at, trace) for trace in dict.fromkeys(_traces(payload))]
    thread.calls[:0] = counted
    thread.prompts = [] if is_subagent else thread.prompts or typed
    return [thread]


def _call(key: str, at: float, model: str, usage: _Usage) -> Call:
    read, written = usage.cached_input_tokens, usage.cache_write_input_tokens
    fresh = max(0, usage.input_tokens - read - written)
    return Call(key, at, model, input=fresh, cache_write=written, cache_read=read, output=usage.output_tokens)


def _traces(payload: _Payload) -> Iterator[str]:
    if (call := payload.item or payload.invocation) and call.server:
        yield f"tool:mcp__{call.server}__{call.tool}"
    elif payload.type == "web_search_call":
        yield "tool:web_search"
    elif payload.role == "user":
        yield from (f"slash:{name.decode(errors='replace')}" for name in _NAMED_SKILL.findall(bytes(payload.content)))
    elif payload.type in ("function_call", "custom_tool_call") and payload.name:
        given = str(payload.input or payload.arguments or "")
        called = [payload.name if payload.namespace in (None, "functions", "clock") else str(payload.namespace)]
        called += _NESTED_CALL.findall(given) if payload.name == "exec" else []
        # An MCP call has a row of its own, which spells the names as the server does.
        yield from (f"tool:{tool_name(name.partition('__')[0])}" for name in called if not name.startswith("mcp__"))
        yield from (f"skill:{name}" for name in (_SKILL_FILE.findall(given) if "SKILL.md" in given else ()))
        yield from (f"agent:{name}" for name in (_ROLE.findall(given) if payload.name == "spawn_agent" else ()))
