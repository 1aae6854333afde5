"""The text of the `mcpServers` object, so that an entry can go back where it was, spelled as it was."""

import json
import re
from typing import NamedTuple

KEY = "mcpServers"

_DECODER = json.JSONDecoder()
_NEXT = re.compile(r"[\s,:]*")


class Member(NamedTuple):
    name: str
    start: int
    value: int
    end: int


class Layout(NamedTuple):
    """The members lie between `start` and `end`, which are just inside the braces."""

    start: int
    end: int
    members: list[Member]

    def gap(self, text: str) -> str | None:
        """What stands between two members."""
        return text[self.members[0].end : self.members[1].start] if len(self.members) > 1 else None

    def named(self, name: str) -> Member:
        return next(member for member in reversed(self.members) if member.name == name)


def of_servers(text: str) -> Layout:
    """For valid JSON in which `mcpServers` is an object."""
    return _object(text, _object(text, text.index("{")).named(KEY).value)


def _object(text: str, brace: int) -> Layout:
    members = []
    position = _skip(text, brace + 1)
    while text[position] != "}":
        name, after_name = _DECODER.raw_decode(text, position)
        value = _skip(text, after_name)
        members.append(Member(name, position, value, _DECODER.raw_decode(text, value)[1]))
        position = _skip(text, members[-1].end)
    return Layout(brace + 1, position, members)


def _skip(text: str, position: int) -> int:
    found = _NEXT.match(text, position)
    return found.end() if found else position
