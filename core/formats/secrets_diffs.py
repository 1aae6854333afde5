"""A settings file as a diff may show it. Nothing is shown for looking harmless: only for being known to be."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from tare.core.formats.secrets_known import MASK
from tare.core.formats.secrets_reading import risky_header

LEFT_OUT = "…"

_RISKY_KEY = re.compile(
    r"^(?:env|environment|args|url|httpUrl|command|userConfig|options|set|query_params|notify|pin|pat|pwd)$"
    r"|headers|auth|helper|key$|token(?!s|_limit)|secret|pass|credential|cookie",
    re.I,
)
# An item's name may look like a risky key, as in `"plugin-authoring": "off"`, which must not hide every switch.
_NEVER_SECRET = {"", "true", "false", "null", "on", "off", "name-only", "user-invocable-only"}
_PLAIN_NAME = re.compile(r"[\w.:@/*-]+(?:\([\w.:@/*~-]+\))?")
# Valid JSON has no `#` or `'` outside strings, and valid TOML no `//`, so one reading serves both.
_TOKEN = re.compile(
    r"(?P<comment>(?:#|//)[^\r\n]*|/\*.*?(?:\*/|\Z))"
    r'|(?P<string>"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"|\'[^\'\n]*\')'
    r"|(?P<open>[\"'][^\r\n]*)"
    r"|(?P<bare>(?:[^\s\"'{}\[\],:=#/]|/(?![/*]))+)",
    re.S,
)
_AFTER_KEY = re.compile(r"\s*[:=]|[ \t]*\.")
_TABLE_HEADER = re.compile(r"""[ \t]*\[\[?(?:[ \t]*(?:[\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*\.)*[ \t]*""")
_BROKEN_KEY = re.compile(r'(?:^[ \t]*|[{,][ \t]*)("[A-Za-z_$][A-Za-z_-]{0,40}")[ \t]*:', re.M)
_HASH_COMMENT = re.compile(r"(?:^|(?<=\s))#[^\r\n]*", re.M)


def keys_and_names(text: str, data: object, edited: object) -> str:
    """`data` is None for a file that does not parse: then only its outline is left."""
    values = list(_scalars(data, False))
    wanted = {value for value, _ in _scalars(edited, False)}
    shown = {value for value, _ in values if value in wanted or not isinstance(value, str) or _is_name(value)}
    shown = shown - {value for value, risky in values if risky} | _NEVER_SECRET
    keys = set(_keys(data))
    words = {word for key in keys for word in re.findall(r"\w+", key)}
    outline = {found.start(1) for found in _BROKEN_KEY.finditer(text)} if data is None else ()

    def is_key(found: re.Match[str]) -> bool:
        if _AFTER_KEY.match(text, found.end()):
            return True
        before = max(0, found.start() - 400)
        return bool(_TABLE_HEADER.fullmatch(text, text.rfind("\n", before, found.start()) + 1, found.start()))

    def hide(found: re.Match[str]) -> str:
        token = found[0]
        if found.lastgroup == "comment":
            return _without_text(token)
        if found.lastgroup == "open":
            return token[0] + MASK
        value = _value(token)
        if value in shown or found.start() in outline:
            return token
        if found.lastgroup == "bare":
            is_key_part = data is not None and words.issuperset(re.findall(r"\w+", token))
            return token if is_key_part else MASK
        return token if value in keys and is_key(found) else f'"{MASK}"'

    return _TOKEN.sub(hide, text)


def without_comments(text: str, is_settings: bool) -> str:
    """For YAML and `.env` files, and for the header of a page that defines servers or hooks."""
    part = text if is_settings else risky_header(text)
    return _HASH_COMMENT.sub(f"# {LEFT_OUT}", part) + text[len(part) :]


def _without_text(comment: str) -> str:
    if comment.startswith("/*"):
        return f"/* {LEFT_OUT}" + "\n" * comment.count("\n") + " */"
    return f"{'#' if comment.startswith('#') else '//'} {LEFT_OUT}"


def _is_name(value: str) -> bool:
    return bool(_PLAIN_NAME.fullmatch(value)) and not re.search(r":[^:]*@", value)


def _value(token: str) -> object:
    with suppress(ValueError):
        if token not in ("true", "false", "null"):
            return json.loads(token)
    return token.strip("\"'")


def _scalars(data: object, risky: bool) -> Iterator[tuple[object, bool]]:
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _scalars(value, risky or bool(_RISKY_KEY.search(key)))
    elif isinstance(data, list):
        for value in data:
            yield from _scalars(value, risky)
    elif isinstance(data, str | int | float) and not isinstance(data, bool):
        yield data, risky and (isinstance(data, str) or abs(data) > 999)


def _keys(data: object) -> Iterator[str]:
    if isinstance(data, dict):
        yield from data
    for value in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _keys(value)
