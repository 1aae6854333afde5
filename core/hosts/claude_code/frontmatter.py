"""Frontmatter as Claude Code reads it: YAML, with a second try at what people commonly get wrong."""

import codecs
import re
from pathlib import Path
from typing import Any, NamedTuple

from tare.core.formats.view import View

_OPENING = re.compile(r"---\s*\n")
_CLOSING = re.compile(r"---(?:\s*\n|\s*)?")
_FIELD = re.compile(r"([A-Za-z_-]+):\s+([^\r\n]+)")
_PLAIN_FIELD = re.compile(r"([A-Za-z_-]+): +([^\W_](?:[^:#\r\n]|:(?=\S)|(?<=\S)#)*+)\r?")
_NEEDS_QUOTES = re.compile(r"[{}\[\]*&#!|>%@`]|: ")
_CLOSING_COMMENT = re.compile(r"""(?<=["'\]])[ \t]+#.*""")
_NULLS = ("", "~", "null", "Null", "NULL")
# The fast parser recurses in C, where a deep enough header would crash the process.
_FAST_PARSER_CHARS = 5_000


class Page(NamedTuple):
    """Scalars stay text. A `fault` says why a header is there and none of it counts."""

    fields: dict[str, Any]
    body: str
    fault: str | None = None

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) and value not in _NULLS else ""

    def words(self, key: str) -> list[str]:
        value = self.fields.get(key)
        return [entry for entry in value if isinstance(entry, str)] if isinstance(value, list) else [self.text(key)]

    @property
    def paths(self) -> list[str]:
        """The patterns that it waits for; none where it always applies."""
        if "paths" not in self.fields:
            return []
        patterns = [part.strip() for entry in self.words("paths") for part in re.split(r",(?![^{]{0,200}})", entry)]
        patterns = [pattern for pattern in patterns if pattern.removesuffix("/**")]
        return patterns if any(pattern.removesuffix("/**") != "**" for pattern in patterns) else []


def load_page(view: View, path: Path, older: bool) -> Page | None:
    if (text := view.text(path)) is None:
        return None
    if older and (view.read(path) or b"").startswith(codecs.BOM_UTF8 + b"---"):
        return Page({}, text, "this version finds no frontmatter after a byte-order mark")
    return read_page(text, older)


def header_span(text: str) -> slice | None:
    """The header ends at the next three dashes, even in the middle of a line."""
    opening = _OPENING.match(text)
    return slice(opening.end(), end) if opening and (end := text.find("---", opening.end())) >= 0 else None


def read_page(text: str, older: bool = False) -> Page:
    if not (span := header_span(text)) or not (closing := _CLOSING.match(text, span.stop)):
        return Page({}, text)
    header, body = text[span], text[closing.end() :]
    plain = [_PLAIN_FIELD.fullmatch(line) for line in header.split("\n") if line.strip()]
    if all(plain):
        return Page({field[1]: field[2].rstrip(" \t") for field in plain if field}, body)
    fields = _parse(header)
    if fields is None:
        # Older versions mend no line that ends in CRLF.
        fields = _parse("\n".join(_repaired(line, older) for line in re.split("\n" if older else "\r?\n", header)))
    fault = "its frontmatter is not valid YAML" if fields is None else None
    return Page(fields if isinstance(fields, dict) else {}, body, fault)


def _parse(source: str) -> object:
    """None where it is not YAML."""
    import yaml

    fast = len(source) <= _FAST_PARSER_CHARS and yaml.__with_libyaml__
    try:
        return yaml.load(source, yaml.CBaseLoader if fast else yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError, ValueError):
        return None


def _repaired(line: str, older: bool) -> str:
    if not (field := _FIELD.fullmatch(line)):
        return re.sub(r"^\t+", lambda tabs: "  " * len(tabs[0]), line)
    key, value = field.groups()
    bare = value if older else _CLOSING_COMMENT.sub("", value)
    quoted = any(text[0] in "\"'" and text[0] == text[-1] for text in (value, bare))
    if quoted or not _NEEDS_QUOTES.search(value) or (bare[0] + bare[-1] == "[]" and isinstance(_parse(bare), list)):
        return line
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return f'{key}: "{escaped}"'
