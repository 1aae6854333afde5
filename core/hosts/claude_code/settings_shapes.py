"""What Claude Code makes of each value in a settings file: it takes it, drops it, or ignores the whole file.

packaging/derive_claude_settings.py writes the shapes, from the host's published types and the program's own answers.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import msgspec

from tare import resources
from tare.core.model.edits import Keys

SHIPPED = resources.FOLDER / "claude-code-settings.json"
KINDS = {type(None): "null", bool: "boolean", int: "number", float: "number", str: "string", list: "array"}
ABSENT = "absent"
_WORDS = {"boolean": "true or false", "number": "a number", "string": "text", "array": "a list", "object": "an object"}


class Shape(msgspec.Struct, omit_defaults=True):
    """Other shapes are named by their place in the table. With no `kinds`, any value will do.

    `each` is for a list's entries, and `other` for an object's unnamed keys. An object's `tag` picks one of `cases`.
    A wrong value voids the file, unless `drops` has its kind: it then says how many levels above it go with it.
    With `listed`, a string stands for a list of one.
    """

    kinds: list[str] | None = None
    values: list[str] = []
    pattern: str = ""
    whole: bool = False
    above: int | None = None
    low: int | None = None
    high: int | None = None
    fewest: int = 0
    most: int | None = None
    each: int | None = None
    keys: dict[str, int] = {}
    required: list[str] = []
    other: int | None = None
    tag: str = ""
    cases: dict[str, int] = {}
    listed: bool = False
    drops: dict[str, int] = {}


class Version(msgspec.Struct):
    """`guards` are the hook events that must load, or nothing in the file does.

    One that stands elsewhere voids it too, except below the `unsearched` keys.
    """

    root: int
    guards: list[str]
    unsearched: list[str]


class Table(msgspec.Struct):
    versions: dict[str, Version]
    shapes: list[msgspec.Raw]


class Fault(NamedTuple):
    """`wanted` never quotes the value, which may be a secret. `meant` is the right value, where that is certain."""

    keys: Keys
    wanted: str
    meant: Any = None

    @property
    def place(self) -> str:
        return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.keys).removeprefix(".")

    def __str__(self) -> str:
        return f"{self.place} {self.wanted}"


class Reading(NamedTuple):
    """`values` lack what the host drops alone. Any of `faults` voids the file."""

    values: dict[str, Any]
    faults: list[Fault]


def read(values: dict[str, Any], older: bool = False) -> Reading:
    if not values:
        return Reading(values, [])
    version = version_of(older)
    walk = _Walk()
    walk.check(shape(version.root), values, ())
    faults = walk.faults + list(_stray_guards(values, version))
    return Reading(_changed(values, walk.changes) if walk.changes else values, faults)


@cache
def _table() -> Table:
    return msgspec.json.decode(SHIPPED.read_bytes(), type=Table)


def version_of(older: bool) -> Version:
    """They stand newest first."""
    return list(_table().versions.values())[-1 if older else 0]


@cache
def shape(number: int) -> Shape:
    return msgspec.json.decode(_table().shapes[number], type=Shape)


def kind_of(value: object) -> str:
    return KINDS.get(type(value), "object")


class _Walk:
    def __init__(self) -> None:
        self.faults: list[Fault] = []
        self.changes: dict[Keys, Any] = {}

    def check(self, form: Shape, value: Any, keys: Keys) -> None:
        kind = kind_of(value)
        if wanted := _objection(form, kind, value):
            self._wrong(form, kind, Fault(keys, wanted, _unquoted(form, value)))
        elif kind == "object":
            self._check_object(form, value, keys)
        elif kind == "array" and form.each is not None:
            each = shape(form.each)
            for index, entry in enumerate(value):
                self.check(each, entry, (*keys, index))
        elif kind == "string" and form.listed:
            self.changes[keys] = [value]

    def _check_object(self, form: Shape, value: dict[str, Any], keys: Keys) -> None:
        if form.tag and (case := form.cases.get(str(value.get(form.tag)))) is not None:
            form = shape(case)
        for key in form.required:
            if key not in value:
                missing = shape(form.keys[key])
                meant = missing.values[0] if len(missing.values) == 1 else None
                self._wrong(missing, ABSENT, Fault((*keys, key), f"is missing, and must be {_allowed(missing)}", meant))
        for key, entry in value.items():
            if (number := form.keys.get(key, form.other)) is not None:
                self.check(shape(number), entry, (*keys, key))

    def _wrong(self, form: Shape, kind: str, fault: Fault) -> None:
        if kind in form.drops:
            self.changes[fault.keys[: len(fault.keys) - form.drops[kind]]] = None
        else:
            self.faults.append(fault)


def _objection(form: Shape, kind: str, value: Any) -> str | None:
    if form.kinds is None:
        return None
    if kind not in form.kinds or (kind == "string" and form.values and value not in form.values):
        return f"must be {_allowed(form)}" if form.kinds else "is not a key that it knows"
    if kind == "string" and form.pattern and not re.fullmatch(form.pattern, value, re.ASCII | re.DOTALL):
        return f"must be {'a list' if form.listed else 'text that fits ' + form.pattern}"
    if kind == "number" and not _within(form, value):
        return f"must be {_number(form)}"
    if kind in ("array", "object") and len(value) < form.fewest:
        return "must not be empty"
    if kind == "object" and form.most is not None and sum(key in form.keys for key in value) > form.most:
        return f"must have only one of {', '.join(form.keys)}"
    return None


def _within(form: Shape, value: float) -> bool:
    return not (
        (form.whole and value % 1)
        or (form.above is not None and value <= form.above)
        or (form.low is not None and value < form.low)
        or (form.high is not None and value > form.high)
    )


def _allowed(form: Shape) -> str:
    words = {**_WORDS, "number": _number(form)}
    if form.values:
        words["string"] = ("one of " if form.values[1:] else "") + ", ".join(f'"{value}"' for value in form.values)
    shown = [kind for kind in form.kinds or () if kind in words and not (form.listed and kind == "string")]
    return ", or ".join(words[kind] for kind in shown) or "given"


def _number(form: Shape) -> str:
    high = None if form.high == 2**53 - 1 else form.high
    low = None if form.low == 1 - 2**53 else form.low
    bounds = (("above {:,}", form.above), ("{:,} or more", low), ("at most {:,}", high))
    limits = " and ".join(words.format(bound) for words, bound in bounds if bound is not None)
    return ("a whole number" if form.whole else "a number") + (f", {limits}" if limits else "")


def _unquoted(form: Shape, value: object) -> Any:
    """`"false"` and `"30"` can mean one thing only."""
    if isinstance(value, str) and re.fullmatch(r"true|false|0|[1-9][0-9]{0,14}", value):
        meant = msgspec.json.decode(value)
        return None if _objection(form, kind_of(meant), meant) else meant
    return None


def _changed(value: Any, changes: dict[Keys, Any], keys: Keys = ()) -> Any:
    """A copy, as the parsed file is shared. None stands for a value that is dropped."""
    if keys in changes:
        return changes[keys]
    if not any(changed[: len(keys)] == keys for changed in changes):
        return value
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    kept = {
        key: _changed(entry, changes, (*keys, key))
        for key, entry in entries
        if changes.get((*keys, key), True) is not None
    }
    return kept if isinstance(value, dict) else list(kept.values())


def _stray_guards(values: dict[str, Any], version: Version) -> Iterator[Fault]:
    """A hook that may be a guard, where it would not run. Shapes cannot say this, as it is about any key."""
    if not version.guards:
        return
    events = shape(shape(version.root).keys["hooks"]).keys

    def is_matcher(value: object) -> bool:
        if not isinstance(value, dict) or ("matcher" not in value and value.keys() & events.keys()):
            return False
        inner = value.get("hooks")
        return (
            ("matcher" in value or "type" in inner)
            if isinstance(inner, dict)
            else isinstance(inner, list) and bool(inner)
        )

    def holds_one(key: str, value: object, depth: int, may_be_bare: bool) -> bool:
        if key in version.guards:
            return value not in (None, [])
        if key in version.unsearched or depth < 0 or not isinstance(value, dict | list):
            return False
        may_be_bare = may_be_bare and key not in events
        if isinstance(value, list):
            return any(
                holds_one("", entry, depth - 1, may_be_bare) for entry in value if isinstance(entry, dict | list)
            )
        return (may_be_bare and is_matcher(value)) or any(
            holds_one(name, entry, depth - 1, may_be_bare) for name, entry in value.items()
        )

    for key, value in values.items():
        if key != "hooks" and holds_one(key, value, 3, True):
            yield Fault((key,), 'holds a hook, which belongs under its event in "hooks"')
    hooks = values.get("hooks")
    if is_matcher(hooks) or (isinstance(hooks, list) and any(isinstance(entry, dict) for entry in hooks)):
        yield Fault(("hooks",), "must be an object with a list for each event")
    elif isinstance(hooks, dict):
        for key, value in hooks.items():
            if key not in version.guards and holds_one(key, value, 3, not isinstance(value, list)):
                yield Fault(("hooks", key), 'holds a hook, which belongs under its event in "hooks"')
