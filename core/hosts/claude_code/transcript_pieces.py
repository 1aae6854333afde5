"""What the host itself adds to a context, as its attachment rows record it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from tare.core.hosts.claude_code.request import BROUGHT_BY_PROMPT, cut
from tare.core.hosts.claude_code.transcript_rows import Attachment, Row
from tare.core.model.activity import Cause, Piece

_LINE = re.compile(r"^- (\S+?)(?: \([^()\n]*\))?(?:: .*?)?(?=\n- |\Z)", re.M | re.S)
_ENVIRONMENT = ("environment", "model", "date")
_HEARD_EVENTS = ("SessionStart", "UserPromptSubmit")  # What other hooks merely print is not sent.
_OF_ANOTHER_SHAPE = (ValueError, TypeError, KeyError, AttributeError, RecursionError)


def attached(row: Row, attachment: Attachment) -> Piece:
    """Versions that do not record the text as it was sent give the length of hooks' output and of prompts alone."""
    kind, length = attachment.type or "", len(row.rendered)
    if kind.startswith(("hook_", "async_hook_")):
        heard = kind == "hook_additional_context" or attachment.hook_event in _HEARD_EVENTS
        name = attachment.hook_name or attachment.hook_event or ""
        return Cause.HOOK, name, length or heard * max(0, len(attachment.content) - 2)
    if kind == "queued_command":
        typed = attachment.command_mode in (None, "prompt")
        return Cause.PROMPT if typed else Cause.UNATTRIBUTED, "", length or len(attachment.prompt)
    return Cause.PROMPT if BROUGHT_BY_PROMPT.fullmatch(kind) else Cause.UNATTRIBUTED, "", length


def opening(row: Row, attachment: Attachment) -> list[Piece]:
    """Of a row before the first call: items of the baseline, unless it came with the prompt."""
    cause, name, length = piece = attached(row, attachment)
    if cause is Cause.PROMPT or (cause is Cause.HOOK and not name.startswith("SessionStart")):
        return [piece]
    with suppress(*_OF_ANOTHER_SHAPE):
        if items := [(Cause.BASELINE, item, len(text)) for item, text in _items(attachment)]:
            return [*items, (Cause.BASELINE, "", max(1, length - sum(size for *_, size in items)))]
    known = "hook:SessionStart" if cause is Cause.HOOK else "system:builtin:environment"
    return [(Cause.BASELINE, known if cause is Cause.HOOK or attachment.type in _ENVIRONMENT else "", length)]


def shaped(row: Row) -> list[Piece]:
    """The system prompt and the tools."""
    try:
        pieces = cut(json.loads(bytes(row.shape)))
    except _OF_ANOTHER_SHAPE:
        return []
    return [(Cause.BASELINE, key if ":" in key else f"system:builtin:{key}", len(text)) for key, text in pieces.items()]


def _items(attachment: Attachment) -> Iterator[tuple[str, str]]:
    match attachment.type:
        case "instructions":
            yield from ((f"file:{file['path']}", file["content"]) for file in json.loads(bytes(attachment.files)))
        case "skill_listing":
            yield from ((f"skill:{line[1]}", line[0]) for line in _LINE.finditer(json.loads(bytes(attachment.content))))
        case "agent_listing_delta":
            lines = "\n".join(json.loads(bytes(attachment.added_lines)))
            yield from ((f"agent:{line[1]}", line[0]) for line in _LINE.finditer(lines))
        case "deferred_tools_delta":
            yield from ((f"tool:{name}", f"{name}\n") for name in attachment.added_names or ())
        case "mcp_instructions_delta":
            blocks = json.loads(bytes(attachment.added_blocks))
            yield from zip((f"mcp_server:{name}" for name in attachment.added_names or ()), blocks, strict=True)
