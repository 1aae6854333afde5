"""A document as a PDF."""

import io
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any
from xml.sax.saxutils import escape

from reportlab import platypus
from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_LEFT, TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas

from tare.core.report import drawing, lettering
from tare.core.report.document import Block, Bullets, Chart, Document, Figure, Paragraph, Table, Unit, joints
from tare.core.report.lettering import BOLD, REGULAR

_INK, _MUTED, _RULE, _CARD, _ACCENT = map(HexColor, ("#1b2230", "#5d6779", "#e3e6ec", "#f4f5f8", "#0067a3"))
_MARGIN = 50
_WIDTH = A4[0] - 2 * _MARGIN
_PADDING = 5
_SWATCH = 12

_BODY = ParagraphStyle("body", fontName=REGULAR, fontSize=9.5, leading=14, textColor=_INK, spaceAfter=6)
_NOTE = ParagraphStyle("note", _BODY, fontSize=8, leading=11, textColor=_MUTED, spaceAfter=0)
_BRAND = ParagraphStyle("brand", _NOTE, fontName=BOLD, textColor=_ACCENT)
_TITLE = ParagraphStyle("title", _BODY, fontName=BOLD, fontSize=22, leading=27, spaceAfter=2)
_SUBTITLE = ParagraphStyle("subtitle", _BODY, textColor=_MUTED, spaceAfter=14)
_HEADING = ParagraphStyle("heading", _BODY, fontName=BOLD, fontSize=13, leading=17, spaceBefore=18)
_CAPTION = ParagraphStyle("caption", _NOTE, fontName=BOLD, spaceBefore=6, spaceAfter=6)
_BULLET = ParagraphStyle("bullet", _BODY, leftIndent=12, spaceAfter=3)
_VALUE = ParagraphStyle("value", _BODY, fontName=BOLD, fontSize=15, leading=21, spaceAfter=0)
_CELL = ParagraphStyle("cell", _BODY, fontSize=8.5, leading=11, spaceAfter=0)
_NAMED = ParagraphStyle("named", _CELL, leftIndent=_SWATCH)


def as_pdf(document: Document) -> bytes:
    story: list[platypus.Flowable] = [_text("TARE", _BRAND), _text(document.title, _TITLE)]
    story.append(_text(document.subtitle, _SUBTITLE))
    figures = document.figures
    abreast = 3 if len(figures) % 4 in (1, 2) and len(figures) > 4 else 4
    story += [_cards(figures[start : start + abreast], not start) for start in range(0, len(figures), abreast)]
    for section in document.sections:
        opens_with_chart = bool(section.blocks) and isinstance(section.blocks[0], Chart)
        story += [] if document.one_page else [platypus.CondPageBreak(240 if opens_with_chart else 110)]
        story.append(_text(section.title, _HEADING) if section.title else platypus.Spacer(0, 12))
        style = _BODY if section.title else _NOTE
        story += [flowable for block in section.blocks for flowable in _flowables(block, style)]
    if document.one_page:
        story = [platypus.KeepInFrame(0, 0, story, mode="shrink")]

    def foot(canvas: Canvas, _: object) -> None:
        if document.one_page:
            canvas.setFillColor(_ACCENT)
            canvas.rect(0, A4[1] - 6, A4[0], 6, stroke=0, fill=1)
            return
        canvas.setFillColor(_MUTED)
        _write(canvas, _MARGIN, 28, document.title, REGULAR, 7.5, "start")
        _write(canvas, _MARGIN + _WIDTH, 28, str(canvas.getPageNumber()), REGULAR, 7.5, "end")

    file = io.BytesIO()
    edge = _MARGIN - 6  # The page's frame adds 6 points of its own.
    margins: dict[str, Any] = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), edge)
    template = platypus.SimpleDocTemplate(file, pagesize=A4, title=document.title, author="Tare", **margins)
    template.build(story, onFirstPage=foot, onLaterPages=foot)
    return file.getvalue()


def _markup(text: str, font: str) -> str:
    return "".join(
        escape(piece) if name == font else f'<font name="{name}">{escape(piece)}</font>'
        for name, piece in lettering.runs(text, font)
    )


def _text(text: str, style: ParagraphStyle, bullet: str | None = None) -> platypus.Paragraph:
    return platypus.Paragraph(_markup(text, style.fontName), style, bullet)


def _wrapped(text: str, width: float) -> str:
    """A cell's markup. By itself reportlab would cut a long name at any letter."""
    lines = [""]
    for piece in joints(text):
        if lines[-1] and lettering.width((lines[-1] + piece).rstrip(), REGULAR, _CELL.fontSize) > width:
            lines.append("")
        lines[-1] += piece
    return "<br/>".join(_markup(line, REGULAR) for line in lines)


def _write(canvas: Canvas, x: float, y: float, text: str, font: str, size: float, anchor: str) -> None:
    line = canvas.beginText(x - lettering.width(text, font, size) * {"start": 0, "middle": 0.5, "end": 1}[anchor], y)
    for name, piece in lettering.runs(text, font):
        line.setFont(name, size)
        line.textOut(piece)
    canvas.drawText(line)


def _flowables(block: Block, style: ParagraphStyle) -> Iterator[platypus.Flowable]:
    if isinstance(block, Paragraph):
        yield _text(block.text, style)
    elif isinstance(block, Bullets):
        yield from (_text(item, _BULLET, "•") for item in block.items)
    elif isinstance(block, Table):
        if block.title:
            yield from (platypus.CondPageBreak(80), _text(block.title, _CAPTION))
        yield _table(block)
    elif block.title:
        yield platypus.KeepTogether([_text(block.title, _CAPTION), _Picture(block), platypus.Spacer(0, 8)])
    else:
        yield from (platypus.Spacer(0, 4), _Picture(block))


def _cards(figures: Sequence[Figure], leading: bool) -> platypus.Table:
    cards = [[_text(one.label, _NOTE), _text(one.value, _VALUE), _text(one.note, _NOTE)] for one in figures]
    if leading:
        cards[0][1] = _text(figures[0].value, ParagraphStyle("first", _VALUE, textColor=_ACCENT))
    wanted = [
        max(lettering.width(one.value, BOLD, _VALUE.fontSize), lettering.width(one.label, REGULAR, _NOTE.fontSize), 80)
        + 24
        for one in figures
    ]
    style: list[Any] = [
        ("BACKGROUND", (0, 0), (-1, -1), _CARD),
        ("INNERGRID", (0, 0), (-1, -1), 5, HexColor("#ffffff")),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        *((f"{side}PADDING", (0, 0), (-1, -1), 10) for side in ("LEFT", "TOP", "BOTTOM")),
    ]
    even = max(wanted) * len(wanted) <= _WIDTH
    widths = [_WIDTH / len(wanted) if even else _WIDTH * one / sum(wanted) for one in wanted]
    return platypus.Table([cards], widths, style=style, cornerRadii=[6] * 4, spaceAfter=5)


def _table(table: Table) -> platypus.Table:
    head = [column.title for column in table.columns]
    body = [table.written(row) for row in (*table.rows, *([table.total] if table.total else []))]
    sides: list[Any] = [TA_LEFT if column.unit is Unit.TEXT else TA_RIGHT for column in table.columns]

    def styles(**changes: Any) -> list[ParagraphStyle]:
        return [ParagraphStyle("cell", _CELL, alignment=side, **changes) for side in sides]

    def cell(text: str, style: ParagraphStyle, width: float) -> Any:
        """A bare string where it needs no other font and no wrapping, which is many times faster to set."""
        fits = text.isascii() and lettering.width(text, REGULAR, _CELL.fontSize) < width - 2 * _PADDING
        return text if fits else platypus.Paragraph(_wrapped(text, width - 2 * _PADDING), style)

    widths = _column_widths(head, body, _SWATCH if table.colours else 0)
    plain, strong = styles(), styles(fontName=BOLD)
    rows: list[list[Any]] = [list(map(_text, head, styles(fontName=BOLD, fontSize=7.5, textColor=_MUTED)))]
    for index, row in enumerate(body):
        rows.append(list(map(cell, row, plain, widths) if index < len(table.rows) else map(_text, row, strong)))
        if index < len(table.colours) and (colour := table.colours[index]):
            swatch = f'<bullet font="ZapfDingbats" size="7" color="{colour.light}">■</bullet>'
            rows[-1][0] = platypus.Paragraph(swatch + _wrapped(row[0], widths[0] - _PADDING - _SWATCH), _NAMED)
    style: list[Any] = [
        ("FONT", (0, 0), (-1, -1), REGULAR, _CELL.fontSize, _CELL.leading),
        ("TEXTCOLOR", (0, 0), (-1, -1), _INK),
        *(("ALIGN", (place, 0), (place, -1), "RIGHT") for place, side in enumerate(sides) if side == TA_RIGHT),
        ("LINEBELOW", (0, 0), (-1, -1), 0.5, _RULE),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("VALIGN", (0, 0), (-1, 0), "BOTTOM"),
        *((f"{side}PADDING", (0, 0), (-1, -1), _PADDING) for side in ("LEFT", "RIGHT")),
        *((f"{side}PADDING", (0, 0), (-1, -1), 3.5) for side in ("TOP", "BOTTOM")),
        ("LEFTPADDING", (0, 0), (0, -1), 0),
        ("RIGHTPADDING", (-1, 0), (-1, -1), 0),
        *([("BACKGROUND", (0, -1), (-1, -1), _CARD)] if table.total else []),
    ]
    # A row is split only when it is taller than a page, as one with an endless name can be.
    endless = any(len(cell) > 400 for row in body for cell in row)
    return platypus.LongTable(rows, widths, style=style, repeatRows=1, spaceAfter=8, splitInRow=int(endless))


def _column_widths(head: list[str], body: list[list[str]], swatch: float) -> list[float]:
    """Each column gets what it needs; where that is too much, the widest ones wrap."""
    wanted = [
        max(lettering.width(text, BOLD, _CELL.fontSize) for text in {"", *title.split(), *cells}) + 2 * _PADDING + 1
        for title, *cells in zip(head, *body, strict=True)
    ]
    wanted[0] += swatch
    left = _WIDTH
    for done, width in enumerate(sorted(wanted)):
        if width > (share := left / (len(wanted) - done)):
            return [min(one, share) for one in wanted]
        left -= width
    return [one + left / len(wanted) for one in wanted]


class _Picture(platypus.Flowable):
    def __init__(self, chart: Chart) -> None:
        super().__init__()
        self._shapes = drawing.draw(chart)
        self._zoom = min(_WIDTH / drawing.WIDTH, (A4[1] - 4 * _MARGIN) / max(self._shapes.height, 1))
        self.width, self.height = _WIDTH, self._shapes.height * self._zoom

    def draw(self) -> None:
        canvas, shapes, top = self.canv, self._shapes, self._shapes.height
        canvas.scale(self._zoom, self._zoom)
        canvas.setLineCap(1)
        for line in shapes.lines:
            canvas.setStrokeColor(HexColor(line.colour.light) if line.colour else _RULE)
            canvas.setLineWidth(2 if line.colour else 1)
            canvas.lines([(a[0], top - a[1], b[0], top - b[1]) for a, b in pairwise(line.points)])
        for bar in shapes.bars:
            canvas.setFillColor(HexColor(bar.colour.light))
            radius = min(1, bar.width / 2, bar.height / 2)
            canvas.roundRect(bar.x, top - bar.y - bar.height, bar.width, bar.height, radius, stroke=0, fill=1)
        for dot in shapes.dots:
            canvas.setFillColor(HexColor(dot.colour.light))
            canvas.circle(dot.x, top - dot.y, 3.5, stroke=0, fill=1)
        for label in shapes.labels:
            canvas.setFillColor(_INK if label.strong else _MUTED)
            font = BOLD if label.strong else REGULAR
            _write(canvas, label.x, top - label.y - 4, label.text, font, drawing.FONT_SIZE, label.anchor)
