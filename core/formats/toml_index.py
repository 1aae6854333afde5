"""Where the entries of TOML lists lie, for the two layouts that Tare writes. tomlkit takes long to read a file."""

import json
import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tare.core.formats.values import find
from tare.core.model.edits import Keys

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_HEADER = re.compile(r"^[ \t]*\[", re.M)


@dataclass
class _List:
    """The entries stand one after another from `start`, with `gap` between them. Only tables have a `header`."""

    start: int
    entries: list[str]
    gap: str
    header: str = ""

    def offset(self, position: int) -> int:
        return self.start + sum(map(len, self.entries[:position])) + len(self.gap) * position


class TomlIndex:
    def __init__(self, text: str) -> None:
        self.text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._mixed = text.count("\n") != text.count(self._newline)
        self._lists: dict[Keys, _List] = {}

    def index(self, keys: Keys, members: Any) -> bool:
        if self._mixed or not (members and isinstance(members, list) and all(map(_is_bare, keys))):
            return False
        found = self._tables(keys, members) if isinstance(members[0], dict) else self._line(keys, members)
        if found:
            self._lists[keys] = found
        return bool(found)

    def append(self, keys: Keys, key: str | int, value: Any) -> bool:
        found = self._lists[keys]
        if not (entry := self._written(value, found.header)):
            return False
        end = found.offset(len(found.entries)) - len(found.gap)
        blank = self._newline if found.header and end == len(self.text) else ""
        found.entries[-1] += blank
        found.entries.append(entry)
        self._splice(end, end, blank + found.gap + entry)
        return True

    def remove(self, keys: Keys, position: int) -> bool:
        found = self._lists[keys]
        if position + 1 == len(found.entries):
            return False
        start = found.offset(position)
        self._splice(start, start + len(found.entries.pop(position)) + len(found.gap), "")
        return True

    def _splice(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[end:]
        for other in self._lists.values():
            if other.start > start:
                other.start += len(new) - (end - start)

    def _tables(self, keys: Keys, members: list[Any]) -> _List | None:
        """`[[a.b]]` tables in a row, each with the comments and blank lines that follow it."""
        newline = self._newline
        header = f"[[{'.'.join(map(str, keys))}]]{newline}"
        lines = "\n" + self.text
        start, last = lines.find("\n" + header), lines.rfind("\n" + header)
        if start < 0:
            return None
        following = _HEADER.search(self.text, last + len(header))
        end = following.start() if following else len(self.text)
        rows = self.text[start + len(header) : end].split(header)
        is_regular = len(rows) == len(members) and all(row.endswith(newline) for row in rows)
        # A table below the last entry belongs to it.
        if not is_regular or self.text[end:].lstrip(" \t[").startswith(f"{'.'.join(map(str, keys))}."):
            return None
        return (
            _List(start, [header + row for row in rows], "", header)
            if _holds(self.text[start:end], keys, members)
            else None
        )

    def _line(self, keys: Keys, members: list[Any]) -> _List | None:
        """`name = ["a", "b"]` on one line, under its table's own header."""
        entries = [self._written(member, "") for member in members]
        start = ("\n" + self.text).find(f"\n[{'.'.join(map(str, keys[:-1]))}]{self._newline}")
        if start < 0 or not all(entries):
            return None
        opening = f"\n{keys[-1]} = ["
        line = f"{opening}{', '.join(entries)}]"
        at = self.text.find(line, start)
        if at < 0 or '"""' in self.text[start:at] or not _holds(self.text[start : at + len(line)], keys, members):
            return None
        return _List(at + len(opening), entries, ", ") if _parses(self.text[:start]) else None

    def _written(self, value: Any, header: str) -> str:
        """As tomlkit writes it. Empty for a value that it might write otherwise."""
        if not header:
            is_simple = isinstance(value, bool) or (isinstance(value, str) and value.isprintable())
            return json.dumps(value, ensure_ascii=False) if is_simple else ""
        if not (value and isinstance(value, dict) and all(map(_is_bare, value))):
            return ""
        written = {key: self._written(child, "") for key, child in value.items()}
        lines = "".join(f"{key} = {child}{self._newline}" for key, child in written.items())
        return header + lines if all(written.values()) else ""


def _is_bare(key: object) -> bool:
    return isinstance(key, str) and bool(_BARE_KEY.fullmatch(key))


def _parses(text: str) -> bool:
    """False where the text ends inside a string."""
    if '"""' not in text and "'''" not in text:
        return True
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text) is not None
    return False


def _holds(text: str, keys: Keys, members: list[Any]) -> bool:
    """Whether that part of the file says the list, and has no table beside it."""
    with suppress(tomllib.TOMLDecodeError):
        headers = len(members) if isinstance(members[0], dict) else 1
        found = find(tomllib.loads(text), keys)
        return found == members and len(_HEADER.findall(text)) == headers
    return False
