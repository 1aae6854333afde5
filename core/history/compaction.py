"""Which compaction window suits the user's own conversations, and what a window already set has avoided."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from statistics import median

from tare.core.costs.figures import compact, number, percent, plural
from tare.core.history.growth import Course, courses, observe
from tare.core.history.history import History
from tare.core.history.models import Model
from tare.core.history.replay import HEADROOM, Aftermath, play
from tare.core.model.activity import Origin
from tare.core.model.progress import Progress

REPLAYED_HOSTS = ("claude-code",)
LEAST_WINDOW, MOST_WINDOW = 100_000, 1_000_000
_USUAL_WINDOW = 200_000
_CANDIDATES = (*range(LEAST_WINDOW, 200_000, 10_000), *range(200_000, 500_000, 50_000), *range(500_000, 10**6, 100_000))
_WORTH_SAVING = 0.03
_MOST_OF_THE_SAVING = 0.8
_NOT_WORTH_A_CHANGE = 0.01


@dataclass(frozen=True)
class Outcome:
    """All the conversations under one window; None is the model's own.

    `hit` is the share of long conversations that were compacted. A long one would outgrow the smallest window.
    `saving` is a share of the weighted tokens with no window.
    """

    window: int | None
    weighted: float
    compactions: int
    hit: float
    minutes: float
    saving: float

    @property
    def label(self) -> str:
        return compact(self.window) if self.window else "None"


@dataclass(frozen=True)
class Avoided:
    """Weighted tokens, since the window was set. `careful` is None where no earlier conversations ran without it."""

    window: int
    since: date
    optimistic: float
    careful: float | None

    @property
    def sentence(self) -> str:
        start, replayed = f"Since {self.since}, your window of {compact(self.window)} has", compact(self.optimistic)
        if not self.optimistic:
            return f"{start} avoided nothing: no conversation would have grown past it."
        if self.careful is None:
            return f"{start} avoided at most {replayed} weighted tokens. No earlier history confirms the replay."
        careful = compact(min(self.careful, self.optimistic))
        return (
            f"{start} avoided {careful} to {replayed} weighted tokens. The careful end is the change per call since "
            "then, and the optimistic end is the replay."
        )


@dataclass(frozen=True)
class Study:
    """`actual` is what history really cost, with the same charge for summaries as the replay has."""

    outcomes: Sequence[Outcome]
    aftermath: Aftermath
    long_conversations: int
    actual: float
    current: Outcome
    recommended: Outcome | None
    avoided: Avoided | None
    as_it_was: Outcome

    @property
    def error(self) -> float:
        """How far the replay is from history, at the window that history seems to have had."""
        return self.as_it_was.weighted / self.actual - 1

    @property
    def advice(self) -> str:
        best, now = self.recommended, self.current
        if not self.long_conversations:
            return f"No conversation grew past {compact(LEAST_WINDOW - HEADROOM)} tokens, so no window would matter."
        if best is None:
            return f"No window would save as much as {percent(_WORTH_SAVING)}, so there is no need to set one."
        if best == now:
            return f"Keep your window of {best.label}: it gets most of the saving with the fewest compactions."
        return (
            f"A window of {best.label} gets most of the saving with the fewest compactions: "
            f"{percent(best.weighted / now.weighted - 1, signed=True)} weighted tokens against "
            f"{f'your {now.label}' if now.window else 'none'}, with {plural(best.compactions, 'compaction')} instead of "
            f"{number(now.compactions)}."
        )

    @property
    def assumptions(self) -> str:
        facts = self.aftermath
        source = f"From {plural(facts.observed, 'compaction')} in your history" if facts.observed else "Assumed"
        rereads = f", and adds {compact(facts.reread_tokens)} of files read again" if facts.reread_tokens else ""
        return (
            f"{source}: a compaction leaves {compact(facts.size_after)} tokens, takes "
            f"{plural(facts.seconds / 60, 'minute')}{rereads}. Its summary and the cache rewrite are charged. Replayed "
            f"as it was, your history comes within {percent(abs(self.error))} of its real total."
        )


class _Tally:
    def __init__(self) -> None:
        self.weighted, self.compactions, self.hit = 0.0, 0, 0

    def add(self, weighted: float, compactions: int, own: bool) -> None:
        self.weighted += weighted
        self.compactions += compactions
        self.hit += bool(compactions and own)


def study(
    history: History, cap: int | None = None, model_window: int | None = None, progress: Progress | None = None
) -> Study | None:
    """`cap` is the window that is set now. None where history has no sizes of calls."""
    aftermath = observe(history, compacted := [course for course in courses(history) if course.compactions])
    triggers = [
        each.before or course.calls[place - 1].context
        for course in compacted
        for place, each in course.compactions.items()
        if each.automatic
    ]
    # A compaction is noticed a little past its trigger, so the lower ones are nearest to it.
    had = round(median(sorted(triggers)[: (len(triggers) + 1) // 2])) + HEADROOM if triggers else None
    del compacted
    tallies = {window: _Tally() for window in (*_CANDIDATES, cap, had, None)}
    long, actual, widest = 0, 0.0, 0
    sums: list[_Sums] = []
    for done, course in enumerate(courses(history)):
        if progress:
            progress.check()
            progress.report(done, len(history.threads), "Replaying conversations")
        limit, own = _limit(history, course, model_window), course.thread.origin is not Origin.SUBAGENT
        results = _play_all(course, list(tallies), limit, aftermath)
        for window, result in results.items():
            tallies[window].add(*result, own)
        real = sum(call.weighted for call in course.calls)
        real += sum(aftermath.summary_cost(course.calls[place - 1].context) for place in course.compactions)
        actual, widest = actual + real, max(widest, limit)
        long += bool(own and results[LEAST_WINDOW][1])
        peak = max(call.context for call in course.calls)
        sums.append(_Sums(course.calls[0].at, peak, len(course.calls), real, results[None][0] - results[cap][0]))
    if not actual:
        return None
    outcomes = {
        window: Outcome(
            window,
            tally.weighted,
            tally.compactions,
            min(1, tally.hit / long) if long else 0,
            tally.compactions * aftermath.seconds / 60,
            1 - tally.weighted / tallies[None].weighted,
        )
        for window, tally in tallies.items()
    }
    offered = sorted({window for window in _CANDIDATES if window < widest} | ({cap} if cap else set()))
    listed = [outcomes[window] for window in (*offered, None)]
    recommended, avoided = _recommend(listed, outcomes[cap]), _avoided(sums, cap) if cap else None
    return Study(listed, aftermath, long, actual, outcomes[cap], recommended, avoided, outcomes[had])


@dataclass(frozen=True)
class _Sums:
    start: float
    peak: int
    calls: int
    weighted: float
    saved: float


def _limit(history: History, course: Course, model_window: int | None) -> int:
    """Where the host compacts this thread with no window set."""
    own = history.models.get(course.calls[-1].model, Model()).window
    limit = min(filter(None, (own, model_window)), default=_USUAL_WINDOW)
    peak = max(call.context for call in course.calls)
    return limit if peak <= limit else max(MOST_WINDOW, peak + HEADROOM)


def _play_all(
    course: Course, windows: list[int | None], limit: int, aftermath: Aftermath
) -> dict[int | None, tuple[float, int]]:
    steps, results = course.steps(aftermath), {}
    result = None
    for window in sorted(windows, key=lambda window: window or 2**62):
        if result is None or result[1]:  # Once a window is never reached, no larger one is.
            result = play(steps, course.baseline, min(window or limit, limit), aftermath)
        results[window] = result
    return results


def _recommend(outcomes: Sequence[Outcome], current: Outcome) -> Outcome | None:
    """The cheapest window compacts all the time, and each compaction loses detail. Take the largest that comes near."""
    most = max(outcome.saving for outcome in outcomes)
    if most < _WORTH_SAVING:
        return None
    best = [outcome for outcome in outcomes if outcome.saving >= most * _MOST_OF_THE_SAVING][-1]
    as_good = abs(best.saving - current.saving) < _NOT_WORTH_A_CHANGE and current.window
    return current if as_good else best


def _avoided(sums: list[_Sums], cap: int) -> Avoided | None:
    """A conversation keeps the window that it began with, so this one came after the last that outgrew it."""
    began = max((each.start for each in sums if each.peak > cap), default=0.0)
    before, after = [each for each in sums if each.start <= began], [each for each in sums if each.start > began]
    if not after:
        return None
    careful = None
    if before:
        per_call = sum(each.weighted for each in before) / sum(each.calls for each in before)
        careful = max(0.0, sum(per_call * each.calls - each.weighted for each in after))
    since = date.fromtimestamp(min(each.start for each in after))
    return Avoided(cap, since, max(0.0, sum(each.saved for each in after)), careful)
