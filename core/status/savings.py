"""What each sitting has saved: its saving on a request, over the calls made since, each at its own price."""

import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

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


class _Calls(NamedTuple):
    """`began` is their conversation's start, from which a change is felt. `agent` is None for its own calls."""

    began: float
    at: float
    agent: str | None
    number: int
    token_dollars: float | None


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
        return _told(self.seen)


def outcomes(bench: Workbench, history: History, trail: Trail) -> list[Outcome]:
    """Oldest first. Give it the history of all days."""
    if not trail.entries:
        return []
    setup = bench.setup
    here = history.narrow(project=setup.project if bench.host.has_projects else None).slices
    own = [each for each in here if each.thread.origin == setup.mode.value and each.totals.calls]
    began = {each.thread.conversation: each.thread.started for each in own}
    delegated = [each for each in here if each.thread.origin is Origin.SUBAGENT and each.thread.conversation in began]
    priced = (_priced(history, each, began[each.thread.conversation]) for each in (*own, *delegated))
    first = trail.entries[0].at.timestamp()
    calls = sorted((each for each in priced if each.began >= first), key=lambda each: each.began)
    standing = (entry for entry in trail.weightless if bench.journal.can_revert(entry))
    settings = [Sitting([entry], stands=True) for entry in standing]
    sittings = sorted([*trail.sittings, *settings], key=lambda sitting: sitting.start)
    agents = _off_subagents(bench, sittings, {each.agent for each in calls if each.agent})
    openings, found = openings_in(history, setup.project, setup.mode), []
    for sitting in sittings:
        if sitting not in settings:
            found.append(_outcome(sitting, seen_of(trail, sitting, openings), calls, agents.get(sitting, {})))
        elif any(agents.get(sitting, {}).values()):
            found.append(_outcome(sitting, Seen(), calls, agents[sitting]))
    return found


def _told(seen: Seen) -> float | None:
    return seen.tokens if seen.needed == 0 else None


def is_blurred(sitting: Sitting, seen: Seen) -> bool:
    """Whether the first prompts differ by so much that the saving is lost among them."""
    return max(abs(sitting.promised), abs((seen.tokens or 0) - sitting.promised)) < _SPREADS * seen.spread


def _outcome(sitting: Sitting, seen: Seen, calls: list[_Calls], agents: dict[str, int]) -> Outcome:
    told, full = _told(seen), sitting.level(sitting.end)
    surprise = 0 if told is None or is_blurred(sitting, seen) else told - sitting.promised
    # Calls that saved alike are added up first: there may be a hundred thousand.
    alike: dict[tuple[float, str | None, bool], list[_Calls]] = defaultdict(list)
    week_ago, (settled, final) = time.time() - WEEK_SECONDS, (sitting.levels or [(0, 0)])[-1]
    for each in calls[bisect_left(calls, sitting.start, key=lambda each: each.began) :]:
        level = final if each.began >= settled else min(sitting.level(each.began), sitting.level(each.at), key=abs)
        alike[level, each.agent, each.at >= week_ago].append(each)
    saved, promised, last_week, delegated = [], [], [], 0.0
    for (level, agent, is_recent), group in alike.items():
        part = level / full if round(full) else float(sitting.stands)
        expected = level if agent is None else agents.get(agent, 0) * part
        saved.append(_over(group, expected + surprise * part * (agent is None)))
        promised.append(_over(group, expected))
        last_week += saved[-1:] * is_recent
        delegated += saved[-1].tokens * (agent is not None)
    return Outcome(sitting, seen, Amount.of(saved), Amount.of(promised), Amount.of(last_week), delegated)


def _over(calls: list[_Calls], tokens: float) -> Amount:
    rates = [each.token_dollars for each in calls if each.token_dollars is not None]
    return Amount(tokens * sum(each.number for each in calls), tokens * sum(rates) if rates else None)


def _priced(history: History, calls: Slice, began: float | None) -> _Calls:
    """One token more would have been cached, or not, as the rest of those calls' baseline was."""
    price, totals, thread = history.models.get(calls.model, Model()).price, calls.totals, calls.thread
    dollars = None
    if price and thread.baseline and totals.counted:
        dollars = totals.baseline / thread.baseline * price.at(calls.peak).input * calls.premium / 1e6
    agent = thread.agent_type if thread.origin is Origin.SUBAGENT else None
    return _Calls(began or calls.start, calls.start, agent, totals.calls, dollars)


def _off_subagents(bench: Workbench, sittings: list[Sitting], used: set[str]) -> dict[Sitting, dict[str, int]]:
    """What each takes off a request of each subagent: today's files are scanned with the sitting and without it."""
    names = sorted(used & set(bench.host.subagents(bench.baseline)))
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
