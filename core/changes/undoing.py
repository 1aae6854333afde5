"""What an undo has to write, and what a new scan says of it afterwards."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tare.core.changes.draft import Draft
from tare.core.changes.git import workspace_of
from tare.core.changes.journal import Action, Entry, Journal
from tare.core.changes.planner import Planner
from tare.core.changes.steps import digest
from tare.core.formats.view import View
from tare.core.hosts.kit.weighing import weigh
from tare.core.hosts.registry import get_host
from tare.core.model.baseline import Baseline
from tare.core.model.edits import Edit, RemoveValue
from tare.core.model.errors import TareError
from tare.core.model.intents import Reach, State
from tare.core.model.items import Item
from tare.core.model.machine import Machine, Setup

Scan = Callable[[Setup], Baseline]

_MOST_LINES = 10


class NotBack(TareError):
    """The journal has let go of the change, but not all is as it was before."""


@dataclass(frozen=True)
class Undone:
    """`undo` is None where a waiting change was called off."""

    change: Entry
    undo: Entry | None
    notes: tuple[str, ...] = ()

    @property
    def files(self) -> list[Path]:
        return self.undo.files if self.undo else []

    @property
    def verb(self) -> str:
        return "Called off" if self.undo is None else "Took back" if self.files else "Let go of"


def scanner(host_id: str) -> Scan:
    host = get_host(host_id)
    return lambda setup: Planner(host, setup, lambda view, where: weigh(host, view, where)).baseline


def drafted(machine: Machine, journal: Journal, entry: Entry) -> Draft:
    """What cannot be taken back any more is let go, so that it never stands in the way of an older change."""
    draft, scan = Draft(View()), cache(scanner(entry.host))
    for action in reversed(entry.actions):
        if action.id in journal.standing and not (action.serves or action.upkeep):
            by_host = _in_its_place(
                draft.view, Setup(machine, action.project, entry.model, entry.mode), entry, action, scan
            )
            draft = draft.lifted(action, f"Undo: {action.title}", action.previous, yielding=True, by=by_host)
    return draft.tidied(journal)


def _in_its_place(view: View, setup: Setup, entry: Entry, action: Action, scan: Scan) -> tuple[Edit, ...]:
    """In a file that has moved on, the journal would put a removed entry last. The host may know its place."""
    removals = [step for step in action.steps if isinstance(step.edit, RemoveValue)]
    if action.previous is State.ON and any(digest(view.content(step.target)) != step.after for step in removals):
        host, paths = get_host(entry.host), {step.target.path for step in action.steps}
        with suppress(TareError):
            for item in scan(setup).items:
                if item.state is not State.ON and item.path in paths and host.restores_itself(item):
                    return host.switch(view, setup, item, State.ON, action.reach).edits
    return ()


def confirm(machine: Machine, written: Entry, here: Path | None, scan: Scan | None = None) -> tuple[str, ...]:
    """Scans again after an undo or a restore. Gives what else the user should know, or raises `NotBack`."""
    lifters = [action for action in written.actions if action.lifts and not action.serves]
    faults = [action.let_go for action in lifters if action.let_go]
    notes = list(_elsewhere(written, lifters, here))
    read = cache(scan or scanner(written.host))
    # The last action on an item says how it should be.
    for action in {(each.item_id, each.project, each.subject): each for each in lifters if each.item_id}.values():
        project = action.project if action.project.is_dir() else (here or machine.home) if _is_wide(action) else None
        if project is None or action.let_go:
            continue
        try:
            baseline = read(Setup(machine, project, written.model, written.mode))
        except TareError as error:
            faults.append(f"Tare's edits are taken back, but it cannot check the result: {error}")
            continue
        item = baseline.by_id.get(action.item_id or "")
        if item is None or not action.is_about(item):
            if action.subject and not action.subject.exists() and item is None:
                notes.append(f"{action.item_id} is no longer there.")
        elif fault := _fault(machine, written.host, action, item):
            faults.append(fault)
        elif item.state is State.ON and not item.enabled:
            parent = baseline.by_id.get(item.parent or "")
            cause = (f"{parent.name} is off.",) if parent and not parent.enabled else item.notes
            notes.append(" ".join((f"{item.name} is switched on, but is not sent.", *cause)))
    if faults:
        done = (
            [f"Tare has put back what it could, in {', '.join(map(str, written.files[:3]))}."] if written.files else []
        )
        raise NotBack("\n".join((*_few(faults), *done, *_few(notes), *_next(machine, written, here))))
    if not written.files:
        notes.append("It was no longer in the files, so nothing had to be written.")
    return tuple(_few(notes))


def _fault(machine: Machine, host_id: str, action: Action, item: Item) -> str | None:
    if action.state is State.ON and item.state is not State.ON:
        if any(other.reaches(action.project) for other in Journal(machine).switched(host_id, item.id)):
            return f"{item.name} is still off, by another change of Tare's. Undo that too."
        return " ".join((f"{item.name} is still off: another setting decides.", item.lock or "", *item.notes)).strip()
    if action.previous is State.ON is item.state and action.state is not State.ON:
        return f"{item.name} is still on: other settings have changed since."
    return None


def _is_wide(action: Action) -> bool:
    return action.everywhere or action.reach is Reach.USER


def _elsewhere(written: Entry, lifters: list[Action], here: Path | None) -> Iterator[str]:
    if here and get_host(written.host).has_projects:
        for project in dict.fromkeys(action.project for action in lifters if action.steps and not _is_wide(action)):
            if workspace_of(project) != workspace_of(here):
                yield f"This changed another project: {project}."
        if any(action.steps and _is_wide(action) for action in lifters):
            yield "This reaches all your projects."


def _next(machine: Machine, written: Entry, here: Path | None) -> Iterator[str]:
    journal = Journal(machine)
    if written.reverts and (older := journal.last(None, here) or journal.last()):
        yield f"The next undo would take back: {older.title}."


def _few(lines: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(lines))
    rest = len(distinct) - _MOST_LINES
    return distinct[:_MOST_LINES] + [f"And {rest:,} more."] * (rest > 0)
