"""Strict parsing of JSON, JSON with comments, and TOML."""

import json
import re
from pathlib import Path
from typing import Any, NoReturn

from tare.core.model import limits
from tare.core.model.edits import Syntax
from tare.core.model.errors import Unreadable

_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?'
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/|(/\*.*)", re.S)
_STRING_OR_TRAILING_COMMA = re.compile(rf"({_STRING}|[\[{{]\s*,)|,(?=\s*[\]}}])")


def blank_comments(text: str) -> str:
    """The same length and lines, so that positions still hold."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or found[2] or re.sub(r"[^\r\n]", " ", found[0]), text)


def parse(path: Path, raw: bytes, syntax: Syntax) -> Any:
    """Raises `Unreadable`, with the place but none of the text, which may be secret."""
    try:
        text = raw.decode("utf-8-sig")
        if syntax is Syntax.TOML:
            import tomllib

            data = tomllib.loads(text)
        else:
            data = _parse_json(text, syntax)
        _check_nesting(data)
    except UnicodeDecodeError as error:
        raise Unreadable(path, "it is not UTF-8 text. Save it as UTF-8") from error
    except RecursionError as error:
        raise Unreadable(path, f"it is nested deeper than the limit of {limits.NESTING} levels") from error
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        cause = f"it is not valid JSON at {place} ({error.msg})" if text.strip() else "it is empty, which is not JSON"
        raise Unreadable(path, cause) from error
    except ValueError as error:
        raise Unreadable(path, f"it is not valid {syntax.upper()}: {error}") from error
    return data


def _parse_json(text: str, syntax: Syntax) -> Any:
    if syntax is Syntax.JSONC:
        text = _STRING_OR_TRAILING_COMMA.sub(lambda found: found[1] or " ", blank_comments(text))
    return json.loads(text, parse_constant=_refuse_constant)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _check_nesting(data: object) -> None:
    level = [data]
    for _ in range(limits.NESTING + 1):
        containers = [
            node.values() if isinstance(node, dict) else node for node in level if isinstance(node, dict | list)
        ]
        if not containers:
            return
        level = [child for container in containers for child in container]
    raise RecursionError
