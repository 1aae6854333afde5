"""Writes resources/claude-code-settings.json: the shape of each of Claude Code's settings.

    python packaging/derive_claude_settings.py

The published types give the keys. The real program, in a throwaway home, is then asked about right and wrong values at
every place in them, which gives the bounds, what it drops alone, and the keys that the types leave out. It takes some
minutes. Only names, types and allowed values are kept.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

sys.path.insert(0, str(Path(__file__).parents[1]))

from tare.core.formats.files import write_atomic
from tare.core.hosts.claude_code.settings_shapes import ABSENT, SHIPPED, Shape, Version
from tare.core.model.edits import Keys
from tests.support.claude import VERSIONS
from tests.support.claude_settings import Answer, settings_reader
from tests.support.claude_types import SAMPLES, Type, published

NUMBERS = (-(2**53), 1 - 2**53, -1, 0, 1, 2, 100, 1000, 65535, 65536, 10**5, 10**6, 10**9, 2**53 - 1, 2**53)
ADDRESSES = ("https://example.invalid/a", "http://example.invalid", "ssh://example.invalid")
TEXTS = ("word", "", " ", "two words", "A_1", "1-a", "a:b", "/a/b", "a/b", "(", "22:00", "a" * 40, "a" * 64, *ADDRESSES)
# A string's rule is the one of these that agrees with the program on every text. If none does, any text will do.
PATTERNS = (
    ".+",
    r"\S(.*\S)?",
    r"[\w-]+",
    r"[A-Za-z_]\w*",
    r"[A-Za-z][\w+.-]*:.*",
    "https://.+",
    "https?://.+",
    "[0-9a-f]{40}",
    "[0-9a-fA-F]{64}",
    r"([01]?\d|2[0-3]):[0-5]\d",
)
VOID, TAKEN = "void", "taken"
Outcome = str | int


def example(form: Type, kind: str | None = None) -> Any:
    kind = kind or (form.kinds or ["string"])[0]
    if kind == "object":
        form = next(iter(form.cases.values()), form)
        return {key: example(form.keys[key]) for key in form.required}
    if kind == "array":
        return [example(form.each)] if form.fewest and form.each else []
    return form.values[0] if kind == "string" and form.values else SAMPLES[kind]


def variants(form: Type, kind: str) -> Iterator[Any]:
    """The example, then others that differ from it in one place, as the types do not say what a right value is."""
    yield (plain := example(form, kind))
    if kind not in (form.kinds or ()):
        return
    yield from {"string": form.values or TEXTS, "number": NUMBERS, "array": (["word"],)}.get(kind, ())
    if kind == "object":
        form = next(iter(form.cases.values()), form)
        for key in form.required or form.keys:
            for inner in form.keys[key].kinds or ():
                yield from ({**plain, key: value} for value in variants(form.keys[key], inner))


@dataclass(frozen=True)
class Place:
    """`file` gives a settings file that is right in all but the value at `keys`."""

    keys: Keys
    file: Callable[[Any], dict[str, Any]]

    def at(self, key: str, beside: dict[str, Any]) -> "Place":
        return Place((*self.keys, key), lambda value: self.file({**beside, key: value}))

    def first(self) -> "Place":
        return Place((*self.keys, 0), lambda value: self.file([value]))


class Examiner:
    """Turns types into shapes, by what the program answers."""

    def __init__(self, ask: Callable[[dict[str, Any]], Answer], names: list[str], shapes: list[bytes]) -> None:
        self._ask = cache(lambda text: ask(json.loads(text)))
        self.names, self.shapes = names, shapes

    def ask(self, values: dict[str, Any]) -> Answer:
        return self._ask(json.dumps(values))

    def number(self, shape: Shape) -> int:
        if (encoded := msgspec.json.encode(shape)) not in self.shapes:
            self.shapes.append(encoded)
        return self.shapes.index(encoded)

    def seen(self, keys: Keys, values: dict[str, Any]) -> tuple[Outcome, Any]:
        """Whether the file is void, the value is taken (and as what), or how many levels above it are dropped too."""
        found: Any = self.ask(values).values
        if found is None:
            return VOID, None
        if keys and len(found) == len(values) == 1:
            found = {keys[0]: next(iter(found.values()))}  # An alias comes back under its other name.
        for depth, key in enumerate(keys):
            if not (key in found if isinstance(found, dict) else isinstance(found, list) and found and key == 0):
                return len(keys) - depth - 1, None
            found = found[key]
        return TAKEN, found

    def outcome(self, place: Place, value: Any) -> Outcome:
        return self.seen(place.keys, place.file(value))[0]

    def takes(self, place: Place, value: Any) -> bool:
        return self.outcome(place, value) == TAKEN

    def right(self, form: Type, kind: str, place: Place) -> list[Any]:
        """A value of this kind that the program takes, in a list; or an empty list."""
        return next(([value] for value in variants(form, kind) if self.takes(place, value)), [])

    def shape(self, form: Type, place: Place, absent: Outcome = TAKEN) -> Shape:
        right = {kind: found[0] for kind in SAMPLES if (found := self.right(form, kind, place))}
        shape, wrong = Shape(list(right)), {ABSENT: absent}
        wrong |= {kind: self.outcome(place, example(form, kind)) for kind in SAMPLES if kind not in right}
        # Where even a right value is not seen again, only what voids the file can be told.
        shape.kinds = [*right, *(kind for kind in form.kinds or () if kind not in right and wrong[kind] != VOID)]
        if "string" in right:
            wrong["string"] = self.strings(form, place, shape, right["string"])
        if "number" in right:
            wrong["number"] = self.numbers(place, shape, right["number"])
        if "array" in right:
            wrong["array"] = self.outcome(place, [])
            shape.fewest = int(wrong["array"] != TAKEN)
            if form.each and (each := self.shape(form.each, place.first())) != Shape():
                shape.each = self.number(each)
        if "object" in right and "object" in (form.kinds or ()):
            wrong["object"] = self.objects(form, place, shape, right["object"])
        shape.drops = {kind: outcome for kind, outcome in wrong.items() if isinstance(outcome, int)}
        return Shape() if shape == Shape(list(SAMPLES)) else shape

    def strings(self, form: Type, place: Place, shape: Shape, right: str) -> Outcome:
        shape.listed = self.seen(place.keys, place.file(right))[1] == [right]
        if form.values and (outcome := self.outcome(place, "word")) != TAKEN:
            named = named_values(self.ask(place.file("word")).errors.get(".".join(map(str, place.keys)), ""))
            tried = dict.fromkeys((*form.values, *named, *form.words))
            # Another tag asks for other keys, so this file cannot show whether it is taken.
            shape.values = [text for text in tried if text in form.values or self.takes(place, text)]
            return outcome
        if all(self.takes(place, text) for text in ("", "(", "two words")):
            return TAKEN
        outcomes = {text: self.outcome(place, text) for text in TEXTS}
        taken = [text for text in TEXTS if outcomes[text] == TAKEN]
        shape.pattern = next(
            (rule for rule in PATTERNS if list(filter(re.compile(rule).fullmatch, TEXTS)) == taken), ""
        )
        return next(outcome for outcome in outcomes.values() if outcome != TAKEN) if shape.pattern else TAKEN

    def numbers(self, place: Place, shape: Shape, right: int) -> Outcome:
        if all(self.takes(place, value) for value in (NUMBERS[0], 0.5, NUMBERS[-1])):
            return TAKEN

        def edge(inside: int, outside: int) -> int:
            while abs(inside - outside) > 1:
                middle = (inside + outside) // 2
                inside, outside = (middle, outside) if self.takes(place, middle) else (inside, middle)
            return inside

        taken = [index for index, value in enumerate(NUMBERS) if self.takes(place, value)]
        if taken[0]:
            shape.low = edge(NUMBERS[taken[0]], NUMBERS[taken[0] - 1])
        if taken[-1] < len(NUMBERS) - 1:
            shape.high = edge(NUMBERS[taken[-1]], NUMBERS[taken[-1] + 1])
        shape.whole = not any(self.takes(place, abs(right) % 2**40 + step) for step in (0.5, -0.5))
        if shape.low is not None and not shape.whole and self.takes(place, shape.low - 0.999):
            shape.above, shape.low = shape.low - 1, None
        outcomes = (self.outcome(place, value) for value in (*NUMBERS, 0.5))
        return next(outcome for outcome in outcomes if outcome != TAKEN)

    def objects(self, form: Type, place: Place, shape: Shape, right: dict[str, Any]) -> Outcome:
        for name, case in form.cases.items():
            inner = Shape()
            for found in self.right(case, "object", place):
                self.objects(case, place, inner, found)
            shape.tag, shape.cases[name] = form.tag, self.number(inner)
        base = {key: right[key] for key in form.required}
        if form.other and form.other.kinds:
            other = self.shape(form.other, place.at("word", base))
            shape.other = None if other == Shape() else self.number(other)
        elif place.keys and not form.tag and self.outcome(place, {**right, "word": 1}) == VOID:
            shape.other = self.number(Shape([]))
        keys = form.keys if form.tag or shape.other is not None else form.keys | self.unpublished(form, place, right)
        for key, inner_form in keys.items():
            absent: Outcome = TAKEN
            if key in form.required:
                without = place.file({name: value for name, value in right.items() if name != key})
                if self.seen(place.keys, without)[0] != TAKEN:
                    absent = self.seen((*place.keys, key), without)[0]
                    shape.required.append(key)
            inner = self.shape(inner_form, place.at(key, right if form.required else {}), absent)
            if inner != Shape() or key in shape.required:
                shape.keys[key] = self.number(inner)
        if right and not form.required:
            shape.fewest = 1
            shape.most = None if self.takes(place, {key: example(each) for key, each in keys.items()}) else 1
            return self.outcome(place, {})
        return TAKEN

    def unpublished(self, form: Type, place: Place, right: dict[str, Any]) -> dict[str, Type]:
        """Every name in the host's code is given a wrong value at once. Its errors then name those that are keys."""
        names = [name for name in self.names if name not in form.keys]
        errors = self.ask(place.file({**dict.fromkeys(names, [[]]), **right})).errors  # noqa: RUF024
        prefix = "".join(f"{key}." for key in place.keys)
        found = {path.removeprefix(prefix).split(".")[0] for path in errors if path.startswith(prefix)}
        return {name: self.guessed(place.at(name, right)) for name in names if name in found}

    def guessed(self, place: Place) -> Type:
        said = self.ask(place.file([[]])).errors
        message = said.get(".".join(map(str, place.keys)))
        if message is None:
            return Type(["array"], each=self.guessed(place.first())) if said else Type()
        if values := named_values(message):
            return Type(["string"], values)
        wanted = re.match(r"Expected (\w+)", message)
        return Type([wanted[1]]) if wanted and wanted[1] in SAMPLES else Type()

    def hooks(self, form: Type, events: list[str]) -> tuple[Shape, list[str]]:
        """Events differ only in whether a wrong entry voids the file, so one of each sort is examined."""
        assert form.other
        place = Place(("hooks",), lambda value: {"hooks": value})
        shape = self.shape(Type(["object"]), place)
        sorts: dict[bool, int] = {}
        voiding = []
        for event in events:
            at = place.at(event, {next(other for other in events if other != event): []})
            voids = self.outcome(at, [1]) == VOID
            sorts[voids] = sorts.get(voids) or self.number(self.shape(form.other, at))
            shape.keys[event] = sorts[voids]
            voiding += [event] if voids else []
        return shape, [event for event in voiding if self.ask({event: [1]}).values is None]


def named_values(message: str) -> list[str]:
    return re.findall(r'"([^"]*)"', message) if "one of" in message else []


def derive(version: str, ask: Callable[[dict[str, Any]], Answer], shapes: list[bytes]) -> Version:
    root, events, names = published(version)
    examiner = Examiner(ask, names, shapes)
    hooks, guards = examiner.hooks(root.keys.pop("hooks"), events)
    shape = Shape(["object"])
    examiner.objects(root, Place((), lambda values: values), shape, {})
    shape.keys["hooks"] = examiner.number(hooks)

    def hides_a_guard(key: str) -> bool:
        holder = {key: {guards[0]: [1]}}
        return any(examiner.ask(values).values is not None for values in (holder, {"word": holder}))

    tables = sorted({*root.keys, *(name for name in names if name.endswith("Servers"))})
    unsearched = list(filter(hides_a_guard, tables)) if guards else []
    return Version(examiner.number(shape), guards, unsearched)


def main() -> None:
    shapes: list[bytes] = []
    versions = {}
    for version in VERSIONS:
        with settings_reader(version) as ask:
            versions[version] = derive(version, ask, shapes)
        print(version, len(shapes), "shapes", flush=True)
    write_atomic(
        SHIPPED, b'{"versions":%b,\n"shapes":[\n%b\n]}\n' % (msgspec.json.encode(versions), b",\n".join(shapes))
    )


if __name__ == "__main__":
    main()
