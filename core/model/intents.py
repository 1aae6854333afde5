"""What a user can ask for. A plan is a list of these."""

from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from tare.core.model.edits import Edit


class State(StrEnum):
    ON = "on"
    MANUAL = "manual"  # Hidden from the model; the user can still call it by name.
    OFF = "off"


class Reach(StrEnum):
    PROJECT = "project"
    USER = "user"


class Switch(Struct, frozen=True):
    """`reach` overrides the plan's. `project` names another project than the open one.

    With `restores`, it only takes back that action of the journal, wherever it was made.
    """

    item_id: str
    state: State
    reach: Reach | None = None
    project: Path | None = None
    restores: str | None = None


class Amendment(Struct, frozen=True):
    """Edits with a name: a host's way to flip a switch, a repair, a moved section, a new setting.

    `cautions` are shown in the review. `everywhere` says that the edits reach every project, whatever was asked.
    `personal` files are kept out of git when the plan creates them. With `needs_closed`, the write waits until the
    host is not running. `upkeep` only brings files in step with the switches, so it is never undone by itself.
    """

    title: str
    edits: tuple[Edit, ...]
    cautions: tuple[str, ...] = ()
    everywhere: bool = False
    personal: tuple[Path, ...] = ()
    needs_closed: bool = False
    upkeep: bool = False


Intent = Switch | Amendment
