"""The account in plain words, as tables and figures for the Usage page, `tare usage` and their report."""

from statistics import median
from typing import NamedTuple

from tare.core.costs.figures import Notation
from tare.core.history.account import UNKNOWN_AGENT, Account, Cost
from tare.core.history.history import History
from tare.core.history.prompts import Spells
from tare.core.model.activity import Cause, Rebuild
from tare.core.report.document import Cell, Column, Figure, Table, Unit
from tare.core.report.palette import AMBER, BLUE, GREEN, ROSE, SKY, SLATE, VERMILION, YELLOW, Colour

_ENGLISH = Notation()
_CAUSES_LISTED = 12
_REBUILDS = {
    Rebuild.IDLE: ("after a break", "You came back after the cache had lapsed"),
    Rebuild.MODEL_SWITCH: ("by a change of model", "Each model has a cache of its own, and you changed model"),
    Rebuild.CONFIGURATION: ("by a change of setup", "The tool list or a setting changed in mid-conversation"),
    Rebuild.UNKNOWN: ("for no known reason", "The cache did not hold what it had held"),
}
_WORDS = {
    Cause.BASELINE: ("The baseline", "The system prompt, tools, rules and skills, resent with every call.", AMBER),
    Cause.TOOL_RESULT: ("Results of {}", "What the tool gave back, paid for again in every later call.", BLUE),
    Cause.HOOK: ("Output of the hook {}", "What the hook printed, paid for again in every later call.", ROSE),
    Cause.PROMPT: ("Your prompts", "What you typed or attached, resent with every later call.", YELLOW),
    Cause.REPLY: ("Earlier replies", "What the model had said, resent with every later call.", SKY),
    Cause.COMPACTION: ("Summaries", "What stands in for a compacted conversation, in every later call.", SLATE),
    Cause.CACHE_REBUILD: ("Cache lost {}", "{}, so the whole conversation was written to it again.", VERMILION),
    Cause.OUTPUT: ("New output", "What the model wrote and thought. It is the dearest kind of token.", GREEN),
    Cause.UNATTRIBUTED: ("Not explained", "The history does not show what put these tokens there.", SLATE),
}


class Reason(NamedTuple):
    """A cause as people think of it: the baseline is one, whatever its items."""

    cause: Cause
    name: str = ""

    @classmethod
    def of(cls, cause: Cause, name: str) -> "Reason":
        return cls(cause, "" if cause is Cause.BASELINE else name)

    @property
    def title(self) -> str:
        if self.cause is Cause.CACHE_REBUILD:
            return _WORDS[self.cause][0].format(_REBUILDS[Rebuild(self.name)][0])
        server, _, tool = self.name.removeprefix("mcp__").partition("__")
        name = f"{tool} ({server})" if tool else self.name or "other tools" * (self.cause is Cause.TOOL_RESULT)
        return _WORDS[self.cause][0].format(name).strip()

    @property
    def meaning(self) -> str:
        words = _WORDS[self.cause][1]
        return words.format(_REBUILDS[Rebuild(self.name)][1]) if self.cause is Cause.CACHE_REBUILD else words

    @property
    def colour(self) -> Colour:
        return _WORDS[self.cause][2]


class Scale:
    """Money where every call has a price, and else weighted tokens."""

    def __init__(self, history: History, write: Notation = _ENGLISH) -> None:
        totals = history.totals
        self.priced, self._write = totals.priced == totals.counted, write
        self.whole = totals.spent if self.priced else totals.weighted_input + totals.weighted_output

    def of(self, cost: Cost) -> float:
        return cost.dollars if self.priced else cost.weighted

    def share(self, cost: Cost) -> float:
        return self.of(cost) / self.whole if self.whole else 0

    def write(self, amount: float) -> str:
        return self._write.money(amount) if self.priced else f"{self._write.compact(amount)} weighted"


def by_reason(account: Account, in_subagents: bool = False) -> dict[Reason, Cost]:
    costs: dict[Reason, Cost] = {}
    for (cause, name, agent), cost in account.causes.items():
        if agent or not in_subagents:
            reason = Reason.of(cause, name)
            costs[reason] = costs.get(reason, Cost()) + cost
    return dict(sorted(costs.items(), key=lambda pair: -Scale(account.history).of(pair[1])))


def causes_table(account: Account) -> Table:
    """What is not explained is shown, however small."""
    scale, inside, costs = Scale(account.history), by_reason(account, in_subagents=True), by_reason(account)
    listed = [each for place, each in enumerate(costs) if place < _CAUSES_LISTED or each.cause is Cause.UNATTRIBUTED]

    def cells(title: str, reasons: list[Reason]) -> list[Cell]:
        cost, theirs = (sum((part.get(each, Cost()) for each in reasons), Cost()) for part in (costs, inside))
        of_subagents = scale.of(theirs) / scale.of(cost) if scale.of(theirs) else ""
        return [title, cost.tokens, scale.of(cost), scale.share(cost), of_subagents]

    rest = [each for each in costs if each not in listed]
    amount = Column("Money", Unit.MONEY) if scale.priced else Column("Weighted", Unit.COMPACT)
    shares = (Column(title, Unit.PERCENT) for title in ("Share", "In subagents"))
    rows = [cells(each.title, [each]) for each in listed] + ([cells(f"{len(rest)} smaller", rest)] if rest else [])
    return Table([Column("Cause"), Column("Tokens", Unit.COMPACT), amount, *shares], rows, cells("Total", list(costs)))


def agents_table(history: History) -> Table:
    counts = (Column(title, Unit.COUNT) for title in ("Runs", "Calls", "First request"))
    rows: list[list[Cell]] = [
        [agent.name or UNKNOWN_AGENT, agent.runs, agent.totals.calls, agent.first_request, agent.totals.dollars]
        for agent in history.agents
    ]
    return Table([Column("Subagent"), *counts, Column("Money", Unit.MONEY)], rows)


def prompt_figures(history: History, spells: Spells, write: Notation = _ENGLISH) -> list[Figure]:
    scale, prompts, runs = Scale(history, write), spells.prompts, spells.runs
    if not prompts:
        return []
    costs, calls = [scale.of(each.cost) for each in prompts], [each.calls for each in prompts]
    figures = [
        Figure("A typical prompt", scale.write(median(costs)), f"the dearest cost {scale.write(max(costs))}"),
        Figure("Calls a prompt", write.number(median(calls)), f"typically; at most {write.count(max(calls))}"),
    ]
    if runs:
        saving = scale.write(sum(scale.of(each.cost) for each in runs))
        figures.append(Figure("Runs of single reads", write.count(len(runs)), f"{saving} more than in one batch each"))
    return figures
