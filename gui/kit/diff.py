"""A unified diff, with what goes and what comes marked by colour as well as by sign."""

import re

from PySide6.QtGui import QColor, QTextBlockFormat, QTextCharFormat, QTextCursor

from tare.gui.kit import numbers, theme
from tare.gui.kit.text import CodeView

_MOST_LINES = 2000
_TONES = {"+": "good", "-": "danger"}


class DiffView(CodeView):
    def __init__(self, diff: str = "", name: str = "Changes to the file", *, fit: bool = False) -> None:
        super().__init__("", name, fit=fit)
        self.setUndoRedoEnabled(False)
        self.set_diff(diff)
        theme.current().changed.connect(self._draw)

    def set_diff(self, diff: str) -> None:
        self._lines = diff.rstrip("\n").split("\n")
        if (rest := len(self._lines) - _MOST_LINES) > 0:
            self._lines[_MOST_LINES:] = [f"@@ and {numbers.plural(rest, 'more line')} @@"]
        self._draw()

    def _draw(self) -> None:
        self.clear()
        colors, cursor = theme.colors(), QTextCursor(self.document())
        cursor.beginEditBlock()
        for number, line in enumerate(self._lines):
            block, letters = QTextBlockFormat(), QTextCharFormat()
            if line.startswith(("@@", "--- /", "+++ /", "--- ~", "+++ ~")):
                letters.setForeground(QColor(colors.faint))
            elif tone := _TONES.get(line[:1]):
                letters.setForeground(QColor(getattr(colors, tone)))
                block.setBackground(QColor(getattr(colors, f"{tone}_wash")))
            cursor.insertBlock(block) if number else cursor.setBlockFormat(block)
            cursor.insertText(line, letters)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)


def without_header(diff: str) -> str:
    """For a diff that is shown under its file's name. The name of a database's row is kept."""
    return re.sub(
        r"\A--- .*\n\+\+\+ .*?(?: \(([^()\n]*)\))?\n", lambda found: f"@@ {found[1]} @@\n" * bool(found[1]), diff
    )
