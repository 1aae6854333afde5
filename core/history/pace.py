"""Which week of work a projection assumes: the user's own figures, else history's, else a guess."""

from dataclasses import dataclass

from tare.core.costs.projection import ASSUMED_MIX, CacheMix, Workload
from tare.core.history.history import Habits, History
from tare.core.model.machine import Setup


@dataclass(frozen=True)
class Pace:
    habits: Habits | None = None
    typed_workload: Workload | None = None

    @property
    def workload(self) -> Workload:
        return self.typed_workload or (self.habits.workload if self.habits else Workload())

    @property
    def mix(self) -> CacheMix:
        return self.habits.baseline_mix or self.habits.mix if self.habits else ASSUMED_MIX

    @property
    def source(self) -> str:
        """Where the workload comes from."""
        if self.typed_workload:
            return "As you typed them in."
        return self.habits.sentence if self.habits else "A guess, as there is no history to go by."


def habits_for(history: History, setup: Setup) -> Habits | None:
    """In this project or, where it has no history yet, in all."""
    return history.habits(setup.project, setup.mode) or history.habits(None, setup.mode)
