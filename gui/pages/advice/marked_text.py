"""Markdown being edited, with its headings in colour and what could go marked."""

import re

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QToolTip

from tare.core.advice.editing import Reading
from tare.core.advice.marks import Fault, Mark
from tare.gui.kit import theme
from tare.gui.kit.text import tip

TONES = {Fault.REPEATED: "warning", Fault.DEAD: "danger"}


def _units(text: str) -> int:
    """Qt counts an emoji as two."""
    return len(text.encode("utf-16-le", "replace")) // 2


class MarkedText(QPlainTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setFont(theme.code_font())
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        self._marked: list[tuple[QTextCursor, Mark]] = []

    @property
    def typed(self) -> str:
        # `toPlainText` would turn every no-break space into a plain one.
        return re.sub("[\u2028\u2029]", "\n", self.document().toRawText())

    @property
    def line(self) -> int:
        return self.textCursor().blockNumber()

    def retype(self, text: str) -> None:
        """As one step, which Ctrl+Z takes back."""
        cursor = QTextCursor(self.document())
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.insertText(text)
        self.go_to(0)

    def select(self, start: int, end: int) -> None:
        cursor, typed = QTextCursor(self.document()), self.typed
        cursor.setPosition(_units(typed[:start]))
        cursor.setPosition(_units(typed[:end]), QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor)

    def go_to(self, line: int) -> None:
        self.setTextCursor(self._span(line, 0, 0))
        self.centerCursor()

    def go_to_next(self, fault: Fault) -> None:
        """Selects it, so that one key deletes it."""
        cursors = [cursor for cursor, mark in self._marked if mark.fault is fault]
        later = [cursor for cursor in cursors if cursor.selectionStart() >= self.textCursor().selectionEnd()]
        if cursors:
            self.setTextCursor((later or cursors)[0])
            self.centerCursor()
            self.setFocus()

    def reasons(self, position: int) -> str:
        here = (mark for cursor, mark in self._marked if cursor.selectionStart() <= position <= cursor.selectionEnd())
        return " ".join(mark.reason for mark in here)

    def mark(self, reading: Reading) -> None:
        colors, extras = theme.colors(), []
        self._marked = [(self._span(mark.line, mark.start, mark.end), mark) for mark in reading.marks]
        for heading in reading.headings:
            if heading.level:
                letters = QTextCharFormat()
                letters.setForeground(QColor(colors.link))
                extras.append(_extra(self._span(heading.line, 0, None), letters))
        for cursor, mark in self._marked:
            letters = QTextCharFormat()
            letters.setForeground(QColor(getattr(colors, TONES[mark.fault])))
            letters.setBackground(QColor(getattr(colors, f"{TONES[mark.fault]}_wash")))
            letters.setFontUnderline(mark.fault is Fault.DEAD)
            extras.append(_extra(cursor, letters))
        self.setExtraSelections(extras)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not self.isReadOnly():
            # With Shift, Qt would break the line without starting a new one, and the marks would slip.
            event.setModifiers(event.modifiers() & ~Qt.KeyboardModifier.ShiftModifier)
        super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            reasons = self.reasons(self.cursorForPosition(event.pos()).position())
            QToolTip.showText(event.globalPos(), tip(reasons), self)
            return True
        return super().viewportEvent(event)

    def _span(self, line: int, start: int, end: int | None) -> QTextCursor:
        block = self.document().findBlockByNumber(min(line, self.blockCount() - 1))
        cursor = QTextCursor(block)
        cursor.setPosition(block.position() + _units(block.text()[:start]))
        cursor.setPosition(block.position() + _units(block.text()[:end]), QTextCursor.MoveMode.KeepAnchor)
        return cursor


def _extra(cursor: QTextCursor, letters: QTextCharFormat) -> QTextEdit.ExtraSelection:
    extra = QTextEdit.ExtraSelection()
    extra.cursor, extra.format = cursor, letters
    return extra
