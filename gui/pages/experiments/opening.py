"""The way in from other pages. It is light to import."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tare.core.experiments.starting import trial
from tare.core.experiments.store import as_text
from tare.core.model.intents import Intent

if TYPE_CHECKING:
    from tare.gui.session import Session


def try_in_experiment(
    session: "Session", title: str, intents: Sequence[Intent] = (), effort: str | None = None
) -> None:
    """Opens a new experiment that sets the setup as it is against these changes, or this effort."""
    session.show_page("experiments", as_text(trial(title, intents, effort)))
