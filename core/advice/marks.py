"""What could go from an instruction file: lines that are sent twice, and paths that lead nowhere."""

import os
import re
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from tare.core.advice.references import Form, Reference, references, without_code_blocks
from tare.core.formats.secrets import mask
from tare.core.model.items import Item, Kind, Scope
from tare.core.workbench import Workbench

_TELLING_WORDS = 5  # Shorter lines are alike by chance.
_BULLET = re.compile(r"^[\s>]*(?:[-*+]|\d+[.)])\s")
_PLAIN_PATH = re.compile(r"(?:\.{1,2}/|~/)*\.?[\w-]+/(?:[\w.-]+/)*[\w.-]*")
_FILE_OR_FOLDER = re.compile(r"(?:\.[A-Za-z]\w{0,7}|/)$")
_TEXT_FILE = re.compile(r"\.(?:mdc?|txt)[.,;:!?)]?$")


class Fault(StrEnum):
    REPEATED = "repeated line"
    DEAD = "dead path"


class Mark(NamedTuple):
    """`line` counts from 0, and `start` and `end` are columns in it."""

    fault: Fault
    line: int
    start: int
    end: int
    reason: str


def marks_in(bench: Workbench, item: Item, text: str) -> list[Mark]:
    """`text` is the item's file as it is being edited, with LF for line ends."""
    return sorted((*_repeated(bench, item, text), *_dead(bench, item, text)), key=lambda mark: (mark.line, mark.start))


def _repeated(bench: Workbench, item: Item, text: str) -> Iterator[Mark]:
    seen = {
        _gist(line): f"It is also in {other.name} ({other.scope}), which is sent with every request."
        for other in bench.baseline.items
        if other.kind in (Kind.RULE, Kind.MEMORY) and other.tokens and other.path != item.path
        for line in (other.text or "").splitlines()
    }
    for number, line in enumerate(without_code_blocks(text).split("\n")):
        if gist := _gist(line):
            if gist in seen:
                yield Mark(Fault.REPEATED, number, 0, len(line), mask(seen[gist]))
            else:
                seen[gist] = f"It repeats line {number + 1}."


def _gist(line: str) -> str:
    words = _BULLET.sub("", line).casefold().split()
    return " ".join(words).rstrip(".") if sum(any(map(str.isalpha, word)) for word in words) >= _TELLING_WORDS else ""


def _dead(bench: Workbench, item: Item, text: str) -> Iterator[Mark]:
    assert item.path
    home, project = bench.setup.machine.home, bench.setup.project
    own = bench.view.real(item.path).parent
    for found in references(text):
        # The agent looks from the project, where the host follows an import from the file.
        folders = (own,) if found.form is Form.IMPORT and item.kind is Kind.RULE else (own, project)
        if _is_checked(found, item, project) and not any(_is_there(found.path(each, home)) for each in folders):
            line, start = text.count("\n", 0, found.start), found.start - text.rfind("\n", 0, found.start) - 1
            yield Mark(Fault.DEAD, line, start, start + len(found.written), f"There is no {mask(found.name)}.")


def _is_checked(found: Reference, item: Item, project: Path) -> bool:
    """Whether it surely means a file, and one that should be there."""
    name = found.name
    if found.form is Form.IMPORT:
        return bool(_TEXT_FILE.search(name))
    if found.form is Form.LINK:
        return bool(name) and not name.startswith("/")
    if item.scope is Scope.USER and not name.startswith("~/"):
        return False  # It may be meant for another project.
    if not _PLAIN_PATH.fullmatch(name):
        return False
    return bool(_FILE_OR_FOLDER.search(name)) or _is_there(project / name.partition("/")[0])


def _is_there(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110  `Path.exists` raises on a name that is too long.
