"""What the two halves of the page share."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from PySide6.QtWidgets import QAbstractItemView, QMenu, QPlainTextEdit, QPushButton, QWidget

from tare.core.experiments.reading import Found, describe, read_pasted
from tare.core.model.baseline import Problem
from tare.core.model.errors import TareError
from tare.core.report import document
from tare.gui.kit import theme
from tare.gui.kit.cards import Banner
from tare.gui.kit.chart import write
from tare.gui.kit.dialogs import Dialog
from tare.gui.kit.icons import Glyph
from tare.gui.kit.layout import STRETCH, add, clear, column, row
from tare.gui.kit.table import EVERY_ROW, Column, Table
from tare.gui.kit.text import Label, button

FILTERS = "Runs and reports (*.csv *.tsv *.json *.jsonl *.txt *.md);;All files (*)"
BESIDE_SCROLL_BAR = (0, 0, 4, 0)
_MOST_NOTES = 12


class Line(NamedTuple):
    """`position` is None for the row of totals."""

    position: int | None
    cells: Sequence[document.Cell]
    tone: str


class Sheet(QWidget):
    """A report's table, so that the page and its export show the same."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name, self._box = name, column()
        self.setLayout(self._box)
        self.table = Table(name, [Column(name, str)])

    def set_table(self, table: document.Table, tones: Sequence[str] = (), stretch: Container[int] = (0,)) -> None:
        """`tones` colour the last cell of each row. `stretch` numbers the columns that share the spare width."""

        def shown(at: int, source: document.Column) -> Column:
            def figure(cell: document.Cell) -> str:
                return cell if isinstance(cell, str) else write(source.unit, cell, source.signed)

            last = at == len(table.columns) - 1
            return Column(
                source.title,
                lambda line: line.cells[at],
                None if source.unit is document.Unit.TEXT else figure,
                stretch=at in stretch or at - len(table.columns) in stretch,
                tone=(lambda line: line.tone) if last else None,
            )

        rows = [*enumerate(table.rows), *([(None, table.total)] if table.total else [])]
        lines = [Line(at, cells, tones[n] if n < len(tones) else "") for n, (at, cells) in enumerate(rows)]
        clear(self._box)
        columns = [shown(at, source) for at, source in enumerate(table.columns)]
        self.table = Table(self._name, columns, sortable=False, fit=EVERY_ROW)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self._box.addWidget(self.table)
        self.table.set_rows(lines)

    @property
    def chosen(self) -> list[int]:
        return [line.position for line in self.table.chosen if line.position is not None]


class Notes(QWidget):
    """Sentences, each after the icon of its tone."""

    def __init__(self) -> None:
        super().__init__()
        self._box = column(gap=8)
        self.setLayout(self._box)
        self.texts: list[str] = []

    def set_notes(self, notes: Sequence[tuple[str, str]]) -> None:
        self.texts = [text for _, text in notes]
        if len(notes) > _MOST_NOTES:
            notes = [*notes[:_MOST_NOTES], ("info", "There are more. The export lists them all.")]
        clear(self._box)
        for tone, text in notes:
            glyph = Glyph(tone, "muted" if tone == "info" else tone, 16)
            add(self._box, row(column(1, glyph, STRETCH, gap=0), (Label(text, wrap=True), 1)))


class PasteDialog(Dialog):
    """It stays open, with the reason, until the text holds something that `take` accepts."""

    def __init__(self, parent: QWidget, title: str, text: str, example: str, take: Callable[[Found], object]) -> None:
        self.editor, self.error = QPlainTextEdit(), Banner()
        self.editor.setFont(theme.code_font())
        self.editor.setPlaceholderText(example)
        self.editor.setAccessibleName(title)
        self.editor.setTabChangesFocus(True)
        self.editor.setMinimumHeight(260)
        super().__init__(parent, title, text, (self.editor, 1), self.error, width=620)
        self._take = take
        self.main = self.add_buttons("Add", self._add)

    def _add(self) -> None:
        with failures_in(self.error):
            self._take(read_pasted(self.editor.toPlainText()))
            self.accept()


@contextmanager
def failures_in(banner: Banner) -> Iterator[None]:
    try:
        yield
    except (TareError, OSError) as error:
        banner.set(str(error), "danger")


def menu_button(text: str, *entries: tuple[str, Callable[[], object]]) -> QPushButton:
    made = button(f"{text}    ")  # Room for the arrow.
    menu = QMenu(made)
    for title, act in entries:
        menu.addAction(title, act)
    made.setMenu(menu)
    return made


def with_problems(sentence: str, problems: Sequence[Problem]) -> tuple[str, str]:
    """A banner's text and tone."""
    lines = [f"Left out: {describe(problem)}" for problem in problems[:4]]
    more = [f"Left out: {len(problems) - len(lines):,} more."] if len(problems) > len(lines) else []
    return "\n".join(filter(None, [sentence, *lines, *more])), "warning" if problems else "good"


def chart_height(rows: int, each: int) -> int:
    return max(150, min(40 + rows * each, 560))
