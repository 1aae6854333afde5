"""What joins a Codex thread's context between two calls, by cause and length."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec
from msgspec import Raw, Struct

from tare.core.hosts.codex.transcripts_rows import Payload
from tare.core.hosts.kit.transcript import BAD_ROW, MEDIA_CHARS
from tare.core.hosts.kit.untyped import tables
from tare.core.model.activity import CHARS_PER_TOKEN, Call, Cause, Piece

_NESTED_CALL = re.compile(r"\btools(?:\.|\[\\?[\"'])(\w+)")
_READING_TOOLS = {"view_image", "read_file", "list_dir", "grep_files", "list_mcp_resources", "read_mcp_resource"}
_READING_COMMANDS = {"read", "search", "list_files"}
_ITEMS = {
    "model.base_instructions": "system:builtin:prompt",
    "permissions.instructions": "system:builtin:permissions",
    "environments.environment_context": "system:builtin:environment",
}
# Older versions do not say which of the user's messages Codex wrote.
_WRITTEN_BY_CODEX = (
    b'"<environment_context>',
    b'"<user_instructions>',
    b'"# AGENTS.md instructions',
    b'"<turn_aborted>',
)


class _Part(Struct):
    type: str = ""
    text: Raw = Raw()
    encrypted_content: Raw = Raw()


_PARTS = msgspec.json.Decoder(list[_Part])


@dataclass
class _Reply:
    """`sent` had joined the context when it began. `commands` says of each that it ran whether it only read."""

    sent: Counter[tuple[Cause, str]]
    tools: list[str] = field(default_factory=list)
    commands: list[bool] = field(default_factory=list)
    call: Call | None = None


class Context:
    """A call's usage is written after its reply, and in older versions after its tools' results too."""

    def __init__(self) -> None:
        self.after = ""
        self.is_known = True
        self._pending: Counter[tuple[Cause, str]] = Counter()
        self._names: dict[str | None, str] = {}
        self._reply: _Reply | None = None
        self._lists_tools = False

    @property
    def has_reply(self) -> bool:
        return self._reply is not None and self._reply.call is None

    def go_on_from(self, key: str) -> None:
        """After a call that was another thread's."""
        self._open().call, self.after = Call(key, 0), key

    def add(self, item: Payload, is_copy: bool) -> None:
        if item.is_reply:
            tools = called_by(item)
            self._names[item.call_id] = tools[0] if len(set(tools)) == 1 else item.name or ""
            if self.after or not is_copy:
                self._open().tools += tools
        self._lists_tools = self._lists_tools or item.type == "additional_tools"
        for cause, name, length in self._pieces(item):
            self._pending[cause, name] += length

    def ran(self, parsed_command: object) -> None:
        """Codex's own reading of a command line."""
        if self._reply:
            kinds = {part.get("type") for part in tables(parsed_command) if isinstance(part.get("type"), str)}
            self._reply.commands.append(bool(kinds) and kinds <= _READING_COMMANDS)
            self._mark(self._reply)

    def fill(self, call: Call, has_reasoning: bool) -> None:
        reply = self._open()
        if has_reasoning:
            self._pending |= Counter({(Cause.REPLY, ""): round(call.output * CHARS_PER_TOKEN)})
        added = [(cause, name, length) for (cause, name), length in reply.sent.items() if length]
        if not (self.after or self._lists_tools):
            added.append((Cause.BASELINE, "", 0))
        call.added, call.after = added if self.is_known else None, self.after
        reply.call, self.after, self.is_known = call, call.key, True
        self._mark(reply)

    def compact(self, compacted: Payload, summary_call: Call | None) -> None:
        """Codex keeps a summary and the user's prompts, and writes its own context anew."""
        kept = compacted.replacement_history or ()
        summary = max([len(compacted.message), 1, *(len(each.encrypted_content) * 3 // 4 for each in kept)])
        if summary_call:
            self.after, summary_call.after = summary_call.after or self.after, ""
            summary_call.context, summary_call.added = 0, [(Cause.COMPACTION, "", 1)]
            summary = round(summary_call.output * CHARS_PER_TOKEN) or summary
        prompts = sum(length for each in kept for cause, _, length in self._pieces(each) if cause is Cause.PROMPT)
        # A summary in plain text is also among the kept messages.
        length = max(prompts, summary) if len(compacted.message) > len('""') else prompts + summary
        self._pending, self._reply = Counter({(Cause.COMPACTION, ""): length}), None

    def _open(self) -> _Reply:
        if self._reply is None or self._reply.call:
            self._reply, self._pending = _Reply(self._pending), Counter()
        return self._reply

    @staticmethod
    def _mark(reply: _Reply) -> None:
        if reply.call:
            reply.call.looks = len(reply.tools) == 1 and (reply.tools[0] in _READING_TOOLS or reply.commands == [True])

    def _pieces(self, item: Payload) -> Iterator[Piece]:
        if item.is_reply:
            yield Cause.REPLY, "", _length(item.content) + len(str(item.input or item.arguments or ""))
        elif item.type.endswith("_output"):
            yield Cause.TOOL_RESULT, self._names.get(item.call_id, ""), _length(item.output) + len(item.tools)
        elif item.type == "agent_message":  # A subagent's task, and after that a message from another agent.
            cause, name = (Cause.TOOL_RESULT, "spawn_agent") if self.after else (Cause.PROMPT, "")
            yield cause, name, _length(item.content)
        else:
            yield self._by_codex("", len(item.tools))
            kinds = iter((item.kinds and item.kinds.content_item_kinds) or ())
            for part in _parts(item.content):
                kind, length = next(kinds, None) or "", _length_of(part)
                is_unmarked_prompt = item.role == "user" and not bytes(part.text)[:30].startswith(_WRITTEN_BY_CODEX)
                if kind.startswith("hooks."):
                    yield Cause.HOOK, "", length
                elif kind.startswith(("user.", "skills.selected")) or (not kind and is_unmarked_prompt):
                    yield Cause.PROMPT, "", length
                else:
                    yield self._by_codex(_ITEMS.get(kind, ""), length)

    def _by_codex(self, item_id: str, length: int) -> Piece:
        opens = not self.after or (Cause.COMPACTION, "") in self._pending
        return (Cause.BASELINE, item_id, length) if opens else (Cause.UNATTRIBUTED, "", length)


def called_by(item: Payload) -> list[str]:
    """The tools that an item calls. Newer models call them from a script, which they give to `exec`."""
    if item.name == "exec" and (nested := _NESTED_CALL.findall(str(item.input or item.arguments or ""))):
        return nested
    if item.namespace and item.namespace.startswith("mcp__"):
        return [f"{item.namespace.removesuffix('__')}__{item.name}"]
    return [item.name or item.type.removesuffix("_call")] if item.type.endswith("_call") else []


def text_of(content: Raw) -> str:
    with suppress(*BAD_ROW):
        return "\n".join(msgspec.json.decode(part.text, type=str) for part in _parts(content) if part.text)
    return ""


def _parts(content: Raw) -> list[_Part]:
    with suppress(*BAD_ROW):
        return _PARTS.decode(content)
    return [_Part(text=content)]


def _length(content: Raw) -> int:
    return sum(map(_length_of, _parts(content)))


def _length_of(part: _Part) -> int:
    return MEDIA_CHARS if "image" in part.type else len(part.text) + len(part.encrypted_content)
