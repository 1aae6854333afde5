"""Takes a total that the user has read in the host."""

from PySide6.QtWidgets import QSpinBox, QWidget

from tare.core.hosts.kit.anchor import ANCHOR_ID
from tare.gui.dialogs.growing import GrowingDialog
from tare.gui.kit.cards import Banner
from tare.gui.kit.layout import STRETCH, row
from tare.gui.kit.text import Label, button, named
from tare.gui.session import Session


class AnchorDialog(GrowingDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        assert session.baseline and session.host
        self._session, self.error = session, Banner()
        self.total = named(QSpinBox(maximum=10_000_000), "Total tokens")
        self.total.setGroupSeparatorShown(True)
        self.total.setValue(session.baseline.total_tokens)
        self.total.selectAll()
        text = (
            f"Start a new chat in {session.host.title} with this setup, and type in the size of the context that it "
            "shows. Tare adjusts the host's own part to match, and keeps that while your items come and go."
        )
        super().__init__(parent, "Type in a total", text, row(self.total, Label("tokens"), STRETCH), self.error)
        if ANCHOR_ID in session.baseline.by_id:
            self.footer.insertWidget(0, button("Clear it", lambda: self._save(None)))
        self.add_buttons("Save", lambda: self._save(self.total.value()))

    def _save(self, total: int | None) -> None:
        self._session.change(lambda bench: bench.set_anchor(total), lambda _: self.accept(), self._refuse, owner=self)

    def _refuse(self, message: str) -> None:
        self.error.set(message, "danger")
