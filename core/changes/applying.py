"""Applying and reverting under the journal's lock, and settling what was left over."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from tare.core.changes import moves, undoing, writer
from tare.core.changes.bounds import check_writable
from tare.core.changes.git import repository_of
from tare.core.changes.journal import Consent, Entry, Journal, Request, Status
from tare.core.changes.plan import Plan
from tare.core.changes.planner import Planner
from tare.core.changes.review import review
from tare.core.changes.running import is_running
from tare.core.changes.undoing import NotBack, Scan, Undone
from tare.core.formats.leftovers import clear_leftovers
from tare.core.hosts.protocol import Host
from tare.core.hosts.registry import get_host
from tare.core.model.errors import TareError
from tare.core.model.intents import Amendment, Intent, Reach, Switch
from tare.core.model.machine import Machine, Setup

NewPlanner = Callable[[Host, Setup], Planner]

_OWN_FOLDERS_DEPTH = 2


class PlanChanged(TareError):
    """The files have changed since the review, and the plan with them."""


def apply(
    new_planner: NewPlanner, host: Host, setup: Setup, intents: Sequence[Intent], reach: Reach, consent: Consent
) -> Entry | None:
    """Asks for a planner once no other Tare can write, and writes its plan. None where there is nothing to change."""
    with Journal(setup.machine).locked():
        _recover(setup.machine)
        return _apply(new_planner(host, setup), intents, reach, consent)


def revert(machine: Machine, entry: Entry) -> Entry | None:
    """`undo`, which gives the journal's new entry. None where a waiting change was called off."""
    return undo(machine, entry).undo


def undo(machine: Machine, entry: Entry, here: Path | None = None, scan: Scan | None = None) -> Undone:
    """Takes back what is left of a change, and scans again. Raises `NotBack` unless all is as it was."""
    written = _take_back(machine, entry)
    return Undone(entry, written, undoing.confirm(machine, written, here, scan) if written else ())


def follow_moves(machine: Machine, here: Path) -> list[str]:
    """Where this project had another folder when Tare changed it, brings the journal up to date and says so."""
    said = []
    if moves.find(Journal(machine), here):
        with Journal(machine).locked():
            followed = set()
            while (move := moves.find(journal := Journal(machine), here)) and move not in followed:
                followed.add(move)
                said.append(moves.follow(journal, move))
    return said


def _take_back(machine: Machine, entry: Entry) -> Entry | None:
    with Journal(machine).locked():
        _recover(machine)
        journal = Journal(machine)
        if entry.status is Status.WAITING:
            journal.drop(entry)
            return None
        entry = next((kept for kept in journal.entries if kept.id == entry.id), entry)  # Its project may have moved.
        if not journal.can_revert(entry):
            raise TareError("That change has been taken back already.")
        host = get_host(entry.host)
        setup = Setup(machine, entry.project, entry.model, entry.mode)
        draft = undoing.drafted(machine, journal, entry).kept_up(host, setup)
        for step in (step for action in draft.actions for step in action.steps):
            check_writable(step.edit)
        if any(action.needs_closed and action.steps for action in draft.actions) and is_running(host, machine):
            raise TareError(f"{host.title} is open and would overwrite this. Close it, then undo again.")
        written = Entry(
            status=Status.WRITING,
            title=f"Undo: {entry.title}",
            host=entry.host,
            project=entry.project,
            reach=entry.reach,
            model=entry.model,
            mode=entry.mode,
            before_tokens=entry.after_tokens,
            after_tokens=entry.before_tokens,
            actions=draft.actions,
            reverts=entry.id,
        )
        return _write(machine, journal, written)


def last_change(machine: Machine, host_id: str | None, project: Path | None, here: Path | None = None) -> Entry:
    """The newest that waits or is still in force. None matches any host or project, but those `here` come first."""
    journal = Journal(machine)
    if here and not (repository_of(here) or any(entry.project == here for entry in journal.entries)):
        here = None  # It is no project.
    for place in dict.fromkeys((project or here, project)):
        found = [entry for entry in journal.with_status(Status.WAITING) if entry.concerns(host_id, place)]
        if found := found + list(filter(None, [journal.last(host_id, place)])):
            return max(found, key=lambda entry: entry.id)
    standing = (action for entry, action in journal.standing.values() if entry.concerns(host_id, None))
    if gone := dict.fromkeys(str(one.project) for one in standing if not one.housekeeping and not one.project.is_dir()):
        raise TareError(
            f"There is nothing to undo here. Tare has changed {', '.join(gone)}, which is no longer there. "
            "If that is this project's old folder, move it back and undo there."
        )
    raise TareError("There is nothing to undo.")


def withdraw(host: Host, setup: Setup, item_ids: Collection[str]) -> list[str]:
    journal, withdrawn = Journal(setup.machine), []
    if not journal.with_status(Status.WAITING):
        return []
    with journal.locked():
        for entry in journal.with_status(Status.WAITING):
            if (request := entry.request) and entry.concerns(host.id, setup.project):
                withdrawn += [switch.item_id for switch in request.switches if switch.item_id in item_ids]
                rest = tuple(switch for switch in request.switches if switch.item_id not in item_ids)
                if rest or request.amendments:
                    journal.save(replace(entry, request=replace(request, switches=rest)))
                else:
                    journal.drop(entry)
    return withdrawn


def settle(new_planner: NewPlanner, machine: Machine) -> list[str]:
    """Deals with interrupted changes, and applies those whose host has closed. Says what it did."""
    journal = Journal(machine)
    _clear_leftovers(machine)
    try:
        if not journal.with_status(Status.WRITING) and not _ready(machine):
            return []
        with journal.locked():
            return _recover(machine) + [_apply_waiting(new_planner, machine, entry) for entry in _ready(machine)]
    except (TareError, OSError) as error:
        return [f"An earlier change is still unsettled: {error}"]


def recover(machine: Machine) -> list[str]:
    """The first half of `settle` alone."""
    _clear_leftovers(machine)
    journal = Journal(machine)
    if not journal.with_status(Status.WRITING):
        return []
    with journal.locked():
        return _recover(machine)


def is_restore(intents: Sequence[Intent]) -> bool:
    return any(isinstance(intent, Switch) and intent.restores for intent in intents)


def _clear_leftovers(machine: Machine) -> None:
    """Those beside a host's files go with the interrupted change."""
    for folder in {machine.config_dir, machine.data_dir, machine.cache_dir}:
        clear_leftovers(folder, _OWN_FOLDERS_DEPTH)


def _recover(machine: Machine) -> list[str]:
    journal = Journal(machine)
    return [writer.recover(journal, entry) for entry in journal.with_status(Status.WRITING)]


def _ready(machine: Machine) -> list[Entry]:
    waiting = Journal(machine).with_status(Status.WAITING)
    return [entry for entry in waiting if not is_running(get_host(entry.host), machine)]


def _apply_waiting(new_planner: NewPlanner, machine: Machine, entry: Entry) -> str:
    host, request = get_host(entry.host), entry.request or Request((), (), Consent())
    planner = new_planner(host, Setup(machine, entry.project, entry.model, entry.mode))
    try:
        written = _apply(planner, (*request.switches, *request.amendments), entry.reach, request.consent)
        if written and written.status is Status.APPLIED and is_restore(request.switches):
            undoing.confirm(machine, written, entry.project)
        outcome = f"{host.title} has closed, so this change is now applied: {entry.title}."
    except NotBack as error:
        outcome = f"{host.title} has closed, but not everything is back. {error}"
    except TareError as error:
        outcome = f"A waiting change could not be applied and is called off: {entry.title}. {error}"
    planner.journal.drop(entry)
    return outcome


def _apply(planner: Planner, intents: Sequence[Intent], reach: Reach, consent: Consent) -> Entry | None:
    plan, setup, journal = planner.plan(intents, reach).whole(), planner.setup, planner.journal
    if not plan.actions:
        return None
    if planner.host.has_projects and not setup.project.is_dir():
        raise TareError(f"{setup.project} is no longer there. If it was moved, open the new folder.")
    _check_shown(plan, consent, setup.machine)
    review(plan).check(consent)
    entry = Entry(
        status=Status.WRITING,
        title=plan.title,
        host=planner.host.id,
        project=setup.project,
        reach=reach,
        model=plan.before.model,
        mode=setup.mode,
        before_tokens=plan.before.total_tokens,
        after_tokens=plan.after.total_tokens,
        actions=plan.actions,
        inode=moves.inode_of(setup.project),
    )
    if plan.needs_closed and is_running(planner.host, setup.machine):
        switches = tuple(intent for intent in intents if isinstance(intent, Switch))
        amendments = tuple(intent for intent in intents if isinstance(intent, Amendment))
        entry = replace(entry, status=Status.WAITING, actions=(), request=Request(switches, amendments, consent))
        journal.save(entry)
        return entry
    with suppress(OSError):
        planner.host.before_write(planner.view, setup)
    entry = _write(setup.machine, journal, entry)
    with suppress(OSError):  # The change is made; only a later report would miss these.
        journal.save_figures(entry, plan.before, plan.after)
    return entry


def _check_shown(plan: Plan, consent: Consent, machine: Machine) -> None:
    """Tare's own files are exempt: their names are numbered as they come."""
    unseen = set() if consent.shown is None else {write[0] for write in plan.writes - consent.shown}
    if paths := sorted(path for path in unseen if not Path(path).is_relative_to(machine.data_dir)):
        raise PlanChanged(
            f"The files have changed since the review, and this now needs an edit to {', '.join(paths[:3])} that was "
            "not shown. Nothing was written. Review it again."
        )


def _write(machine: Machine, journal: Journal, entry: Entry) -> Entry:
    entry = writer.write(journal, entry)
    with suppress(OSError):
        Journal(machine).prune()
    return entry
