"""A week for each row of a long list, which scans a subagent again only where the conversation's scan cannot tell."""

from tare.core.changes.plan import Plan
from tare.core.model.baseline import Baseline
from tare.core.model.errors import TareError
from tare.core.model.intents import State, Switch
from tare.core.model.items import Kind, Trait
from tare.core.week import Week


class QuickWeek(Week):
    def saved_in(self, name: str, plan: Plan) -> int:
        """An item that weighs in the subagent what it does in the conversation saves there what it does here."""
        try:
            own = self.bench.baseline_of_agent(name)
        except TareError:
            return 0
        named = {each.item_id for each in plan.intents if isinstance(each, Switch) and each.state is not State.ON}
        if len(named) == len(plan.intents) and not plan.grown and _crowded(own) <= _crowded(plan.before):
            changed = [
                (item, _tokens(plan.before, item.id) - _tokens(plan.after, item.id))
                for item in plan.before.items
                if item.id in named or item.tokens != _tokens(plan.after, item.id)
            ]
            shared = [(item, saved) for item, saved in changed if _tokens(own, item.id)]
            alone = any(item.tokens and item.id not in plan.before.by_id and not item.fixed for item in own.items)
            itself = any(item.kind is Kind.AGENT and item.name == name for item, _ in changed)
            if not alone and not itself and all(_tokens(own, item.id) == item.tokens for item, _ in shared):
                return sum(saved for _, saved in shared)
        return super().saved_in(name, plan)


def _tokens(baseline: Baseline, item_id: str) -> int:
    return (item.tokens or 0) if (item := baseline.by_id.get(item_id)) else 0


def _crowded(baseline: Baseline) -> set[str]:
    return {item.id for item in baseline.items if Trait.CROWDED_OUT in item.traits}
