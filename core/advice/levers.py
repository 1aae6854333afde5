"""A history played again with any set of fixes at once, so that savings which overlap count once."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from math import inf
from statistics import median_low
from typing import NamedTuple

from tare.core.costs.prices import Price
from tare.core.history.account import walked
from tare.core.history.compaction import Study, limits_of, study_of
from tare.core.history.growth import Course, courses, observe
from tare.core.history.history import WORKLOAD_DAYS, History
from tare.core.history.replay import Played, Step, Tariff, play
from tare.core.history.slices import ThreadFacts
from tare.core.model.activity import Cause, Origin
from tare.core.model.progress import Progress

QUIETER = 0.5  # The share of its output that a quietened hook or tool is taken to lose.
_RESULTS_KEPT = 16
_MCP = "mcp_"

Source = tuple[Cause, str]
"""A hook or a tool, by name."""


@dataclass(frozen=True)
class Levers:
    """What is left unset stays as it was in history, except `window`: None is the model's own.

    `models` has the price of each subagent that is set to a model. `fresh` and `batched` are for conversations only.
    """

    window: int | None = None
    lifetime: int | None = None
    subagent_lifetime: int | None = None
    models: frozenset[tuple[str, Price]] = frozenset()
    fresh: bool = False
    batched: bool = False
    quieter: frozenset[Source] = frozenset()


class Spend(NamedTuple):
    """A week's. `weighted` includes `output`, the weight of the replies."""

    tokens: float = 0
    subagent_tokens: float = 0
    weighted: float = 0
    output: float = 0
    dollars: float = 0

    def less(self, other: "Spend") -> "Spend":
        return Spend(*(ours - theirs for ours, theirs in zip(self, other, strict=True)))


class _Billing(NamedTuple):
    """The levers that change a thread's steps."""

    lifetime: int | None = None
    price: Price | None = None
    quieter: frozenset[Source] = frozenset()


class Replay:
    """The last 90 days, in memory. A thread is played again only when a lever that reaches it has moved."""

    def __init__(self, history: History, model_window: int | None, progress: Progress | None = None) -> None:
        if history.span:
            history = history.narrow(since=history.span.last - timedelta(WORKLOAD_DAYS - 1))
        self.history = history
        self.days = history.span.days if history.span else 1
        self.aftermath = observe(history)[0]
        self._limits = limits_of(history, model_window)
        self.courses: list[Course] = []
        self._steps: dict[int, dict[_Billing, Sequence[Step]]] = {}
        self._played: dict[int, dict[object, Played]] = defaultdict(dict)
        for course in courses(history):
            if progress:
                progress.check()
                progress.report(len(self.courses), len(history.threads), "Replaying conversations")
            self.courses.append(course)
            self._steps[course.thread.id] = {_Billing(): course.steps(self.aftermath)}

    def stepped(self) -> Iterator[tuple[Course, Sequence[Step]]]:
        return ((course, self._steps[course.thread.id][_Billing()]) for course in self.courses)

    def study(self, cap: int | None) -> Study | None:
        return study_of(self.stepped(), self._limits, self.aftermath, cap)

    def spend(self, levers: Levers, cut: Callable[[ThreadFacts], int] = lambda _: 0) -> Spend:
        """`cut` gives the tokens that leave a thread's baseline."""
        tokens = [0.0, 0.0]
        weighted = output = dollars = 0.0
        prices = dict(levers.models)
        for course in self.courses:
            played = self._play(course, levers, prices, cut(course.thread))
            tokens[course.thread.origin is Origin.SUBAGENT] += played.tokens
            weighted += played.weighted + played.output
            output += played.output
            dollars += played.dollars
        return Spend(*(figure * 7 / self.days for figure in (*tokens, weighted, output, dollars)))

    def _play(self, course: Course, levers: Levers, prices: Mapping[str, Price], cut: int) -> Played:
        thread, own = course.thread, course.thread.origin is not Origin.SUBAGENT
        billing = _Billing(
            levers.lifetime if own else levers.subagent_lifetime,
            None if own else prices.get(thread.agent_type),
            levers.quieter and levers.quieter.intersection(self.outputs.get(thread.id, ())),
        )
        limit = self._limits[course.calls[-1].model]
        window, fresh, batched = min(levers.window or limit, limit), levers.fresh and own, levers.batched and own
        key, results = (billing, window, cut, fresh, batched), self._played[thread.id]
        if (played := results.get(key)) is None:
            played = play(self._steps_of(course, billing), course.baseline, window, self.aftermath, cut, fresh, batched)
            self._played[thread.id] = dict([*results.items(), (key, played)][-_RESULTS_KEPT:])
        return played

    def _steps_of(self, course: Course, billing: _Billing) -> Sequence[Step]:
        known = self._steps[course.thread.id]
        if (steps := known.get(billing)) is None:
            changed = course.lasting(billing.lifetime, *self._warmth[course.thread.id]) if billing.lifetime else course
            changed = _no_dearer_than(changed, billing.price) if billing.price else changed
            steps = known[_Billing()] if changed.calls == course.calls else changed.steps(self.aftermath)
            if billing.quieter:
                steps = list(steps)
                for source in billing.quieter:
                    for number, tokens in self.outputs[course.thread.id][source]:
                        steps[number] = steps[number]._replace(growth=steps[number].growth - tokens * QUIETER)
            # Steps take memory, so only those of history, and of the last two sets of levers, are kept.
            self._steps[course.thread.id] = {_Billing(): known[_Billing()]} | dict(
                [*known.items(), (billing, steps)][-2:]
            )
        return steps

    @cached_property
    def outputs(self) -> dict[int, dict[Source, list[tuple[int, int]]]]:
        """By thread and source: the number of each call that it added to, and the tokens."""
        # Sizing what each call added is slow, so it is left to the threads that name a hook or an MCP tool.
        query = "SELECT DISTINCT thread FROM calls WHERE instr(added, ?) OR instr(added, ?)"
        index = self.history.index
        found: dict[int, dict[Source, list[tuple[int, int]]]] = {}
        named = {thread for (thread,) in index.query(query, Cause.HOOK.encode(), _MCP.encode())} if index else set()
        numbers = {
            course.thread.id: {
                call.at: number for number, call in enumerate(course.calls) if number not in course.compactions
            }
            for course in self.courses
            if course.thread.id in named
        }
        slices = [each for each in self.history.slices if each.thread.id in numbers]
        for thread, call, sized in walked(replace(self.history, slices=slices)):
            for (cause, name, _), tokens in sized.added:
                loud = cause is Cause.HOOK or (cause is Cause.TOOL_RESULT and name.startswith(_MCP))
                if loud and tokens and (number := numbers[thread.id].get(call.at)) is not None:
                    found.setdefault(thread.id, {}).setdefault((cause, name), []).append((number, tokens))
        return found

    @cached_property
    def _warmth(self) -> dict[int, tuple[float, int]]:
        """By thread: the seconds since a like one's last call, and what their first calls find in a warm cache."""
        alike: dict[object, list[Course]] = defaultdict(list)
        for course in self.courses:
            alike[course.thread.project, course.thread.origin, course.thread.agent_type, course.calls[0].model].append(
                course
            )
        warmth = {}
        for group in alike.values():
            times = sorted(call.at for course in group for call in course.calls)
            shared = median_low([course.calls[0].read for course in group if course.calls[0].read] or [0])
            for course in group:
                place = bisect_left(times, course.calls[0].at)
                warmth[course.thread.id] = (course.calls[0].at - times[place - 1] if place else inf, shared)
        return warmth


def _no_dearer_than(course: Course, price: Price) -> Course:
    """Weights stay relative to the model that really ran. A call that was given a cheaper one keeps it."""
    cheaper = {
        tariff: Tariff.of(price, tariff.dollars * 1e6)
        for tariff in {call.tariff for call in course.calls}
        if tariff.dollars > price.input / 1e6
    }
    return replace(course, calls=[call._replace(tariff=cheaper.get(call.tariff, call.tariff)) for call in course.calls])
