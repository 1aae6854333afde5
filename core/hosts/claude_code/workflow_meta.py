"""Reads the `export const meta = {…}` that opens a workflow's script. The script is never run."""

import re
from collections.abc import Iterator
from typing import Any

from tare.core.model import limits

_GAP = r"(?:\s|//[^\n]*+|/\*.*?\*/)*+"
_OPENING = re.compile(rf"(?:#![^\n]*+)?{_GAP}export\b{_GAP}const\b{_GAP}meta{_GAP}=", re.S)
_STRINGS = r""""(?:[^"\\\n]|\\\r\n|\\.)*+"|'(?:[^'\\\n]|\\\r\n|\\.)*+'|`(?:[^`\\$]|\\.|\$(?!\{))*+`"""
_TOKEN = re.compile(rf"{_GAP}({_STRINGS}|-?[\w$.]+|.)", re.S)
_SCALAR = re.compile(r"true|false|null|-?\.?\d[\w.]*")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-f]{1,6})\}|u([0-9a-f]{4})|x([0-9a-f]{2})|(.))", re.S | re.I)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


def read_meta(script: str) -> dict[str, Any] | None:
    """None unless it is the first statement, and a pure literal. Numbers and booleans are read as None."""
    if (opening := _OPENING.match(script)) is None:
        return None
    tokens = _tokens(script, opening.end())
    try:
        meta = _value(next(tokens), tokens, 0)
    except (ValueError, StopIteration):
        return None
    return meta if isinstance(meta, dict) else None


def _tokens(script: str, at: int) -> Iterator[str]:
    while found := _TOKEN.match(script, at):
        at = found.end()
        yield found[1]


def _value(token: str, rest: Iterator[str], depth: int) -> Any:
    if (text := _string(token)) is not None or _SCALAR.fullmatch(token):
        return text
    if token not in ("{", "[") or depth > limits.NESTING:
        raise ValueError(token)
    end, found = "}" if token == "{" else "]", {}
    while (token := next(rest)) != end:
        key = _string(token) or token
        if end == "}":
            if next(rest) != ":":
                raise ValueError(token)
            token = next(rest)
        found[key] = _value(token, rest, depth + 1)
        if (token := next(rest)) == end:
            break
        if token != ",":
            raise ValueError(token)
    return found if end == "}" else list(found.values())


def _string(token: str) -> str | None:
    if len(token) < 2 or token[0] not in "\"'`":
        return None
    text = _ESCAPE.sub(_unescaped, token[1:-1].replace("\r\n", "\n"))
    # Two escapes may be the halves of one character.
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _unescaped(found: re.Match[str]) -> str:
    return _ESCAPED.get(found[4], found[4]) if found[4] else chr(int(found[1] or found[2] or found[3], 16))
