"""Which compaction window suits the user's own conversations, and what a window already set has avoided."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from tare.core.costs.figures import compact, number, percent, plural
from tare.core.costs.prices import ASSUMED_WEIGHTS
from tare.core.history.growth import Course, courses, observe
from tare.core.history.history import History
from tare.core.history.models import Model
from tare.core.history.replay import HEADROOM, Aftermath, Played, Step, play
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
    `saving` is a share of the weighted tokens with no window. `summaries` is their part that no transcript records.
    """

    window: int | None
    weighted: float
    summaries: float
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
    """`actual` is the weighted input in the transcripts. `unpriced` are the models whose weights were assumed."""

    outcomes: Sequence[Outcome]
    aftermath: Aftermath
    long_conversations: int
    actual: float
    current: Outcome
    recommended: Outcome | None
    avoided: Avoided | None
    as_it_was: Outcome
    unpriced: tuple[str, ...] = ()

    @property
    def error(self) -> float:
        """How far the replay is from history, at the window that history seems to have had."""
        return (self.as_it_was.weighted - self.as_it_was.summaries) / self.actual - 1

    @property
    def advice(self) -> str:
        best, now = self.recommended, self.current
        if not self.long_conversations:
            return f"No conversation grew past {compact(LEAST_WINDOW - HEADROOM)} tokens, so no window would matter."
        if best is None:
            return f"No window would save as much as {percent(_WORTH_SAVING)}, so there is no need to set one."
        if best == now:
            return f"Keep your window of {best.label}: it gets most of the saving with the fewest compactions."
        present = f"your {now.label}" if now.window else "none"
        return (
            f"A window of {best.label} gets most of the saving with the fewest compactions: "
            f"{percent(best.weighted / now.weighted - 1, signed=True)} weighted tokens against "
            f"{present}, with {plural(best.compactions, 'compaction')} instead of "
            f"{number(now.compactions)}."
        )

    @property
    def assumptions(self) -> str:
        facts = self.aftermath
        source = f"From {plural(facts.observed, 'compaction')} in your history" if facts.observed else "Assumed"
        rereads = f" Reading files again then adds {compact(facts.reread_tokens)} tokens." * bool(facts.reread_tokens)
        return (
            f"{source}: a compaction leaves {compact(facts.size_after)} tokens and takes "
            f"{plural(facts.seconds / 60, 'minute')}.{rereads} The summary and the cache rewrite are charged. Replayed "
            f"as it was, your history comes within {percent(max(abs(self.error), 0.001))} of its real total."
            f"{assumed_ratios(self.unpriced)}"
        )


def assumed_ratios(unpriced: Sequence[str]) -> str:
    """A sentence to append, or nothing where every model has a price."""
    return (
        f" There is no price for {', '.join(unpriced)}, so these weights are assumed: {ASSUMED_WEIGHTS}, "
        f"output {number(ASSUMED_WEIGHTS.output)}×."
    ) * bool(unpriced)


def unpriced_models(history: History) -> tuple[str, ...]:
    names = {each.model for each in history.slices if each.totals.counted}
    return tuple(
        sorted(name or "an unnamed model" for name in names if history.models.get(name, Model()).weights.assumed)
    )


def study(
    history: History, cap: int | None = None, model_window: int | None = None, progress: Progress | None = None
) -> Study | None:
    """`cap` is the window that is set now. None where history has no sizes of calls."""
    aftermath, had = observe(history)

    def stepped() -> Iterator[tuple[Course, Sequence[Step]]]:
        for done, course in enumerate(courses(history)):
            if progress:
                progress.check()
                progress.report(done, len(history.threads), "Replaying conversations")
            yield course, course.steps(aftermath)

    found = study_of(stepped(), limits_of(history, model_window), aftermath, cap, had)
    return found and replace(found, unpriced=unpriced_models(history))


def study_of(
    stepped: Iterable[tuple[Course, Sequence[Step]]],
    limits: dict[str, int],
    aftermath: Aftermath,
    cap: int | None,
    had: int | None = None,
) -> Study | None:
    """`had` is the window that history seems to have had."""
    windows = [*sorted(filter(None, {*_CANDIDATES, cap, had})), None]
    threads = [
        _replayed(course, steps, windows, limits[course.calls[-1].model], aftermath) for course, steps in stepped
    ]
    if not threads:
        return None
    long = [thread for thread in threads if thread.own and thread.played[LEAST_WINDOW].compactions]
    unlimited = sum(thread.played[None].weighted for thread in threads)

    def outcome(window: int | None) -> Outcome:
        weighted, summaries, compactions, *_ = map(
            sum, zip(*(thread.played[window] for thread in threads), strict=True)
        )
        hit = sum(bool(thread.played[window].compactions) for thread in long) / (len(long) or 1)
        minutes = compactions * aftermath.seconds / 60
        return Outcome(window, weighted, summaries, compactions, hit, minutes, 1 - weighted / unlimited)

    offered = [each for each in windows if each in (cap, None) or (each in _CANDIDATES and each < max(limits.values()))]
    outcomes, current = list(map(outcome, offered)), outcome(cap)
    actual, avoided = sum(thread.real for thread in threads), _avoided(threads, cap) if cap else None
    return Study(outcomes, aftermath, len(long), actual, current, _recommend(outcomes, current), avoided, outcome(had))


@dataclass(frozen=True)
class _Replayed:
    """`real` is the thread's weighted input in its transcript, and `summaries` the charge for its real compactions."""

    own: bool
    start: float
    peak: int
    calls: int
    real: float
    summaries: float
    played: dict[int | None, Played]


def limits_of(history: History, model_window: int | None) -> dict[str, int]:
    """Each model's window. One that was seen to go past it has its long context switched on."""
    limits: dict[str, int] = defaultdict(lambda: _USUAL_WINDOW)
    for each in history.slices:
        listed = history.models.get(each.model, Model()).window
        limit = limits.get(each.model) or min(filter(None, (listed, model_window)), default=_USUAL_WINDOW)
        limits[each.model] = limit if each.peak <= limit else max(MOST_WINDOW, each.peak + HEADROOM)
    return limits


def _replayed(
    course: Course, steps: Sequence[Step], windows: list[int | None], limit: int, aftermath: Aftermath
) -> _Replayed:
    """`windows` go from the smallest up."""
    calls, played = course.calls, {}
    result, last = None, 0
    summarised = [calls[place - 1] for place in course.compactions]
    for window in windows:
        if result is None or (result.compactions and last < limit):  # Once a window is not reached, no larger one is.
            last = min(window or limit, limit)
            result = play(steps, course.baseline, last, aftermath)
        played[window] = result
    return _Replayed(
        own=course.thread.origin is not Origin.SUBAGENT,
        start=calls[0].at,
        peak=max(call.context for call in calls),
        calls=len(calls),
        real=sum(call.weighted for call in calls),
        summaries=sum(aftermath.summary_cost(call.context, call.tariff.at(call.context)) for call in summarised),
        played=played,
    )


def _recommend(outcomes: Sequence[Outcome], current: Outcome) -> Outcome | None:
    """The cheapest window compacts all the time, and each compaction loses detail. Take the largest that comes near."""
    most = max(outcome.saving for outcome in outcomes)
    if most < _WORTH_SAVING:
        return None
    best = [outcome for outcome in outcomes if outcome.saving >= most * _MOST_OF_THE_SAVING][-1]
    as_good = abs(best.saving - current.saving) < _NOT_WORTH_A_CHANGE and current.window
    return current if as_good else best


def _avoided(threads: list[_Replayed], cap: int) -> Avoided | None:
    """A conversation keeps the window that it began with, so this one came after the last that outgrew it."""
    began = max((each.start for each in threads if each.peak > cap), default=0.0)
    before, after = [each for each in threads if each.start <= began], [each for each in threads if each.start > began]
    if not after:
        return None
    careful = None
    if before:
        per_call = sum(each.real + each.summaries for each in before) / sum(each.calls for each in before)
        careful = max(0.0, sum(per_call * each.calls - each.real - each.summaries for each in after))
    since = date.fromtimestamp(min(each.start for each in after))
    return Avoided(
        cap, since, max(0.0, sum(each.played[None].weighted - each.played[cap].weighted for each in after)), careful
    )
