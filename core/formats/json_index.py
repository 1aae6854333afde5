"""Where the members of JSON containers start, so that `json_text` need read only those beside a change."""

from bisect import bisect_right
from typing import Any

from tare.core.formats import json_text
from tare.core.formats.json_text import Container
from tare.core.model.edits import Keys


class JsonIndex:
    def __init__(self, text: str) -> None:
        self.text = text
        code = json_text.without_comments(text)
        self._code = None if code == text else code
        # For each container: its opening bracket, the start of each member, and its closing bracket.
        self._places: dict[Keys, list[int]] = {}

    def index(self, keys: Keys, members: Any) -> bool:
        found = json_text.container_at(self._code or self.text, keys)
        self._places[keys] = [found.start, *(member.start for member in found.members), found.close]
        return len(found.members) == len(members)  # Else a key is written twice.

    def append(self, keys: Keys, key: str | int, value: Any) -> bool:
        places = self._places[keys]
        if len(places) < 3 or not (last := self._around(places, len(places) - 2, len(places) - 1)):
            return False
        start, end = places[-2:]
        self._become(json_text.appended(self.text, self._code or self.text, last, key, value), start, end)
        members = json_text.members_from(self._code or self.text, start, isinstance(key, str))
        places.insert(-1, list(members)[-1].start)
        return True

    def remove(self, keys: Keys, position: int) -> bool:
        places, own = self._places[keys], position + 1
        first = max(own - 1, 1)
        if len(places) < 4 or not (near := self._around(places, first, min(own + 2, len(places) - 1))):
            return False
        start, end = places[own - 1], places[own + 1]
        del places[own]
        self._become(json_text.cut(self.text, near, near.members[own - first]), start, end)
        return True

    def _around(self, places: list[int], first: int, end: int) -> Container | None:
        """The container, as if it had only those members. None where a comment stands among them."""
        code, span = self._code or self.text, slice(places[first - 1], places[end])
        if code[span] != self.text[span]:
            return None
        members = json_text.members_from(code, places[first], code[places[0]] == "{")
        return Container(places[0], places[-1], [next(members) for _ in range(first, end)])

    def _become(self, text: str, start: int, end: int) -> None:
        """Takes a text that differs only between `start` and `end`."""
        moved, self.text = len(text) - len(self.text), text
        if self._code:
            self._code = self._code[:start] + text[start : end + moved] + self._code[end:]
        for places in self._places.values():
            later = bisect_right(places, end - 1)
            places[later:] = [place + moved for place in places[later:]]
