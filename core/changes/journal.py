"""The record of what Tare has changed: one private file for each change. docs/formats.md describes it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from tare.core.changes.git import workspace_of
from tare.core.changes.steps import Step
from tare.core.formats import disk, stored
from tare.core.formats.files import make_private_folder
from tare.core.model.baseline import Baseline
from tare.core.model.edits import RemoveIfEmpty, Rename
from tare.core.model.errors import TareError, Unreadable
from tare.core.model.intents import Amendment, Reach, State, Switch
from tare.core.model.items import Item, Scope
from tare.core.model.machine import Machine, Mode

FORMAT = 1
KEPT_ENTRIES = 200
KEPT_FIGURES = 20
_LOCK_WAIT_SECONDS = 30


def new_id() -> str:
    return os.urandom(8).hex()


class Action(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One thing that a change did. It stands until a standing action `lifts` it.

    With `item_id` it moved a switch from `previous` to `state`; `subject` is that item's file. With `serves` it only
    keeps that file out of git. `own` marks the taking back of Tare's own edits, which needs no consent. `upkeep`
    is never lifted: the host works it out again after each change.

    With `let_go`, which says why, it lifts an action that could not be taken back; `lost` if its folder was gone.
    """

    id: str = field(default_factory=new_id)
    title: str
    steps: tuple[Step, ...]
    project: Path
    reach: Reach = Reach.PROJECT
    everywhere: bool = False
    item_id: str | None = None
    subject: Path | None = None
    state: State | None = None
    previous: State | None = None
    lifts: str | None = None
    serves: Path | None = None
    own: bool = False
    needs_closed: bool = False
    cautions: tuple[str, ...] = ()
    upkeep: bool = False
    let_go: str | None = None
    lost: bool = False

    @property
    def housekeeping(self) -> bool:
        """Nobody asked for it: it comes and goes with the file that it serves."""
        return self.serves is not None or self.upkeep or (self.own and self.item_id is None)

    def reaches(self, project: Path) -> bool:
        return self.everywhere or self.reach is Reach.USER or workspace_of(self.project) == workspace_of(project)

    def is_about(self, item: Item) -> bool:
        """One id can name another file in each project."""
        renamed = [step.edit.to for step in self.steps if isinstance(step.edit, Rename)]
        return (
            item.scope not in (Scope.PROJECT, Scope.LOCAL) or not self.subject or item.path in (self.subject, *renamed)
        )


class Consent(Struct, frozen=True):
    """The user's yes to editing git-tracked files, and to removing each of these deny entries.

    `shown` are the writes that they saw (`Plan.writes`). A plan that has come to need another is refused.
    """

    tracked: bool = False
    guards: frozenset[str] = frozenset()
    shown: frozenset[tuple[str, ...]] | None = None


class Request(Struct, frozen=True):
    """What a waiting change will be planned from, once the host is closed."""

    switches: tuple[Switch, ...]
    amendments: tuple[Amendment, ...]
    consent: Consent


class Status(StrEnum):
    WAITING = "waiting"
    WRITING = "writing"
    APPLIED = "applied"


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One change. `reverts` names the entry that it undid; `folders` are those that it created.

    `inode` is that of the project's folder, by which it is known after a move.
    """

    id: str = field(default_factory=lambda: f"{time.time_ns():020}")
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    status: Status
    title: str
    host: str
    project: Path
    reach: Reach = Reach.PROJECT
    model: str | None = None
    mode: Mode = Mode.INTERACTIVE
    before_tokens: int | None = None
    after_tokens: int | None = None
    actions: tuple[Action, ...] = ()
    folders: tuple[Path, ...] = ()
    reverts: str | None = None
    request: Request | None = None
    inode: int | None = None

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(path for action in self.actions for step in action.steps for path in step.paths))

    def concerns(self, host_id: str | None, project: Path | None) -> bool:
        """None matches any."""
        reached = project in (None, self.project) or any(action.reaches(project) for action in self.actions if project)
        return host_id in (None, self.host) and reached


class _Figures(Struct, frozen=True):
    model: str
    context_window: int | None
    version: str | None
    caveats: tuple[str, ...]
    before: tuple[Item, ...]
    after: tuple[Item, ...]


class Journal:
    """Read once, like a view: make a new one to see what has been written since."""

    def __init__(self, machine: Machine) -> None:
        self.folder = machine.data_dir / "journal"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Only one Tare writes at a time."""
        from filelock import FileLock, Timeout

        make_private_folder(self.folder)
        try:
            with FileLock(self.folder / "lock", timeout=_LOCK_WAIT_SECONDS, mode=0o600):
                yield
        except Timeout as error:
            raise TareError("Another Tare is writing. Try again in a moment.") from error

    @cached_property
    def entries(self) -> list[Entry]:
        """The applied changes and their undos, oldest first."""
        return self.with_status(Status.APPLIED)

    def with_status(self, status: Status) -> list[Entry]:
        try:
            found = [stored.load(path, Entry, FORMAT) for path in sorted(self.folder.glob(f"*.{status}.json"))]
        except Unreadable as error:
            raise Unreadable(
                error.path, f"{error.reason}. To carry on without that change, move the file away"
            ) from error
        return [replace(entry, status=status) for entry in found if entry]

    def is_settled(self) -> bool:
        """Whether no change is waiting or half written, as of now."""
        unsettled = (f".{Status.WAITING}.json", f".{Status.WRITING}.json")
        return not any(entry.name.endswith(unsettled) for entry in disk.entries(self.folder))

    @cached_property
    def standing(self) -> dict[str, tuple[Entry, Action]]:
        """The actions that are still in force, newest first, by id."""
        lifted: set[str | None] = set()
        found = {}
        for entry in reversed(self.entries):
            for action in reversed(entry.actions):
                if action.id not in lifted:
                    found[action.id] = (entry, action)
                    lifted.add(action.lifts)
        return found

    def can_revert(self, entry: Entry) -> bool:
        if entry.status is Status.WAITING:
            return True
        return not entry.reverts and any(
            action.id in self.standing for action in entry.actions if not action.housekeeping
        )

    def last(self, host_id: str | None = None, project: Path | None = None) -> Entry | None:
        """The newest applied change that is still in force."""
        for entry in reversed(self.entries):
            if entry.concerns(host_id, project) and self.can_revert(entry):
                return entry
        return None

    def switched(self, host_id: str, item_id: str | None = None) -> list[Action]:
        """The standing actions by which Tare holds an item, or any, off or hidden. Newest first."""
        by_item = self._switched.get(host_id, {})
        return by_item.get(item_id, []) if item_id else [action for held in by_item.values() for action in held]

    @cached_property
    def _switched(self) -> dict[str, dict[str, list[Action]]]:
        found: dict[str, dict[str, list[Action]]] = {}
        for entry, action in self.standing.values():
            if action.item_id and _holds_off(action):
                found.setdefault(entry.host, {}).setdefault(action.item_id, []).append(action)
        return found

    @cached_property
    def containers_made(self) -> list[RemoveIfEmpty]:
        """The tables, lists and files that Tare has created, innermost first."""
        undos = (
            edit for entry in self.entries for action in entry.actions for step in action.steps for edit in step.undo
        )
        return sorted({edit for edit in undos if isinstance(edit, RemoveIfEmpty)}, key=lambda edit: -len(edit.keys))

    def figures(self, entry: Entry) -> tuple[Baseline, Baseline] | None:
        """The baseline before and after the change, without texts. Only the newest changes keep theirs."""
        found = stored.load(self._path(entry, "figures"), _Figures, FORMAT)
        if found is None:
            return None
        before, after = (
            Baseline(entry.host, found.model, items, found.context_window, found.version, caveats=found.caveats)
            for items in (found.before, found.after)
        )
        return before, after

    def save(self, entry: Entry) -> None:
        stored.save(self._path(entry, entry.status), entry, FORMAT)

    def save_figures(self, entry: Entry, before: Baseline, after: Baseline) -> None:
        bare = (
            tuple(
                replace(item, heading="", text=None, on_demand_text=None, notes=(), traces=())
                for item in baseline.items
            )
            for baseline in (before, after)
        )
        figures = _Figures(before.model, before.context_window, before.version, before.caveats, *bare)
        stored.save(self._path(entry, "figures"), figures, FORMAT)

    def finish(self, entry: Entry) -> Entry:
        """The one step that makes a change count. A rename needs no free space."""
        self._path(entry, Status.WRITING).replace(self._path(entry, Status.APPLIED))
        return replace(entry, status=Status.APPLIED)

    def drop(self, entry: Entry) -> None:
        for suffix in ("figures", entry.status):
            self._path(entry, suffix).unlink(missing_ok=True)

    def prune(self) -> None:
        """Forgets old changes, but no switch that is still off, nor what decides whether one is."""
        kept: set[str | None] = set()
        dropped = []
        for age, entry in zip(range(len(self.entries), 0, -1), self.entries, strict=True):
            if age <= KEPT_ENTRIES or any(
                action.lifts in kept or (action.id in self.standing and (_holds_off(action) or action.serves))
                for action in entry.actions
            ):
                kept.update(action.id for action in entry.actions)
            else:
                dropped.append(entry)
        for entry in dropped:
            self.drop(entry)
        for path in sorted(self.folder.glob("*.figures.json"))[:-KEPT_FIGURES]:
            path.unlink()

    def _path(self, entry: Entry, suffix: str) -> Path:
        return self.folder / f"{entry.id}.{suffix}.json"


def _holds_off(action: Action) -> bool:
    return action.state in (State.OFF, State.MANUAL) and not action.own
