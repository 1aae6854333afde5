"""Fonts for a PDF. A letter that no font here can draw is written as its code point, so it never just vanishes."""

import unicodedata
from contextlib import suppress
from functools import cache
from itertools import groupby

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFError, TTFont

REGULAR, BOLD = "Helvetica", "Helvetica-Bold"

# Fonts with wide coverage that Linux, macOS and Windows ship. reportlab knows the folders to look in.
_SYSTEM_FONTS = ("DejaVuSans.ttf", "DroidSansFallbackFull.ttf", "Arial Unicode.ttf", "arial.ttf", "msyh.ttc")


def runs(text: str, font: str) -> list[tuple[str, str]]:
    """The text in pieces, each with the font that draws it."""
    if text.isascii():
        return [(font, text)]
    pieces = []
    for name, letters in groupby(unicodedata.normalize("NFC", text), key=lambda letter: _font_for(letter, font)):
        pieces.append((name or font, "".join(letter if name else f"[U+{ord(letter):04X}]" for letter in letters)))
    return pieces


def width(text: str, font: str, size: float) -> float:
    return sum(pdfmetrics.stringWidth(piece, name, size) for name, piece in runs(text, font))


@cache
def _font_for(letter: str, font: str) -> str | None:
    if letter.encode("cp1252", "ignore"):
        return font
    # reportlab would set right-to-left scripts backwards, and it cannot embed letters past the first plane.
    if unicodedata.bidirectional(letter) in ("R", "AL") or ord(letter) > 0xFFFF:
        return None
    for name in _SYSTEM_FONTS:
        if (loaded := _load(name)) and loaded.face.charToGlyph.get(ord(letter)):
            return str(loaded.fontName)
    return "Symbol" if letter in "−→≤≥" else None


@cache
def _load(name: str) -> TTFont | None:
    with suppress(TTFError, OSError):
        font = TTFont(name.partition(".")[0].replace(" ", ""), name)
        pdfmetrics.registerFont(font)
        return font
    return None
