"""A chosen part of a history with what is shown of it, for the Usage page, `tare usage` and their report."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from heapq import nlargest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tare.core.costs.figures import plural
from tare.core.history import trends
from tare.core.history.account import UNKNOWN_AGENT, Account, charges_of
from tare.core.history.history import Conversation, History
from tare.core.history.totals import Totals
from tare.core.model.activity import Origin
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine

if TYPE_CHECKING:
    from tare.core.changes.journal import Entry

_MOST_PERIODS = 400
_MOST_DAYS_DRAWN = 62


def applied_changes(machine: Machine) -> "list[Entry]":
    """Empty where the journal is damaged: the scan reports that, and usage can do without the marks."""
    from tare.core.changes.journal import Journal

    try:
        return Journal(machine).entries
    except Unreadable:
        return []


@dataclass(frozen=True)
class Choice:
    """By default all days, projects, kinds of run and models."""

    since: date | None = None
    until: date | None = None
    project: Path | None = None
    origins: tuple[Origin, ...] = ()
    model: str = ""

    @staticmethod
    def start_of_last(days: int) -> date:
        return date.today() - timedelta(days - 1)


class Usage:
    """`history` is the chosen part. `any_day` is the same without the limits in time."""

    def __init__(self, whole: History, choice: Choice, entries: Sequence["Entry"] = ()) -> None:
        self.choice = choice
        self.whole = whole
        self.any_day = whole.narrow(None, None, choice.project, choice.origins, choice.model)
        self.history = history = self.any_day.narrow(choice.since, choice.until)
        self.days = history.by_day()
        self.weeks = history.by_week()
        self.projects = history.by_project()
        self.models = history.by_model()
        self.bands = trends.context_bands(history)
        self.first_calls = trends.first_calls(history)
        self.changes = [
            change
            for change in (
                trends.changes_seen(whole, entries, choice.project, machine=whole.machine) if entries else ()
            )
            if (choice.since or date.min) <= date.fromtimestamp(change.at) <= (choice.until or date.max)
        ]

    @property
    def scope(self) -> str:
        """Which history this is, and the span that it covers."""
        choice, span = self.choice, self.history.span
        parts = [
            choice.project.name if choice.project else "All projects",
            *([" and ".join(choice.origins)] if choice.origins else []),
            *([choice.model] if choice.model else []),
            *([f"{span} ({plural(span.days, 'day')})"] if span else []),
        ]
        return ", ".join(parts)

    @property
    def suits_weeks(self) -> bool:
        """Whether there are too many days to draw one by one."""
        return bool(self.history.span and self.history.span.days > _MOST_DAYS_DRAWN)

    @cached_property
    def account(self) -> Account:
        """Slow for threads that are new since last time."""
        return Account(self.history, charges_of(self.whole))

    @cached_property
    def sized(self) -> list[Conversation]:
        """The conversations whose context has a known size."""
        return [each for each in self.history.conversations if each.peak]

    @property
    def largest(self) -> Conversation:
        return max(self.sized, key=lambda each: each.totals.weighted_input)

    def largest_with(self, chosen: Conversation, count: int) -> list[Conversation]:
        """The largest first; `chosen` is among them in any case."""
        largest = nlargest(count, self.sized, key=lambda each: each.totals.weighted_input)
        return largest if chosen in largest else [*largest[:-1], chosen]

    def days_in(self, at: float) -> float:
        """A moment as the days since the first, for a chart's axis."""
        return (datetime.fromtimestamp(at) - self._start) / timedelta(1)

    def moment_at(self, days: float) -> datetime:
        return self._start + timedelta(days)

    @cached_property
    def _start(self) -> datetime:
        return datetime.combine(self.history.span.first if self.history.span else date.today(), time())

    def timeline(self, weekly: bool) -> dict[date, Totals]:
        """The latest days or weeks, idle ones included, so that a chart's axis is even."""
        periods, step = (self.weeks, timedelta(7)) if weekly else (self.days, timedelta(1))
        if not periods:
            return {}
        last = max(periods)
        count = min((last - min(periods)) // step + 1, _MOST_PERIODS)
        return {(day := last - back * step): periods.get(day, Totals()) for back in reversed(range(count))}

    def as_json(self) -> dict[str, Any]:
        history = self.history

        def listed(key: str, groups: dict[Any, Totals]) -> list[dict[str, Any]]:
            return [{key: str(name) if name else None, **totals.as_json()} for name, totals in groups.items()]

        return {
            "host": history.host,
            "first_day": history.span and str(history.span.first),
            "last_day": history.span and str(history.span.last),
            "totals": history.totals.as_json(),
            "days": listed("date", self.days),
            "weeks": listed("date", self.weeks),
            "projects": listed("project", self.projects),
            "models": listed("model", self.models),
            "agents": [
                {
                    "name": agent.name or UNKNOWN_AGENT,
                    "runs": agent.runs,
                    "first_request_tokens": agent.first_request,
                    **agent.totals.as_json(),
                }
                for agent in history.agents
            ],
            "causes": self.account.as_json(),
            "conversations": len({thread.conversation for thread in history.threads.values()} - {""}),
            "skipped_rows": history.skipped_rows,
            "unread_files": history.unread,
            "notes": list(history.caveats),
        }
