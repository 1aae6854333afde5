"""Labels, tooltips and buttons in which a user's text stays text."""

import html
import math
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QCursor, QPainter, QPaintEvent, QResizeEvent, QTextOption, QWheelEvent
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QPushButton, QSizePolicy, QToolTip, QWidget

from tare.core.formats.secrets_known import KNOWN
from tare.gui.kit import icons, theme

_MOST_FITTED_LINES = 40
_LONGEST_TIP_LINE = 60
_Widget = TypeVar("_Widget", bound=QWidget)


def tip(text: str) -> str:
    """For `setToolTip` and `ToolTipRole`, which would otherwise take markup at its word."""
    spacing = "pre-wrap" if any(len(line) > _LONGEST_TIP_LINE for line in text.splitlines()) else "pre"
    return f'<p style="white-space: {spacing}">{html.escape(text)}</p>' if text else ""


class HoverTip(QObject):
    """Values under the pointer, for a graphics view. By itself it would hide them once the pointer rests."""

    def __init__(self, viewport: QWidget) -> None:
        super().__init__(viewport)
        self._viewport = viewport
        viewport.installEventFilter(self)

    def show(self, text: str) -> None:
        QToolTip.showText(QCursor.pos(), tip(text), self._viewport)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return event.type() == QEvent.Type.ToolTip


def literal(text: str) -> str:
    """For buttons, checkboxes, tabs and menus, where `&` marks a shortcut."""
    return text.replace("&", "&&")


def named(widget: _Widget, name: str) -> _Widget:
    """For a screen reader."""
    widget.setAccessibleName(name)
    return widget


def restyle(widget: QWidget, name: str, value: str) -> None:
    """Sets a property that the style sheet looks at."""
    if (widget.property(name) or "") != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Label(QLabel):
    """Roles: hero, figure, title, heading, strong, muted, caption, pill. Tones: muted, info, good, warning, danger."""

    def __init__(self, text: str = "", role: str = "", *, tone: str = "", wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)
        self.setProperty("tone", tone)
        if wrap:
            self.setWordWrap(True)
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self.setMinimumWidth(40)  # Or one long word, such as a path, would widen the window.
        if role == "pill":
            self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def set(self, text: str, tone: str = "") -> None:
        """It hides while it has nothing to say. Every error comes this way, so none can show a configured secret."""
        self.setText(KNOWN.secrets.hide(text))
        restyle(self, "tone", tone)
        if self.parentWidget() or not text:
            self.setVisible(bool(text))


class ElidedLabel(Label):
    """One line that gives way to its neighbours, with the whole text as its tooltip."""

    def __init__(self, text: str = "", role: str = "", *, middle: bool = False) -> None:
        super().__init__(text, role)
        self._mode = Qt.TextElideMode.ElideMiddle if middle else Qt.TextElideMode.ElideRight

    def setText(self, text: str) -> None:
        super().setText(text.replace("\n", " "))
        self.setToolTip(tip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(24, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            shown = self.fontMetrics().elidedText(self.text(), self._mode, self.width() + 1)
            painter.drawText(self.rect(), self.alignment(), shown)


class CodeView(QPlainTextEdit):
    """Read-only text in a fixed-width font. With `fit`, it is as tall as its text, for a page that scrolls.

    It then has no scroll bar of its own: a long text is cut until the user asks for all of it.
    """

    def __init__(self, text: str = "", name: str = "Text", *, wrap: bool = True, fit: bool = False) -> None:
        super().__init__(text)
        self.setReadOnly(True)
        self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.setTabChangesFocus(True)
        self.setFont(theme.code_font())
        self.setAccessibleName(name)
        mode = QTextOption.WrapMode
        self.setWordWrapMode(mode.WrapAtWordBoundaryOrAnywhere if wrap else mode.NoWrap)
        self._fits = fit
        if fit:
            self._more = button("Show all", self._show_all)
            self._more.setParent(self)
            self._unfolded = ""
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.textChanged.connect(self._fit)
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._fits:
            self._fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._fits and event.angleDelta().y():
            event.ignore()
        else:
            super().wheelEvent(event)

    def _show_all(self) -> None:
        self._unfolded = self.toPlainText()
        self._fit()

    def _fit(self) -> None:
        is_unfolded = self._unfolded and self._unfolded == self.toPlainText()
        most = math.inf if is_unfolded else _MOST_FITTED_LINES * self.fontMetrics().lineSpacing()
        block, height = self.document().begin(), 0.0
        while block.isValid() and height <= most:
            height += self.blockBoundingRect(block).height()
            block = block.next()
        self.setFixedHeight(round(min(height, most)) + 17)
        self._more.setVisible(height > most)
        self._more.adjustSize()
        self._more.move((self.width() - self._more.width()) // 2, self.height() - self._more.height() - 8)


def button(
    text: str, clicked: Callable[[], object] | None = None, role: str = "", *, icon: str = "", hint: str = ""
) -> QPushButton:
    """Roles: primary, danger, link, and inline for a link that lines up with the text above it."""
    made = QPushButton(literal(f" {text}" if icon and text else text))
    made.setProperty("role", role)
    made.setAccessibleName(text or hint)
    made.setToolTip(tip(hint))
    made.setAutoDefault(False)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    if icon:
        made.setIcon(icons.icon(icon))
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made
