"""What a baseline costs in the user's week, and what the pending plan saves of that."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tare.core.changes.plan import Plan
from tare.core.week import Week, Weekly

MAIN = ""
"""The main conversation, where a subagent's name may stand."""


class Rate(NamedTuple):
    """What one token of a baseline comes to in a week. `dollars` is None with no price."""

    calls: float
    dollars: float | None


@dataclass(frozen=True)
class Bill:
    """`whole` and `saving` include subagents. `rates` are by subagent, for those that history shows in use."""

    week: Week
    plan: Plan
    whole: Weekly
    saving: Weekly
    rates: Mapping[str, Rate]


def bill_for(week: Week, plan: Plan) -> Bill:
    """Scans each subagent in use, before and after the plan."""
    known = week.bench.host.subagents(plan.before) if week.agents else ()
    rates = {MAIN: Rate(week.pace.workload.requests, week.of_tokens(1).dollars)}
    for agent, calls in week.agents:
        if agent.name in known:
            rates[agent.name] = Rate(calls, agent.token_dollars and agent.token_dollars * calls)
    whole = week.of_tokens(plan.before.total_tokens) + week.of_subagents(known)
    return Bill(week, plan, whole, week.of_plan(plan), rates)
