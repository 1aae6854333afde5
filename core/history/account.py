"""The account: every billed token of a history, charged to its cause."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tare.core.formats.files import write_private
from tare.core.history.carrying import Billed, Charge, Sized, Walk
from tare.core.history.history import History
from tare.core.history.slices import ThreadFacts
from tare.core.model.activity import Cause, Origin, Piece
from tare.core.model.errors import TareError
from tare.core.model.machine import Mode, Setup
from tare.core.model.progress import Progress

K = TypeVar("K")

UNKNOWN_AGENT = "unknown"
_CACHE_FORMAT = 1
_COLUMNS = "at, model, context, input, write_5m, write_1h, read, output, terms, searches, rebuild, added IS NOT NULL"
_ANCESTORS = f"""
    WITH RECURSIVE line(link) AS (SELECT ?1 UNION SELECT after FROM calls, line WHERE key = link)
    SELECT {_COLUMNS}, added, after FROM calls, line WHERE key = link AND at <= ?2 AND thread != ?3
    ORDER BY at, context"""
_PIECES = msgspec.msgpack.Decoder(list[Piece] | None)

Mark = tuple[int, int, float, float, int]
"""What a thread's charges were worked out from."""
_Kept = dict[int, tuple[Mark, list[Charge]]]


@dataclass
class Cost:
    """`weighted` is in tokens of fresh input, and includes output. `dollars` leaves out what has no price."""

    tokens: int = 0
    weighted: float = 0
    dollars: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.tokens + other.tokens, self.weighted + other.weighted, self.dollars + other.dollars)

    @property
    def rank(self) -> tuple[float, float]:
        """Sorts the dearest first."""
        return -self.dollars, -self.weighted


def agent_of(thread: ThreadFacts) -> str | None:
    return (thread.agent_type or UNKNOWN_AGENT) if thread.is_subagent else None


class Account:
    """The charges that fall in `history`, which may be a narrowed one. They add up to its totals."""

    def __init__(self, history: History, charges: Mapping[int, Sequence[Charge]]) -> None:
        self.history = history
        inside = {(each.thread.id, each.day, each.model) for each in history.slices}
        self.lines = [
            (thread, charge)
            for thread in history.threads.values()
            for charge in charges.get(thread.id, ())
            if (thread.id, charge.day, charge.model) in inside
        ]

    def grouped(self, key: Callable[[ThreadFacts, Charge], K | None]) -> dict[K, Cost]:
        """The dearest first. Charges whose key is None are left out."""
        groups: dict[K, Cost] = defaultdict(Cost)
        for thread, charge in self.lines:
            if (name := key(thread, charge)) is not None:
                cost = groups[name]
                cost.tokens += charge.tokens
                cost.weighted += charge.weighted
                cost.dollars += charge.dollars
        return dict(sorted(groups.items(), key=lambda pair: pair[1].rank))

    @cached_property
    def causes(self) -> dict[tuple[Cause, str, str | None], Cost]:
        """By cause, name and subagent. An export's rows, which are in no index, are unattributed."""
        agents = {thread.id: agent_of(thread) for thread in self.history.threads.values()}
        causes = self.grouped(lambda thread, charge: (charge.cause, charge.name, agents[thread.id]))
        totals = self.history.totals
        if missing := totals.tokens - sum(cost.tokens for cost in causes.values()):
            weighted = totals.weighted_input + totals.weighted_output - sum(cost.weighted for cost in causes.values())
            dollars = totals.spent - sum(cost.dollars for cost in causes.values())
            key = (Cause.UNATTRIBUTED, "", None)
            causes[key] = causes.get(key, Cost()) + Cost(missing, weighted, dollars)
        return causes

    def as_json(self) -> list[dict[str, Any]]:
        whole = self.history.totals.dollars
        dollars = [round(cost.dollars, 6) for cost in self.causes.values()]
        if dollars and whole is not None:
            dollars[0] = round(round(whole, 6) - sum(dollars[1:]), 6)  # The largest takes up the rounding.
        return [
            {
                "cause": str(cause),
                "name": name or None,
                "agent": agent,
                "tokens": cost.tokens,
                "weighted": round(cost.weighted, 2),
                "dollars": None if whole is None else spent,
            }
            for ((cause, name, agent), cost), spent in zip(self.causes.items(), dollars, strict=True)
        ]


def charges_of(whole: History, progress: Progress | None = None) -> dict[int, list[Charge]]:
    """By thread. Give it the whole history. Only the threads that have changed since last time are walked."""
    if whole.index is None or whole.machine is None:
        return {}
    path = whole.machine.cache_dir / "accounts" / f"{whole.index.path.stem}-{_CACHE_FORMAT}.msgpack"
    kept: _Kept = {}
    with suppress(OSError, msgspec.MsgspecError):
        kept = msgspec.msgpack.decode(path.read_bytes(), type=_Kept)
    marks = _marks(whole)
    stale = [thread for thread, mark in marks.items() if thread not in kept or kept[thread][0] != mark]
    ids_in = cache(lambda project, headless: _item_ids(whole, project, headless))
    for done, (thread, walk) in enumerate(walks_of(whole, stale)):
        if progress:
            progress.check()
            progress.report(done, len(stale), "Finding the causes")
        charges = walk.charges(whole.models)
        for charge in charges:
            if charge.name and charge.cause is Cause.BASELINE:
                charge.name = ids_in(thread.project, thread.origin is Origin.HEADLESS).get(charge.name, "")
        kept[thread.id] = (marks[thread.id], charges)
    kept = {thread: found for thread, found in kept.items() if found[0] == marks.get(thread)}
    if stale:
        with suppress(OSError):
            write_private(path, msgspec.msgpack.encode(kept))
    return {thread: charges for thread, (_, charges) in kept.items()}


def walked(history: History) -> Iterator[tuple[ThreadFacts, Billed, Sized]]:
    """Each call of its threads, up to its end, with the tokens that it added and those that it rebuilt."""
    for thread, walk in walks_of(history, history.threads):
        yield from ((thread, call, sized) for call, sized in walk.sized())


def walks_of(history: History, threads: Collection[int]) -> Iterator[tuple[ThreadFacts, Walk]]:
    """One at a time. Calls that came after the snapshot was taken are left out."""
    if history.index is None or not threads:
        return
    ends: dict[int, float] = defaultdict(float)
    for each in history.slices:
        ends[each.thread.id] = max(ends[each.thread.id], each.end)
    rows = history.index.query(
        f"SELECT {_COLUMNS}, added, after, thread FROM calls WHERE thread IN (SELECT value FROM json_each(?)) "
        "AND input + write_5m + write_1h + read + output ORDER BY thread, at, context",
        msgspec.json.encode(list(threads)).decode(),
    )
    for number, group in groupby(rows, itemgetter(-1)):
        thread, end = history.threads[number], ends[number]
        own = [row for row in group if row[0] <= end]
        first, earlier = next((row for row in own if row[2]), None), []
        if first and first[13] is not None:
            earlier = list(history.index.query(_ANCESTORS, first[13], first[0], number))
        opens = earlier[0][13] is None if earlier else bool(first and first[13] is None and first[2] == thread.baseline)
        yield thread, Walk(_billed([*earlier, *own]), len(earlier), opens)


def _billed(rows: Iterable[Any]) -> list[Billed]:
    return [Billed(*row[:12], added=row[12] and _PIECES.decode(row[12])) for row in rows]  # type: ignore[misc]


def _marks(history: History) -> dict[int, Mark]:
    """Another price or time zone changes them too."""
    marks: dict[int, Mark] = {}
    for each in history.slices:
        if (totals := each.totals).counted:
            _, tokens, spent, weighted, days = marks.get(each.thread.id) or (0, 0, 0.0, 0.0, 0)
            sums = (tokens + totals.tokens, spent + totals.spent, weighted + totals.weighted_input)
            marks[each.thread.id] = (each.thread.revision, *sums, days + each.day.toordinal())
    return marks


def _item_ids(history: History, project: Path | None, headless: bool) -> dict[str, str]:
    """By each way in which a transcript may name an item. What has since been deleted has no id."""
    from tare.core.formats.view import View
    from tare.core.hosts.registry import get_host

    machine = history.machine
    assert machine
    setup = Setup(machine, project or machine.home, mode=Mode.HEADLESS if headless else Mode.INTERACTIVE)
    try:
        items = get_host(history.host).scan(View(), setup).items
    except (TareError, OSError):
        return {}
    ids: dict[str, str] = {}
    for item in sorted(items, key=lambda item: item.text == ""):  # One that is hidden by a namesake sends nothing.
        for name in (item.id, f"{item.kind}:{item.name.partition(' (')[0]}", f"file:{item.path}", *item.traces):
            # Two hooks of one event cannot be told apart.
            ids[name] = "" if name.startswith("hook:") and name in ids else ids.get(name, item.id)
    return ids
