"""Changes one field of a file's header, and leaves every other byte as it is."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from tare.core.formats import editing
from tare.core.formats.view import View
from tare.core.hosts.claude_code.frontmatter import header_span, read_page
from tare.core.hosts.claude_code.subagent_header import names
from tare.core.model.edits import Edit, ReplaceText, Target
from tare.core.model.errors import TareError

Value = str | Sequence[str]

_CONTEXT_LINES = 8
_PLAIN = re.compile(r"[A-Za-z][\w.-]*")
_BLANK_LINE = re.compile(r"\s*(#.*)?\s*")
_LIST_LINE = re.compile(r"""\s*- +["']?(.*?)["']?(?:\s+#.*)?\s*""")
_COMMENT = re.compile(r"[ \t]+#[^\r\n\"']*")


def header_edit(view: View, path: Path, key: str, value: Value, older: bool) -> Edit:
    return _replacement(path, view.read(path) or b"", key, value, older)


def with_field(path: Path, content: bytes, key: str, value: Value) -> bytes:
    edit = _replacement(path, content, key, value, older=False)
    return editing.apply(edit, content) or b""


def _replacement(path: Path, content: bytes, key: str, value: Value, older: bool) -> ReplaceText:
    """The result is read back as Claude Code would read it, and refused if anything else has changed."""
    text = content.decode("utf-8-sig", "surrogateescape")
    refusal = TareError(f"The header of {path} is written in a way that Tare cannot change safely. Edit it there.")
    if not (span := header_span(text)):
        raise refusal
    place = _in_flow if _first_line(text[span]).lstrip().startswith("{") else _in_block
    start, end, new = place(text[span], key, value)
    start, end = span.start + start, span.start + end
    changed = text[:start] + new + text[end:]
    before, after = read_page(text, older), read_page(changed, older)
    same_otherwise = before.body == after.body and before.fields | {key: None} == after.fields | {key: None}
    if not same_otherwise or names(after, key) != ([value] if isinstance(value, str) else list(value)):
        raise refusal
    # With no more context than it takes, and none from the fields above, edits of several fields combine.
    for context in ("", *accumulate(text[end:].splitlines(keepends=True)[:_CONTEXT_LINES])):
        if text.count(text[start:end] + context) == changed.count(new + context) == 1:
            return ReplaceText(Target(path), text[start:end] + context, new + context)
    return ReplaceText(Target(path), text[: span.stop], changed[: span.stop + len(changed) - len(text)])


def _first_line(header: str) -> str:
    return next((line for line in header.split("\n") if not _BLANK_LINE.fullmatch(line)), "")


def _written(value: Value) -> str:
    if isinstance(value, str):
        return value if _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)
    return f"[{', '.join(map(_written, value))}]"


def _in_block(header: str, key: str, value: Value) -> tuple[int, int, str]:
    """Where the field starts and ends, and what takes its place."""
    first = _first_line(header)
    indent, ending = first[: len(first) - len(first.lstrip())], "\r\n" if first.endswith("\r") else "\n"
    lines = re.findall(r"[^\n]*\n|[^\n]+", header)
    opening = re.compile(rf"""{indent}(["']?){key}\1 *:""")
    start = end = next((number for number, line in enumerate(lines) if opening.match(line)), len(lines))
    for number, line in enumerate(lines[start:], start):
        if number == start or not _BLANK_LINE.fullmatch(line):
            if number > start and not line.startswith((f"{indent} ", f"{indent}\t", f"{indent}- ")):
                break
            end = number + 1
    old = lines[start:end]
    entries = {line: found[1] for line in old[1:] if (found := _LIST_LINE.fullmatch(line))}
    if value and not isinstance(value, str) and [name for name in entries.values() if name in value] == list(value):
        new = [line for line in old if line not in entries or entries[line] in value]
    else:
        comment = found[0] if old and (found := _COMMENT.search(old[0])) else ""
        new = [f"{indent}{key}: {_written(value)}{comment}{ending}"]
    return sum(map(len, lines[:start])), sum(map(len, lines[:end])), "".join(new)


def _in_flow(header: str, key: str, value: Value) -> tuple[int, int, str]:
    """A header such as `{name: a, description: b}`."""
    import yaml

    with suppress(yaml.YAMLError):
        if (root := yaml.compose(header, yaml.BaseLoader)) and root.value:
            for name, old in root.value:
                if name.value == key:
                    start = name.start_mark.index
                    return start, old.end_mark.index, f"{key}: {_written(value)}"
            end = root.value[-1][1].end_mark.index
            return end, end, f", {key}: {_written(value)}"
    return 0, 0, ""
