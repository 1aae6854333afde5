"""Takes from history what a replay needs: how each thread grew, and what its compactions did."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter
from statistics import fmean, median
from typing import NamedTuple

from tare.core.history.history import History
from tare.core.history.replay import DEFAULT_SECONDS, DEFAULT_SUMMARY, HEADROOM, Aftermath, Step
from tare.core.history.slices import ThreadFacts
from tare.core.history.totals import READ_WEIGHT, WRITE_5M_WEIGHT, weighted_input

_CALLS_WATCHED = 20  # After a compaction, for files that are read again.


class RealCall(NamedTuple):
    at: float
    model: str
    context: int
    read: int
    weighted: float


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
        steps, size, owed = [], 0, 0.0
        usual = self._usual_weight()
        for number, call in enumerate(self.calls):
            written = call.context - call.read
            weight = (call.weighted - call.read * READ_WEIGHT) / written if written else usual
            if compaction := self.compactions.get(number):
                last_growth = max(0, (compaction.before or size) - size)
                steps.append(Step(last_growth, READ_WEIGHT, weight, 0 if compaction.automatic else call.context))
                owed = aftermath.reread_tokens if compaction.automatic else 0
            else:
                growth = call.context - size
                kept = min(size, call.context)
                # The cache may also hold more than the last call did, as it does the baseline at a first call.
                kept_weight = weight - (weight - READ_WEIGHT) * min(1, call.read / kept) if kept else weight
                new_weight = (call.weighted - kept * kept_weight) / growth if growth > 0 else weight
                repaid = min(owed, max(0, growth))
                owed -= repaid
                steps.append(Step(growth - repaid, kept_weight, new_weight))
            size = call.context
        return steps

    def _usual_weight(self) -> float:
        read = sum(call.read for call in self.calls)
        written = sum(call.context for call in self.calls) - read
        return (
            (sum(call.weighted for call in self.calls) - read * READ_WEIGHT) / written if written else WRITE_5M_WEIGHT
        )


def courses(history: History, only_compacted: bool = False) -> Iterator[Course]:
    """One at a time, so that a long history is never in memory whole."""
    if history.index is None or history.span is None:
        return
    compactions = defaultdict(list)
    for thread, *facts in history.index.query("SELECT thread, at, automatic, before, after, seconds FROM compactions"):
        compactions[thread].append(RealCompaction(*facts))
    rows = history.index.query(
        "SELECT thread, at, model, context, input, write_5m, write_1h, read FROM calls "
        "WHERE context AND at >= ? AND at < ? AND (? OR thread IN (SELECT thread FROM compactions)) "
        "ORDER BY thread, at, context",
        history.span.start,
        history.span.end,
        not only_compacted,
    )
    for thread, group in groupby(rows, itemgetter(0)):
        if thread in history.threads:
            calls = [
                RealCall(at, model, size, parts[-1], weighted_input(*parts)) for _, at, model, size, *parts in group
            ]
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
