"""Writes a document in the format that the file's name asks for."""

import dataclasses
import math
import re
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from pathlib import Path
from typing import Any

from tare.core.formats.files import write_atomic
from tare.core.formats.leftovers import clear_leftovers
from tare.core.formats.secrets import mask, without_home
from tare.core.model.errors import TareError
from tare.core.report import plain
from tare.core.report.document import Document
from tare.core.report.palette import Colour

FORMATS = {".html": "Web page", ".pdf": "PDF", ".md": "Markdown", ".csv": "CSV", ".json": "JSON"}
_FOR_PROGRAMS = (".csv", ".json")
_OTHER_SPELLINGS = {".htm": ".html", ".markdown": ".md"}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def format_of(path: Path) -> str:
    """A key of `FORMATS`."""
    suffix = _OTHER_SPELLINGS.get(path.suffix.lower(), path.suffix.lower())
    if suffix not in FORMATS:
        raise TareError(f"{path.name!r} does not say which format to write. End it in one of: {', '.join(FORMATS)}.")
    return suffix


def export(document: Document, path: Path, home: Path, sources: Iterable[Path] = (), full: bool = False) -> None:
    """Secrets are masked, and `home` shows as `~`. `sources` are the files reported on, which are never replaced."""
    suffix = format_of(path)
    shown = document if full or suffix in _FOR_PROGRAMS else document.brief or document
    content = _renderer(suffix)(_cleaned(shown, _cleaner(home)))
    try:
        if path.exists() and not path.is_file():
            raise TareError(f"{path} is not an ordinary file. Choose another name.")
        if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
            raise TareError(f"{path} is one of the files that the report is about. Choose another name.")
        clear_leftovers(path.parent)
        write_atomic(path, content)
    except OSError as error:
        raise TareError(f"{path} cannot be written: {error.strerror or error}.") from error


def masked(document: Document) -> Document:
    """Without secrets, for printing."""
    cleaned: Document = _cleaned(document, mask)
    return cleaned


def _renderer(suffix: str) -> Callable[[Document], bytes]:
    if suffix == ".html":
        from tare.core.report.html import as_html

        return as_html
    if suffix == ".pdf":
        from tare.core.report.pdf import as_pdf

        return as_pdf
    return {".md": plain.as_markdown, ".csv": plain.as_csv, ".json": plain.as_json}[suffix]


def _cleaner(home: Path) -> Callable[[str], str]:
    return lambda text: _UNPRINTABLE.sub(_escaped, mask(without_home(text, home)))


def _escaped(found: re.Match[str]) -> str:
    return " " if found[0] in "\t\r\n" else ascii(found[0])[1:-1]


def _cleaned(value: Any, clean: Callable[[str], str]) -> Any:
    if isinstance(value, Enum | Colour):
        return value
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {_cleaned(key, clean): _cleaned(inner, clean) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_cleaned(inner, clean) for inner in value]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return type(value)(**{name: _cleaned(inner, clean) for name, inner in vars(value).items()})
    return value
