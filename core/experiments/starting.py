"""A new experiment, whose arms differ from the start."""

from collections.abc import Iterable, Sequence

from tare.core.experiments.model import Arm, Experiment
from tare.core.model.intents import Amendment, Intent, Switch

HOST_ID = "claude-code"
"""The host that Tare can run tasks through."""
EFFORTS = ("low", "medium", "high")
NOW = Arm("Now")


def arm_with(name: str, intents: Iterable[Intent] = (), effort: str | None = None) -> Arm:
    wanted = list(intents)
    switches = tuple(intent for intent in wanted if isinstance(intent, Switch))
    amendments = tuple(intent for intent in wanted if isinstance(intent, Amendment))
    return Arm(name, effort=effort, switches=switches, amendments=amendments)


def suggested(pending: Sequence[Intent], profiles: Sequence[str]) -> Experiment:
    """The setup as it is against the pending plan, else a profile, else a low effort."""
    if pending:
        return Experiment("", (NOW, arm_with("Pending plan", pending)))
    if profile := next((name for name in profiles if name.casefold() != NOW.name.casefold()), None):
        return Experiment("", (NOW, Arm(profile, profile)))
    return trial("", effort=EFFORTS[0])


def trial(title: str, intents: Sequence[Intent] = (), effort: str | None = None) -> Experiment:
    """The setup as it is against one change."""
    name = f"{effort.capitalize()} effort" if effort and not intents else "Changed"
    return Experiment(title, (NOW, arm_with(name, intents, effort)))
