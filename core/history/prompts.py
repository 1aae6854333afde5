"""What each prompt cost, and the runs of single read-only calls that could have been one."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from tare.core.costs.prices import SEARCH_DOLLARS
from tare.core.history.account import Cost
from tare.core.history.history import History
from tare.core.history.models import Model
from tare.core.history.slices import ThreadFacts


@dataclass
class Spell:
    """Calls that belong together, from `at` on."""

    thread: ThreadFacts
    at: float
    calls: int = 0
    cost: Cost = field(default_factory=Cost)


@dataclass(frozen=True)
class Spells:
    """Both the dearest first. A prompt's cost includes its subagents'. A run's is that of resending the context for
    each of its calls but the first.
    """

    prompts: list[Spell]
    runs: list[Spell]


def spells_of(history: History) -> Spells:
    if history.index is None or history.span is None:
        return Spells([], [])
    asked: dict[str, list[Spell]] = defaultdict(list)
    within = (history.span.start, history.span.end)
    for number, at in history.index.query(
        "SELECT thread, at FROM prompts WHERE at >= ? AND at < ? ORDER BY 2", *within
    ):
        if thread := history.threads.get(number):
            asked[thread.conversation].append(Spell(thread, at))
    times = {conversation: [prompt.at for prompt in prompts] for conversation, prompts in asked.items()}
    runs: list[Spell] = []
    run: Spell | None = None
    for thread, at, looks, whole, resent in _calls(history):
        place = bisect_right(times.get(thread.conversation, ()), at)
        prompt = asked[thread.conversation][place - 1] if place else None
        if prompt:
            prompt.calls += 1
            prompt.cost += whole
        if not looks:
            run = None
        elif run and run.thread is thread and not (prompt and not thread.is_subagent and prompt.at > run.at):
            runs += [run] * (run.calls == 1)
            run.calls += 1
            run.cost += resent
        else:
            run = Spell(thread, at, 1)
    answered = [prompt for prompts in asked.values() for prompt in prompts if prompt.calls]
    return Spells(*(sorted(spells, key=lambda each: each.cost.rank) for spells in (answered, runs)))


def _calls(history: History) -> Iterator[tuple[ThreadFacts, float, bool, Cost, Cost]]:
    """Thread by thread, each with its whole cost and that of what it read from the cache."""
    assert history.index and history.span
    chosen = {each.model for each in history.slices}
    rows = history.index.query(
        "SELECT thread, at, model, terms, searches, looks, input, write_5m, write_1h, read, output FROM calls "
        "WHERE at >= ? AND at < ? ORDER BY thread, at",
        history.span.start,
        history.span.end,
    )
    for number, at, name, terms, searches, looks, fresh, write_5m, write_1h, read, output in rows:
        if (thread := history.threads.get(number)) and name in chosen:
            model, size = history.models.get(name) or Model(), fresh + write_5m + write_1h + read
            weights, rate = model.weights_at(size), model.token_dollars(terms)
            weighted = weights.of_input(fresh, write_5m, write_1h, read) + output * weights.output
            whole = Cost(size + output, weighted, weighted * rate + searches * SEARCH_DOLLARS * bool(rate))
            yield thread, at, looks, whole, Cost(read, read * weights.read, read * weights.read * rate)
