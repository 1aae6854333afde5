"""What the menus, and the buttons that mirror them, do to the open session."""

from collections.abc import Mapping
from importlib import import_module

from PySide6.QtWidgets import QWidget

from tare.core.changes.journal import Entry, Status
from tare.core.changes.undoing import Undone
from tare.core.formats.secrets import mask
from tare.core.hosts.registry import get_host
from tare.core.model.intents import Intent
from tare.core.workbench import Workbench
from tare.gui.dialogs.report import ReportDialog
from tare.gui.dialogs.review import ReviewDialog
from tare.gui.kit import dialogs, numbers
from tare.gui.kit.jobs import Job
from tare.gui.kit.page import Page
from tare.gui.session import Session


def review(parent: QWidget, session: Session) -> None:
    if session.plan and session.plan.intents:
        ReviewDialog(parent, session).open()


def report(parent: QWidget, session: Session, pages: Mapping[str, Page]) -> None:
    offers = {name.title(): sections for name, page in pages.items() if (sections := page.report_sections())}
    session.change(_last_change, lambda last: ReportDialog(parent, session, last, offers).open(), owner=parent)


def can_verify(session: Session) -> bool:
    return bool(session.plan and session.host and session.choices.verifiable)


def verify(parent: QWidget, session: Session) -> None:
    Job(
        parent,
        lambda _: import_module("tare.gui.dialogs.verify"),
        lambda found: found.VerifyDialog(parent, session).open(),
    )


def undo_last(parent: QWidget, session: Session) -> None:
    def ask(last: Entry | None) -> None:
        if last is None:
            session.notify("No change of Tare's is in force here, so there is nothing to undo.")
        else:
            dialogs.confirm(parent, "Undo the last change?", mask(last.title), "Undo", lambda: revert(session, last))

    session.change(_last_change, ask, owner=parent)


def revert(session: Session, entry: Entry) -> None:
    def reverted(undone: Undone) -> None:
        if undone.undo is None:
            session.notify("The waiting change is called off.", "good")
        else:
            said = [f"Undone. {get_host(entry.host).takes_effect}"] if undone.files else []
            session.notify(mask(" ".join((*said, *undone.notes))), "good" if said else "info")

    def refused(message: str) -> None:
        """The journal may have let go of the change, which the pages should show."""
        session.change(lambda _: None, lambda _: session.warn(message))

    session.change(lambda bench: bench.undo(entry), reverted, refused)


def restore_everything(session: Session) -> None:
    def found(switches: list[Intent]) -> None:
        session.add(switches, review=True) if switches else session.notify("Tare has nothing switched off here.")

    session.change(Workbench.restoring, found)


def outcome(entry: Entry, saving: str = "") -> str:
    host, saving = get_host(entry.host), saving and f"{saving}. "
    if entry.status is Status.WAITING:
        return f"The change waits until you close {host.title}. {saving}It is listed under Changes."
    return f"Applied: {numbers.plural(entry.after_tokens or 0, 'token')} per request. {saving}{host.takes_effect}"


def _last_change(bench: Workbench) -> Entry | None:
    return bench.journal.last(bench.host.id, bench.setup.project)
