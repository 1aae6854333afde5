"""A document as Markdown, CSV or JSON. The first two have no charts, but for the bars of a single page."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from tare.core.costs.figures import UNKNOWN
from tare.core.report.document import BarChart, Block, Bullets, Cell, Document, Paragraph, Table, Unit

# Whatever could start markup or a link. Underscores inside a word cannot, so tool names stay readable.
_MARKUP = re.compile(r"[\\`*\[\]<>|&#@]|(?<!\w)_+|_+(?!\w)|:(?=//)|(?<=www)\.|[$~](?=.*[$~])", re.IGNORECASE)
_LIST_MARK = re.compile(r"^(?=[-+=](?!\d))|^\d+(?=[.)](?:\s|$))")
_BAR = 40
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")


def as_markdown(document: Document) -> bytes:
    parts = [f"# {_text(document.title)}", _text(document.subtitle)]
    parts.append(
        "\n".join(
            f"- {_text(figure.label)}: **{_text(figure.value)}**" + (f" · {_text(figure.note)}" if figure.note else "")
            for figure in document.figures
        )
    )
    for section in document.sections:
        blocks = [_bars(block) for block in section.blocks if document.one_page and isinstance(block, BarChart)]
        if blocks := [*blocks, *(part for block in section.blocks for part in _markdown_parts(block))]:
            parts += [f"## {_text(section.title)}" if section.title else "---", *blocks]
    return ("\n\n".join(filter(None, parts)) + "\n").encode()


def _text(text: str) -> str:
    escaped = _MARKUP.sub(lambda found: "".join(f"\\{mark}" for mark in found[0]), text.strip())
    return _LIST_MARK.sub(r"\g<0>\\", escaped)


def _bars(chart: BarChart) -> str:
    totals = [sum(series.values[at] or 0 for series in chart.series) for at in range(len(chart.categories))]
    names, longest = max(map(len, chart.categories)), max(totals) or 1
    return "\n".join(
        f"    {name:{names}}  {'█' * round(_BAR * total / longest):░<{_BAR}}  {chart.unit.write(total)}"
        for name, total in zip(chart.categories, totals, strict=True)
    )


def _markdown_parts(block: Block) -> Iterator[str]:
    if isinstance(block, Paragraph):
        yield _text(block.text)
    elif isinstance(block, Bullets):
        yield "\n".join(f"- {_text(item)}" for item in block.items)
    elif isinstance(block, Table):
        if block.title:
            yield f"### {_text(block.title)}"
        rows = [
            [_text(column.title) for column in block.columns],
            ["---" if column.unit is Unit.TEXT else "---:" for column in block.columns],
            *([_text(cell) for cell in block.written(row)] for row in block.rows),
        ]
        if block.total:
            rows.append([f"**{_text(cell)}**" if cell else "" for cell in block.written(block.total)])
        yield "\n".join(f"| {' | '.join(row)} |" for row in rows)


def as_csv(document: Document) -> bytes:
    """A document that holds one table and nothing else gives just that table. Otherwise blank rows part the tables."""
    blocks = [block for section in document.sections for block in section.blocks]
    alone = len(blocks) == 1 and isinstance(blocks[0], Table) and not document.figures
    rows = list(_csv_rows(blocks[0]) if alone else _all_csv_rows(document))
    width = max(map(len, rows))
    text = io.StringIO()
    # Quoting keeps a name with a semicolon in one cell where that is the spreadsheet's separator.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [*map(_csv_cell, row), *[""] * (width - len(row))] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel misreads accents.


def _all_csv_rows(document: Document) -> Iterator[Sequence[Cell]]:
    yield document.title, document.subtitle
    yield from ((figure.label, figure.value, figure.note) for figure in document.figures)
    for section in document.sections:
        for block in section.blocks:
            if isinstance(block, Table):
                yield from ((), (section.title, block.title))
            yield from _csv_rows(block)


def _csv_rows(block: Block) -> Iterator[Sequence[Cell]]:
    if isinstance(block, Paragraph):
        yield from ((), (block.text,))
    elif isinstance(block, Bullets):
        yield from ((), *((item,) for item in block.items))
    elif isinstance(block, Table):
        yield [column.title for column in block.columns]
        yield from block.rows
        if block.total:
            yield block.total


def _csv_cell(cell: Cell) -> str | float:
    if cell is None:
        return UNKNOWN
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) else cell
    return round(cell, 6)


def as_json(document: Document) -> bytes:
    content = {
        "title": document.title,
        "subtitle": document.subtitle,
        **document.data,
        "figures": [vars(figure) for figure in document.figures],
        "sections": [
            {"title": section.title, "blocks": [_json_block(block) for block in section.blocks]}
            for section in document.sections
        ],
    }
    return (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()


def _json_block(block: Block) -> dict[str, Any]:
    if isinstance(block, Paragraph):
        return {"type": "paragraph", "text": block.text}
    if isinstance(block, Bullets):
        return {"type": "list", "items": block.items}
    if isinstance(block, Table):
        columns = [{"title": column.title, "unit": column.unit} for column in block.columns]
        return {"type": "table", "title": block.title, "columns": columns, "rows": block.rows, "total": block.total}
    series = [{"name": one.name, "x": one.x or block.categories, "values": one.values} for one in block.series]
    return {"type": "chart", "title": block.title, "unit": block.unit, "series": series}
