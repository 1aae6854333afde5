"""Notes the secrets in whatever a view reads, so that no host has to."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from tare.core.formats import documents
from tare.core.formats.secrets_finding import in_broken, in_document
from tare.core.formats.secrets_known import KNOWN
from tare.core.model.edits import Syntax
from tare.core.model.errors import Unreadable

_SECRET_PLACE = re.compile(r"(?:[sS]ervers|hooks|env|headers)[\"']?[ \t]*:")


def parse_noting(path: Path, raw: bytes, syntax: Syntax) -> Any:
    try:
        data = documents.parse(path, raw, syntax)
    except Unreadable:
        note_broken(raw)
        raise
    note_document(data)
    return data


def note_document(data: object) -> None:
    KNOWN.learn(in_document(data))


def note_broken(raw: bytes) -> None:
    """UTF-16 is the usual reason for bytes that are not UTF-8."""
    KNOWN.learn(in_broken(raw.replace(b"\0", b"").decode(errors="replace")), hash(raw))


def note_page(text: str) -> str:
    """The header of a subagent or a skill can define servers and hooks. Returns the text."""
    if header := risky_header(text):
        import yaml

        KNOWN.learn(in_broken(header), header)  # For its comments too: a host may send the page whole.
        with suppress(yaml.YAMLError, RecursionError, ValueError):
            KNOWN.learn(in_document(yaml.load(header[3:], yaml.BaseLoader)))
    return text


def risky_header(text: str) -> str:
    """Empty for a page whose header has no place for a secret."""
    header = text[: text.find("\n---", 3)] if text.startswith("---") else ""
    return header if _SECRET_PLACE.search(header) else ""
