"""What differs between two baselines, by item and by layer."""

from collections.abc import Iterator
from typing import NamedTuple

from tare.core.model.baseline import Baseline
from tare.core.model.intents import State
from tare.core.model.items import Item, Layer
from tare.core.report.document import BarChart, Cell, Column, Series, Unit
from tare.core.report.palette import LAYER_COLOURS

TOKENS = (Column("Before", Unit.COUNT), Column("After", Unit.COUNT), Column("Change", Unit.COUNT, signed=True))
_STATES = {State.ON: "Switched on", State.OFF: "Switched off", State.MANUAL: "Made manual"}

Sizes = tuple[int | None, int | None]


class Pair(NamedTuple):
    """One item on both sides. An item that one side lacks weighs nothing there."""

    item: Item
    layer: Layer
    old: Item | None
    new: Item | None

    @property
    def tokens(self) -> Sizes:
        return self.old.tokens if self.old else 0, self.new.tokens if self.new else 0

    @property
    def flipped(self) -> bool:
        return bool(self.old and self.old.enabled) != bool(self.new and self.new.enabled)

    @property
    def event(self) -> str:
        if not self.old or not self.new:
            return "Added" if self.new else "No longer sent"
        if self.old.state is not self.new.state:
            return _STATES[self.new.state]
        if not self.flipped and self.old.tokens == self.new.tokens:
            return ""
        if self.new.tokens == 0 != self.old.tokens:
            return "No longer sent"
        # Nobody edits the host's own text: it follows from something else, as its list of denied tools does.
        return "Side effect" if self.flipped or self.item.fixed or self.old.tokens == 0 else "Size changed"


def pairs_of(before: Baseline, after: Baseline) -> dict[str, Pair]:
    pairs = {}
    for side in (before, after):
        for item in side.items:
            old, new = before.by_id.get(item.id), after.by_id.get(item.id)
            if item.id not in pairs or (item.enabled and not (old and old.enabled)):
                pairs[item.id] = Pair(item, side.layer_of[item.id], old, new)
    return pairs


def changes(pairs: dict[str, Pair], before: Baseline, after: Baseline) -> list[tuple[Pair, Sizes]]:
    """The largest saving first. An item that went on or off stands for its children too."""

    def whole(side: Baseline, item: Item | None) -> int | None:
        return (side.tokens_with_children[item.id] or item.tokens) if item else 0

    changed = [
        (pair, (whole(before, pair.old), whole(after, pair.new)) if pair.flipped else pair.tokens)
        for pair in pairs.values()
        if pair.event and not any(above.flipped for above in _ancestors(pairs, pair))
    ]
    return sorted(changed, key=lambda one: growth(one[1]))


def growth(sizes: Sizes) -> int:
    return (sizes[1] or 0) - (sizes[0] or 0)


def moved(old: int | None, new: int | None) -> list[Cell]:
    """The cells of `TOKENS`."""
    return [old, new, None if old is None or new is None else (new - old or "")]


def layers(before: Baseline, after: Baseline) -> dict[Layer, list[int | None]]:
    """Those that weigh something, or may."""
    totals = {layer: (before.tokens_by_layer[layer], after.tokens_by_layer[layer]) for layer in Layer}
    unknown = [{side.layer_of[item.id] for item in side.unknown} for side in (before, after)]
    return {
        layer: [
            None if not tokens and layer in lacking else tokens for tokens, lacking in zip(both, unknown, strict=True)
        ]
        for layer, both in totals.items()
        if any(both) or any(layer in lacking for lacking in unknown)
    }


def layer_chart(before: Baseline, after: Baseline, title: str = "") -> BarChart:
    series = [Series(layer.value, both, LAYER_COLOURS[layer]) for layer, both in layers(before, after).items()]
    return BarChart(title, ["Before", "After"], series, Unit.COUNT, horizontal=True)


def _ancestors(pairs: dict[str, Pair], pair: Pair) -> Iterator[Pair]:
    for _ in pairs:  # Bounded: two files can import each other in one order before and in the other after.
        if not pair.item.parent:
            return
        pair = pairs[pair.item.parent]
        yield pair
