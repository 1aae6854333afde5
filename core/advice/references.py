"""The files that Markdown text points to, and keeping them in reach when the text moves."""

import os
import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CODE_SPAN = re.compile(r"(?<!`)(`++)([^\r\n]{1,500}?)(?<!`)\1(?!`)")
_ADDRESS = r"(?:<([^<>\r\n]{1,500})>|((?:[^\s()<>]|\([^\s()]*\))++))"
_DEFINITION = re.compile(rf"^ {{0,3}}\[(?!\^)([^\[\]\r\n]{{1,200}})\]:[ \t]*{_ADDRESS}(?:[ \t]+[\"'(].*)?\s*?$", re.M)
_LINK = re.compile(rf"\]\([ \t]*{_ADDRESS}(?=[ \t]*[)\"'])")
_IMPORT = re.compile(r"(?<![^\s*\[])@((?:~/|[\w./-])(?:[^\s\\*\]]|\\ )*)")
_ELSEWHERE = re.compile(r"[A-Za-z][\w+.-]*:|//|\\|\$|\{")


class Form(Enum):
    LINK = auto()
    IMPORT = auto()
    CODE = auto()


class Reference(NamedTuple):
    """`start` and `end` enclose `written`, which for an import leaves out the `@`."""

    form: Form
    start: int
    end: int
    written: str

    @property
    def name(self) -> str:
        """The file that it names, without any anchor. Empty for a place in the same file, or on the network."""
        name = "" if _ELSEWHERE.match(self.written) else self.written.partition("#")[0]
        return unquote(name.partition("?")[0]) if self.form is Form.LINK else name.replace("\\ ", " ")

    def path(self, folder: Path, home: Path) -> Path:
        name = self.name
        return Path(os.path.normpath(home / name[2:] if name.startswith("~/") else folder / name))


def without_code_blocks(text: str) -> str:
    """With blanks in their place, so that positions stay."""
    from markdown_it import MarkdownIt

    lines = LINE.findall(text)
    for token in MarkdownIt().disable("inline").parse(text):
        if token.map and (token.type in ("fence", "code_block") or token.content.lstrip().startswith("<!--")):
            for number in range(token.map[0], min(token.map[1], len(lines))):
                lines[number] = re.sub(r"[^\r\n]", " ", lines[number])
    return "".join(lines)


def references(text: str) -> list[Reference]:
    """In the order of the text. Any code span counts, as it may be a path."""
    text = without_code_blocks(text)
    prose = _CODE_SPAN.sub(lambda span: " " * len(span[0]), text)
    patterns = (
        (Form.CODE, _CODE_SPAN, text),
        (Form.LINK, _LINK, prose),
        (Form.LINK, _DEFINITION, prose),
        (Form.IMPORT, _IMPORT, prose),
    )
    found = [
        Reference(form, *match.span(match.lastindex or 0), match[match.lastindex or 0])
        for form, pattern, searched in patterns
        for match in pattern.finditer(searched)
    ]
    return sorted(found, key=lambda reference: reference.start)


def relative(target: Path, folder: Path) -> str:
    return Path(os.path.relpath(target, folder)).as_posix()


def relinked(text: str, other: str, written_in: Path, now_in: Path, other_in: Path) -> str:
    """`text` and `other` were one file, `written_in`. The links of `text` lead from `now_in` to where they did."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if needed := list(_definitions_for(text, other)):
        text += newline * (2 - text.endswith("\n")) + "".join(line + newline for line in needed)
    gone = _anchors(other) - _anchors(text)

    def address(link: Reference) -> str | None:
        if link.written.startswith("#") and unquote(link.written[1:]).lower() in gone:
            return quote(relative(other_in, now_in.parent)) + link.written
        if not link.name or link.name.startswith(("/", "~/")) or now_in.parent == written_in.parent:
            return None
        way = quote(relative(written_in.parent, now_in.parent))
        return f"{way}/{link.written.removeprefix('./')}"

    return respelled(text, Form.LINK, address)


def respelled(text: str, form: Form, spell: Callable[[Reference], str | None]) -> str:
    for reference in reversed(references(text)):
        if reference.form is form and (spelling := spell(reference)) is not None:
            before = text[: reference.start]
            if form is Form.IMPORT and spelling.startswith('"'):
                before = re.sub(r"(?<=\S)@\Z", " @", before)  # A quoted one is not found right after `**` or `[`.
            text = before + spelling + text[reference.end :]
    return text


def _definitions_for(text: str, other: str) -> Iterator[str]:
    """Those of `other` that a link such as `[the guide][guide]` needs."""
    prose = without_code_blocks(text)
    own = {found[1].casefold() for found in _DEFINITION.finditer(prose)}
    for found in _DEFINITION.finditer(without_code_blocks(other)):
        if found[1].casefold() not in own and re.search(rf"\[{re.escape(found[1])}\](?!\()", prose, re.I):
            yield found[0].rstrip()


def _anchors(text: str) -> set[str]:
    headings = re.findall(r"^#{1,6}[ \t]+(.*\S)", without_code_blocks(text), re.M)
    return {re.sub(r"[^\w -]", "", heading).strip().lower().replace(" ", "-") for heading in headings}
