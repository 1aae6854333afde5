"""What an edit does to a file's bytes, and which edits take it back."""

import codecs
from typing import assert_never

from tare.core.formats import values
from tare.core.model.edits import AddLine, ContentEdit, RemoveLine, ReplaceText, SetContent, ValueEdit
from tare.core.model.errors import Conflict


def apply(edit: ContentEdit, before: bytes | None) -> bytes | None:
    """None stands for no file. An edit that has already been made changes nothing."""
    if isinstance(edit, ValueEdit):
        return values.apply(edit, before)
    match edit:
        case ReplaceText():
            return _replace(edit, before or b"")
        case AddLine():
            return _add_line(edit.line.encode(errors="surrogateescape"), before or b"")
        case RemoveLine():
            lines = (before or b"").splitlines(keepends=True)
            return before and b"".join(line for line in lines if line.rstrip(b"\r\n") != _encoded(edit.line))
        case SetContent():
            if before not in (_encoded(edit.expected), _encoded(edit.content)):
                state = "already exists" if edit.expected is None else "has been changed by someone else"
                raise Conflict(f"{edit.target.path} {state}.")
            return _encoded(edit.content)
    assert_never(edit)


def inverse(edit: ContentEdit, before: bytes | None) -> tuple[ContentEdit, ...]:
    """For an edit that changes `before`."""
    if isinstance(edit, ValueEdit):
        return values.inverse(edit, before)
    match edit:
        case ReplaceText():
            return (ReplaceText(edit.target, edit.new, edit.old),)
        case AddLine():
            return (RemoveLine(edit.target, edit.line),)
        case RemoveLine():
            return (AddLine(edit.target, edit.line),)
        case SetContent():
            return (SetContent(edit.target, edit.expected, edit.content, edit.private, edit.is_recipe),)
    assert_never(edit)


def overridden(edit: ContentEdit, current: bytes | None, original: tuple[ContentEdit, ...]) -> bool:
    """Whether someone has put a value of their own where the edit put ours. `original` is the edit's inverse."""
    return isinstance(edit, ValueEdit) and values.overridden(edit, current, original)


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode(errors="surrogateescape")


def _replace(edit: ReplaceText, before: bytes) -> bytes:
    old, new = edit.old.encode(errors="surrogateescape"), edit.new.encode(errors="surrogateescape")
    bom = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) and not old.startswith(codecs.BOM_UTF8) else b""
    body = before.removeprefix(bom)
    if old in new and old and new in body:
        return before
    if body.count(old) == 1:
        return bom + body.replace(old, new)
    if old not in body and new and new in body:
        return before
    raise Conflict(f"{edit.target.path} has changed where Tare would edit it.")


def _add_line(line: bytes, before: bytes) -> bytes:
    if line in before.splitlines():
        return before
    newline = b"\r\n" if b"\r\n" in before else b"\n"
    return before + (newline if before and not before.endswith(b"\n") else b"") + line + newline
