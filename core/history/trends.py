"""How the size of the context moves: at the first call, from call to call, and between two periods."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from tare.core.history.history import History, Span
from tare.core.history.slices import BAND_TOKENS, ThreadFacts
from tare.core.history.totals import Totals
from tare.core.model.activity import Origin
from tare.core.model.machine import Machine, Mode

if TYPE_CHECKING:
    from tare.core.changes.journal import Entry
    from tare.core.history.promises import Opening

_LAST_BAND = 19


@dataclass(frozen=True)
class FirstCall:
    at: float
    tokens: int
    thread: ThreadFacts


@dataclass(frozen=True)
class Change:
    """One sitting, in tokens off each request. `seen` is None until conversations have begun on both sides."""

    at: float
    title: str
    project: Path
    promised: int | None
    seen: float | None
    before: int
    after: int


@dataclass(frozen=True)
class Band:
    """The calls whose context was over `low` tokens and at most `high`. `share` is of the weighted input."""

    low: int
    high: int | None
    totals: Totals
    share: float

    @property
    def label(self) -> str:
        return f"{self.low // 1000}–{self.high // 1000} k" if self.high else f"over {self.low // 1000} k"


@dataclass(frozen=True)
class Point:
    """One call of a conversation. `compacted` says that a compaction followed it."""

    at: float
    context: int
    compacted: bool


@dataclass(frozen=True)
class Difference:
    """One measure in two periods. `unit` names a function of `costs.figures`."""

    name: str
    unit: str
    first: float | None
    second: float | None

    @property
    def change(self) -> float | None:
        return self.second / self.first - 1 if self.first and self.second is not None else None


def first_calls(history: History) -> list[FirstCall]:
    """Oldest first. A resumed conversation repeats the first call of its original, which counts once."""
    span, found = history.span, {}
    threads = [thread for thread in history.threads.values() if thread.origin is not Origin.SUBAGENT]
    for thread in threads or history.threads.values():
        if span and thread.started and thread.baseline and thread.started >= span.start:
            found[thread.started, thread.baseline] = thread
    return [FirstCall(at, tokens, found[at, tokens]) for at, tokens in sorted(found)]


def openings_in(history: History, project: Path, mode: Mode) -> "list[Opening]":
    """The first calls that a promise made in that project and mode is checked against."""
    from tare.core.history.promises import Opening

    here = replace(history, slices=[each for each in history.slices if each.thread.project == project])
    models = {each.thread.id: each.model for each in sorted(here.slices, key=lambda each: -each.start) if each.peak}
    calls = [call for call in first_calls(here) if call.thread.origin == mode.value]
    return [Opening(call.at, call.tokens, models.get(call.thread.id, "")) for call in calls]


def changes_seen(
    history: History, entries: Iterable["Entry"], project: Path | None = None, machine: Machine | None = None
) -> list[Change]:
    """One for each sitting, in the project and mode that its promise was made for. Give it the history of all days.

    With `machine`, what the baseline has grown by since is allowed for.
    """
    from tare.core.history.promises import seen_of
    from tare.core.history.sittings import Trail

    made, changes = list(entries), []
    wanted = [entry for entry in made if entry.concerns(history.host, project)]
    ids = {entry.id for entry in wanted}
    for place, mode in dict.fromkeys((entry.project, entry.mode) for entry in wanted):
        trail, openings = Trail(history.host, made, place, mode, machine), openings_in(history, place, mode)
        for sitting in trail.sittings:
            if any(entry.id in ids and (entry.project, entry.mode) == (place, mode) for entry in sitting.entries):
                seen = seen_of(trail, sitting, openings)
                promised = None if sitting.entries[0].before_tokens is None else sitting.promised
                changes.append(
                    Change(sitting.start, sitting.title, place, promised, seen.tokens, seen.before, seen.after)
                )
    return sorted(changes, key=lambda change: change.at)


def context_bands(history: History) -> list[Band]:
    groups = history.grouped(lambda each: min((each.peak - 1) // BAND_TOKENS, _LAST_BAND))
    groups.pop(-1, None)  # Prompts, and calls of no known size.
    whole = sum(totals.weighted_input for totals in groups.values())
    bands = []
    for number in range(max(groups, default=-1) + 1):
        totals = groups.get(number, Totals())
        high = (number + 1) * BAND_TOKENS if number < _LAST_BAND else None
        bands.append(Band(number * BAND_TOKENS, high, totals, totals.weighted_input / whole))
    return bands


def curve(history: History, conversation: str) -> list[Point]:
    """The conversation's own calls, without its subagents'."""
    if history.index is None:
        return []
    own = "thread IN (SELECT id FROM threads WHERE conversation = ?1 AND origin != ?2)"
    events = history.index.query(
        f"SELECT at, context FROM calls WHERE context AND {own} UNION ALL SELECT at, 0 FROM compactions WHERE {own} "
        "ORDER BY 1, 2",
        conversation,
        str(Origin.SUBAGENT),
    )
    points: list[Point] = []
    for at, context in events:
        if context:
            points.append(Point(at, context, False))
        elif points:
            points[-1] = Point(points[-1].at, points[-1].context, True)
    return points


def latest_periods(span: Span) -> tuple[Span, Span]:
    """The last two weeks one by one, or the two halves of a shorter history."""
    days = max(1, min(7, span.days // 2))
    second = Span(span.last - timedelta(days - 1), span.last)
    return Span(second.first - timedelta(days), second.first - timedelta(1)), second


def compare_periods(history: History, first: Span, second: Span) -> list[Difference]:
    pair = [history.narrow(span.first, span.last).totals for span in (first, second)]

    def measure(name: str, unit: str, field: str, needs_tokens: bool = True) -> Difference:
        values = (getattr(totals, field) if totals.counted or not needs_tokens else None for totals in pair)
        return Difference(name, unit, *values)

    return [
        measure("Prompts", "count", "prompts", needs_tokens=False),
        measure("Calls", "count", "calls", needs_tokens=False),
        measure("Calls a prompt", "number", "turns", needs_tokens=False),
        measure("Weighted input", "compact", "weighted_input"),
        measure("Weighted input a call", "compact", "per_call"),
        measure("Weighted input a prompt", "compact", "per_prompt"),
        measure("Baseline's share", "percent", "baseline_share"),
        measure("Output", "compact", "output"),
        measure("Money", "money", "dollars"),
    ]
