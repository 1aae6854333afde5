"""The model's price, to read or to replace."""

from typing import Any

from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from tare.core.costs.prices import ASSUMED_WEIGHTS, Price
from tare.gui.kit.dialogs import Dialog
from tare.gui.kit.layout import STRETCH, add, column, row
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
        self._session, outlook, form = session, session.outlook, column(gap=6)
        self.rates = {name: QDoubleSpinBox(prefix="$", decimals=3, maximum=10_000) for name in _RATES}
        for name, field in self.rates.items():
            field.setValue(getattr(outlook.price, name, 0))
            field.setAccessibleName(_RATES[name])
            field.setFixedWidth(120)
            add(form, row(Label(_RATES[name]), STRETCH, field))
        if outlook.price is None:
            self.rates["input"].valueChanged.connect(self._suggest)
        self.rates["input"].selectAll()
        self._shown = self._price()
        notes = [
            *outlook.projection(session.baseline.total_tokens).assumptions,
            *(session.week.notes if session.week else ()),
        ]
        title, text = f"Price of {session.baseline.model}", "In US dollars per million tokens."
        kin = outlook.listed_price.assumed_from if outlook.listed_price else ""
        if kin and not outlook.typed_price:
            text += f" Tare has no price for this model, and assumes that of {kin}. Type over it if you know better."
        super().__init__(parent, title, text, form, Label("\n\n".join(notes), "caption", wrap=True), width=500)
        if outlook.typed_price:
            back = f"Assume that of {kin}" if kin else "Use the list price"
            self.footer.insertWidget(0, button(back, lambda: self._save(None)))
        self.add_buttons("Save", lambda: self.accept() if self._price() == self._shown else self._save(self._price()))

    def _suggest(self, dollars: float) -> None:
        """The usual multiples, so that a price typed in halfway does not make caching look free."""
        self.rates["cache_write_5m"].setValue(dollars * ASSUMED_WEIGHTS.write_5m)
        self.rates["cache_write_1h"].setValue(dollars * ASSUMED_WEIGHTS.write_1h)
        self.rates["cache_read"].setValue(dollars * ASSUMED_WEIGHTS.read)
        self.rates["output"].setValue(dollars * ASSUMED_WEIGHTS.output)

    def _price(self) -> Price:
        rates: dict[str, Any] = {name: field.value() for name, field in self.rates.items()}
        return Price(**rates)

    def _save(self, price: Price | None) -> None:
        self._session.set_price(price)
        self.accept()
