"""What each sitting has saved: its saving on a request, over the calls made since, each at its own price."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from tare.core.changes import steps
from tare.core.history.history import History
from tare.core.history.models import Model
from tare.core.history.promises import Seen, seen_of
from tare.core.history.sittings import Sitting, Trail
from tare.core.history.slices import Slice
from tare.core.history.trends import openings_in
from tare.core.model.activity import Origin
from tare.core.model.errors import TareError
from tare.core.workbench import Workbench

WEEK_SECONDS = 7 * 86400
_SPREADS = 3
_RESCANNED = 8
"""The newest sittings, whose effect on subagents is worked out. Each takes a scan for every kind of subagent."""


@dataclass(frozen=True)
class Amount:
    """`dollars` leave out calls with no price, and are None where no call had one."""

    tokens: float = 0
    dollars: float | None = 0

    @classmethod
    def of(cls, parts: Iterable["Amount"]) -> "Amount":
        some = [part for part in parts if part.tokens]
        priced = [part.dollars for part in some if part.dollars is not None]
        return cls(sum(part.tokens for part in some), sum(priced) if priced or not some else None)


@dataclass(frozen=True)
class Outcome:
    """`saved` goes by what was seen, once that is `told`, and until then by the promise, as `promised` always does."""

    sitting: Sitting
    seen: Seen
    saved: Amount
    promised: Amount
    last_week: Amount
    subagent_tokens: float

    @property
    def told(self) -> float | None:
        """The tokens seen off each request, where enough conversations show it."""
        return _told(self.sitting, self.seen)


def outcomes(bench: Workbench, history: History, trail: Trail) -> list[Outcome]:
    """Oldest first. Give it the history of all days."""
    if not trail.entries:
        return []
    setup = bench.setup
    here = history.narrow(project=setup.project if bench.host.has_projects else None).slices
    own = [each for each in here if each.thread.origin == setup.mode.value and each.totals.calls]
    began = {each.thread.conversation: each.thread.started for each in own}
    delegated = [each for each in here if each.thread.origin is Origin.SUBAGENT and each.thread.conversation in began]
    # A change is felt from the next start, by a conversation and by its subagents.
    calls = [(each, began[each.thread.conversation] or each.start) for each in (*own, *delegated)]
    standing = (entry for entry in trail.weightless if bench.journal.can_revert(entry))
    settings = [Sitting([entry], stands=True) for entry in standing]
    sittings = sorted([*trail.sittings, *settings], key=lambda sitting: sitting.start)
    agents = _off_subagents(
        bench, sittings, [each for each in delegated if each.end >= sittings[0].start] if sittings else []
    )
    openings, found = openings_in(history, setup.project, setup.mode), []
    for sitting in sittings:
        if sitting not in settings:
            found.append(_outcome(history, sitting, seen_of(trail, sitting, openings), calls, agents.get(sitting, {})))
        elif any(agents.get(sitting, {}).values()):
            found.append(_outcome(history, sitting, Seen(), calls, agents[sitting]))
    return found


def _told(sitting: Sitting, seen: Seen) -> float | None:
    return seen.tokens if seen.needed == 0 else None


def is_blurred(sitting: Sitting, seen: Seen) -> bool:
    """Whether the first prompts differ by so much that the saving is lost among them."""
    return max(abs(sitting.promised), abs((seen.tokens or 0) - sitting.promised)) < _SPREADS * seen.spread


def _outcome(
    history: History, sitting: Sitting, seen: Seen, calls: list[tuple[Slice, float]], agents: dict[str, int]
) -> Outcome:
    told, full = _told(sitting, seen), sitting.level(sitting.end)
    surprise = 0 if told is None or is_blurred(sitting, seen) else told - sitting.promised
    saved, promised, last_week, delegated = [], [], [], 0.0
    week_ago = time.time() - WEEK_SECONDS
    for each, began in calls:
        if began < sitting.start:
            continue
        level = min(sitting.level(began), sitting.level(each.start), key=abs)
        part = level / full if round(full) else float(sitting.stands)
        if each.thread.origin is Origin.SUBAGENT:
            expected = actual = agents.get(each.thread.agent_type, 0) * part
            delegated += actual * each.totals.calls
        else:
            expected, actual = level, level + surprise * part
        if expected or actual:
            promised.append(_over(history, each, expected))
            saved.append(_over(history, each, actual))
            last_week += saved[-1:] if each.start >= week_ago else []
    return Outcome(sitting, seen, Amount.of(saved), Amount.of(promised), Amount.of(last_week), delegated)


def _over(history: History, calls: Slice, tokens: float) -> Amount:
    """The tokens would have been cached, or not, as the rest of those calls' baseline was."""
    price, totals = history.models.get(calls.model, Model()).price, calls.totals
    if not (price and calls.thread.baseline and totals.counted):
        return Amount(tokens * totals.calls, None)
    weighted = tokens * totals.baseline / calls.thread.baseline
    return Amount(tokens * totals.calls, weighted * price.at(calls.peak).input * calls.premium / 1e6)


def _off_subagents(bench: Workbench, sittings: list[Sitting], calls: list[Slice]) -> dict[Sitting, dict[str, int]]:
    """What each takes off a request of each subagent: today's files are scanned with the sitting and without it."""
    names = sorted({each.thread.agent_type for each in calls} & set(bench.host.subagents(bench.baseline)))
    found, view, standing = {}, bench.view, bench.journal.standing
    for sitting in reversed(sittings[-_RESCANNED:] if names else []):
        made = [action for entry in sitting.entries for action in entry.actions if not action.own]
        lifted_then = {action.lifts for entry in sitting.entries for action in entry.actions}
        with suppress(TareError):  # A file has moved on, so that the change can no longer be told from the rest.
            redone = (action for action in made if action.id not in standing and action.id not in lifted_then)
            with_it = steps.make(view, tuple(step.edit for action in redone for step in action.steps))[0]
            held = tuple(step for action in made if action.id in standing for step in action.steps)
            view = steps.take_back(view, held)[0]
            plans = [replace(bench.plan, view=each) for each in (view, with_it)]
            sizes = {name: [bench.baseline_of_agent(name, plan).total_tokens for plan in plans] for name in names}
            found[sitting] = {name: without - within for name, (without, within) in sizes.items()}
    return found
