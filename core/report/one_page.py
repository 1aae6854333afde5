"""The before and after report on one page, fit to send. It holds no path, and nothing of another project."""

from collections.abc import Sequence
from typing import NamedTuple

from tare.core.costs.figures import compact, count, money, percent, plural
from tare.core.costs.prices import ASSUMED_WEIGHTS
from tare.core.costs.projection import Projection
from tare.core.hosts.kit.anchor import is_approximate
from tare.core.model.baseline import Baseline
from tare.core.model.items import Item
from tare.core.report.differences import TOKENS, changes, growth, layer_chart, moved, pairs_of
from tare.core.report.document import Block, Cell, Column, Document, Figure, Paragraph, Section, Table
from tare.core.report.palette import LAYER_COLOURS, Colour
from tare.core.week import Weekly

_MOST_ROWS = 9
_LONGEST_NAME = 40


class Setting(NamedTuple):
    """What a report knows beyond its two baselines. `pace` says in a word or two where the workload comes from."""

    subtitle: str = ""
    weekly: Weekly | None = None
    pace: str = ""
    lead: str = "money"
    promises: Sequence[Section] = ()


def weekly_of(projection: Projection, setting: Setting) -> Weekly:
    return setting.weekly or Weekly(projection.week.tokens, 0, projection.week.dollars_cached)


def share_figure(weekly: Weekly) -> list[Figure]:
    if weekly.share is None:
        return []
    gain = weekly.more_work
    note = f"{percent(abs(gain))} {'more' if gain > 0 else 'less'} work from the same plan" if gain else ""
    return [Figure(f"Share of the week {'added' if weekly.share < 0 else 'saved'}", percent(abs(weekly.share)), note)]


def request_figure(projection: Projection, approximate: bool = False) -> Figure:
    return Figure(
        "Tokens per request",
        f"{'≈' * approximate}{count(projection.before_tokens)} → {count(projection.after_tokens)}",
        f"{count(-projection.saved_tokens, signed=True)} ({percent(projection.change, signed=True)})",
    )


def one_page(before: Baseline, after: Baseline, projection: Projection, setting: Setting) -> Document:
    weekly, approximate = weekly_of(projection, setting), is_approximate(before)
    weeks = [_week_figure(weekly, projection), *share_figure(weekly)]
    sections = [
        Section("Before and after", [layer_chart(before, after)]),
        Section("What changed", [_largest(before, after)]),
        *setting.promises,
        Section("", [Paragraph(_method(before, after, projection, setting))]),
    ]
    figures = [request_figure(projection, approximate), *(reversed(weeks) if setting.lead == "plan" else weeks)]
    return Document(_title(projection, approximate), setting.subtitle, figures, sections, one_page=True)


def _title(projection: Projection, approximate: bool) -> str:
    if not projection.change:
        return "The baseline of every request"
    size = f"{'about ' * approximate}{percent(abs(projection.change))}"
    return f"Every request starts {size} {'lighter' if projection.change < 0 else 'heavier'}"


def _week_figure(weekly: Weekly, projection: Projection) -> Figure:
    is_cost = (weekly.dollars or weekly.all_tokens) < 0
    label, sign = ("Added a week", -1) if is_cost else ("Saved a week", 1)
    tokens = f"{compact(sign * weekly.all_tokens)} tokens"
    if weekly.dollars is None:
        return Figure(label, tokens, "This model has no price")
    part = f", {compact(sign * weekly.subagent_tokens)} in subagents" if weekly.subagent_tokens else ""
    assumed = ", at an assumed price" if projection.price and projection.price.assumed_from else ""
    return Figure(label + assumed, money(sign * weekly.dollars), tokens + part)


def _largest(before: Baseline, after: Baseline) -> Block:
    changed = sorted(changes(pairs_of(before, after), before, after), key=lambda one: -abs(growth(one[1])))
    if not changed:
        return Paragraph("Nothing differs between before and after.")
    shown = changed if len(changed) <= _MOST_ROWS else changed[: _MOST_ROWS - 1]
    rows: list[list[Cell]] = [[pair.item.name, _kind(pair.item), pair.event, *moved(*sizes)] for pair, sizes in shown]
    colours: list[Colour | None] = [LAYER_COLOURS[pair.layer] for pair, _ in shown]
    if rest := [sizes for _, sizes in changed[len(shown) :]]:
        sums = (None if None in side and not any(side) else sum(filter(None, side)) for side in zip(*rest, strict=True))
        rows.append([f"and {len(rest):,} more", "", "", *moved(*sums)])
        colours.append(None)
    columns = [Column("Item", longest=_LONGEST_NAME), Column("Kind"), Column("What happened"), *TOKENS]
    return Table(
        columns, rows, ["Whole baseline", "", "", *moved(before.total_tokens, after.total_tokens)], "", colours
    )


def _kind(item: Item) -> str:
    return f"{'Built-in' if item.fixed else item.scope.value.capitalize()} {item.kind.noun}".replace(
        "Plugin plugin", "Plugin"
    )


def _method(before: Baseline, after: Baseline, projection: Projection, setting: Setting) -> str:
    work, price, weekly = projection.workload, projection.price, weekly_of(projection, setting)
    line = f"Method: tokens off each request × {plural(work.prompts, 'prompt')} a week × {plural(work.turns, 'turn')}"
    line += f" ({setting.pace})" * bool(setting.pace) + ", plus subagents' calls" * bool(weekly.subagent_tokens)
    if price:
        line += f", at the assumed API price of {price.assumed_from}" if price.assumed_from else ", at API prices"
        line += " with caching " + ("as in history" if projection.mix.observed else "assumed")
    elif weekly.share is not None:
        line += f", with assumed weights: {ASSUMED_WEIGHTS}"
    if unknown := {item.id for item in (*before.unknown, *after.unknown)}:
        line += f"; it leaves out {plural(len(unknown), 'item')} of unknown size"
    return f"{line}."
