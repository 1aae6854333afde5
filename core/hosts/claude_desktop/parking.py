"""Claude Desktop has no off switch for a server, so Tare moves the entry to a private file of its own.

A parked file holds the entry's own text under `mcpServers`, ready to be copied back by hand. Nothing prunes these
files: one goes only in the plan that puts its entry back.
"""

import json
import re
from itertools import count
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from tare.core.formats.stored import check_version
from tare.core.formats.view import View
from tare.core.hosts.claude_desktop import layout, paths
from tare.core.hosts.kit.rewriting import rewrite
from tare.core.hosts.kit.untyped import table
from tare.core.model.baseline import Problem
from tare.core.model.edits import Edit, RemoveValue, SetContent, SetValue, Target
from tare.core.model.errors import TareError, Unreadable
from tare.core.model.machine import Machine

_FORMAT = 1
_PREFIX = "claude-desktop-"

_Blank = Annotated[str, msgspec.Meta(pattern=r"\A[ \t\r\n]*\Z")]


class _Place(msgspec.Struct, frozen=True):
    """Where the entry stood: all the servers in order, and the space before, between and after them."""

    order: tuple[str, ...] = ()
    opening: _Blank = ""
    gap: Annotated[str, msgspec.Meta(pattern=r"\A[ \t\r\n]*,[ \t\r\n]*\Z")] = ","
    closing: _Blank = ""


class Parked(NamedTuple):
    path: Path
    number: int
    name: str
    entry: Any
    place: _Place


def parked(view: View, machine: Machine) -> tuple[list[Parked], list[Problem]]:
    """The latest first."""
    found, problems = [], []
    for entry in view.entries(paths.parking_folder(machine)):
        if entry.name.startswith(_PREFIX) and entry.name.endswith(".json"):
            try:
                found.append(_read(view, entry.path))
            except Unreadable as error:
                problems.append(Problem(entry.path, f"This parked server cannot be read, and is kept: {error.reason}."))
    return sorted(found, key=lambda one: -one.number), problems


def park(view: View, machine: Machine, config: Path, name: str) -> tuple[Edit, ...]:
    """The copy comes first, so that an interruption can only leave the entry in both places."""
    removal = RemoveValue(Target(config), (layout.KEY, name))
    others = parked(view, machine)[0]
    entry = table(view.document(config), layout.KEY)[name]
    if any(one.name == name and one.entry == entry for one in others):
        return (removal,)
    text = _text(view, config)
    servers = layout.of_servers(text)
    order = [member.name for member in servers.members]
    for other in others:
        if other.name not in order:
            follower = _follower(other, order)
            order.insert(len(order) if follower is None else order.index(follower), other.name)
    opening, closing = text[servers.start : servers.members[0].start], text[servers.members[-1].end : servers.end]
    gap = servers.gap(text) or (others[0].place.gap if others else f",{opening}")
    place = json.dumps(msgspec.to_builtins(_Place(tuple(order), opening, gap, closing)))
    member = servers.named(name)
    own = f"{opening}{text[member.start : member.end]}{closing}"
    content = f'{{\n  "format": {_FORMAT},\n  "place": {place},\n  "{layout.KEY}": {{{own}}}\n}}\n'
    stem = _PREFIX + re.sub(r"[^A-Za-z0-9]+", "-", name)[:60]
    numbers = count(others[0].number + 1 if others else 1)
    files = (paths.parking_folder(machine) / f"{stem}.{number}.json" for number in numbers)
    free = next(path for path in files if not view.is_file(path) and not view.is_dir(path))
    return SetContent(Target(free), content, private=True), removal


def put_back(view: View, config: Path, one: Parked) -> tuple[Edit, ...]:
    """The parked file goes last, and only if it still holds what was read from it."""
    stored = (view.read(one.path) or b"").decode()
    discard = SetContent(Target(one.path), None, stored, private=True)
    document = view.document(config)
    if one.name in table(document, layout.KEY):
        raise TareError(
            f"Claude Desktop now has another server called {one.name}. Switch that one off first. "
            f"The parked one stays in {one.path}."
        )
    if not isinstance(table(document).get(layout.KEY), dict):
        return SetValue(Target(config), (layout.KEY, one.name), one.entry), discard
    member = layout.of_servers(stored).named(one.name)
    return (*rewrite(view, config, lambda text: _inserted(text, stored[member.start : member.end], one)), discard)


def _inserted(text: str, member: str, one: Parked) -> str:
    servers = layout.of_servers(text)
    if not servers.members:
        return text[: servers.start] + one.place.opening + member + one.place.closing + text[servers.end :]
    gap = servers.gap(text) or one.place.gap
    if (follower := _follower(one, [member.name for member in servers.members])) is not None:
        position = servers.named(follower).start
        return text[:position] + member + gap + text[position:]
    position = servers.members[-1].end
    return text[:position] + gap + member + text[position:]


def _follower(one: Parked, present: list[str]) -> str | None:
    order = one.place.order
    later = order[order.index(one.name) + 1 :] if one.name in order else ()
    return next((name for name in later if name in present), None)


def _text(view: View, path: Path) -> str:
    return (view.read(path) or b"").decode("utf-8-sig")


def _read(view: View, path: Path) -> Parked:
    document = table(view.document(path))
    check_version(path, document.get("format"), _FORMAT)
    servers = table(document, layout.KEY)
    if len(servers) != 1:
        raise Unreadable(path, f"it should hold exactly one server under {layout.KEY}")
    try:
        place = msgspec.convert(document.get("place"), _Place)
    except msgspec.ValidationError:
        place = _Place()  # Only the layout is lost.
    number = re.search(r"\.(\d{1,9})\.json$", path.name)
    [(name, entry)] = servers.items()
    return Parked(path, int(number[1]) if number else 0, name, entry, place)
