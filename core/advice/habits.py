"""Ideas for working differently, each with the user's own worst cases."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from heapq import nlargest
from itertools import groupby
from operator import itemgetter

from tare.core.advice.ideas import Example, Idea, Situation, Topic
from tare.core.advice.levers import QUIETER, Levers, Replay, Source
from tare.core.advice.pricing import BATCH_RULE, Pricer, batch_rule_tokens
from tare.core.costs.figures import compact, count, money, percent, plural
from tare.core.history.growth import Course, RealCall
from tare.core.history.replay import FRESH_START, WORTH_LEAVING
from tare.core.model.activity import Cause, Origin
from tare.core.model.errors import TareError

LARGE_OUTPUT_TOKENS = {Cause.HOOK: 200, Cause.TOOL_RESULT: 2_000}  # On average. A hook's is unasked for.
_EXAMPLES = 3
_LOUDEST = 3

_Case = tuple[float, Course, RealCall]
"""How bad it was, and where."""


def cold_resumes(situation: Situation, pricer: Pricer) -> Iterator[Idea]:
    cases = [
        (call.weighted, course, call, call.at - before.at)
        for course, steps in pricer.replay.stepped()
        if course.thread.origin is not Origin.SUBAGENT
        for before, call, step in zip(course.calls, course.calls[1:], steps[1:], strict=False)
        if step.cold and call.context >= course.baseline + FRESH_START + WORTH_LEAVING
    ]
    if cases:
        yield Idea(
            Topic.HABIT,
            "Start a fresh conversation after a long break",
            (),
            f"{plural(len(cases), 'time')} in {plural(pricer.replay.days, 'day')} you went back to a large "
            "conversation after more than an hour. Its cache had lapsed, so you paid for all of it anew, and every "
            f"later call resent it. The replay starts afresh there, with {count(FRESH_START)} tokens to pick up the "
            "work.",
            "What the old conversation knew. Have the agent write down where it stands before you leave.",
            name="fresh-start",
            examples=tuple(
                _example(course, call, f"resumed at {compact(call.context)} tokens after {_time(gap)}{_cost([call])}")
                for _, course, call, gap in nlargest(_EXAMPLES, cases, itemgetter(0))
            ),
            habits=Levers(fresh=True),
        )


def single_looks(situation: Situation, pricer: Pricer) -> Iterator[Idea]:
    bench, runs = situation.bench, list(_runs(pricer.replay))
    if not runs or batch_rule_tokens(situation.baseline):
        return
    rule = None
    with suppress(TareError):
        rule = bench.host.add_rule(bench.view, bench.setup, "batch-calls", BATCH_RULE)
    calls = sum(len(run) for _, run in runs)
    lead = "The saving is net of the weight of this rule" if rule else "Add this to your instructions"
    yield Idea(
        Topic.HABIT,
        "Have the agent batch its reads and searches",
        (),
        f"{count(calls)} calls in {plural(pricer.replay.days, 'day')}, in {plural(len(runs), 'run')}, each made a "
        "single read or search, and resent the whole conversation for it. The replay takes every second one to go with "
        f"the one before. {lead}: “{BATCH_RULE}”",
        "The agent may read a file that it turns out not to need, and it may not heed the rule.",
        (rule,) if rule else (),
        name="batch-calls",
        examples=tuple(
            _example(course, run[0], f"{len(run)} in a row at {compact(run[-1].context)} tokens{_cost(run)}")
            for course, run in nlargest(_EXAMPLES, runs, lambda pair: sum(call.weighted for call in pair[1][1:]))
        ),
        trial="Batch reads and searches" if rule else None,
        habits=Levers(batched=True),
    )


def large_outputs(situation: Situation, pricer: Pricer) -> Iterator[Idea]:
    replay = pricer.replay
    cases: dict[Source, list[_Case]] = defaultdict(list)
    carried: dict[Source, float] = defaultdict(float)
    for course in replay.courses:
        for source, added in replay.outputs.get(course.thread.id, {}).items():
            cases[source] += ((tokens, course, course.calls[number]) for number, tokens in added)
            carried[source] += sum(tokens * (len(course.calls) - number) for number, tokens in added)
    means = {source: sum(case[0] for case in found) / len(found) for source, found in cases.items()}
    large = [source for source, mean in means.items() if mean >= LARGE_OUTPUT_TOKENS[source[0]]]
    for source in nlargest(_LOUDEST, large, carried.__getitem__):
        hook = source[0] is Cause.HOOK
        name = source[1] if hook else " of ".join(reversed(source[1].removeprefix("mcp__").split("__", 1)))
        items = () if hook else tuple(i.id for i in situation.baseline.items if f"tool:{source[1]}" in i.traces)
        if situation.protected.intersection(items):
            continue
        how = "Have it print only what the agent must act on" if hook else "Ask for fewer rows, fields or pages"
        yield Idea(
            Topic.HABIT,
            f"Make {f'the hook {name}' if name else 'your hooks'} print less"
            if hook
            else f"Get shorter answers from the MCP tool {name}",
            items,
            f"It added {count(means[source])} tokens on average, {plural(len(cases[source]), 'time')} in "
            f"{plural(replay.days, 'day')}, and every later call carried them. {how}. The replay cuts its output by "
            f"{percent(QUIETER)}.",
            "What you cut, which the agent may have to ask for.",
            name=f"output:{source[1] or 'hooks'}",
            examples=tuple(
                _example(course, call, f"{compact(tokens)} tokens at once")
                for tokens, course, call in nlargest(_EXAMPLES, cases[source], itemgetter(0))
            ),
            habits=Levers(quieter=frozenset({source})),
        )


def _runs(replay: Replay) -> Iterator[tuple[Course, list[RealCall]]]:
    for course in replay.courses:
        if course.thread.origin is not Origin.SUBAGENT:
            runs = (list(calls) for looks, calls in groupby(course.calls, lambda call: call.looks) if looks)
            yield from ((course, run) for run in runs if len(run) > 1)


def _example(course: Course, call: RealCall, what: str) -> Example:
    when, project = datetime.fromtimestamp(call.at), course.thread.project
    where = f" in {project.name}" if project else ""
    return Example(course.thread.conversation, call.at, f"{when.day} {when:%b, %H:%M}{where}: {what}")


def _cost(calls: Iterable[RealCall]) -> str:
    dollars = sum(call.weighted * call.tariff.dollars for call in calls)
    return f", for {money(dollars)}" if dollars else ""


def _time(seconds: float) -> str:
    hours = round(seconds / 3_600)
    return plural(hours, "hour") if hours < 48 else plural(round(hours / 24), "day")
