"""Ideas for the host's own cost settings, judged by a replay of the user's history."""

from collections.abc import Iterator
from contextlib import suppress

from tare.core.advice.ideas import Idea, Situation, Topic
from tare.core.advice.pricing import Pricer
from tare.core.costs.figures import count, percent, plural
from tare.core.history.compaction import REPLAYED_HOSTS
from tare.core.model.errors import TareError

MUCH_OUTPUT = 0.25  # Of the bill.


def compaction_window(situation: Situation, pricer: Pricer) -> Iterator[Idea]:
    bench = situation.bench
    found = pricer.replay.study(pricer.levers.window) if bench.host.id in REPLAYED_HOSTS else None
    if found is None or (best := found.recommended) is None or best == found.current:
        return
    with suppress(TareError):
        if amendment := bench.host.set_compaction_window(bench.view, bench.setup, best.window):
            now, days = found.current, plural(pricer.replay.days, "day")
            yield Idea(
                Topic.COMPACTION,
                amendment.title,
                (),
                f"Every call resends the whole conversation, and {count(found.long_conversations)} of yours grew long "
                f"in {days}. {found.advice} The summaries, and the cache that they rebuild, are charged.",
                f"Detail: each compaction keeps only a summary. In {days} you would have waited "
                f"{plural(round(best.minutes), 'minute')} for them, against {count(now.minutes)}.",
                (amendment,),
                name="compaction",
            )


def lower_effort(situation: Situation, pricer: Pricer) -> Iterator[Idea]:
    spent = pricer.replay.spend(pricer.levers)
    if situation.bench.host.id in REPLAYED_HOSTS and spent.output > MUCH_OUTPUT * spent.weighted:
        yield Idea(
            Topic.MODEL,
            "Try a lower effort",
            (),
            f"What the model writes, its thinking included, is {percent(spent.output / spent.weighted)} of your bill. "
            "A lower effort changes the work itself, so no replay can price it. An A/B run on your own tasks can.",
            "The model thinks less, and may do hard tasks worse.",
            name="effort",
            trial="A lower effort",
            trial_effort="low",
        )
