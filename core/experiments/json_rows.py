"""JSON and JSON Lines as rows, each with its line, so that they are read and blamed as CSV's are."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tare.core.formats import documents
from tare.core.formats.tables import Row, Table, column_key, plain_cell
from tare.core.model.edits import Syntax
from tare.core.model.errors import Unreadable

_WHOLE_OBJECT_FIRST = re.compile(r"[^\[{]*\{.*\}[ \t]*$", re.M)
_STRING_BRACE_OR_BREAK = re.compile(r'"(?:[^"\\]|\\.)*+"|[{\n]')


def parse_rows(path: Path, text: str) -> Table:
    """A list of objects, one object, one on each line, or an object that holds them as `runs`."""
    try:
        rows, skipped = _document(path, text, 1)
    except Unreadable:
        rows, skipped = _lines(path, text)
        if not rows or not _WHOLE_OBJECT_FIRST.match(text):
            raise
    return Table(frozenset(key for row in rows for key in row.cells), tuple(rows), tuple(skipped))


def _lines(path: Path, text: str) -> tuple[list[Row], list[str]]:
    rows, skipped = [], []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            found, problems = _document(path, line, number) if line.strip() else ([], [])
        except Unreadable:
            found, problems = [], [f"line {number}: it is not valid JSON."]
        rows += found
        skipped += problems
    return rows, skipped


def _document(path: Path, text: str, first_line: int) -> tuple[list[Row], list[str]]:
    data = documents.parse(path, text.encode(errors="replace"), Syntax.JSONC)
    # Objects open in the text in the order in which a walk meets them.
    line_of = dict(zip(map(id, _objects(data)), _openings(documents.blank_comments(text), first_line), strict=False))
    if isinstance(data, dict):
        data = next((value for key, value in data.items() if column_key(key) in ("runs", "llmstatsv1")), data)
    entries = data if isinstance(data, list) else [data]
    rows = [Row(line_of[id(entry)], _cells(entry), {}) for entry in entries if isinstance(entry, dict)]
    others = [number for number, entry in enumerate(entries, 1) if not isinstance(entry, dict)]
    return rows, [f"line {first_line}: entry {number} is not an object." for number in others]


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(child)


def _openings(text: str, line: int) -> Iterator[int]:
    for token in _STRING_BRACE_OR_BREAK.finditer(text):
        line += token[0] == "\n"
        if token[0] == "{":
            yield line


def _cells(entry: dict[str, Any]) -> dict[str, str]:
    """An inner object, such as the API's `usage`, lends its members to the row."""
    inner = {key: value for child in entry.values() if isinstance(child, dict) for key, value in child.items()}
    return {column_key(key): _cell(value) for key, value in (inner | entry).items()}


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6f}"  # With three decimals it could pass for thousands.
    return "" if value is None else plain_cell(str(value).encode(errors="replace").decode())
