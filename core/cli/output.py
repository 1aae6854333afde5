"""Printing. Text from users' files cannot steer the terminal, and no configured secret gets out."""

import io
import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tare.core.formats.secrets_known import Secrets

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def _known() -> "Secrets":
    from tare.core.formats.secrets_known import KNOWN  # A repeated scan has no use for it.

    return KNOWN.secrets


def escape_unencodable() -> None:
    """On Windows a pipe or a file would get the local code page, where a console and every host take UTF-8."""
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def say(text: str = "") -> None:
    print(_printable(_known().hide(text)))


def warn(text: str) -> None:
    print(_printable(_known().hide(text)), file=sys.stderr)


def say_json(value: object) -> None:
    import msgspec  # A repeated scan has no use for it.

    data, known = msgspec.to_builtins(value, enc_hook=str, str_keys=True), _known()
    text = json.dumps(data, indent=2)
    print(json.dumps(known.hide_within(data), indent=2) if known.may_be_in(text) else text)


def say_table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> None:
    """`align` has `<` or `>` for each column."""
    rows, known = list(rows), _known()
    if known.may_be_in("\n".join(cell for row in rows for cell in row)):
        rows = known.hide_within(rows)
    lines = [[_printable(cell).replace("\n", "\\n") for cell in row] for row in (header, *rows)]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header))]
    for line in lines:
        print(
            "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(line, align, widths, strict=True)).rstrip()
        )
