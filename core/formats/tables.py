"""The one reader of users' CSV files, as people and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TypeVar

from tare.core.formats.cells import Notation, truth
from tare.core.formats.files import read_file
from tare.core.model.errors import TareError, Unreadable

T = TypeVar("T")

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.I)
_ROWS_ABOVE_HEADER = 50
_NO_VALUE = {"", "-", "–", "—", "n/a", "na", "#n/a", "nan", "null", "none", "unknown"}
_ALONE = Notation()


class BadRow(TareError):
    """One row cannot be read. The message starts with its line."""


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """`Total Tokens`, `total_tokens` and `totalTokens` are one column."""
    return re.sub(r"[\W_]+", "", name.casefold())


def plain_cell(text: str) -> str:
    """Names that look alike are alike, whichever accents, spaces or digits the keyboard gave."""
    return unicodedata.normalize("NFKC", text).strip()


@dataclass(frozen=True)
class Row:
    """Columns are asked for in any spelling. A missing or empty cell is None; a wrong one raises `BadRow`."""

    line: int
    cells: Mapping[str, str]
    notations: Mapping[str, Notation]

    def has(self, column: str) -> bool:
        return column_key(column) in self.cells

    def text(self, column: str) -> str:
        return self.cells.get(column_key(column), "")

    def number(self, column: str) -> float | None:
        return self._read(column, Notation.number)

    def count(self, column: str) -> int | None:
        """Rounded to a whole number, which may not be negative."""
        return self._read(column, _count)

    def moment(self, column: str) -> datetime | None:
        """Without a time zone where the cell names none."""
        return self._read(column, Notation.moment)

    def truth(self, column: str) -> bool | None:
        return self._read(column, lambda _, text: truth(text))

    def bad(self, reason: str) -> BadRow:
        return BadRow(f"line {self.line}: {reason}.")

    def _read(self, column: str, reader: Callable[[Notation, str], T]) -> T | None:
        text = self.text(column)
        if text.casefold() in _NO_VALUE:
            return None
        if column.endswith("_ms"):
            text = text.removesuffix("ms").strip()
        try:
            return reader(self.notations.get(column_key(column), _ALONE), text)
        except ValueError as error:
            raise self.bad(f"{column} {text[:40]!r} {error}") from error


@dataclass(frozen=True)
class Table:
    """`skipped` has a message, with its line, for each row that does not fit the header."""

    columns: frozenset[str]
    rows: tuple[Row, ...]
    skipped: tuple[str, ...]

    def has(self, column: str) -> bool:
        return column_key(column) in self.columns


def read_text(path: Path) -> str:
    """A file that the user has named, so a missing one is an error too."""
    raw = read_file(path)
    if raw is None:
        raise Unreadable(path, "there is no such file")
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Unreadable(path, "it is a workbook or an archive. Save the sheet as CSV UTF-8")
    try:
        text = raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise Unreadable(path, f"it is not UTF-8 text (line {line}). Save it as UTF-8") from error
    if "\0" in text:
        raise Unreadable(path, "it is not UTF-8 text. Save it as UTF-8")
    return text


def read_table(path: Path, known: Collection[str]) -> Table:
    """The header is the row, near the top, that names most of the `known` columns, and at least two."""
    table = parse_table(path, read_text(path), known)
    if table is None:
        raise Unreadable(path, f"it has no header row with columns such as {', '.join(islice(known, 4))}")
    return table


def parse_table(path: Path, text: str, known: Collection[str]) -> Table | None:
    """None where there is no header. `path` only names the text in messages."""
    lines = io.StringIO(text, newline="").readlines()
    wanted = set(map(column_key, known))
    declared = _SEPARATOR_LINE.fullmatch(lines[0]) if lines else None
    candidates = [
        (len(wanted.intersection(map(column_key, cells))), -line, separator, cells)
        for separator in (declared[1] if declared and declared[1] in _SEPARATORS else _SEPARATORS)
        for line, cells in islice(_records(lines, 0, separator), _ROWS_ABOVE_HEADER)
        if cells
    ]
    if not candidates or max(candidates)[0] < 2:
        return None
    _, before, separator, names = max(candidates)
    header = [column_key(name) for name in names]
    if twice := [name for name, key in zip(names, header, strict=True) if key in wanted and header.count(key) > 1]:
        raise Unreadable(path, f"line {-before} has two columns called {twice[0]!r}. Remove or rename one")
    return _table(header, islice(_records(lines, -before - 1, separator), 1, None), separator)


def _table(header: list[str], records: Iterator[tuple[int, list[str] | None]], separator: str) -> Table:
    rows: list[Row] = []
    skipped = []

    def column(key: str) -> Iterator[str]:
        yield from (row.cells[key] for row in rows)

    # Where semicolons or tabs separate the cells, either mark may be the decimal one.
    notations = {key: Notation(column(key), "." if separator == "," else None) for key in header}
    for line, cells in records:
        if cells is None:
            skipped.append(f"line {line}: a quotation mark is not closed, or a cell is too long.")
        elif any(cells[len(header) :]):
            skipped.append(f"line {line}: it has {len(cells)} cells, but the header has {len(header)}.")
        elif not all(key == column_key(cell) for key, cell in zip(header, cells, strict=False)):
            rows.append(Row(line, dict(zip(header, cells + [""] * len(header), strict=False)), notations))
    return Table(frozenset(header), tuple(rows), tuple(skipped))


def _records(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each row that is not blank, with its first line. A broken one is None, and costs only that line."""
    while start < len(lines):
        base = start
        rest = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if any(cells := list(map(plain_cell, cells))):
                    yield start + 1, cells
                start = base + reader.line_num
        except csv.Error:
            yield start + 1, None
            start += 1


def _count(notation: Notation, text: str) -> int:
    value = notation.number(text, whole=True)
    if not 0 <= value < 2**53:
        raise ValueError("is negative" if value < 0 else "is too large")
    return round(value)
