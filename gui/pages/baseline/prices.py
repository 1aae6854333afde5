"""The model's price, to read or to replace."""

from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QWidget

from tare.core.costs.prices import Price
from tare.gui.kit.dialogs import Dialog
from tare.gui.kit.text import Label, button
from tare.gui.session import Session

_RATES = {
    "input": "Input",
    "cache_read": "Cache read",
    "cache_write_5m": "Cache write, 5 minutes",
    "cache_write_1h": "Cache write, 1 hour",
    "output": "Output",
}


class PriceDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        assert session.baseline
        self._session, outlook, form = session, session.outlook, QFormLayout()
        form.setSpacing(8)
        self.rates = {name: QDoubleSpinBox(prefix="$", decimals=3, maximum=10_000) for name in _RATES}
        for name, field in self.rates.items():
            field.setValue(getattr(outlook.price, name, 0))
            field.setAccessibleName(_RATES[name])
            form.addRow(Label(_RATES[name]), field)
        self._shown = self._price()
        assumptions = Label(
            "\n\n".join(outlook.projection(session.baseline.total_tokens).assumptions), "caption", wrap=True
        )
        title = f"Price of {session.baseline.model}"
        super().__init__(parent, title, "In US dollars per million tokens.", form, assumptions, width=500)
        if outlook.typed_price:
            self.footer.insertWidget(0, button("Use the list price", lambda: self._save(None)))
        self.add_buttons("Save", lambda: self.accept() if self._price() == self._shown else self._save(self._price()))

    def _price(self) -> Price:
        return Price(*(field.value() for field in self.rates.values()))

    def _save(self, price: Price | None) -> None:
        self._session.set_price(price)
        self.accept()
