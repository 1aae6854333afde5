"""The before and after report. It names items and gives their figures, and copies none of their text."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tare.core.costs.figures import compact, count, money, percent, plural
from tare.core.costs.projection import Projection
from tare.core.model.baseline import Baseline
from tare.core.model.intents import State
from tare.core.model.items import Basis, Item, Layer
from tare.core.report.document import (
    BarChart,
    Block,
    Bullets,
    Cell,
    Column,
    Document,
    Figure,
    Paragraph,
    Section,
    Series,
    Table,
    Unit,
)
from tare.core.report.palette import LAYER_COLOURS

_TOKENS = (Column("Before", Unit.COUNT), Column("After", Unit.COUNT), Column("Change", Unit.COUNT, signed=True))
_STATES = {State.ON: "Switched on", State.OFF: "Switched off", State.MANUAL: "Made manual"}


class _Pair(NamedTuple):
    """One item on both sides. An item that one side lacks weighs nothing there."""

    item: Item
    layer: Layer
    old: Item | None
    new: Item | None

    @property
    def tokens(self) -> tuple[int | None, int | None]:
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
        return "Side effect" if self.flipped else "Size changed" if self.old.tokens != self.new.tokens else ""


def before_after(
    before: Baseline,
    after: Baseline,
    projection: Projection,
    subtitle: str,
    notes: Sequence[str] = (),
    extra: Sequence[Section] = (),
) -> Document:
    """`notes` join the assumptions. `extra` sections stand before the list of all items."""
    pairs = _pairs(before, after)
    sections = [
        Section("By layer", _by_layer(before, after)),
        Section("What changed", [_changes(pairs, before, after)]),
        Section(
            "Projected saving",
            [_shares(projection), _projected(projection), Bullets([*projection.assumptions, *notes])],
        ),
        *extra,
        Section("How the figures are known", _how_known(pairs, before, after)),
        Section("By item", _by_item(pairs, before, after)),
    ]
    return Document(
        "Baseline before and after", subtitle, _headline(projection), sections, _data(pairs, before, after, projection)
    )


def _pairs(before: Baseline, after: Baseline) -> dict[str, _Pair]:
    pairs = {}
    for side in (before, after):
        for item in side.items:
            old, new = before.by_id.get(item.id), after.by_id.get(item.id)
            if item.id not in pairs or (item.enabled and not (old and old.enabled)):
                pairs[item.id] = _Pair(item, side.layer_of[item.id], old, new)
    return pairs


def _headline(projection: Projection) -> list[Figure]:
    week, month = projection.week, projection.month
    verb, sign = ("added", -1) if projection.saved_tokens < 0 else ("saved", 1)

    def dollars(amount: float | None) -> str:
        return money(None if amount is None else sign * amount)

    priced = f"{dollars(week.dollars_uncached)} without caching" if projection.price else "This model has no price"
    return [
        Figure(
            "Tokens per request",
            f"{count(projection.before_tokens)} → {count(projection.after_tokens)}",
            f"{count(-projection.saved_tokens, signed=True)} ({percent(projection.change, signed=True)})",
        ),
        Figure(f"Tokens {verb} a week", compact(sign * week.tokens), f"{compact(sign * month.tokens)} a month"),
        Figure(f"Money {verb} a week, at the API price", dollars(week.dollars_cached), priced),
    ]


def _moved(old: int | None, new: int | None) -> list[Cell]:
    return [old, new, None if old is None or new is None else (new - old or "")]


def _by_layer(before: Baseline, after: Baseline) -> list[Block]:
    totals = {layer: (before.tokens_by_layer[layer], after.tokens_by_layer[layer]) for layer in Layer}
    unknown = [{side.layer_of[item.id] for item in side.unknown} for side in (before, after)]
    shown = {
        layer: [
            None if not tokens and layer in lacking else tokens for tokens, lacking in zip(both, unknown, strict=True)
        ]
        for layer, both in totals.items()
        if any(both) or any(layer in lacking for lacking in unknown)
    }
    series = [Series(layer.value, both, LAYER_COLOURS[layer]) for layer, both in shown.items()]
    fixed = (
        f"The host itself brings {count(after.fixed_tokens)} of the {count(after.total_tokens)} tokens that remain. "
        f"The other {count(after.configured_tokens)} come from your configuration."
    )
    return [
        BarChart("Tokens in every request", ["Before", "After"], series, Unit.COUNT, horizontal=True),
        Table(
            [Column("Layer"), *_TOKENS],
            [[layer.value, *_moved(*both)] for layer, both in shown.items()],
            total=["Total", *_moved(before.total_tokens, after.total_tokens)],
            colours=[LAYER_COLOURS[layer] for layer in shown],
        ),
        Paragraph(fixed),
    ]


def _changes(pairs: dict[str, _Pair], before: Baseline, after: Baseline) -> Block:
    """An item that went on or off stands for its children too."""

    def whole(side: Baseline, item: Item | None) -> int | None:
        return (side.tokens_with_children[item.id] or item.tokens) if item else 0

    changed = [
        (pair, (whole(before, pair.old), whole(after, pair.new)) if pair.flipped else pair.tokens)
        for pair in pairs.values()
        if pair.event and not any(above.flipped for above in _ancestors(pairs, pair))
    ]
    if not changed:
        return Paragraph("Nothing differs between before and after.")
    changed.sort(key=lambda one: (one[1][1] or 0) - (one[1][0] or 0))
    return Table(
        [Column("Item"), Column("Layer"), Column("What happened"), *_TOKENS],
        [[pair.item.name, pair.layer.value, pair.event, *_moved(*tokens)] for pair, tokens in changed],
        colours=[LAYER_COLOURS[pair.layer] for pair, _ in changed],
    )


def _ancestors(pairs: dict[str, _Pair], pair: _Pair) -> Iterator[_Pair]:
    for _ in pairs:  # Bounded: two files can import each other in one order before and in the other after.
        if not pair.item.parent:
            return
        pair = pairs[pair.item.parent]
        yield pair


def _projected(projection: Projection) -> Table:
    periods = {"A week": projection.week, "A month": projection.month}
    return Table(
        [
            Column("Saved in"),
            Column("Tokens", Unit.COUNT),
            Column("With caching", Unit.MONEY),
            Column("Without caching", Unit.MONEY),
        ],
        [[name, one.tokens, one.dollars_cached, one.dollars_uncached] for name, one in periods.items()],
    )


def _shares(projection: Projection) -> Paragraph:
    direction = "more" if projection.saved_tokens < 0 else "fewer"
    shares = [(projection.share_of_baseline, "the baseline")]
    shares.append((projection.share_of_window, f"the context window of {count(projection.context_window)} tokens"))
    known = " and ".join(f"{percent(abs(share))} of {whole}" for share, whole in shares if share is not None)
    opening = f"Each request carries {count(abs(projection.saved_tokens))} {direction} tokens"
    return Paragraph(f"{opening}: {known}." if known else f"{opening}.")


def _how_known(pairs: dict[str, _Pair], before: Baseline, after: Baseline) -> list[Block]:
    rows: list[list[Cell]] = []
    for basis in Basis:
        sides = [
            [item.tokens for item in side.items if item.basis is basis and item.tokens != 0] for side in (before, after)
        ]
        if any(sides):
            sums = [None if None in side else sum(filter(None, side)) for side in sides]
            rows.append([basis.value, basis.meaning, *sums])
    notes = list(dict.fromkeys((*before.caveats, *after.caveats)))
    if unknown := [pair for pair in pairs.values() if None in pair.tokens]:
        notes.append(f"The totals leave out {plural(len(unknown), 'item')} of unknown size, listed below.")
    if after.problems:
        notes.append(f"Tare found {plural(len(after.problems), 'problem')} in this setup. The scan has the details.")
    table = Table([Column("Basis"), Column("Meaning"), *_TOKENS[:2]], rows)
    return [table, Bullets(notes)] if notes else [table]


def _by_item(pairs: dict[str, _Pair], before: Baseline, after: Baseline) -> list[Block]:
    order = list(Layer)
    sent = [pair for pair in pairs.values() if pair.tokens != (0, 0)]
    sent.sort(key=lambda pair: (order.index(pair.layer), -max(tokens or 0 for tokens in pair.tokens)))
    table = Table(
        [Column("Item"), Column("Part of"), Column("Scope"), Column("Basis"), *_TOKENS],
        [
            [
                pair.item.name,
                pairs[pair.item.parent].item.name if pair.item.parent else pair.layer.value,
                pair.item.scope.value,
                pair.item.basis.value,
                *_moved(*pair.tokens),
            ]
            for pair in sent
        ],
        total=["Total", "", "", "", *_moved(before.total_tokens, after.total_tokens)],
        colours=[LAYER_COLOURS[pair.layer] for pair in sent],
    )
    return [Paragraph("Each item's own part of every request. Items that add nothing are left out."), table]


def _data(pairs: dict[str, _Pair], before: Baseline, after: Baseline, projection: Projection) -> dict[str, Any]:
    return {
        "before_tokens": before.total_tokens,
        "after_tokens": after.total_tokens,
        "weekly_tokens_saved": projection.week.tokens,
        "host": after.host,
        "model": after.model,
        "prompts": projection.workload.prompts,
        "turns": projection.workload.turns,
        "week": vars(projection.week),
        "month": vars(projection.month),
        "share_of_baseline": projection.share_of_baseline,
        "share_of_window": projection.share_of_window,
        "assumptions": projection.assumptions,
        "items": [
            {
                "id": pair.item.id,
                "kind": pair.item.kind.value,
                "name": pair.item.name,
                "parent": pair.item.parent,
                "layer": pair.layer.value,
                "path": pair.item.path and str(pair.item.path),
                "basis": pair.item.basis.value,
                "before_tokens": pair.tokens[0],
                "after_tokens": pair.tokens[1],
            }
            for pair in pairs.values()
        ],
    }
