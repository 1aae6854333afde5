"""What turns tokens per request into a week's cost: the workload, the price and the cache mix."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tare.core.costs.prices import Price, context_window_of, price_of
from tare.core.costs.projection import ASSUMED_MIX, CacheMix, Projection, Workload, project
from tare.core.history.evidence import Evidence, Finding
from tare.core.history.history import Habits, History
from tare.core.model.baseline import Baseline
from tare.core.model.machine import Setup


@dataclass(frozen=True)
class Outlook:
    """What the user has typed in comes before what history and the price list say."""

    habits: Habits | None = None
    listed_price: Price | None = None
    context_window: int | None = None
    findings: Mapping[str, Finding] = field(default_factory=dict)
    typed_workload: Workload | None = None
    typed_price: Price | None = None
    loaded: bool = False

    @property
    def workload(self) -> Workload:
        return self.typed_workload or (self.habits.workload if self.habits else Workload())

    @property
    def price(self) -> Price | None:
        return self.typed_price or self.listed_price

    @property
    def mix(self) -> CacheMix:
        return self.habits.mix if self.habits else ASSUMED_MIX

    @property
    def source(self) -> str:
        """Where the workload comes from."""
        if self.typed_workload:
            return "As you typed them in."
        return self.habits.sentence if self.habits else "A guess, as there is no history to go by."

    def projection(self, before_tokens: int, after_tokens: int = 0) -> Projection:
        return project(before_tokens, after_tokens, self.workload, self.context_window, self.price, self.mix)


def look_ahead(baseline: Baseline, setup: Setup, history: History | None, evidence: Evidence | None) -> Outlook:
    """Slow the first time, when it loads the price list."""
    return Outlook(
        history and (history.habits(setup.project, setup.mode) or history.habits(None, setup.mode)),
        price_of(baseline.model),
        baseline.context_window or context_window_of(baseline.model),
        evidence.of_all(baseline, setup.project) if evidence and history and history.span else {},
        loaded=True,
    )
