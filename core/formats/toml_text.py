"""Changes the text of valid TOML through tomlkit, which keeps comments and layout."""

import re
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array, InlineTable

from tare.core.model.edits import Keys


def set_value(text: str, keys: Keys, value: Any) -> str:
    """The parent must exist. An index one past the end appends."""
    header = f"[[{'.'.join(map(str, keys[:-1]))}]]"
    headers = [line.strip() for line in text.splitlines() if line.lstrip().startswith("[")]
    ends_with_array = headers[-1:] == [header] and headers.count(header) == keys[-1] and text.endswith("\n")
    if ends_with_array and _is_flat(value):
        # One more table there needs no parse, which in a long file takes longer than a tick may.
        return _with_newlines_of(text, f"{text}\n{header}\n{tomlkit.dumps(value)}")
    document = tomlkit.parse(text)
    parent, inline = _parent(document, keys)
    item = _inline(value) if inline else value
    if isinstance(keys[-1], int) and keys[-1] == len(parent):
        parent.append(item)
    else:
        parent[keys[-1]] = item
    return _with_newlines_of(text, document.as_string())


def remove_value(text: str, keys: Keys) -> str:
    document = tomlkit.parse(text)
    del _parent(document, keys)[0][keys[-1]]
    changed = document.as_string()
    # tomlkit leaves behind the blank line that stood before a last table.
    if changed.strip() and not text.endswith(("\n\n", "\n\r\n")):
        changed = re.sub(r"(\r?\n)(?:\r?\n)+\Z", r"\1", changed)
    return _with_newlines_of(text, changed)


def _parent(document: Any, keys: Keys) -> tuple[Any, bool]:
    inline = False
    for key in keys[:-1]:
        document = document[key]
        inline |= isinstance(document, InlineTable | Array) and not isinstance(document, AoT)
    return document, inline


def _is_flat(value: Any) -> bool:
    return isinstance(value, dict) and not any(isinstance(child, dict | list) for child in value.values())


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(child) for key, child in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(_inline(child) for child in value)
        return array
    return value


def _with_newlines_of(original: str, changed: str) -> str:
    """tomlkit ends new lines with LF whatever the file uses."""
    only_crlf = "\r\n" in original and not re.search(r"(?<!\r)\n", original)
    return re.sub(r"(?<!\r)\n", "\r\n", changed) if only_crlf else changed
