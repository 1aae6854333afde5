"""The least-used items that bring a baseline under a number of tokens."""

from dataclasses import dataclass

from tare.core.advice.ideas import Situation
from tare.core.changes.plan import Plan
from tare.core.costs.figures import count, plural
from tare.core.history.evidence import Verdict
from tare.core.history.history import History
from tare.core.model.baseline import Baseline
from tare.core.model.items import Item, Trait
from tare.core.workbench import Workbench

_SECOND_THOUGHTS = 40


@dataclass(frozen=True)
class Cut:
    item: Item
    tokens: int
    history: str


@dataclass(frozen=True)
class Fit:
    """Where the budget cannot be met, `plan` is the closest that Tare can get."""

    budget: int
    plan: Plan
    cuts: tuple[Cut, ...]

    @property
    def fits(self) -> bool:
        return self.plan.after.total_tokens <= self.budget

    @property
    def sentence(self) -> str:
        budget, after = count(self.budget), count(self.plan.after.total_tokens)
        if not self.fits:
            return f"{budget} tokens cannot be reached: with all that may go switched off, {after} remain."
        if not self.plan.actions:
            return f"At {after} tokens, the baseline is within {budget} already."
        return f"Switching off {plural(len(self.plan.intents), 'item')} brings the baseline to {after} tokens."


def fit_budget(bench: Workbench, history: History, budget: int) -> Fit:
    """Never takes a pinned item, or a tool that an agent needs."""
    situation = Situation(bench, history)
    weights = situation.baseline.tokens_with_children
    queue = [item for item in situation.removable if weights[item.id] and not _costs_tokens(situation, item)]
    queue.sort(key=lambda item: (*_attachment(situation, item), -weights[item.id]))
    switches = {item.id: situation.switch(item) for item in queue}
    chosen: dict[str, Item] = {}
    plan = bench.preview(())
    while queue and (excess := plan.after.total_tokens - budget) > 0:
        # Weights only say how many to try next. The scan says what they save.
        while queue and excess > 0:
            item = queue.pop(0)
            if not any(each.id in chosen for each in situation.lineage(item)):
                chosen[item.id] = item
                excess -= weights[item.id]
        plan = bench.preview(switches[item_id] for item_id in chosen)
    for item_id in list(reversed(chosen))[:_SECOND_THOUGHTS]:
        redundant = any(each.id in chosen for each in list(situation.lineage(chosen[item_id]))[1:])
        if redundant or weights[item_id] <= budget - plan.after.total_tokens:
            without = bench.preview(switches[other] for other in chosen if other != item_id)
            if without.after.total_tokens <= max(budget, plan.after.total_tokens):
                plan = without
                del chosen[item_id]
    switched = {action.item_id for action in plan.switched}
    cuts = (Cut(item, weights[item.id], _use(situation, item)) for item in chosen.values() if item.id in switched)
    return Fit(budget, plan, tuple(cuts))


def proposed_budget(baseline: Baseline) -> int:
    """A round figure to start from: a quarter less than today."""
    return round(baseline.total_tokens * 3 // 4, -3)


def _use(situation: Situation, item: Item) -> str:
    finding = situation.findings[item.id]
    return plural(finding.uses, "use") if finding.uses else finding.verdict


def _costs_tokens(situation: Situation, item: Item) -> bool:
    """Some of the host's own switches, and a rule that another stands in for, make the request larger."""
    return (item.fixed or not item.traces) and situation.bench.preview([situation.switch(item)]).tokens_saved < 0


def _attachment(situation: Situation, item: Item) -> tuple[int, int]:
    """Lowest first. Last comes what shapes the work, or is at work unseen in every request, as a rule or a hook is."""
    finding = situation.findings[item.id]
    if Trait.SHAPES_WORK in item.traits:
        return 2, finding.uses
    if Trait.NEEDS_COPY in item.traits:  # Its plugin's hooks stay, but a copy is more to look after than a setting.
        return (0, 1) if finding.verdict is Verdict.UNUSED else (1, finding.uses)
    if finding.verdict is Verdict.UNUSED and not situation.has_hooks(item):
        return 0, 0
    traceable = item.traces or any(child.traces for child in situation.baseline.children.get(item.id, ()))
    return (1, finding.uses) if traceable and not situation.has_hooks(item) else (2, finding.uses)
