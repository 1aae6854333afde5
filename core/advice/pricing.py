"""What any set of changes saves in a week, taken together."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

from tare.core.advice.levers import Levers, Replay
from tare.core.advice.quick_week import QuickWeek
from tare.core.changes.plan import Plan
from tare.core.costs.projection import Workload
from tare.core.history.history import History
from tare.core.history.models import look_up
from tare.core.history.pace import Pace
from tare.core.history.slices import ThreadFacts
from tare.core.model.activity import Origin
from tare.core.model.baseline import Baseline
from tare.core.model.errors import TareError
from tare.core.model.intents import Intent, Switch
from tare.core.model.items import Kind
from tare.core.model.progress import Progress
from tare.core.week import Week, Weekly
from tare.core.workbench import Workbench

BATCH_RULE = "Make independent reads and searches together, in one turn."

_REPLAYS: WeakKeyDictionary[History, dict[int | None, Replay]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Choice:
    """`tokens_elsewhere` are the part of the week's that switches save in other projects."""

    plan: Plan
    weekly: Weekly
    tokens_elsewhere: int = 0

    @property
    def tokens(self) -> int:
        return self.weekly.tokens

    @property
    def dollars(self) -> float | None:
        return self.weekly.dollars


class Pricer:
    """Lighter baselines are priced as on every other page. The fixes are then replayed on what is left."""

    def __init__(
        self, bench: Workbench, history: History, workload: Workload | None = None, progress: Progress | None = None
    ) -> None:
        self._bench, self._history, self._progress = bench, history, progress
        self.week = Week(bench, history, workload)
        self._quick_week = QuickWeek(bench, history, workload)
        self._habits_in = cache(lambda project: history.habits(project, bench.setup.mode))

    @cached_property
    def replay(self) -> Replay:
        replays, window = _REPLAYS.setdefault(self._history, {}), self._bench.baseline.context_window
        if window not in replays:
            replays[window] = Replay(self._history, window, self._progress)
        return replays[window]

    @cached_property
    def levers(self) -> Levers:
        """As they are set now."""
        return self._levers_after(self._bench.preview(()))

    def price(self, intents: Iterable[Intent], habits: Iterable[Levers] = (), quick: bool = False) -> Choice:
        return self.of_plan(self._bench.preview(once_each(intents)), habits, quick)

    def of_plan(self, plan: Plan, habits: Iterable[Levers] = (), quick: bool = False) -> Choice:
        """`habits` are what the user would do differently, beside the plan. `quick` is for one row of a long list."""
        elsewhere = [self._saved_in(project, after) for project, after in plan.after_elsewhere.items()]
        weekly = sum(elsewhere, (self._quick_week if quick else self.week).of_plan(plan))
        amends, habits = not all(isinstance(intent, Switch) for intent in plan.intents), list(habits)
        if self._history.totals.counted and (amends or habits):
            levers = self._levers_after(plan) if amends else self.levers
            levers = replace(
                levers,
                fresh=any(habit.fresh for habit in habits),
                batched=levers.batched or any(habit.batched for habit in habits),
                quieter=frozenset(source for habit in habits for source in habit.quieter),
            )
            if levers != self.levers:
                weekly += self._replayed(plan, levers)
        return Choice(plan, weekly, sum(each.tokens for each in elsewhere))

    def models(self, plan: Plan | None = None) -> dict[str, str]:
        """Of the subagents that history shows in use."""
        models = {}
        for name in self._agents:
            with suppress(TareError):
                models[name] = self._bench.baseline_of_agent(name, plan).model
        return models

    @cached_property
    def _agents(self) -> dict[str, set[str]]:
        """Each with the models below those that it ran on. On one of them, it has been moved since."""
        bench, agents = self._bench, dict[str, set[str]]()
        known = bench.host.subagents(bench.baseline)
        for name, model in sorted({(each.thread.agent_type, each.model) for each in self._history.slices}):
            if name in known:
                cheaper = bench.host.cheaper_models(bench.view, bench.setup, model)
                agents.setdefault(name, set()).update(full for _, full in cheaper)
        return agents

    def _levers_after(self, plan: Plan) -> Levers:
        """Read from the files as the plan leaves them, so it does not matter which page a change came from."""
        host, view, setup = self._bench.host, plan.view, self._bench.setup
        now = self.models()
        chosen = {
            agent: model
            for agent, model in self.models(plan).items()
            if model != now.get(agent) or model in self._agents[agent]
        }
        listed = look_up(setup.machine, chosen.values())
        return Levers(
            host.compaction_window(view, setup),
            host.cache_lifetime(view, setup, False),
            host.cache_lifetime(view, setup, True),
            frozenset((agent, price) for agent, model in chosen.items() if (price := listed[model].price)),
            batched=bool(batch_rule_tokens(plan.after)) and not batch_rule_tokens(plan.before),
        )

    def _replayed(self, plan: Plan, levers: Levers) -> Weekly:
        cut = self._cut(plan)
        # The rule goes to every project, and the plan's own figure has its weight in this one only.
        rule = batch_rule_tokens(plan.after) if levers.batched else 0
        before = self.replay.spend(self.levers, lambda thread: cut(thread) or 0)
        saved = before.less(self.replay.spend(levers, lambda thread: -rule if (own := cut(thread)) is None else own))
        weekly = self.week.of_spend(saved.tokens, saved.weighted, saved.dollars if before.dollars else None)
        return replace(weekly, subagent_tokens=round(saved.subagent_tokens))

    def _cut(self, plan: Plan) -> Callable[[ThreadFacts], int | None]:
        """What the plan takes off a thread's baseline, or None for one that its own figure does not count."""
        bench, here = self._bench, self.week.pace.habits
        agents = {agent.name: self.week.saved_in(agent.name, plan) for agent, _ in self.week.agents}
        others = {
            project: bench.baseline_of(project).total_tokens - after.total_tokens
            for project, after in plan.after_elsewhere.items()
        }

        @cache
        def cut(project: Path | None, origin: Origin, agent: str) -> int | None:
            own = origin.value == bench.setup.mode.value
            if here and (here.project is None or (project and project.is_relative_to(here.project))):
                return plan.tokens_saved if own else agents.get(agent)
            return next((others[each] for each in others if own and project and project.is_relative_to(each)), None)

        return lambda thread: cut(thread.project, thread.origin, thread.agent_type)

    def _saved_in(self, project: Path, after: Baseline) -> Weekly:
        if (habits := self._habits_in(project)) is None:
            return self.week.of_tokens(0)
        before, price, mix = self._bench.baseline_of(project).total_tokens, self.week.price, Pace(habits).mix
        tokens, price = (before - after.total_tokens) * habits.workload.requests, price and price.at(before)
        dollars = tokens * mix.rate(price) / 1e6 if price else None
        return self.week.of_spend(tokens, tokens * mix.weight(price), dollars)


def batch_rule_tokens(baseline: Baseline) -> int:
    """Of the file that holds the rule, or 0 where none is sent."""
    return sum(
        item.tokens or 0 for item in baseline.items if item.kind is Kind.RULE and BATCH_RULE in (item.text or "")
    )


def once_each(intents: Iterable[Intent]) -> list[Intent]:
    return list(
        {(each.item_id, each.project) if isinstance(each, Switch) else each.title: each for each in intents}.values()
    )
