"""The index summed by thread, quarter of an hour, model and context size: small enough to filter at will."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from tare.core.history.index import Index
from tare.core.history.models import Model
from tare.core.history.totals import READ_WEIGHT, WRITE_1H_WEIGHT, WRITE_5M_WEIGHT, Totals
from tare.core.model.activity import Origin

BAND_TOKENS = 50_000
_QUARTER = "CAST(at AS INT) / 900"  # Every time zone's midnight falls on a quarter of an hour.


class ThreadFacts(Struct, frozen=True, gc=False):
    """`baseline` is the size of the first call, made at `started`. A subagent has its conversation's project."""

    id: int
    conversation: str
    origin: Origin
    project: Path | None = None
    started: float | None = None
    baseline: int | None = None


class Slice(Struct, frozen=True, gc=False):
    """`peak` is the largest context among its calls, or 0 where that is not known."""

    thread: ThreadFacts
    day: date
    start: float
    end: float
    model: str
    peak: int
    totals: Totals


def load_threads(index: Index) -> dict[int, ThreadFacts]:
    rows = list(index.query("SELECT id, conversation, origin, project, started, baseline FROM threads ORDER BY id"))
    projects: dict[str, Path] = {}
    folder = cache(Path)
    for _, conversation, _, project, *_ in sorted(rows, key=lambda row: row[2] == Origin.SUBAGENT):
        if project:
            projects.setdefault(conversation, folder(project))
    return {row[0]: ThreadFacts(row[0], row[1], Origin(row[2]), projects.get(row[1]), *row[4:]) for row in rows}


def load_slices(index: Index, models: Mapping[str, Model]) -> list[Slice]:
    calls = list(index.query(_calls_query(models)))
    prompts = list(index.query(f"SELECT thread, min(at), max(at), count(*) FROM prompts GROUP BY thread, {_QUARTER}"))
    threads = load_threads(index)  # Last, as another Tare may be adding to the index.
    slices = []
    answers: dict[int, list[tuple[float, str]]] = defaultdict(list)
    for thread, model, start, end, peak, count, counted, resent, *tokens in calls:
        fresh, write_5m, write_1h, read, output = tokens
        price = models.get(model, Model()).price
        rates = replace(price.at(peak), tier=None) if price and counted else None
        spent = rates.of_call(fresh, read, write_5m, write_1h, output) if rates else 0
        totals = Totals(
            0, count, counted, counted if rates else 0, fresh, write_5m, write_1h, read, output, spent, resent
        )
        slices.append(Slice(threads[thread], date.fromtimestamp(start), start, end, model, peak, totals))
        answers[thread].append((end, model))
    for answered in answers.values():
        answered.sort()
    for thread, start, end, count in prompts:
        # A prompt counts for the model that answered next.
        answered = answers.get(thread) or [(0, "")]
        model = answered[min(bisect_right(answered, (start, "")), len(answered) - 1)][1]
        slices.append(Slice(threads[thread], date.fromtimestamp(start), start, end, model, 0, Totals(count)))
    return slices


def _calls_query(models: Mapping[str, Model]) -> str:
    """Calls are only added up within one price tier. The baseline leads a request, so it is the first part cached."""
    tiers = "".join(f", context > {int(above)}" for above in set(_tiers(models)) if above % BAND_TOKENS)
    uncached_weight = f"(input + write_5m * {WRITE_5M_WEIGHT} + write_1h * {WRITE_1H_WEIGHT}) / max(context - read, 1)"
    return f"""
        SELECT thread, model, min(at), max(at), max(context), count(*), sum(context + output > 0),
            total(CASE WHEN baseline <= read THEN baseline * {READ_WEIGHT}
                ELSE read * {READ_WEIGHT} + (min(baseline, context) - read) * {uncached_weight} END),
            sum(input), sum(write_5m), sum(write_1h), sum(read), sum(output)
        FROM calls CROSS JOIN threads ON id = thread
        GROUP BY thread, {_QUARTER}, (context - 1) / {BAND_TOKENS}, model {tiers}"""


def _tiers(models: Mapping[str, Model]) -> Iterator[int]:
    for model in models.values():
        price = model.price
        while price and price.tier:
            yield price.tier_above
            price = price.tier
