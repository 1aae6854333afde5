"""What any set of changes saves in a week, taken together."""

from collections.abc import Iterable
from dataclasses import dataclass

from tare.core.changes.plan import Plan
from tare.core.costs.projection import Workload
from tare.core.history.history import History
from tare.core.history.models import look_up
from tare.core.history.pace import Pace, habits_for
from tare.core.model.intents import Intent, Switch
from tare.core.workbench import Workbench


@dataclass(frozen=True)
class Choice:
    """`tokens` and `dollars` are a week's. `tokens_elsewhere` are the part that is saved in other projects."""

    plan: Plan
    tokens: int
    dollars: float | None
    tokens_elsewhere: int


class Pricer:
    def __init__(self, bench: Workbench, history: History, workload: Workload) -> None:
        self._bench, self._history = bench, history
        self._pace = Pace(habits_for(history, bench.setup), workload)
        self._price = look_up(bench.setup.machine, [bench.baseline.model])[bench.baseline.model].price

    def price(self, intents: Iterable[Intent]) -> Choice:
        return self.of_plan(self._bench.preview(_once_each(intents)))

    def of_plan(self, plan: Plan) -> Choice:
        elsewhere = self._saved_elsewhere(plan)
        tokens = plan.tokens_saved * self._pace.workload.requests + elsewhere
        rate = self._pace.mix.rate(self._price.at(plan.before.total_tokens)) if self._price else None
        return Choice(plan, round(tokens), None if rate is None else tokens * rate / 1e6, round(elsewhere))

    def _saved_elsewhere(self, plan: Plan) -> float:
        bench, weekly = self._bench, 0.0
        for project, after in plan.after_elsewhere.items():
            if habits := self._history.habits(project, bench.setup.mode):
                weekly += (bench.baseline_of(project).total_tokens - after.total_tokens) * habits.workload.requests
        return weekly


def _once_each(intents: Iterable[Intent]) -> list[Intent]:
    return list(
        {(each.item_id, each.project) if isinstance(each, Switch) else each.title: each for each in intents}.values()
    )
