"""A notice that floats over the foot of the page."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QColor
from PySide6.QtWidgets import QGraphicsDropShadowEffect, QWidget

from tare.gui.kit.cards import Banner
from tare.gui.kit.text import button

_SHOWN_MS = {"info": 10_000, "good": 10_000, "warning": 20_000}


class Toast(Banner):
    def __init__(self, parent: QWidget, over: QWidget) -> None:
        self.action = button("", self._act, "link")
        super().__init__("", "info", self.action, closable=True)
        self.setParent(parent)
        self._over = over
        self.hide()
        self.setObjectName("toast")
        self.setGraphicsEffect(QGraphicsDropShadowEffect(self, blurRadius=24, color=QColor(0, 0, 0, 70), xOffset=0))
        self._then: Callable[[], object] | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        over.installEventFilter(self)

    def say(self, text: str, tone: str = "info", action: str = "", then: Callable[[], object] | None = None) -> None:
        self._then = then
        self.action.setText(action)
        self.action.setAccessibleName(action)
        self.action.setVisible(bool(action))
        self.set(text, tone)
        self._place()
        self.raise_()
        self._timer.start(_SHOWN_MS.get(tone, 60_000))
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        over, words = self._over.geometry(), self.label.fontMetrics().size(0, self.label.text()).width()
        width = min(words + self.action.sizeHint().width() + 100, 720, over.width() - 48)
        height = self.heightForWidth(width)
        self.setGeometry(over.center().x() - width // 2, over.bottom() - height - 28, width, height)

    def _act(self) -> None:
        self.hide()
        if self._then:
            self._then()
