"""Claude Code's transcripts: one JSON row per content block, in `projects/SLUG/SESSION.jsonl` and below."""

import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from tare.core.hosts.transcript import BAD_ROW, Source, files_under, seconds
from tare.core.model.activity import Call, Compaction, Origin, Prompt, Thread, Use
from tare.core.model.machine import Machine

TRACE_KINDS = frozenset({"tool", "skill", "slash", "agent", "read"})
RESUMABLE = True
HOME_VARIABLE = "CLAUDE_CONFIG_DIR"

# Tool results are most of the bytes. In text, quotation marks are escaped, so only a user row's keys can match.
_TOOL_RESULT = (b'user","toolUseResult"', b'user","message":{"role":"user","content":[{"tool_use_id"')
_COMMAND = re.compile(r"<command-name>\s*/?([^<\s]{1,200})\s*</command-name>")
_SERVER = re.compile(r"mcp__.+?__")
_LOCAL_OUTPUT = ("<local-command-stdout>", "<local-command-stderr>")
_NOT_TYPED = ("<local-command-", "<bash-", "<task-notification>", "[Request interrupted by user")
_TOOLS_THAT_NAME = frozenset({"Read", "Skill", "SlashCommand", "Agent", "Task", "ReadMcpResourceTool"})


class _Lifetimes(Struct, gc=False):
    ephemeral_1h_input_tokens: int | None = 0


class _Usage(Struct, gc=False):
    input_tokens: int | None = 0
    cache_creation_input_tokens: int | None = 0
    cache_read_input_tokens: int | None = 0
    output_tokens: int | None = 0
    cache_creation: _Lifetimes | None = None


class _Block(Struct, gc=False):
    type: str | None = None
    id: str | None = None
    name: str | None = None
    text: Raw = Raw()
    input: Raw = Raw()


class _Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    usage: _Usage | None = None
    content: str | list[_Block | str] | None = None


class _Compacted(Struct, rename="camel", gc=False):
    trigger: str | None = None
    pre_tokens: int | None = None
    post_tokens: int | None = None
    duration_ms: float | None = None


class _Attachment(Struct, rename="camel", gc=False):
    type: str | None = None
    added_names: list[str] | None = None


class _Row(Struct, rename="camel", gc=False):
    type: str | None = None
    subtype: str | None = None
    uuid: str | None = None
    timestamp: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    request_id: str | None = None
    cwd: str | None = None
    entrypoint: str | None = None
    is_sidechain: bool | None = False
    is_meta: bool | None = False
    is_compact_summary: bool | None = False
    message: _Message | str | None = None
    content: Raw = Raw()
    attachment: _Attachment | None = None
    compact_metadata: _Compacted | None = None


class _About(Struct, rename="camel"):
    agent_type: str = ""


class _Arguments(Struct, gc=False):
    file_path: str = ""
    skill: str = ""
    command: str = ""
    subagent_type: str | None = None
    server: str = ""


_ARGUMENTS = msgspec.json.Decoder(_Arguments)


def sources(machine: Machine) -> Iterable[Path]:
    return files_under(machine.folder_from_env(HOME_VARIABLE, machine.home / ".claude") / "projects", ".jsonl")


def read(source: Source) -> Iterable[Thread]:
    threads: dict[tuple[bool | None, str | None], Thread] = {}
    written = source.path.stat().st_mtime
    entrypoint = None
    # The rows of one answer mostly follow each other, and are taken together.
    for _, group in groupby(source.rows(_Row, ignore=_TOOL_RESULT), _answer_of):
        rows = list(group)
        row = rows[-1]
        if row.type not in ("assistant", "user", "system", "attachment"):
            continue
        entrypoint = row.entrypoint or entrypoint
        kind = (row.is_sidechain, row.agent_id or entrypoint)
        thread = threads.get(kind) or threads.setdefault(kind, _thread(source.path, row, entrypoint))
        thread.project = thread.project or row.cwd
        at = seconds(row.timestamp) or written
        if row.type == "assistant":
            _add_answer(thread, rows, at)
        elif row.type == "system":
            _add_notice(thread, row, at)
        elif row.attachment:
            _add_offers(thread, row.attachment, at)
        elif isinstance(row.message, _Message):
            _add_request(thread, row, row.message, at)
    return threads.values()


def _answer_of(row: _Row) -> object:
    """Equal for the rows of one call, and for no others."""
    message = row.message
    if not (isinstance(message, _Message) and message.id and (usage := message.usage)):
        return object()
    # Some gateways give every answer the same id and no request id. The input then tells the calls apart.
    return message.id, row.is_sidechain, row.request_id or _input_of(usage)


def _input_of(usage: _Usage) -> str:
    return f"{usage.input_tokens or 0} {usage.cache_creation_input_tokens or 0} {usage.cache_read_input_tokens or 0}"


def _thread(path: Path, row: _Row, entrypoint: str | None) -> Thread:
    folder = next((parent for parent in path.parents[:3] if parent.name == "subagents"), None)
    if folder or row.is_sidechain:
        conversation = folder.parent.name if folder else row.session_id or path.stem
        return Thread(
            conversation=conversation,
            origin=Origin.SUBAGENT,
            agent=row.agent_id or path.stem,
            agent_type=_agent_type(path),
        )
    headless = (entrypoint or "").startswith("sdk")
    return Thread(conversation=path.stem, origin=Origin.HEADLESS if headless else Origin.INTERACTIVE)


def _agent_type(path: Path) -> str:
    try:
        return msgspec.json.decode(path.with_suffix(".meta.json").read_bytes(), type=_About).agent_type
    except (OSError, *BAD_ROW):
        return ""


def _key(thread: Thread, row: _Row, at: float) -> str:
    return row.uuid or f"{thread.conversation} {thread.agent} {at}"


def _add_answer(thread: Thread, rows: list[_Row], at: float) -> None:
    row, usage, output = rows[-1], None, 0
    if not isinstance(row.message, _Message) or row.message.model == "<synthetic>":  # An error from the host itself.
        return
    key, model = row.message.id or row.request_id or _key(thread, row, at), row.message.model or ""
    for each in rows:
        message = each.message
        assert isinstance(message, _Message)
        if message.usage and (message.usage.output_tokens or 0) >= output:
            usage, output = message.usage, message.usage.output_tokens or 0
        for block in message.content if isinstance(message.content, list) else ():
            if isinstance(block, _Block) and block.name and block.type in ("tool_use", "server_tool_use"):
                thread.uses.append(Use(block.id or key, at, f"tool:{block.name}"))
                if block.name in _TOOLS_THAT_NAME and (trace := _named_by(block)):
                    thread.uses.append(Use(block.id or key, at, trace))
    if usage:
        fresh, write = usage.input_tokens or 0, usage.cache_creation_input_tokens or 0
        long_lived = min(write, (usage.cache_creation and usage.cache_creation.ephemeral_1h_input_tokens) or 0)
        cached, request = usage.cache_read_input_tokens or 0, row.request_id or _input_of(usage)
        thread.calls.append(Call(key, at, model, fresh, write, long_lived, cached, output, request))


def _named_by(block: _Block) -> str | None:
    try:
        arguments = _ARGUMENTS.decode(block.input)
    except (msgspec.MsgspecError, ValueError):
        return None
    if block.name == "Read":
        return f"read:{arguments.file_path}"
    if block.name in ("Agent", "Task"):
        return f"agent:{arguments.subagent_type or 'general-purpose'}"
    if block.name == "ReadMcpResourceTool":
        return f"tool:{_prefix(arguments.server)}"
    words = (arguments.skill or arguments.command).split(maxsplit=1)
    return f"skill:{words[0].removeprefix('/')}" if words else None


def _add_request(thread: Thread, row: _Row, message: _Message, at: float) -> None:
    content = message.content
    if row.is_compact_summary or not content:
        return
    if isinstance(content, list):
        if any(isinstance(block, _Block) and block.type == "tool_result" for block in content):
            return
        content = "".join(block if isinstance(block, str) else _text(block.text) for block in content)
    key = _key(thread, row, at)
    by_user = not row.is_meta and thread.origin is not Origin.SUBAGENT
    for name in _COMMAND.findall(content):
        thread.uses.append(Use(key, at, f"slash:{name}" if by_user else f"skill:{name}"))
        if name.startswith("mcp__"):  # A server's prompt: the server is in use.
            thread.uses.append(Use(key, at, f"tool:{name.rpartition('__')[0]}__"))
    if content.startswith(_LOCAL_OUTPUT):
        _forget_local_command(thread)
    elif by_user and not content.startswith(_NOT_TYPED):
        thread.prompts.append(Prompt(key, at))


def _add_notice(thread: Thread, row: _Row, at: float) -> None:
    if row.subtype == "compact_boundary":
        facts = row.compact_metadata or _Compacted()
        took = facts.duration_ms / 1000 if facts.duration_ms else None
        automatic = facts.trigger != "manual"
        thread.compactions.append(
            Compaction(_key(thread, row, at), at, automatic, facts.pre_tokens, facts.post_tokens, took)
        )
    elif row.subtype == "local_command" and _text(row.content).startswith(_LOCAL_OUTPUT):
        _forget_local_command(thread)


def _add_offers(thread: Thread, attachment: _Attachment, at: float) -> None:
    """One mark a day for each project and server."""
    names = attachment.added_names or ()
    if attachment.type == "deferred_tools_delta":
        servers = {found[0] for name in names if (found := _SERVER.match(name))}
    else:
        servers = set(map(_prefix, names)) if attachment.type == "mcp_instructions_delta" else set()
    thread.uses.extend(Use(f"{thread.project} {at // 86_400}", at, f"offered:{server}") for server in servers)


def _prefix(server: str) -> str:
    return f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', server)}__"


def _forget_local_command(thread: Thread) -> None:
    """A command such as /model is answered by the host, not the model, so it was no prompt."""
    if thread.prompts and thread.uses and thread.uses[-1].key == thread.prompts[-1].key:
        thread.prompts.pop()


def _text(raw: Raw) -> str:
    try:
        return msgspec.json.decode(raw, type=str)
    except (msgspec.MsgspecError, ValueError):
        return ""
