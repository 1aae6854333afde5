"""The bar that holds the changes not yet applied."""

from PySide6.QtWidgets import QFrame

from tare.core.formats.secrets import mask
from tare.gui.kit import numbers
from tare.gui.kit.layout import row
from tare.gui.kit.text import ElidedLabel, Label, button
from tare.gui.session import Session


class PendingBar(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setObjectName("pending")
        self.count, self.summary = Label("", "strong"), ElidedLabel("", "muted")
        self.discard = button("Discard", session.discard)
        self.review = button("Review and apply", session.review_wanted.emit, "primary")
        self.setLayout(row(self.count, 2, (self.summary, 1), self.discard, self.review, margins=(18, 9, 16, 9)))
        session.planned.connect(self._show)
        session.opened.connect(self._show)
        self._show()

    def _show(self) -> None:
        plan = self._session.plan
        pending = len(plan.intents) if plan else 0
        self.count.setText(f"{numbers.plural(pending, 'change')} pending" if pending else "No changes pending")
        hint = "Tick and untick to see what you would save. Nothing is written until you apply."
        self.summary.setText(mask(plan.title) if plan and pending else hint)
        self.discard.setEnabled(bool(pending))
        self.review.setEnabled(bool(pending))
