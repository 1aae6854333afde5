"""The difference between today's switches and a profile's."""

from PySide6.QtWidgets import QWidget

from tare.core.advice.profiles import Difference
from tare.gui.kit import numbers
from tare.gui.kit.cards import Card
from tare.gui.kit.dialogs import Dialog
from tare.gui.kit.layout import add
from tare.gui.kit.table import Column, Table
from tare.gui.kit.text import CodeView

_COLUMNS = (
    Column("Change", lambda action: action.title, stretch=True),
    Column("Item", lambda action: action.item_id, stretch=True),
)


class ProfilePreview(Dialog):
    def __init__(self, parent: QWidget, name: str, difference: Difference) -> None:
        plan = difference.plan
        totals = (
            f"{numbers.count(plan.before.total_tokens)} → {numbers.count(plan.after.total_tokens)} tokens a request."
        )
        super().__init__(parent, name, totals if plan.actions else "There is nothing to switch.", width=640)
        if plan.actions:
            self.table = Table("Changes", _COLUMNS)
            self.table.setMinimumHeight(240)
            add(self.body, (Card(self.table, margins=8), 2))
            self.table.ensurePolished()  # The first row fixes every row's height, so the padding must be known.
            self.table.set_rows(plan.switched)
        if difference.notes:
            notes = CodeView("\n".join(difference.notes), "What stays as it is")
            notes.setMaximumHeight(110)
            add(self.body, (notes, 1))
        self.add_buttons("Review" if plan.actions else "Make it the active profile")
