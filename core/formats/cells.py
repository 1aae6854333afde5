"""Numbers, dates and truth values as people and spreadsheets write them. Each reader raises `ValueError`."""

import math
import re
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone
from functools import cached_property

_DECORATION = re.compile(r"[\s'’$€£]|USD")
_PLAIN = re.compile(r"[+-]?\d+", re.ASCII)
_NUMBER_WITH = {
    ".": re.compile(r"[+-]?(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d+|(?=\.\d))(?:\.\d*)?(?:[eE][+-]?\d+)?", re.ASCII),
    ",": re.compile(r"[+-]?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+|(?=,\d))(?:,\d*)?(?:[eE][+-]?\d+)?", re.ASCII),
}
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2\d{2,4}\b")
_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)")  # dateutil would take GMT+2 for two hours behind.
_TRUE = {"true", "yes", "y", "1", "ok", "wahr", "vrai", "verdadero", "vero"}
_FALSE = {"false", "no", "n", "0", "falsch", "faux", "falso"}


def _readings(text: str) -> dict[str, float]:
    """The value under each decimal mark with which the text is a number."""
    bare = _DECORATION.sub("", text).replace("−", "-")
    return {
        mark: float(bare.replace("," if mark == "." else ".", "").replace(mark, "."))
        for mark, pattern in _NUMBER_WITH.items()
        if pattern.fullmatch(bare)
    }


class Notation:
    """How one column is written. Its other cells settle what `1.234` or `01/02/2026` alone cannot."""

    def __init__(self, cells: Iterable[str] = (), usual_mark: str | None = ".") -> None:
        self._source = cells
        self._usual_mark = usual_mark

    @cached_property
    def _cells(self) -> set[str]:
        return set(self._source)

    @cached_property
    def _mark(self) -> str | None:
        marks = {next(iter(found)) for found in map(_readings, self._cells) if len(found) == 1}
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def _day_first(self) -> bool | None:
        dates = [(int(found[1]), int(found[3])) for found in map(_DAY_AND_MONTH.match, self._cells) if found]
        orders = {first > 12 for first, second in dates if (first > 12) != (second > 12)}
        return orders.pop() if len(orders) == 1 else None

    def number(self, text: str, whole: bool = False) -> float:
        """In a column of `whole` things, a mark before exactly three digits separates thousands."""
        found = {".": float(text)} if _PLAIN.fullmatch(text) else _readings(text)
        if not found or not all(map(math.isfinite, found.values())):
            raise ValueError("is not a number")
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        if self._mark:
            return found[self._mark]
        if whole:
            return max(found.values(), key=abs)
        if self._usual_mark:
            return found[self._usual_mark]
        raise ValueError(f"could be {found['.']:g} or {found[',']:g}. Write it without a thousands separator")

    def moment(self, text: str) -> datetime:
        """Without a time zone where the text names none."""
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            return self._spelled_moment(text)

    def _spelled_moment(self, text: str) -> datetime:
        from dateutil import parser

        day_first = False
        if (found := _DAY_AND_MONTH.match(text)) and int(found[1]) != int(found[3]):
            if max(int(found[1]), int(found[3])) > 12:
                day_first = int(found[1]) > 12
            elif self._day_first is None and found[2] != ".":
                raise ValueError("could have the day or the month first. Write dates as YYYY-MM-DD")
            else:
                day_first = self._day_first is not False
        text = _BEFORE_OFFSET.sub("", text)
        try:
            # dateutil fills what is missing from the default, so two defaults show up a partial date.
            one, other = (
                parser.parse(text, default=datetime(year, part, part), dayfirst=day_first, tzinfos=_zone)
                for year, part in ((2000, 1), (2004, 3))
            )
            if one == other:
                return one
        except _NamedZone as zone:
            raise ValueError(f"has the time zone {zone}, which is not clear. Write an offset such as +02:00") from None
        except (ValueError, OverflowError):
            pass
        raise ValueError("is not a date. Write it as YYYY-MM-DD HH:MM:SS")


class _NamedZone(Exception):
    pass


def _zone(name: str | None, offset: int | None) -> timezone | None:
    """A name such as CST stands for several zones, and dateutil would drop it or take this computer's."""
    if name and offset is None:
        raise _NamedZone(name)
    return None if offset is None else timezone(timedelta(seconds=offset))


def truth(text: str) -> bool:
    if text.casefold() not in _TRUE | _FALSE:
        raise ValueError("is neither true nor false")
    return text.casefold() in _TRUE
