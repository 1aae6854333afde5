"""Text as Cursor decodes it, and changes to a file that keep its encoding and the form of its header."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tare.core.formats.view import View
from tare.core.hosts.kit import rewriting, yaml_header
from tare.core.hosts.kit.findings import Refused
from tare.core.hosts.kit.untyped import string
from tare.core.model.edits import Edit
from tare.core.model.errors import TareError

MARKDOWN = (".md", ".mdc", ".markdown")

_BOM = "\ufeff"
_SNIFFED = 8192
_CRLF_SHARE = 0.05
_HEADER = re.compile(r"\ufeff?---(?:ya?ml)?[ \t]*\r?\n(.*?)(?:^---|\Z)", re.S | re.M)
_PLAIN_HEADER = re.compile(r"---[ \t]*\r?\n[A-Za-z](?:(?!^\.\.\.).)*?^---", re.S | re.M)
_NUMBER_OR_DATE = re.compile(r"[-+]?\d+(\.\d*)?|\d{4}-\d\d-\d\d")


def read(view: View, path: Path) -> str | None:
    """Of a project's or the user's file. Cursor also reads UTF-16 and UTF-32, and ends lines with LF alone."""
    if (text := view.text(path)) is None:
        return None
    if "\0" in text[:_SNIFFED]:
        raw = view.read(path) or b""
        text = raw.decode(json.detect_encoding(raw), "replace")
        if "\0" in text[:_SNIFFED]:
            raise Refused(path, "Cursor does not load this file", "it is not text")
    if "\r" in text and text.count("\r\n") >= _CRLF_SHARE * text.count("\n"):
        return text.replace("\r\n", "\n")
    return text


def rewrite(view: View, path: Path, change: Callable[[str], str]) -> tuple[Edit, ...]:
    raw = view.read(path) or b""
    encoding: str = json.detect_encoding(raw)
    if encoding.startswith("utf-8"):
        return rewriting.rewrite(view, path, change)
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if raw.startswith(b"\xff") else "-be"
    try:
        text = raw.decode(encoding)
    except UnicodeError as error:
        raise TareError(f"{path} is damaged {encoding.upper()} text. Save it as UTF-8, then try again.") from error
    changed = _BOM * text.startswith(_BOM) + change(text.removeprefix(_BOM))
    return rewriting.rewrite(view, path, lambda _: changed.encode(encoding).decode(errors="surrogateescape"))


def page(text: str) -> tuple[dict[str, Any], str]:
    """The fields of a YAML header, and the text after it. Raises `BadHeader`."""
    if not (header := _HEADER.match(text)):
        return {}, text
    return yaml_header.read(f"---\n{header[1]}"), text[header.end() :]


def words(fields: dict[str, Any], key: str, text: str) -> str:
    """A field of that text's header, unless it is a bare number or date, which Cursor does not take for text."""
    value = string(fields.get(key))
    is_bare = _NUMBER_OR_DATE.fullmatch(value) and re.search(rf"{key}:\s+{re.escape(value)}", text)
    return "" if is_bare else value


def with_field(text: str, key: str, value: str | None) -> str:
    """Also in a header that is indented, in braces or never closed. There, None sets the field to false."""
    header = _HEADER.match(text)
    if not header or _PLAIN_HEADER.match(text):
        return rewriting.with_field(text, key, value)
    import yaml

    try:
        fields = yaml.compose(header[1].encode(errors="replace").decode(), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        return rewriting.with_field(text, key, value)
    if not isinstance(fields, yaml.MappingNode) or not fields.value:
        return text[: header.start(1)] + f"{key}: {value or 'false'}\n" + text[header.end(1) :]
    offset, value = header.start(1), value or "false"
    for name, old in fields.value:
        if name.value == key:
            written = value if old.end_mark.index > old.start_mark.index else f" {value}"
            return text[: offset + old.start_mark.index] + written + text[offset + old.end_mark.index :]
    first = fields.value[0][0].start_mark
    gap = ", " if fields.flow_style else ("\r\n" if "\r\n" in header[0] else "\n") + " " * first.column
    return f"{text[: offset + first.index]}{key}: {value}{gap}{text[offset + first.index :]}"
