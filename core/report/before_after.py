"""The before and after report. It names items and gives their figures, and copies none of their text."""

from collections.abc import Sequence
from typing import Any

from tare.core.costs.figures import compact, count, money, percent, plural
from tare.core.costs.projection import WEEKS_A_MONTH, Projection
from tare.core.model.baseline import Baseline
from tare.core.model.items import Basis, Layer
from tare.core.report.differences import TOKENS, Pair, changes, layer_chart, layers, moved, pairs_of
from tare.core.report.document import (
    Block,
    Bullets,
    Cell,
    Column,
    Document,
    Figure,
    Paragraph,
    Section,
    Table,
    Unit,
)
from tare.core.report.one_page import Setting, one_page, request_figure, share_figure, weekly_of
from tare.core.report.palette import LAYER_COLOURS
from tare.core.week import Weekly


def before_after(
    before: Baseline,
    after: Baseline,
    projection: Projection,
    subtitle: str,
    notes: Sequence[str] = (),
    extra: Sequence[Section] = (),
    setting: Setting | None = None,
) -> Document:
    """`notes` join the assumptions. `extra` sections stand before the list of all items, and rule out a brief form."""
    setting = setting or Setting(subtitle)
    weekly = weekly_of(projection, setting)
    pairs = pairs_of(before, after)
    sections = [
        Section("By layer", _by_layer(before, after)),
        Section("What changed", [_changes(pairs, before, after)]),
        Section(
            "Projected saving",
            [_shares(projection), _projected(projection, weekly), Bullets([*projection.assumptions, *notes])],
        ),
        *setting.promises,
        *extra,
        Section("How the figures are known", _how_known(pairs, before, after)),
        Section("By item", _by_item(pairs, before, after)),
    ]
    data = _data(pairs, before, after, projection, weekly)
    brief = None if extra else one_page(before, after, projection, setting)
    return Document("Baseline before and after", subtitle, _headline(projection, weekly), sections, data, brief)


def _headline(projection: Projection, weekly: Weekly) -> list[Figure]:
    verb, sign = ("added", -1) if (weekly.all_tokens or projection.saved_tokens) < 0 else ("saved", 1)

    def dollars(amount: float | None) -> str:
        return money(None if amount is None else sign * amount)

    priced = (
        f"{dollars(projection.week.dollars_uncached)} without caching"
        if projection.price
        else "This model has no price"
    )
    tokens = f"{compact(sign * weekly.all_tokens * WEEKS_A_MONTH)} a month"
    if weekly.subagent_tokens:
        tokens, priced = f"{compact(sign * weekly.subagent_tokens)} in subagents", "With caching and subagents"
    which = "an assumed" if projection.price and projection.price.assumed_from else "the API"
    return [
        request_figure(projection),
        Figure(f"Tokens {verb} a week", compact(sign * weekly.all_tokens), tokens),
        Figure(f"Money {verb} a week, at {which} price", dollars(weekly.dollars), priced),
        *share_figure(weekly),
    ]


def _by_layer(before: Baseline, after: Baseline) -> list[Block]:
    shown = layers(before, after)
    fixed = (
        f"The host itself brings {count(after.fixed_tokens)} of the {count(after.total_tokens)} tokens that remain. "
        f"The other {count(after.configured_tokens)} come from your configuration."
    )
    return [
        layer_chart(before, after, "Tokens in every request"),
        Table(
            [Column("Layer"), *TOKENS],
            [[layer.value, *moved(*both)] for layer, both in shown.items()],
            total=["Total", *moved(before.total_tokens, after.total_tokens)],
            colours=[LAYER_COLOURS[layer] for layer in shown],
        ),
        Paragraph(fixed),
    ]


def _changes(pairs: dict[str, Pair], before: Baseline, after: Baseline) -> Block:
    if not (changed := changes(pairs, before, after)):
        return Paragraph("Nothing differs between before and after.")
    return Table(
        [Column("Item"), Column("Layer"), Column("What happened"), *TOKENS],
        [[pair.item.name, pair.layer.value, pair.event, *moved(*tokens)] for pair, tokens in changed],
        colours=[LAYER_COLOURS[pair.layer] for pair, _ in changed],
    )


def _projected(projection: Projection, weekly: Weekly) -> Table:
    periods = {"A week": projection.week, "A month": projection.month}
    rows: list[list[Cell]] = [
        [name, one.tokens, one.dollars_cached, one.dollars_uncached] for name, one in periods.items()
    ]
    if weekly.subagent_tokens:
        rows.append(["A week, with subagents", weekly.all_tokens, weekly.dollars, ""])
    return Table(
        [
            Column("Saved in"),
            Column("Tokens", Unit.COUNT),
            Column("With caching", Unit.MONEY),
            Column("Without caching", Unit.MONEY),
        ],
        rows,
    )


def _shares(projection: Projection) -> Paragraph:
    direction = "more" if projection.saved_tokens < 0 else "fewer"
    shares = [(projection.share_of_baseline, "the baseline")]
    shares.append((projection.share_of_window, f"the context window of {count(projection.context_window)} tokens"))
    known = " and ".join(f"{percent(abs(share))} of {whole}" for share, whole in shares if share is not None)
    opening = f"Each request carries {count(abs(projection.saved_tokens))} {direction} tokens"
    return Paragraph(f"{opening}: {known}." if known else f"{opening}.")


def _how_known(pairs: dict[str, Pair], before: Baseline, after: Baseline) -> list[Block]:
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
    table = Table([Column("Basis"), Column("Meaning"), *TOKENS[:2]], rows)
    return [table, Bullets(notes)] if notes else [table]


def _by_item(pairs: dict[str, Pair], before: Baseline, after: Baseline) -> list[Block]:
    order = list(Layer)
    sent = [pair for pair in pairs.values() if pair.tokens != (0, 0)]
    sent.sort(key=lambda pair: (order.index(pair.layer), -max(tokens or 0 for tokens in pair.tokens)))
    table = Table(
        [Column("Item"), Column("Part of"), Column("Scope"), Column("Basis"), *TOKENS],
        [
            [
                pair.item.name,
                pairs[pair.item.parent].item.name if pair.item.parent else pair.layer.value,
                pair.item.scope.value,
                pair.item.basis.value,
                *moved(*pair.tokens),
            ]
            for pair in sent
        ],
        total=["Total", "", "", "", *moved(before.total_tokens, after.total_tokens)],
        colours=[LAYER_COLOURS[pair.layer] for pair in sent],
    )
    return [Paragraph("Each item's own part of every request. Items that add nothing are left out."), table]


def _data(
    pairs: dict[str, Pair], before: Baseline, after: Baseline, projection: Projection, weekly: Weekly
) -> dict[str, Any]:
    return {
        "before_tokens": before.total_tokens,
        "after_tokens": after.total_tokens,
        "weekly_tokens_saved": projection.week.tokens,
        "subagent_tokens_saved": weekly.subagent_tokens,
        "weekly_dollars_saved": weekly.dollars and round(weekly.dollars, 6),
        "share_of_week": weekly.share and round(weekly.share, 6),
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
