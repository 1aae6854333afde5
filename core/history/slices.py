"""The index summed by thread, quarter of an hour, model and context size: small enough to filter at will."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from tare.core.costs.prices import SEARCH_DOLLARS
from tare.core.history.index import Index
from tare.core.history.models import Model
from tare.core.history.totals import Totals
from tare.core.model.activity import FAST, US_ONLY, Origin

BAND_TOKENS = 50_000
_QUARTER = "CAST(at AS INT) / 900"  # Every time zone's midnight falls on a quarter of an hour.


class ThreadFacts(Struct, frozen=True, gc=False):
    """`baseline` is the size of the first call, made at `started`. A subagent has its conversation's project.

    `agent` is the id of a subagent's run.
    `agent_type` is "" where it is not known. `revision` goes up whenever more of the thread is read.
    """

    id: int
    conversation: str
    origin: Origin
    project: Path | None = None
    started: float | None = None
    baseline: int | None = None
    agent_type: str = ""
    revision: int = 0
    agent: str = ""

    @property
    def is_subagent(self) -> bool:
        return self.origin is Origin.SUBAGENT


class Slice(Struct, frozen=True, gc=False):
    """`peak` is the largest context among its calls, or 0 where that is not known.

    `resent` is the baseline's part of its fresh input, cache reads, and 5-minute and 1-hour writes. `premium` is how
    many times the list price they were billed.
    """

    thread: ThreadFacts
    day: date
    start: float
    end: float
    model: str
    peak: int
    totals: Totals
    resent: tuple[float, float, float, float] = (0, 0, 0, 0)
    premium: float = 1.0


def load_threads(index: Index) -> dict[int, ThreadFacts]:
    columns = "id, conversation, origin, project, started, baseline, type, revision, agent"
    rows = list(index.query(f"SELECT {columns} FROM threads ORDER BY id"))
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
    for thread, name, terms, start, end, peak, size, count, counted, searches, *tokens in calls:
        fresh, write_5m, write_1h, read, output, *resent = tokens
        model = models.get(name, Model())
        weights, premium = model.weights_at(size), model.premium(terms)
        rates = replace(model.price.at(size), tier=None) if model.price and counted else None
        spent = (
            rates.of_call(fresh, read, write_5m, write_1h, output) * premium + searches * SEARCH_DOLLARS if rates else 0
        )
        totals = Totals(
            *(0, count, counted, counted if rates else 0, fresh, write_5m, write_1h, read, output, spent),
            baseline=weights.of_input(resent[0], resent[2], resent[3], resent[1]),
            weighted=weights.of_input(fresh, write_5m, write_1h, read),
            weighted_output=output * weights.output,
        )
        day = date.fromtimestamp(start)
        slices.append(Slice(threads[thread], day, start, end, name, peak, totals, tuple(resent), premium))
        if peak or not counted:  # An advisor answers no prompt.
            answers[thread].append((end, name))
    for answered in answers.values():
        answered.sort()
    for thread, start, end, count in prompts:
        # A prompt counts for the model that answered next.
        answered = answers.get(thread) or [(0, "")]
        name = answered[min(bisect_right(answered, (start, "")), len(answered) - 1)][1]
        slices.append(Slice(threads[thread], date.fromtimestamp(start), start, end, name, 0, Totals(count)))
    return slices


def _calls_query(models: Mapping[str, Model]) -> str:
    """Calls are only added up within one price tier. The baseline leads a request, so it is the first part cached."""
    size = "(input + write_5m + write_1h + read)"
    tiers = "".join(f", {size} > {int(above)}" for above in set(_tiers(models)))
    uncached = (
        "total(CASE WHEN baseline > read AND context > read "
        f"THEN (min(baseline, context) - read) * 1.0 * {kind} / ({size} - read) END)"
        for kind in ("input", "write_5m", "write_1h")
    )
    return f"""
        SELECT thread, model, terms & {FAST | US_ONLY} AS billed, min(at), max(at), max(context), max({size}), count(*),
            sum({size} + output > 0), sum(searches), sum(input), sum(write_5m), sum(write_1h), sum(read), sum(output),
            {next(uncached)}, total(min(baseline, context, read)), {", ".join(uncached)}
        FROM calls CROSS JOIN threads ON id = thread
        GROUP BY thread, {_QUARTER}, (context + {BAND_TOKENS - 1}) / {BAND_TOKENS}, model, billed {tiers}"""


def _tiers(models: Mapping[str, Model]) -> Iterator[int]:
    for model in models.values():
        price = model.price
        while price and price.tier:
            yield price.tier_above
            price = price.tier
