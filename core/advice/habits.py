"""Ideas for working differently, each with the user's own worst cases."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from heapq import nlargest
from operator import itemgetter

from tare.core.advice.ideas import Example, Idea, Situation, Topic
from tare.core.advice.levers import Levers
from tare.core.advice.pricing import Pricer
from tare.core.costs.figures import compact, count, money, plural
from tare.core.history.growth import Course, RealCall
from tare.core.history.replay import FRESH_START, WORTH_LEAVING
from tare.core.model.activity import Cause, Origin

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
