"""The journal as the Changes page lists it."""

from dataclasses import dataclass
from enum import StrEnum

from tare.core.changes.journal import Entry, Status
from tare.core.formats.secrets import mask
from tare.core.hosts.registry import get_host
from tare.core.model.intents import Reach
from tare.core.presenting.opening import short_path
from tare.core.workbench import Workbench


class Standing(StrEnum):
    WAITING = "waiting"
    IN_FORCE = "in force"
    UNDONE = "undone"


@dataclass(frozen=True)
class Change:
    """`steps` and `files` are ready to show."""

    entry: Entry
    title: str
    host: str
    place: str
    standing: Standing
    tokens: int | None
    steps: tuple[str, ...]
    files: tuple[str, ...]
    let_go: bool = False
    """It is no longer Tare's to undo, but was not all taken back."""

    @property
    def state(self) -> str:
        return "let go" if self.let_go else self.standing.value


def listed_changes(bench: Workbench) -> list[Change]:
    """Newest first. Upkeep alone, such as renewing a plugin's copy, has no undo and is left out."""
    left = {action.lifts for entry in bench.journal.entries for action in entry.actions if action.let_go}
    asked = (entry for entry in bench.changes() if not entry.actions or not all(each.upkeep for each in entry.actions))
    return [_change(bench, entry, left) for entry in asked]


def _change(bench: Workbench, entry: Entry, left: set[str | None]) -> Change:
    host, home = get_host(entry.host), bench.setup.machine.home
    standing = Standing.IN_FORCE if bench.journal.can_revert(entry) else Standing.UNDONE
    wide = any(action.everywhere or action.reach is Reach.USER for action in entry.actions)
    everywhere = wide or entry.reach is Reach.USER or not host.has_projects
    return Change(
        entry,
        mask(entry.title),
        host.title,
        "Everywhere" if everywhere else entry.project.name,
        Standing.WAITING if entry.status is Status.WAITING else standing,
        None if entry.before_tokens is None or entry.after_tokens is None else entry.after_tokens - entry.before_tokens,
        tuple(dict.fromkeys(mask(action.title) for action in entry.actions if not (action.serves or action.upkeep))),
        tuple(short_path(path, home) for path in entry.files),
        standing is Standing.UNDONE and any(action.id in left for action in entry.actions),
    )
