"""Applying and reverting under the journal's lock, and settling what was left over."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from tare.core.changes import writer
from tare.core.changes.bounds import check_writable
from tare.core.changes.draft import Draft
from tare.core.changes.journal import Consent, Entry, Journal, Request, Status
from tare.core.changes.planner import Planner
from tare.core.changes.review import review
from tare.core.changes.running import is_running
from tare.core.formats.view import View
from tare.core.hosts.protocol import Host
from tare.core.hosts.registry import get_host
from tare.core.model.errors import TareError
from tare.core.model.intents import Amendment, Intent, Reach, Switch
from tare.core.model.machine import Machine, Setup

NewPlanner = Callable[[Host, Setup], Planner]


def apply(
    new_planner: NewPlanner, host: Host, setup: Setup, intents: Sequence[Intent], reach: Reach, consent: Consent
) -> Entry | None:
    """Asks for a planner once no other Tare can write, and writes its plan. None where there is nothing to change."""
    with Journal(setup.machine).locked():
        _recover(setup.machine)
        return _apply(new_planner(host, setup), intents, reach, consent)


def revert(machine: Machine, entry: Entry) -> Entry | None:
    """Takes back what is left of a change. A waiting one is just called off, which gives None."""
    with Journal(machine).locked():
        _recover(machine)
        journal = Journal(machine)
        if entry.status is Status.WAITING:
            journal.drop(entry)
            return None
        if not journal.can_revert(entry):
            raise TareError("That change has been taken back already.")
        draft = Draft(View())
        for action in reversed(entry.actions):
            if action.id in journal.standing and not (action.serves or action.upkeep):
                draft = draft.lifted(action, f"Undo: {action.title}", action.previous)
        host = get_host(entry.host)
        draft = draft.tidied(journal).kept_up(host, Setup(machine, entry.project, entry.model, entry.mode))
        for step in (step for action in draft.actions for step in action.steps):
            check_writable(step.edit)
        if any(action.needs_closed for action in draft.actions) and is_running(host, machine):
            raise TareError(f"{host.title} is open and would overwrite this. Close it, then undo again.")
        undo = Entry(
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
        return _write(machine, journal, undo)


def last_change(machine: Machine, host_id: str | None, project: Path | None) -> Entry:
    """The newest that waits or is still in force. None matches any host or project."""
    journal = Journal(machine)
    found = [entry for entry in journal.with_status(Status.WAITING) if entry.concerns(host_id, project)]
    found += filter(None, [journal.last(host_id, project)])
    if not found:
        raise TareError("There is nothing to undo.")
    return max(found, key=lambda entry: entry.id)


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
    try:
        if not journal.with_status(Status.WRITING) and not _ready(machine):
            return []
        with journal.locked():
            return _recover(machine) + [_apply_waiting(new_planner, machine, entry) for entry in _ready(machine)]
    except (TareError, OSError) as error:
        return [f"An earlier change is still unsettled: {error}"]


def recover(machine: Machine) -> list[str]:
    """The first half of `settle` alone."""
    journal = Journal(machine)
    if not journal.with_status(Status.WRITING):
        return []
    with journal.locked():
        return _recover(machine)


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
        _apply(planner, (*request.switches, *request.amendments), entry.reach, request.consent)
        outcome = f"{host.title} has closed, so this change is now applied: {entry.title}."
    except TareError as error:
        outcome = f"A waiting change could not be applied and is called off: {entry.title}. {error}"
    planner.journal.drop(entry)
    return outcome


def _apply(planner: Planner, intents: Sequence[Intent], reach: Reach, consent: Consent) -> Entry | None:
    plan, setup, journal = planner.plan(intents, reach).whole(), planner.setup, planner.journal
    if not plan.actions:
        return None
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


def _write(machine: Machine, journal: Journal, entry: Entry) -> Entry:
    entry = writer.write(journal, entry)
    with suppress(OSError):
        Journal(machine).prune()
    return entry
