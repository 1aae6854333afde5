"""A baseline and its plan as the rows of a tree: the user's part, then the host's, each by layer."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import lru_cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tare.core.formats.secrets import mask
from tare.core.model import limits
from tare.core.model.baseline import Baseline
from tare.core.model.intents import State
from tare.core.model.items import Basis, Item, Kind, Layer, Trait

ROOT = ""


class Tick(IntEnum):
    HEADING = auto()
    ON = auto()
    MIXED = auto()
    MANUAL = auto()
    OFF = auto()
    LOCKED = auto()


class Row(Struct, frozen=True, gc=False):
    """`now` and `after` include the children. They are None where nothing in the row is known.

    `incomplete` says that an unknown part is left out of them.
    """

    key: str
    name: str
    layer: Layer | None
    tick: Tick
    now: int | None
    after: int | None
    badge: str = ""
    enabled: bool = True
    estimated: bool = False
    incomplete: bool = False

    @property
    def change(self) -> int:
        return (self.after or 0) - (self.now or 0)


@dataclass(frozen=True)
class Outline:
    """`children` holds keys by their parent's. Headings stand among the top rows and have no children.

    `twins` are the names that several items have, which are told apart by their scope.
    """

    rows: dict[str, Row] = field(default_factory=dict)
    children: dict[str, list[str]] = field(default_factory=dict)
    items: dict[str, Item] = field(default_factory=dict)
    total: int = 0
    heaviest: int = 0
    before: Baseline | None = None
    after: Baseline | None = None
    twins: Collection[str] = ()

    def share(self, row: Row) -> float | None:
        return row.now / self.total if row.now and self.total else None

    def group_of(self, layer: Layer) -> str:
        """The heavier one, where both the user and the host have a part in the layer."""
        groups = [self.rows[key] for key in self.children[ROOT] if self.rows[key].layer is layer]
        return max(groups, key=lambda row: row.now or 0).key

    def switches_below(
        self, key: str, children: dict[str, list[str]] | None = None, holders: Collection[str] = ()
    ) -> list[str]:
        """The topmost items with a switch under a row. `children` and `holders` may narrow them to a filter's."""
        found = []
        for child in (children or self.children).get(key, ()):
            is_whole = not children or len(children.get(child, ())) == len(self.children.get(child, ()))
            if self.items[child].switchable and is_whole and child not in holders:
                found.append(child)
            else:
                found += self.switches_below(child, children, holders)
        return found

    def switches_of(
        self, keys: Collection[str], children: dict[str, list[str]], holders: Collection[str] = ()
    ) -> list[str]:
        """Of selected rows. A row with only some of its children selected stands for those alone."""

        def below(parent: str) -> list[str]:
            found = []
            for key in children.get(parent, ()):
                inside = [child in keys for child in children.get(key, ())]
                if key not in keys or (any(inside) and not all(inside)):
                    found += below(key)
                elif key in self.items and self.items[key].switchable and key not in holders:
                    found.append(key)
                else:
                    found += self.switches_below(key, children, holders)
            return found

        return below(ROOT)

    def holders(self, search: str, only: Collection[str] | None = None) -> set[str]:
        """The rows that a filter shows only for what is inside them."""
        found: set[str] = set()
        if search.strip() or only is not None:
            self._matching(ROOT, search.casefold().split(), only, found)
        return found

    def subtotals(self, children: dict[str, list[str]], holders: Collection[str]) -> dict[str, Row]:
        """The holders' and the headings' rows, with the figures of what the filter shows in them."""
        found: dict[str, Row] = {}

        def summed(key: str, parts: list[str]) -> Row:
            row = self.rows[key]
            inside = [summed(part, children[part]) if part in holders else self.rows[part] for part in parts]
            found[key] = replace(sum_row(key, row.name, row.layer, inside), badge=row.badge, enabled=row.enabled)
            return found[key]

        for heading in children[ROOT]:
            if self.rows[heading].tick is Tick.HEADING:
                summed(heading, [key for key in children[ROOT] if key.startswith(f"{heading}/")])
        return found

    def arranged(
        self, search: str, value: Callable[[Row], Any], descending: bool, only: Collection[str] | None = None
    ) -> dict[str, list[str]]:
        """`children`, narrowed to the search and to `only`, and sorted.

        Rows with no value go last, and none leaves its heading.
        """
        is_narrowed = search.strip() or only is not None
        kept = self._matching(ROOT, search.casefold().split(), only, set()) if is_narrowed else self.children

        def ordered(keys: list[str]) -> list[str]:
            values = {key: value(self.rows[key]) for key in keys}
            known = sorted((key for key in keys if values[key] is not None), key=values.__getitem__, reverse=descending)
            return known + [key for key in keys if values[key] is None]

        arranged = {parent: ordered(keys) for parent, keys in kept.items() if parent != ROOT}
        arranged[ROOT] = []
        for heading in (_heading_key(False), _heading_key(True)):
            if groups := [key for key in kept.get(ROOT, ()) if key.startswith(f"{heading}/")]:
                arranged[ROOT] += [heading, *ordered(groups)]
        return arranged

    def _matching(
        self, parent: str, words: list[str], only: Collection[str] | None, holders: set[str]
    ) -> dict[str, list[str]]:
        """What a row matches, all inside it match too."""
        found: dict[str, list[str]] = {}
        for key in self.children.get(parent, ()):
            row, item = self.rows[key], self.items.get(key)
            about = (f"{item.name} {row.badge} {item.scope}" if item else row.name).casefold()
            missing = [word for word in words if word not in about]
            wanted = None if only is None or key in only else only
            inside = self._matching(key, missing, wanted, holders) if key in self.children else {}
            is_match = not missing and wanted is None
            if inside or is_match:
                found.update(inside)
                found.setdefault(parent, []).append(key)
            if inside and not is_match:
                holders.add(key)
        return found


def outline(before: Baseline, after: Baseline, host_title: str, last: Outline | None = None) -> Outline:
    """A tick changes few items, so the rows of the others are taken from the `last` outline."""
    if last and last.before is before and last.after and last.after.by_id.keys() == after.by_id.keys():
        items, children, rows, was = last.items, last.children, dict(last.rows), last.after.by_id
        stale, twins = {item.id for item in after.items if item != was[item.id]}, last.twins
    else:
        items = before.by_id | {item.id: item for item in after.items if item.id not in before.by_id}
        children, rows, stale = {}, {}, set(items)
        twins = {name for name, times in Counter(item.name for item in items.values()).items() if times > 1}
        for item in items.values():
            children.setdefault(item.parent or f"{_heading_key(item.fixed)}/{item.own_layer.name}", []).append(item.id)
    for key, item in reversed(items.items()):
        if key in stale:
            layer = before.layer_of.get(key) or after.layer_of[key]
            row = _item_row(item, before, after, layer, [rows[child] for child in children.get(key, ())])
            rows[key] = replace(row, badge=item.scope.value) if item.name in twins and not row.badge else row
            stale.add(item.parent or ROOT)
    top: list[str] = []
    for fixed, title in ((False, "Your setup"), (True, f"Comes with {host_title}")):
        heading = _heading_key(fixed)
        groups = [
            sum_row(key, layer.value, layer, [rows[member] for member in children[key]])
            for layer in Layer
            if (key := f"{heading}/{layer.name}") in children
        ]
        if groups:
            rows |= {row.key: row for row in (sum_row(heading, title, None, groups), *groups)}
            top += [heading, *(group.key for group in groups)]
    children[ROOT] = top
    heaviest = max((max(rows[key].now or 0, rows[key].after or 0) for key in top if rows[key].layer), default=0)
    return Outline(rows, children, items, before.total_tokens, heaviest, before, after, twins)


def known(tokens: int, left_out: Collection[Item]) -> int | None:
    """A sum of 0 is unknown where it leaves items out."""
    return None if left_out and not tokens else tokens


def _heading_key(fixed: bool) -> str:
    return "/host" if fixed else "/user"


def _item_row(item: Item, before: Baseline, after: Baseline, layer: Layer, parts: list[Row]) -> Row:
    old, new = before.by_id.get(item.id), after.by_id.get(item.id)
    shown = new or item
    if item.lock:
        tick = _common_tick(parts)
    elif not shown.enabled:
        tick = Tick.MANUAL if shown.state is State.MANUAL else Tick.OFF
    else:
        tick = Tick.ON if not parts or _common_tick(parts) in (Tick.ON, Tick.LOCKED) else Tick.MIXED
    now, later = old.tokens if old else 0, new.tokens if new else 0
    unknown = now is None or later is None
    if parts:
        now, later = _total([now, *(part.now for part in parts)]), _total([later, *(part.after for part in parts)])
    # A tool stands under its server, whose name it need not repeat.
    name = item.name.split("__", 2)[-1] if item.kind is Kind.MCP_TOOL and item.name.startswith("mcp__") else item.name
    return Row(
        item.id,
        _name(name),
        layer,
        tick,
        now,
        later,
        _badge(shown),
        shown.enabled,
        item.basis is Basis.ESTIMATED or any(part.estimated for part in parts),
        unknown or any(part.incomplete for part in parts),
    )


def sum_row(key: str, name: str, layer: Layer | None, parts: list[Row]) -> Row:
    return Row(
        key,
        name,
        layer,
        _common_tick(parts) if layer else Tick.HEADING,
        _total([part.now for part in parts]),
        _total([part.after for part in parts]),
        estimated=any(part.estimated for part in parts),
        incomplete=any(part.incomplete for part in parts),
    )


def _total(figures: list[int | None]) -> int | None:
    total = sum(filter(None, figures))
    return None if not total and None in figures else total


def _common_tick(parts: list[Row]) -> Tick:
    ticks = {Tick.OFF if part.tick is Tick.MANUAL else part.tick for part in parts if part.tick is not Tick.LOCKED}
    return Tick.LOCKED if not ticks else ticks.pop() if len(ticks) == 1 else Tick.MIXED


@lru_cache(maxsize=limits.ITEMS)
def _name(name: str) -> str:
    return " ".join(mask(name).split())


def _badge(item: Item) -> str:
    if item.state is State.MANUAL:
        return "by name only"
    if not item.enabled or not item.traits:
        return ""
    return "crowded out" if Trait.CROWDED_OUT in item.traits else "on demand" if Trait.ON_DEMAND in item.traits else ""
