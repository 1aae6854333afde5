"""How the size of the context moves: at the first call, from call to call, and between two periods."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from tare.core.history.history import History, Span
from tare.core.history.slices import BAND_TOKENS, ThreadFacts
from tare.core.history.totals import Totals
from tare.core.model.activity import Origin

if TYPE_CHECKING:
    from tare.core.changes.journal import Entry

_NEIGHBOURS = 5
_LAST_BAND = 19


@dataclass(frozen=True)
class FirstCall:
    at: float
    tokens: int
    thread: ThreadFacts


@dataclass(frozen=True)
class Change:
    """Tokens saved on each request. `seen` is None until conversations have begun both before and after it."""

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


def changes_seen(history: History, entries: Iterable["Entry"], project: Path | None = None) -> list[Change]:
    """Compares the median first call of the few conversations on each side of a change, up to the next change.

    Only the project and mode that the promise was made for count. Give it the history of all days.
    """
    calls, changes = first_calls(history), []
    made = [entry for entry in entries if entry.host == history.host]
    for entry in made:
        if not entry.concerns(None, project):
            continue
        at = entry.at.timestamp()
        others = [other.at.timestamp() for other in made if other.concerns(None, entry.project)]
        start = max((other for other in others if other < at), default=0.0)
        end = min((other for other in others if other > at), default=float("inf"))
        alike = [
            call for call in calls if call.thread.project == entry.project and call.thread.origin == entry.mode.value
        ]
        before = [call.tokens for call in alike if start < call.at < at][-_NEIGHBOURS:]
        after = [call.tokens for call in alike if at <= call.at < end][:_NEIGHBOURS]
        seen = median(before) - median(after) if before and after else None
        promised = None
        if entry.before_tokens is not None and entry.after_tokens is not None:
            promised = entry.before_tokens - entry.after_tokens
        changes.append(Change(at, entry.title, entry.project, promised, seen, len(before), len(after)))
    return changes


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
