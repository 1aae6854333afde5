"""The two things that Claude Code does with an instruction file's Markdown: drop comments, and follow imports."""

import re
from collections.abc import Iterator
from enum import Enum, auto

_FENCE = re.compile(r"(?:[ \t>]|[-*+] |\d{1,9}[.)] )*+(`{3,}+(?!.*`)|~{3,})")
_LIST_ITEM = re.compile(r" {0,3}(?:[-*+]|\d{1,9}[.)])[ \t]")
_COMMENT_START = re.compile(r" {0,3}<!--")
_COMMENT = re.compile(r"(<!--.*?-->)|<!--.*", re.S)
_HTML_START = re.compile(r" {0,3}(?:</?(?:div|p|details|summary|table|center|h[1-6]|ul|ol)\b|</?[A-Za-z][^<>\n]*>\s*$)")
_CODE_SPAN = re.compile(r"(?<!`)(`++).{1,2000}?(?<!`)\1(?!`)", re.S)
_EMPHASIS = re.compile(r"(?<!\w)(\*{1,3}|_{1,3})(?=\S)(.{1,500}?)\1(?!\w)|\[([^\[\]\n]{1,500})\]\([^)\n]{0,2000}\)")
_IMPORT = re.compile(r"(?:^|(?<=\s))@((?:~/|[A-Za-z0-9./_-])(?:[^\s\\]|\\ )*)")


class _Block(Enum):
    PROSE = auto()
    LITERAL = auto()  # Code or HTML: sent, but not searched for imports.
    COMMENT = auto()


def without_comments(body: str, older: bool) -> str:
    """Only comments that start a block of their own go. Line ends become LF with them (if `older`, with any)."""
    blocks = list(_blocks(body)) if "<!--" in body else []
    if not any(older or kind is _Block.COMMENT for kind, _ in blocks):
        return body
    return "".join(_residue(text) if kind is _Block.COMMENT else text for kind, text in blocks)


def imports(body: str) -> list[str]:
    if not re.search(r"(?<![A-Za-z0-9])@", body):
        return []
    names = []
    for kind, text in _blocks(body):
        if kind is not _Block.LITERAL and "@" in text:
            prose = _EMPHASIS.sub(lambda found: f" {found[2] or found[3]} ", _CODE_SPAN.sub(" ", text))
            names += [name.partition("#")[0].replace("\\ ", " ") for name in _IMPORT.findall(_residue(prose))]
    return list(dict.fromkeys(name for name in names if name != "/"))


def _residue(text: str) -> str:
    rest = _COMMENT.sub(lambda found: "" if found[1] else found[0], text)
    return rest if rest.strip() else ""


def _blocks(body: str) -> Iterator[tuple[_Block, str]]:
    lines = re.findall(r"[^\n]*\n|[^\n]+", re.sub(r"\r\n?", "\n", body))
    start, in_list, in_paragraph = 0, False, False
    while start < len(lines):
        line, kind, end = lines[start], _Block.PROSE, start + 1
        if line.strip():
            in_list = bool(_LIST_ITEM.match(line)) or (in_list and line.startswith(("  ", "\t")))
        if line.startswith(("    ", "\t")) and not in_list and not in_paragraph:
            kind = _Block.LITERAL
        elif fence := _FENCE.match(line):
            kind, end = _Block.LITERAL, _through(lines, end, rf"^[ \t>]*{fence[1]}[`~]*\s*$")
        elif _COMMENT_START.match(line):
            kind, end = _Block.LITERAL if in_list else _Block.COMMENT, _through(lines, start, "-->")
            while end < len(lines) and lines[end] == "\n":
                end += 1
        elif not in_paragraph and _HTML_START.match(line):
            kind, end = _Block.LITERAL, _through(lines, start, r"^\s*$")
        in_paragraph = kind is _Block.PROSE and bool(line.strip()) and not line.startswith("#")
        yield kind, "".join(lines[start:end])
        start = end


def _through(lines: list[str], start: int, pattern: str) -> int:
    """The index after the first line from `start` on that matches."""
    search = re.compile(pattern).search
    return next((index + 1 for index in range(start, len(lines)) if search(lines[index])), len(lines))
