"""Takes from history what a replay needs: how each thread grew, and what its compactions did."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, pairwise
from math import inf
from operator import itemgetter
from statistics import fmean, median
from sys import intern
from typing import NamedTuple

from tare.core.costs.prices import FIVE_MINUTES, HOUR
from tare.core.history.history import History
from tare.core.history.models import Model
from tare.core.history.replay import ASSUMED_TARIFF, DEFAULT_SECONDS, DEFAULT_SUMMARY, HEADROOM, Aftermath, Step, Tariff
from tare.core.history.slices import ThreadFacts
from tare.core.model.activity import RECONFIGURED, Rebuild

_CALLS_WATCHED = 20  # After a compaction, for files that are read again.

_Writes = tuple[int, int, int]  # What was not read from cache: plain, for five minutes, and for an hour.


class RealCall(NamedTuple):
    """`weighted` is its input as it was billed. With `changed`, the host says that more than time cost it the cache."""

    at: float
    model: str
    context: int
    read: int
    weighted: float
    input: int = 0
    write_5m: int = 0
    write_1h: int = 0
    output: int = 0
    looks: bool = False
    changed: bool = False
    tariff: Tariff = ASSUMED_TARIFF

    @property
    def lifetime(self) -> int | None:
        """Of what it wrote to the cache."""
        return HOUR if self.write_1h else FIVE_MINUTES if self.write_5m else None


class RealCompaction(NamedTuple):
    at: float
    automatic: bool
    before: int | None
    after: int | None
    seconds: float | None


@dataclass(frozen=True)
class Course:
    """One thread as it went. `compactions` are by the number of the call that followed each."""

    thread: ThreadFacts
    calls: Sequence[RealCall]
    compactions: dict[int, RealCompaction]

    @property
    def baseline(self) -> int:
        return self.thread.baseline or self.calls[0].context

    def steps(self, aftermath: Aftermath) -> list[Step]:
        """Without the real automatic compactions, and without the reading again that they caused."""
        steps, size, owed, run, last = [], 0, 0.0, 0, self.calls[0].at
        usual = self._usual_writes()
        for number, call in enumerate(self.calls):
            writes = (call.input, call.write_5m, call.write_1h) if call.context > call.read else usual
            if compaction := self.compactions.get(number):
                growth: float = max(0, (compaction.before or size) - size)
                reset = 0 if compaction.automatic else call.context
                steps.append(_step(call, call.tariff, writes, None, growth, reset, False, False))
                owed, run = aftermath.reread_tokens if compaction.automatic else 0, 0
            else:
                growth = call.context - size
                if owed and growth > 0:
                    repaid = min(owed, growth)
                    owed, growth = owed - repaid, growth - repaid
                lapsed = call.read < size / 2
                run = run + 1 if call.looks else 0
                spare = run > 0 and run % 2 == 0 and not lapsed and number + 1 < len(self.calls)
                cold = lapsed and call.at - last > HOUR
                steps.append(_step(call, call.tariff, writes, size, growth, 0, cold, spare))
            size, last = call.context, call.at
        return steps

    def lasting(self, lifetime: int, idle: float = inf, shared: int = 0) -> "Course":
        """As it would have gone with a cache that lasts so many seconds.

        Its first call came `idle` seconds after one of a like thread, from which it can read `shared` tokens.
        """
        had = next(filter(None, (call.lifetime for call in self.calls)), None)
        if had is None:
            return self
        calls, last = [], None
        for number, call in enumerate(self.calls):
            gap, cached = (call.at - last.at, last.context - last.input) if last else (idle, shared)
            read, cacheable = call.read, call.context - call.input
            if lifetime < gap <= had:
                read = 0
            elif had < gap <= lifetime and number not in self.compactions and not call.changed:
                read = max(read, min(cached, cacheable)) if last is None or last.model == call.model else read
            had, last = call.lifetime or had, call
            if read != call.read or call.lifetime not in (None, lifetime):
                short, long = (0, cacheable - read) if lifetime == HOUR else (cacheable - read, 0)
                call = call._replace(read=read, write_5m=short, write_1h=long)
            calls.append(call)
        return replace(self, calls=calls)

    def _usual_writes(self) -> _Writes:
        writes = (
            sum(call.input for call in self.calls),
            sum(call.write_5m for call in self.calls),
            sum(call.write_1h for call in self.calls),
        )
        return writes if any(writes) else (0, 1, 0)


def _step(
    call: RealCall,
    tariff: Tariff,
    writes: _Writes,
    size: int | None,
    growth: float,
    reset: int,
    cold: bool,
    spare: bool,
) -> Step:
    """`size` is the context before the call, or None where a compaction came between."""
    plain, short, long = writes
    if written := plain + short + long:
        weight = (plain * tariff.input + short * tariff.write_5m + long * tariff.write_1h) / written
    else:
        weight = (call.weighted - call.read * tariff.read) / (call.context - call.read)
    kept_weight, new_weight = tariff.read, weight
    if size is not None:
        kept = min(size, call.context)
        if call.read < kept:
            kept_weight = weight - (weight - tariff.read) * call.read / kept
        elif call.context > kept:
            # The cache may also hold more than the last call did, as it does the baseline at a first call.
            new_weight = weight - (weight - tariff.read) * (call.read - kept) / (call.context - kept)
    dearer = tariff.long and _step(call, tariff.long, writes, size, growth, reset, cold, spare)
    return Step(growth, kept_weight, new_weight, reset, tariff, call.output, dearer, cold, spare)


def courses(history: History, only_compacted: bool = False) -> Iterator[Course]:
    """One at a time, so that a long history is never in memory whole."""
    if history.index is None or history.span is None:
        return
    compactions = defaultdict(list)
    for thread, *facts in history.index.query("SELECT thread, at, automatic, before, after, seconds FROM compactions"):
        compactions[thread].append(RealCompaction(*facts))
    rows = history.index.query(
        "SELECT thread, at, model, context, read, input, write_5m, write_1h, output, looks, terms, rebuild FROM calls "
        "WHERE context AND at >= ? AND at < ? AND (? OR thread IN (SELECT thread FROM compactions)) "
        "ORDER BY thread, at, context",
        history.span.start,
        history.span.end,
        not only_compacted,
    )

    @cache
    def tariff_of(name: str, terms: int) -> Tariff:
        model = history.models.get(name, Model())
        return Tariff.of(model.price, premium=model.premium(terms))

    for thread, group in groupby(rows, itemgetter(0)):
        if thread in history.threads:
            calls = []
            for _, at, model, context, read, plain, short, long, output, looks, terms, rebuild in group:
                tariff, billed = tariff_of(model, terms), read + plain + short + long
                rates = tariff.at(context)
                weighted = plain * rates.input + short * rates.write_5m + long * rates.write_1h + read * rates.read
                if billed > context:  # Several passes over one request, of which the replay makes one.
                    plain, short, long = (part * context // billed for part in (plain, short, long))
                    read = context - plain - short - long
                changed = bool(terms & RECONFIGURED) or rebuild in (Rebuild.CONFIGURATION, Rebuild.MODEL_SWITCH)
                parts = (plain, short, long, output, bool(looks), changed, tariff)
                calls.append(RealCall(at, intern(model), context, read, weighted, *parts))
            times = [call.at for call in calls]
            placed = {bisect_left(times, each.at): each for each in compactions[thread]}
            inside = {number: each for number, each in placed.items() if 0 < number < len(calls)}
            yield Course(history.threads[thread], calls, inside)


def observe(history: History) -> tuple[Aftermath, int | None]:
    """Medians over the real compactions, and the window that they point to."""
    compacted = list(courses(history, only_compacted=True))
    found = [
        (course, course.calls[number], each) for course in compacted for number, each in course.compactions.items()
    ]
    if not found:
        return Aftermath(), None
    triggers = sorted(each.before for _, _, each in found if each.automatic and each.before)
    # A compaction is noticed a little past its trigger, so the lower ones are nearest to it.
    window = triggers[len(triggers) // 4] + HEADROOM if triggers else None
    added = max(0.0, median(call.context - course.baseline for course, call, _ in found))
    summaries = [each.after for _, _, each in found if each.after]
    rise, rereads, calls_a_read, tokens_a_read = _rereading(history, compacted)
    aftermath = Aftermath(
        observed=len(found),
        size_after=median(call.context for _, call, _ in found),
        added=added,
        cached=median(call.read for _, call, _ in found),
        summary=min(added or DEFAULT_SUMMARY, DEFAULT_SUMMARY, *([median(summaries)] if summaries else [])),
        seconds=median([each.seconds for _, _, each in found if each.seconds] or [DEFAULT_SECONDS]),
        reread_rise=rise,
        reread_calls=rereads * calls_a_read / len(found),
        reread_tokens=rereads * tokens_a_read / len(found),
    )
    return aftermath, window


def _rereading(history: History, compacted: Sequence[Course]) -> tuple[float, float, float, float]:
    """Compares the calls just after each compaction with as many just before it, as repeats grow anyway with time.

    Gives the rise in the share of repeats, the number of reads that it comes to, and the calls and tokens of a read.
    """
    reads: dict[int, list[tuple[float, str]]] = defaultdict(list)
    query = (
        "SELECT thread, at, trace FROM uses WHERE trace GLOB 'read:*' AND thread IN (SELECT thread FROM compactions)"
    )
    for thread, *read in history.index.query(f"{query} ORDER BY at") if history.index else ():
        reads[thread].append((read[0], read[1]))
    before: list[bool] = []
    after: list[bool] = []
    growths, count = [], 0
    for course in compacted:
        times, seen = [call.at for call in course.calls], set()
        by_call: dict[int, list[bool]] = defaultdict(list)
        for at, path in reads[course.thread.id]:
            by_call[bisect_left(times, at)].append(path in seen)
            seen.add(path)
        for number in course.compactions:
            for distance in range(_CALLS_WATCHED):
                before += by_call.get(number - distance - 1, ())
                after += by_call.get(number + distance, ())
        for number, (call, following) in enumerate(pairwise(course.calls)):
            if number in by_call and following.context > call.context:
                growths.append(following.context - call.context)
                count += len(by_call[number])
    if not (after and count):
        return 0, 0, 0, 0
    rise = max(0, fmean(after) - fmean(before or [0]))
    return rise, rise * len(after), len(growths) / count, sum(growths) / count
