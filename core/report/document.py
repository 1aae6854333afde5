"""A report in no particular format. Every string is plain text: each format escapes it, masks it and shortens paths."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from tare.core.costs import figures
from tare.core.report.palette import Colour

Cell = str | int | float | None
"""None is unknown, and "" does not apply. A string in a column of numbers is shown as it is."""


class Unit(StrEnum):
    TEXT = "text"
    COUNT = "count"  # 28,358
    COMPACT = "compact"  # 13.1 M
    NUMBER = "number"  # 5.25
    PERCENT = "percent"  # 0.27 is 27%
    MONEY = "money"  # $12.40

    def write(self, cell: Cell, signed: bool = False) -> str:
        if isinstance(cell, str):
            return cell
        written: str = getattr(figures, Unit.NUMBER if self is Unit.TEXT else self)(cell, signed)
        return written


@dataclass(frozen=True)
class Figure:
    """A headline figure, already written out."""

    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Column:
    """Text of over `longest` characters loses its middle when it is written, and so only after it has been masked."""

    title: str
    unit: Unit = Unit.TEXT
    signed: bool = False
    longest: int = 0

    def write(self, cell: Cell) -> str:
        text, half = self.unit.write(cell, self.signed), self.longest // 2
        return f"{text[:half]}…{text[1 - half :]}" if 0 < self.longest < len(text) else text


@dataclass(frozen=True)
class Table:
    """`colours` puts a swatch before each row."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    total: Sequence[Cell] | None = None
    title: str = ""
    colours: Sequence[Colour | None] = ()

    def written(self, row: Sequence[Cell]) -> list[str]:
        return [column.write(cell) for column, cell in zip(self.columns, row, strict=True)]

    def printed(self) -> tuple[list[str], list[list[str]], str]:
        """The titles, the rows with the total, and `<` or `>` for each column."""
        rows = [*self.rows, *([self.total] if self.total else [])]
        sides = "".join("<" if column.unit is Unit.TEXT else ">" for column in self.columns)
        return [column.title for column in self.columns], list(map(self.written, rows)), sides


@dataclass(frozen=True)
class Series:
    """One value per category, or per `x` in a line chart. Without a colour it gets the palette's next."""

    name: str
    values: Sequence[float | None]
    colour: Colour | None = None
    x: Sequence[float] = ()
    joined: bool = True  # False draws points alone.


@dataclass(frozen=True)
class BarChart:
    """Horizontal bars suit a few long names; upright ones suit many short ones, such as days."""

    title: str
    categories: Sequence[str]
    series: Sequence[Series]
    unit: Unit = Unit.COMPACT
    stacked: bool = True
    horizontal: bool = False


@dataclass(frozen=True)
class LineChart:
    """Give either `categories`, evenly spaced, or an `x` for each series."""

    title: str
    series: Sequence[Series]
    categories: Sequence[str] = ()
    unit: Unit = Unit.COMPACT
    x_title: str = ""
    x_unit: Unit = Unit.NUMBER


Chart = BarChart | LineChart
Block = Paragraph | Bullets | Table | Chart


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    """`data` is for scripts: its keys lead the JSON file. It holds only JSON's own types.

    `brief` is what a reader gets unless they ask for it in full. A section with no title is a footnote.
    """

    title: str
    subtitle: str = ""
    figures: Sequence[Figure] = ()
    sections: Sequence[Section] = ()
    data: Mapping[str, Any] = field(default_factory=dict)
    brief: "Document | None" = None
    one_page: bool = False


def joints(text: str) -> list[str]:
    """The text in pieces between which a line may end: after a space or a separator, or before a capital."""
    return re.split(r"(?<=[\s_/\\:@-])(?![\s_/\\:@-])|(?<=[a-z]\.)(?=\w)|(?<=[a-z]{2})(?=[A-Z][a-z])", text)
