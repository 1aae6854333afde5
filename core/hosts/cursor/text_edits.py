"""Changes to a file's header that leave every other byte."""

import re

_HEADER = re.compile(r"\A(---[ \t]*\r?\n)(.*?)(^---)", re.S | re.M)


def with_header(text: str, *lines: str) -> str:
    newline = _newline(text)
    return newline.join(("---", *lines, "---", text))


def with_field(text: str, key: str, value: str | None) -> str:
    """Sets a top-level field of a YAML header. None removes it."""
    header = _HEADER.match(text)
    if not header:
        return text if value is None else with_header(text, f"{key}: {value}")
    field = re.compile(rf"""^(["']?{re.escape(key)}["']?[ \t]*:)[^\r\n]*(\r?\n)(?:[ \t]+[^\r\n]*\r?\n)*""", re.M)
    fields, found = field.subn(lambda line: "" if value is None else f"{line[1]} {value}{line[2]}", header[2])
    if not found and value is not None:
        fields += f"{key}: {value}{_newline(header[1])}"
    return header[1] + fields + text[header.start(3) :]


def _newline(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
