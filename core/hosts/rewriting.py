"""A change to a file's text as an edit that can still be made, or taken back, after the rest has moved on."""

from collections.abc import Callable
from pathlib import Path

from tare.core.formats.view import View
from tare.core.model.edits import Edit, ReplaceText, Target


def rewrite(view: View, path: Path, change: Callable[[str], str]) -> tuple[Edit, ...]:
    """The fewest whole lines around the change that stand only once in the file, both before and after."""
    before = (view.read(path) or b"").decode("utf-8-sig", "surrogateescape")
    after = change(before)
    if after == before:
        return ()
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    context = 1
    while True:
        start, rest = max(0, head - context), max(0, tail - context)
        was, now = ("".join(lines[start : len(lines) - rest]) for lines in (old, new))
        if before.count(was) == after.count(now) == 1 and now not in before.replace(was, "", 1):
            return (ReplaceText(Target(path), was, now),)
        if not start and not rest:
            return (ReplaceText(Target(path), before, after),)
        context *= 2


def _shared(one: list[str], other: list[str]) -> int:
    differing = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))
