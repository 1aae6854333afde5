"""Ideas for the host's own cost settings, judged by a replay of the user's history."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from math import inf

from tare.core.advice.ideas import Idea, Situation, Topic
from tare.core.advice.pricing import Pricer
from tare.core.costs.figures import compact, count, number, percent, plural, series
from tare.core.costs.prices import FIVE_MINUTES, HOUR
from tare.core.history.compaction import REPLAYED_HOSTS
from tare.core.history.growth import Course
from tare.core.history.models import look_up
from tare.core.model.activity import Origin
from tare.core.model.errors import TareError
from tare.core.model.items import Kind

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
                f"Detail, as each compaction keeps only a summary. In {days} you would have waited "
                f"{plural(round(best.minutes), 'minute')} for them, against {count(now.minutes)}.",
                (amendment,),
                name="compaction",
            )


def cache_lifetimes(situation: Situation, pricer: Pricer) -> Iterator[Idea]:
    bench, replay, now = situation.bench, pricer.replay, pricer.levers
    for subagents in (False, True):
        courses = [course for course in replay.courses if (course.thread.origin is Origin.SUBAGENT) == subagents]
        tried = {
            seconds: replace(now, subagent_lifetime=seconds) if subagents else replace(now, lifetime=seconds)
            for seconds in (FIVE_MINUTES, HOUR)
        }
        with suppress(TareError):
            amendments = {
                each: bench.host.set_cache_lifetime(bench.view, bench.setup, subagents, each) for each in tried
            }
            if not courses or None in amendments.values():
                continue
            best = min(tried, key=lambda seconds: replay.spend(tried[seconds]).weighted)
            if tried[best] != now and (amendment := amendments[best]):
                whose, length = (
                    "subagents'" if subagents else "the conversation's",
                    "an hour" if best == HOUR else "5 minutes",
                )
                yield Idea(
                    Topic.CACHE,
                    f"Keep {whose} cache for {length}",
                    (),
                    _breaks(courses, best, replay.days),
                    "Every cache write costs more, so a week without such breaks comes dearer."
                    if best == HOUR
                    else "After a break of over 5 minutes, the whole context is written to the cache again.",
                    (amendment,),
                    name="subagent-cache" if subagents else "cache",
                )


def cheaper_models(situation: Situation, pricer: Pricer) -> Iterator[Idea]:
    """One step down. One setting may move several subagents, which then get no suggestion of their own."""
    runs: dict[str, list[Course]] = defaultdict(list)
    for course in pricer.replay.courses:
        runs[course.thread.agent_type].append(course)
    found: list[tuple[Idea, list[str]]] = []
    for agent in sorted(filter(runs.get, pricer.models()), key=lambda agent: -len(runs[agent])):
        with suppress(TareError):
            found += filter(None, [_cheaper_model(situation, pricer, agent, runs)])
    offered: set[str] = set()
    for idea, moved in sorted(found, key=lambda pair: -len(pair[1])):
        if offered.isdisjoint(moved):
            offered.update(moved)
            yield idea


def _cheaper_model(
    situation: Situation, pricer: Pricer, agent: str, runs: dict[str, list[Course]]
) -> tuple[Idea, list[str]] | None:
    """With the subagents that it moves."""
    bench, now = situation.bench, pricer.models()
    pinned = {
        item.name for item in situation.baseline.items if item.kind is Kind.AGENT and item.id in situation.protected
    }
    for written, name in bench.host.cheaper_models(bench.view, bench.setup, now[agent]):
        if (amendment := bench.host.set_subagent_model(bench.view, bench.setup, agent, written)) is None:
            return None
        choice, model = pricer.price([amendment]), look_up(bench.setup.machine, [name])[name]
        moved = [each for each, then in pricer.models(choice.plan).items() if then != now.get(each) and runs[each]]
        courses = [course for each in moved for course in runs[each]]
        sizes = [call.context for course in courses for call in course.calls]
        if moved and pinned.isdisjoint(moved) and choice.weekly.weighted > 0 and max(sizes) <= (model.window or inf):
            names, models = series(moved), series(dict.fromkeys(now.get(each, now[agent]) for each in moved))
            who = plural(len(moved), "subagent") if moved[1:] else f"the subagent {names}"
            opening = f"One setting moves {names}. They" if moved[1:] else "It"
            return Idea(
                Topic.MODEL,
                f"Run {who} on {name}",
                (),
                f"{opening} made {plural(len(sizes), 'call')} in {plural(len(courses), 'run')} "
                f"over {plural(pricer.replay.days, 'day')}. The model is now {models}. The replay holds the "
                "work constant: the same calls and tokens, at the cheaper prices. Only an A/B run can show whether "
                "that model needs more of them.",
                "A less able model may take more calls, or do the job worse.",
                (amendment,),
                name=f"model:{agent}",
                trial=f"{names} on {name}",
            ), moved
    return None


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


def _breaks(courses: list[Course], lifetime: int, days: int) -> str:
    pairs = [pair for course in courses for pair in pairwise(course.calls)]
    paused = [call for before, call in pairs if FIVE_MINUTES < call.at - before.at <= HOUR]
    rates, cost = courses[-1].calls[-1].tariff, "the dearer writes" if lifetime == HOUR else "writing those again"
    return (
        f"In {plural(days, 'day')}, {count(len(paused))} of {plural(len(pairs) + len(courses), 'call')} came after a "
        f"break of 5 to 60 minutes, with {compact(sum(call.context for call in paused))} tokens that only an hour's "
        f"cache still holds. Writing to that one costs {number(rates.write_1h)} times plain input, against "
        f"{number(rates.write_5m)}. The saving is net of {cost}."
    )
