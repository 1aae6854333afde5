"""Finds blocks in free text. Agents write them as lines, as JSON or as a table, with Markdown around anything."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from tare.core.experiments.self_reports.model import FIELDS, FIGURES, QUOTA, Outcome, SelfReport, from_row
from tare.core.formats.tables import BadRow, Row, column_key, plain_cell

HEADING = re.compile(r"LLM\\?_STATS\\?_V1", re.I)

_KEY = re.compile(r"""(?<![\w.:+/\\-])([A-Za-z][\w\\]{1,40})[*`"']{0,4}[ \t]{0,40}[:=|]""")
_QUOTED = re.compile(r' ?"((?:[^"\\]|\\.)*+)"')
_PLACEHOLDER = re.compile(r"[<\[{].*|\.{3}|…|\?+|_+|true\s*(?:/|\||or)\s*false|int|integer|number|string|bool(?:ean)?|")
_BRACKETED_NAME = re.compile(r"\[[^\]]+\] *\w.*|<[^>]+>.*</\w+>")  # `[fix] login` is a task's name.
_HEDGED_NUMBER = re.compile(
    r"(?:[~≈]|about|approx\.?)?\s*(\d[\d,._\s]*+)([kK]\s*)?(?:ms|tokens|chars|characters|calls)?"
)
_FIELD_KEYS = {column_key(name): name for name in FIELDS}
_LINES_WITHOUT_A_FIELD = 4


@dataclass
class Block:
    """`after` is the text from its last field up to the next block."""

    line: int
    values: dict[str, str] = field(default_factory=dict)
    after: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, row: Row) -> "Block":
        values = {name: _value(name, row.text(name)) for name in FIELDS if row.has(name)}
        return cls(row.line, values, list(row.cells.values()))

    @property
    def is_template(self) -> bool:
        """A prompt may fill in the task and the model, and show the figures as zeros, but it reports nothing."""
        if self.values.get("task_id") and QUOTA.search(" ".join(self.values.values())):
            return False
        if self.values.get("task_id") and self.values.get("result_ok", "").casefold() == "false":
            return False
        return not any(re.search("[1-9]", self.values.get(name, "")) for name in FIGURES)

    def report(self, source: str) -> SelfReport:
        row = Row(self.line, {column_key(name): value for name, value in self.values.items()}, {})
        return from_row(row, source, "\n".join(self.after))

    def stopped(self, source: str) -> SelfReport:
        """The run that this template asked for, where a quota ended it before it could report."""
        task, model = self.values.get("task_id") or "unknown", self.values.get("model_requested", "")
        return SelfReport(task, model, outcome=Outcome.QUOTA, source=source)


def find_blocks(text: str) -> list[Block]:
    blocks: list[Block] = []
    idle = _LINES_WITHOUT_A_FIELD + 1
    for number, line in enumerate(text.split("\n"), 1):
        for position, part in enumerate(HEADING.split(line)):
            if position:
                blocks.append(Block(number))
                idle = 0
            if not blocks:
                continue
            pairs = list(_pairs(part)) if idle <= _LINES_WITHOUT_A_FIELD else []
            fields = [(name, value) for name, value in pairs if name in FIELDS]
            for name, value in fields:
                if name in blocks[-1].values:  # A list of runs under one heading.
                    blocks.append(Block(number))
                blocks[-1].values[name] = value
            if fields:
                idle = 0
            else:
                idle += bool(part.strip())
            blocks[-1].after.append(part)
    return [block for block in blocks if block.values]


def find_reports(text: str, name: str) -> tuple[list[SelfReport], list[str]]:
    """The runs, and a message for each block that cannot be read."""
    reports, problems = [], []
    blocks = find_blocks(text)
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        source = f"{name}, line {block.line}"
        if not block.is_template:
            try:
                reports.append(block.report(source))
            except BadRow as error:
                problems.append(str(error))
        elif (following is None or following.is_template) and QUOTA.search("\n".join(block.after)):
            reports.append(block.stopped(source))
    return reports, problems


def _pairs(line: str) -> Iterator[tuple[str, str]]:
    keys, position = [], 0
    while found := _KEY.search(line, position):
        position = found.end()
        if column_key(found[1]) in _FIELD_KEYS or found[0].endswith("="):
            keys.append(found)
            if column_key(found[1]) in _FIELD_KEYS and (quoted := _QUOTED.match(line, position)):
                position = quoted.end()  # What looks like a key within quotation marks is none.
    for key, following in zip(keys, [*keys[1:], None], strict=False):
        name = _FIELD_KEYS.get(column_key(key[1]), key[1])
        yield name, _value(name, line[key.end() : following.start() if following else None])


def _value(name: str, written: str) -> str:
    text = written.strip(" \t\r*`")
    if quoted := _QUOTED.match(text):
        text = _unescaped(quoted[1])
    else:
        text = re.split(r'\s(?:#(?!\d)|//)|, ?"|}', text, maxsplit=1)[0].strip(" \t*`'\",;|").replace("\\_", "_")
    if _PLACEHOLDER.fullmatch(text.casefold()) and not (name == "task_id" and _BRACKETED_NAME.fullmatch(text)):
        return ""
    if not QUOTA.search(text) and name != "task_id":
        text = text.partition(" (")[0]
    number = _HEDGED_NUMBER.fullmatch(text) if name in FIGURES else None
    return number[1].replace("_", "").strip() + ("e3" if number[2] else "") if number else text


def _unescaped(quoted: str) -> str:
    with suppress(ValueError):
        return plain_cell(json.loads(f'"{quoted}"').encode(errors="replace").decode())
    return quoted
