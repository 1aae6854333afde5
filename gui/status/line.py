"""The offer to put Tare in the host's status line."""

from PySide6.QtWidgets import QWidget

from tare.core.changes.journal import Consent
from tare.core.changes.plan import Plan
from tare.core.changes.review import Review
from tare.core.formats.secrets import mask
from tare.core.status.installing import install_line, planned_line
from tare.gui.kit import dialogs
from tare.gui.kit.diff import DiffView
from tare.gui.kit.jobs import Job
from tare.gui.kit.text import Label
from tare.gui.session import Session

_TEXT = (
    "It adds one line under the prompt, in all your projects: the baseline, what it has grown by, and whether the "
    "cache has gone cold. It costs no tokens, and you can revert it under Changes."
)


def offer_status_line(parent: QWidget, session: Session) -> None:
    def refused(reason: str) -> None:
        dialogs.tell(parent, "The status line stays as it is", mask(reason))

    def install(consent: Consent) -> None:
        def done(_: object) -> None:
            session.notify("Tare is in the status line.", "good")

        session.change(lambda bench: install_line(bench, consent), done, refused, parent)

    def ask(found: tuple[Plan, Review]) -> None:
        plan, review = found
        notes = [mask(caution) for action in plan.actions for caution in action.cautions]
        notes += [f"This changes {path}, which git tracks." for path in review.tracked]
        diff = DiffView("".join(file.diff for file in review.files), fit=True)
        parts = (diff, Label("\n".join(notes), "muted", wrap=True))
        dialog = dialogs.Dialog(parent, "Show Tare in the status line?", _TEXT, *parts, width=640)
        dialog.add_buttons("Add it").setFocus()
        dialog.accepted.connect(lambda: install(Consent(tracked=bool(review.tracked))))
        dialog.open()

    if bench := session.bench:
        Job(parent, lambda _: ((own := planned_line(bench)).plan, own.review()), ask, refused)
