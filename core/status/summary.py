"""The answers to "did it work" and "what has grown", for the command, the window and the report."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from tare.core.changes.journal import Entry
from tare.core.formats.secrets import mask
from tare.core.history.history import History, reader_of
from tare.core.history.sittings import Trail
from tare.core.model.baseline import Notice
from tare.core.model.errors import Unreadable
from tare.core.status.growth import Growth, growth_of
from tare.core.status.limits import WEEK, Limit, load_limits
from tare.core.status.notices import notices_of, passing_tokens
from tare.core.status.savings import WEEK_SECONDS, Amount, Outcome, outcomes
from tare.core.workbench import Workbench

_LEAST_USED = 0.02  # The host rounds to whole percents.


@dataclass(frozen=True)
class Status:
    """`sizes` are the baseline's totals over time. `weekly_limit` is what the plan's week is worth, in dollars.

    `passing_tokens` are off each request only until the host brings them back, and are in none of the outcomes.
    """

    growth: Growth
    outcomes: tuple[Outcome, ...]
    sizes: tuple[tuple[float, int], ...]
    has_history: bool
    limits: dict[str, Limit]
    weekly_limit: float | None
    problems: tuple[str, ...]
    notices: tuple[Notice, ...] = ()
    passing_tokens: int = 0

    @property
    def latest(self) -> Outcome | None:
        """Of the last sitting that still stands."""
        return next((each for each in reversed(self.outcomes) if each.sitting.stands and each.sitting.levels), None)

    @property
    def saved(self) -> Amount:
        return Amount.of(each.saved for each in self.outcomes)

    @property
    def promised(self) -> Amount:
        return Amount.of(each.promised for each in self.outcomes)

    @property
    def in_force(self) -> int:
        """The tokens that all standing changes were promised to take off a request."""
        return round(sum(each.sitting.level() for each in self.outcomes))

    @property
    def saved_share(self) -> float | None:
        """The last seven days' saving, as a share of the plan's weekly limit."""
        return self.share_of_limit(Amount.of(each.last_week for each in self.outcomes).dollars)

    def share_of_limit(self, weekly_dollars: float | None) -> float | None:
        return weekly_dollars / self.weekly_limit if weekly_dollars is not None and self.weekly_limit else None

    def outcome_of(self, entry: Entry) -> Outcome | None:
        """That of the sitting in which the change was made."""
        return next((each for each in self.outcomes if entry.id in (made.id for made in each.sitting.entries)), None)

    def as_json(self) -> dict[str, Any]:
        growth, latest = self.growth, self.latest
        return {
            "since": _iso(growth.since),
            "total_tokens": growth.now,
            "tokens_then": growth.then,
            "growth": [{"id": key, "tokens": tokens} for key, tokens in growth.by_id.items()],
            "host_tokens": growth.host_tokens,
            **_promise(latest),
            **self._totals(self.saved, self.promised),
            "saved_share_of_limit": self.saved_share,
            "sittings": [
                {
                    "at": _iso(each.sitting.start),
                    "title": mask(each.sitting.title),
                    "in_force": each.sitting.stands,
                    **_promise(each),
                    **self._totals(each.saved, each.promised),
                    "subagent_tokens": round(each.subagent_tokens),
                }
                for each in self.outcomes
            ],
            "sizes": [{"at": _iso(at), "tokens": tokens} for at, tokens in self.sizes],
            "limits": {name: limit._asdict() for name, limit in self.limits.items()},
            "problems": self.problems,
            "notices": [{"text": mask(each.text), "action": each.action} for each in self.notices],
            "passing_tokens": self.passing_tokens,
        }

    def _totals(self, saved: Amount, promised: Amount) -> dict[str, float | None]:
        totals = {
            "saved_tokens": round(saved.tokens),
            "saved_dollars": saved.dollars and round(saved.dollars, 6),
            "promised_dollars": promised.dollars and round(promised.dollars, 6),
        }
        return totals if self.has_history else dict.fromkeys(totals)


def trail_of(bench: Workbench) -> Trail:
    """Where the journal cannot be read, it goes without, and `problem` says so."""
    setup = bench.setup
    try:
        entries, problem = bench.journal.entries, ""
    except Unreadable as error:
        entries, problem = [], str(error)
    trail = Trail(bench.host.id, entries, setup.project, setup.mode, setup.machine, setup.model)
    trail.problem = trail.problem or problem
    return trail


def status_of(bench: Workbench, history: History) -> Status:
    """Give it the history of all days. It may scan, so keep it off the GUI thread."""
    trail, limits = trail_of(bench), load_limits(bench.setup.machine, bench.host.id) or {}
    return Status(
        growth_of(trail, bench.baseline, bench.host.title),
        tuple(outcomes(bench, history, trail)),
        _sizes(trail, bench.baseline.total_tokens),
        reader_of(bench.host.id) is not None,
        limits,
        _worth(limits[WEEK], history) if WEEK in limits else None,
        (mask(trail.problem),) if trail.problem else (),
        tuple(notices_of(bench)),
        passing_tokens(bench),
    )


def _sizes(trail: Trail, now: int) -> tuple[tuple[float, int], ...]:
    """The journal adds the totals around each change, which may be older than the timeline."""
    found = [(point.at, point.total) for point in trail.timeline.points]
    for entry in trail.entries:
        if trail.is_own(entry) and not entry.reverts:
            totals = (entry.before_tokens, entry.after_tokens)
            found += [(entry.at.timestamp(), total) for total in totals if total is not None]
    return tuple(sorted([*found, (time.time(), now)], key=lambda pair: pair[0]))


def _worth(limit: Limit, history: History) -> float | None:
    """What was spent in the window, in all projects, over the share of it that this used."""
    start = limit.resets_at - WEEK_SECONDS
    spent = sum(each.totals.spent for each in history.slices if start <= each.start <= limit.at)
    return spent / limit.used if spent and limit.used >= _LEAST_USED else None


def _promise(outcome: Outcome | None) -> dict[str, int | None]:
    told = outcome.told if outcome else None
    return {
        "promised_tokens": outcome.sitting.promised if outcome else None,
        "seen_tokens": None if told is None else round(told),
        "conversations_needed": outcome.seen.needed if outcome else None,
    }


def _iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat()
