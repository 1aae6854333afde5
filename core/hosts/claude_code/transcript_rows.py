"""The fields that Tare reads of a transcript's rows. Text stays `Raw`, as mostly its length is all that is needed."""

import msgspec
from msgspec import Raw, Struct, field

from tare.core.hosts.kit.transcript import MEDIA_CHARS


class Lifetimes(Struct, gc=False):
    ephemeral_1h_input_tokens: int | None = 0


class ServerTools(Struct, gc=False):
    web_search_requests: int | None = 0


class Usage(Struct, gc=False):
    """`type` and `model` are those of an entry of `iterations`."""

    input_tokens: int | None = 0
    cache_creation_input_tokens: int | None = 0
    cache_read_input_tokens: int | None = 0
    output_tokens: int | None = 0
    cache_creation: Lifetimes | None = None
    server_tool_use: ServerTools | None = None
    speed: str | None = None
    inference_geo: str | None = None
    iterations: "list[Usage] | None" = None
    type: str | None = None
    model: str | None = None


class Block(Struct, gc=False):
    type: str | None = None
    id: str | None = None
    name: str | None = None
    tool_use_id: str | None = None
    text: Raw = Raw()
    input: Raw = Raw()
    content: Raw = Raw()


class Miss(Struct, gc=False):
    type: str | None = None


class Diagnostics(Struct, gc=False):
    cache_miss_reason: Miss | str | None = None


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    content: str | list[Block | str] | None = None
    diagnostics: Diagnostics | None = None


class Compacted(Struct, rename="camel", gc=False):
    trigger: str | None = None
    pre_tokens: int | None = None
    post_tokens: int | None = None
    duration_ms: float | None = None


class Attachment(Struct, rename="camel", gc=False):
    type: str | None = None
    added_names: list[str] | None = None
    hook_name: str | None = None
    hook_event: str | None = None
    command_mode: str | None = None
    is_meta: bool | None = False
    content: Raw = Raw()
    prompt: Raw = Raw()
    files: Raw = Raw()
    added_lines: Raw = Raw()
    added_blocks: Raw = Raw()


class Row(Struct, rename="camel", gc=False):
    type: str | None = None
    subtype: str | None = None
    uuid: str | None = None
    timestamp: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    attribution_agent: str | None = None
    request_id: str | None = None
    cwd: str | None = None
    entrypoint: str | None = None
    is_sidechain: bool | None = False
    is_meta: bool | None = False
    is_compact_summary: bool | None = False
    source_tool: str | None = field(default=None, name="sourceToolUseID")
    message: Message | str | None = None
    content: Raw = Raw()
    attachment: Attachment | None = None
    rendered: Raw = Raw()
    compact_metadata: Compacted | None = None
    shape: Raw = Raw()
    shape_hash: str | None = None


_CONTENT = msgspec.json.Decoder(str | list[Block | str])


def text_of(content: Raw | str | list[Block | str] | None) -> str:
    """Of a message's content, or of a field that holds the like."""
    if isinstance(content, Raw):
        content = _opened(content)
    if isinstance(content, list):
        return "".join(block if isinstance(block, str) else text_of(block.text) for block in content)
    return content or ""


def length_of(content: Raw) -> int:
    """Of a tool's result. Only a list can hold pictures."""
    if bytes(memoryview(content)[:1]) != b"[" or not isinstance(blocks := _opened(content), list):
        return len(content)
    return sum(map(block_length, blocks))


def block_length(block: Block | str) -> int:
    if isinstance(block, str):
        return len(block)
    return MEDIA_CHARS if block.type in ("image", "document") else len(block.text) or 1


def _opened(raw: Raw) -> str | list[Block | str]:
    try:
        content: str | list[Block | str] = _CONTENT.decode(raw)
    except (msgspec.MsgspecError, ValueError):
        return ""
    return content
