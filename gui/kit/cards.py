"""The surfaces that a page is made of."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from tare.gui.kit import theme
from tare.gui.kit.icons import Glyph
from tare.gui.kit.layout import STRETCH, Margins, Part, add, column, row
from tare.gui.kit.text import ElidedLabel, Label, button, restyle


class Card(QFrame):
    """`body` is its column. `actions` stand to the right of the title."""

    def __init__(
        self,
        *parts: Part,
        title: str = "",
        caption: str = "",
        actions: tuple[Part, ...] = (),
        gap: int = 10,
        margins: Margins = (16, 14, 16, 14),
    ) -> None:
        super().__init__()
        self.body = column(gap=gap, margins=margins)
        self.setLayout(self.body)
        if title:
            self.title, self.caption = Label(title, "heading", wrap=True), Label("", "caption", wrap=True)
            add(self.body, row((column(self.title, self.caption, gap=2), 1), *actions))
            self.caption.set(caption)
            self.setAccessibleName(title)
        add(self.body, *parts)

    def paintEvent(self, event: QPaintEvent) -> None:
        # It is painted behind every figure that changes, and a style sheet would draw its whole outline each time.
        colors = theme.colors()
        with QPainter(self) as painter:
            if self.rect().adjusted(5, 5, -5, -5).contains(event.rect()):
                painter.fillRect(event.rect(), QColor(colors.card))
            else:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QColor(colors.border))
                painter.setBrush(QColor(colors.card))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 10, 10)


class Tile(Card):
    """One figure, with its name above and a remark below."""

    def __init__(self, title: str, value: str = "", remark: str = "") -> None:
        self.value, self.remark = Label(value, "figure"), Label(remark, "caption", wrap=True)
        super().__init__(ElidedLabel(title, "muted"), self.value, self.remark, STRETCH, gap=2, margins=(16, 12, 16, 10))
        self.setAccessibleName(title)

    def set(self, value: str, remark: str = "", tone: str = "") -> None:
        self.value.set(value, tone)
        self.remark.setText(remark)


class Banner(QFrame):
    """A sentence that should not be missed, hidden while it has none. Tones: info, good, warning, danger."""

    dismissed = Signal()

    def __init__(self, text: str = "", tone: str = "info", *actions: QWidget, closable: bool = False) -> None:
        super().__init__()
        self._glyph, self.label = Glyph(tone), Label(wrap=True)
        box = row(self._glyph, (self.label, 1), *actions, margins=(10, 7, 8, 7))
        if closable:
            box.addWidget(button("", self._dismiss, "link", icon="close", hint="Dismiss"))
        self.setLayout(box)
        self.set(text, tone)

    def set(self, text: str, tone: str = "info") -> None:
        self.label.setText(text)
        self._glyph.set(tone, "link" if tone == "info" else tone)
        restyle(self, "tone", tone)
        if self.parentWidget() or not text:
            self.setVisible(bool(text))

    def _dismiss(self) -> None:
        self.set("")
        self.dismissed.emit()


class EmptyState(QWidget):
    """Says why there is nothing here, and what to do next."""

    def __init__(self, title: str, text: str = "", *actions: QWidget, icon: str = "info") -> None:
        super().__init__()
        self.title, self.text = Label(title, "title", wrap=True), Label(text, "muted", wrap=True)
        for label in (self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.text.setMaximumWidth(460)
        words = (row(STRETCH, Glyph(icon, "faint", 40), STRETCH), self.title, row(STRETCH, (self.text, 20), STRETCH))
        self.setLayout(column(STRETCH, *words, 6, row(STRETCH, *actions, STRETCH), STRETCH, gap=8, margins=20))

    def set(self, title: str, text: str = "") -> None:
        self.title.setText(title)
        self.text.setText(text)
