"""Move sections of an instruction file from always to on demand."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from tare.core.advice import sections
from tare.core.advice.editing import OpenFile
from tare.core.advice.sections import Destination, Move, Section
from tare.core.formats.secrets import mask
from tare.core.model.intents import Amendment
from tare.core.model.items import Item
from tare.core.workbench import Workbench
from tare.gui.dialogs.growing import GrowingDialog
from tare.gui.kit import numbers
from tare.gui.kit.cards import Banner, Card
from tare.gui.kit.jobs import Latest
from tare.gui.kit.layout import add, column, row
from tare.gui.kit.text import Label, tip
from tare.gui.session import Session

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def _field(title: str, widget: QWidget) -> QWidget:
    widget.setAccessibleName(title)
    box = QWidget()
    box.setLayout(column(Label(title, "caption"), widget, gap=3))
    return box


class MoveDialog(GrowingDialog):
    """From the editor it gets a `draft`, the open file and what is typed there, and gives the move to `then`."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        bench: Workbench,
        item_id: str = "",
        draft: tuple[OpenFile, str] | None = None,
        then: Callable[[Amendment], object] | None = None,
    ) -> None:
        text = "Tick what the agent needs only now and then. It moves to its own file, and no line is lost."
        super().__init__(parent, "Move text to on demand", text, width=660)
        self._bench, self._files = bench, [draft[0].item] if draft else sections.movable(bench)
        self._sections: list[Section] = []
        self._move: Move | None = None
        self._work, self._draft = Latest(self), draft
        self._then = then or (lambda amendment: session.add([amendment], review=True))
        self.source, self.form = QComboBox(), QComboBox()
        self.source.addItems(
            [f"{item.name} ({item.scope}): {numbers.count(item.tokens)} tokens" for item in self._files]
        )
        self.source.setCurrentIndex(next((index for index, item in enumerate(self._files) if item.id == item_id), 0))
        self.form.addItems(bench.host.on_demand_forms())
        self.name, self.description = QLineEdit(), QLineEdit()
        self.globs = QLineEdit(placeholderText="src/**/*.ts, tests/**")
        self._globs_field = _field("For files that match", self.globs)
        self.headings, self._outcome = self._tree(), Banner()
        add(
            self.body,
            _field("From", self.source),
            (Card(self.headings, margins=8), 1),
            row((_field("To a", self.form), 1), (_field("Called", self.name), 1), (self._globs_field, 1)),
            _field("When to load it", self.description),
            self._outcome,
        )
        self._review = self.add_buttons("Review")
        self.accepted.connect(self._take)
        self.source.currentIndexChanged.connect(self._read)
        self.headings.itemChanged.connect(self._ticked)
        self.form.currentIndexChanged.connect(self._preview)
        for field in (self.name, self.description, self.globs):
            field.textEdited.connect(self._preview)
        self._read()

    @staticmethod
    def _tree() -> QTreeWidget:
        tree = QTreeWidget()
        tree.setRootIsDecorated(False)
        tree.setAccessibleName("Sections")
        tree.setHeaderLabels(["Heading", "Tokens"])
        tree.headerItem().setToolTip(1, tip("With the files that it imports"))
        tree.headerItem().setTextAlignment(1, _RIGHT)
        tree.header().setStretchLastSection(False)
        tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        tree.setMinimumHeight(200)
        return tree

    @property
    def _item(self) -> Item:
        return self._files[self.source.currentIndex()]

    @property
    def _rows(self) -> list[QTreeWidgetItem]:
        return self.headings.findItems("", Qt.MatchFlag.MatchContains)

    @property
    def _chosen(self) -> list[int]:
        return [index for index, line in enumerate(self._rows) if line.checkState(0) == Qt.CheckState.Checked]

    def _start(self) -> None:
        self._review.setEnabled(False)
        self._globs_field.setVisible(self.form.currentText() in self._bench.host.forms_with_globs)

    def _read(self) -> None:
        self._start()
        self.headings.clear()
        bench, item = self._bench, self._item
        self._work.start(lambda _: sections.sections_of(bench, item, self._edited()), self._list, self._outcome.set)

    def _edited(self) -> str | None:
        return self._draft[0].saved(self._draft[1]) if self._draft else None

    def _list(self, found: list[Section]) -> None:
        self._sections = found
        for section in found:
            indent = "     " * max(section.level - 1, 0)
            line = QTreeWidgetItem([indent + mask(section.heading), numbers.count(section.tokens + section.imported)])
            line.setCheckState(0, Qt.CheckState.Unchecked)
            line.setTextAlignment(1, _RIGHT)
            self.headings.addTopLevelItem(line)
        self._preview()

    def _ticked(self, line: QTreeWidgetItem) -> None:
        rows = self._rows
        self.headings.blockSignals(True)
        for index in sections.with_subsections(self._sections, self.headings.indexOfTopLevelItem(line)):
            rows[index].setCheckState(0, line.checkState(0))
        self.headings.blockSignals(False)
        wording = sections.proposed_wording(self._sections, self._chosen)
        for field, proposed in zip((self.name, self.description), wording, strict=True):
            if not field.isModified():
                field.setText(mask(proposed))
        self._preview()

    def _preview(self) -> None:
        self._start()
        item, chosen = self._item, self._chosen
        to = Destination(self.form.currentText(), self.name.text(), self.description.text(), self.globs.text())
        self._work.start(
            lambda _: sections.move(self._bench, item, chosen, to, self._edited()), self._show, self._outcome.set
        )

    def _show(self, move: Move) -> None:
        self._move, saved = move, move.plan.tokens_saved
        net = f"Saves {numbers.count(saved)}" if saved > 0 else f"Adds {numbers.count(abs(saved))}"
        cost = f"It costs {numbers.count(move.loaded_tokens)} once it is loaded."
        cautions = move.amendment.cautions
        tone = "good" if saved > 0 and not cautions else "warning"
        self._outcome.set(" ".join((f"{net} tokens a request, its description included.", cost, *cautions)), tone)
        self._review.setEnabled(True)

    def _take(self) -> None:
        if self._move:
            self._then(self._move.amendment)
