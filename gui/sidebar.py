"""The list of pages."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QLabel, QPushButton, QWidget

from tare.gui.kit import icons
from tare.gui.kit.layout import STRETCH, column, row
from tare.gui.kit.text import Label, button


class Sidebar(QFrame):
    chosen = Signal(str)

    def __init__(self, names: Sequence[str], footer: QWidget) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.setAccessibleName("Pages")
        self._group = QButtonGroup(self)
        self.buttons = {name: self._button(name) for name in names}
        logo = QLabel()
        logo.setPixmap(icons.app_icon().pixmap(26, 26))
        brand = row(logo, Label("Tare", "title"), STRETCH, gap=9, margins=(7, 4, 0, 12))
        self.setLayout(column(brand, *self.buttons.values(), STRETCH, footer, gap=3, margins=10))

    def showEvent(self, event: QShowEvent) -> None:
        self.setFixedWidth(max(148, self.sizeHint().width()))

    def mark(self, name: str) -> None:
        self.buttons[name].setChecked(True)
        if any(each.hasFocus() for each in self.buttons.values()):
            self.buttons[name].setFocus()

    def _button(self, name: str) -> QPushButton:
        made = button(f" {name.title()}", lambda: self.chosen.emit(name), "page", icon=name)
        made.setAccessibleName(name.title())
        made.setCheckable(True)
        made.setCursor(Qt.CursorShape.ArrowCursor)
        self._group.addButton(made)
        return made
