"""The offer to put Tare in the host's status line."""

from PySide6.QtWidgets import QWidget

from tare.core.changes.review import Review
from tare.core.formats.secrets import mask
from tare.core.status.installing import install_line, planned_line
from tare.gui.kit import dialogs
from tare.gui.kit.diff import DiffView
from tare.gui.kit.jobs import Job
from tare.gui.session import Session

_TEXT = (
    "It adds one line under the prompt, in all your projects: the baseline, what it has grown by, and whether the "
    "cache has gone cold. It costs no tokens, and you can revert it under Changes."
)


def offer_status_line(parent: QWidget, session: Session) -> None:
    def refused(reason: str) -> None:
        dialogs.tell(parent, "The status line stays as it is", mask(reason))

    def install() -> None:
        session.change(install_line, lambda _: session.notify("Tare is in the status line.", "good"), refused, parent)

    def ask(review: Review) -> None:
        diff = DiffView("".join(file.diff for file in review.files), fit=True)
        dialog = dialogs.Dialog(
            parent, "Show Tare in the status line?", " ".join((_TEXT, *review.cautions)), diff, width=640
        )
        dialog.add_buttons("Add it")
        dialog.accepted.connect(install)
        dialog.open()

    if bench := session.bench:
        Job(parent, lambda _: planned_line(bench).review(), ask, refused)
