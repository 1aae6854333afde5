"""Move sections of an instruction file from always to on demand."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from tare.core.advice import sections
from tare.core.advice.sections import Destination, Move, Section
from tare.core.formats.secrets import mask
from tare.core.model.items import Item
from tare.core.workbench import Workbench
from tare.gui.dialogs.growing import GrowingDialog
from tare.gui.kit import numbers
from tare.gui.kit.cards import Banner, Card
from tare.gui.kit.jobs import Job
from tare.gui.kit.layout import add, column, row
from tare.gui.kit.text import Label
from tare.gui.session import Session

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def _field(title: str, widget: QWidget) -> QWidget:
    widget.setAccessibleName(title)
    box = QWidget()
    box.setLayout(column(Label(title, "caption"), widget, gap=3))
    return box


class MoveDialog(GrowingDialog):
    def __init__(self, parent: QWidget, session: Session, bench: Workbench, item_id: str = "") -> None:
        text = "Tick what the agent needs only now and then. It moves to its own file, and no line is lost."
        super().__init__(parent, "Move text to on demand", text, width=660)
        self._session, self._bench, self._files = session, bench, sections.movable(bench)
        self._sections: list[Section] = []
        self._move: Move | None = None
        self._job: Job | None = None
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
        if self._job:
            self._job.cancel()

    def _read(self) -> None:
        self._start()
        self.headings.clear()
        item = self._item
        self._job = Job(self, lambda _: sections.sections_of(self._bench, item), self._list, self._outcome.set)

    def _list(self, found: list[Section]) -> None:
        self._sections = found
        for section in found:
            indent = "     " * max(section.level - 1, 0)
            line = QTreeWidgetItem([indent + mask(section.heading), numbers.count(section.tokens)])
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
        self._job = Job(self, lambda _: sections.move(self._bench, item, chosen, to), self._show, self._outcome.set)

    def _show(self, move: Move) -> None:
        self._move, saved = move, move.plan.tokens_saved
        net = f"Saves {numbers.count(saved)}" if saved > 0 else f"Adds {numbers.count(abs(saved))}"
        cost = f"It costs {numbers.count(move.loaded_tokens)} once it is loaded."
        cautions = move.amendment.cautions
        tone = "good" if saved > 0 and not cautions else "warning"
        self._outcome.set(" ".join((f"{net} tokens a request, net.", cost, *cautions)), tone)
        self._review.setEnabled(True)

    def _take(self) -> None:
        if self._move:
            self._session.add([self._move.amendment], review=True)
