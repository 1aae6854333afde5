"""An instruction file, a rule or a description, edited with its weight in view."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from tare.core.advice import editing, sections
from tare.core.advice.editing import Heading, OpenFile, Reading
from tare.core.advice.marks import Fault
from tare.core.changes.plan import Refusal
from tare.core.formats.secrets import mask
from tare.core.model.intents import Amendment
from tare.core.presenting.choosing import saving_words
from tare.core.presenting.opening import short_path
from tare.core.workbench import Workbench
from tare.gui.dialogs.review import ReviewDialog
from tare.gui.kit import dialogs, numbers
from tare.gui.kit.cards import Banner, Card
from tare.gui.kit.dialogs import Dialog
from tare.gui.kit.diff import DiffView
from tare.gui.kit.jobs import Job, Latest
from tare.gui.kit.layout import GAP, add, column, row
from tare.gui.kit.table import Column, Table
from tare.gui.kit.text import ElidedLabel, Label, button
from tare.gui.pages.advice.marked_text import MarkedText
from tare.gui.pages.advice.move_dialog import MoveDialog
from tare.gui.session import Session

_PAUSE_MS = 200
_COLUMNS = (
    Column("Heading", lambda heading: "   " * max(heading.level - 1, 0) + heading.text, stretch=True),
    Column("Tokens", lambda heading: heading.tokens, numbers.count, hint="From this heading to the next"),
    Column("Imports", lambda heading: heading.imported or None, numbers.count, missing="", hint="Tokens that they add"),
)
_HINTS = {
    Fault.REPEATED: "Go to the next line that the agent is sent twice",
    Fault.DEAD: "Go to the next link, import or path that leads to no file",
}


def open_editor(parent: QWidget, session: Session, item_id: str) -> None:
    """For an item that is `editing.editable`."""
    if (bench := session.bench) and session.baseline and (item := session.baseline.by_id.get(item_id)):
        Job(
            parent,
            lambda _: editing.open_file(bench, item),
            lambda file: EditorDialog(parent, session, bench, file).open(),
            session.warn,
        )


class EditorDialog(Dialog):
    """It stays open under the review, so that what was typed outlives a refusal."""

    def __init__(self, parent: QWidget, session: Session, bench: Workbench, file: OpenFile) -> None:
        super().__init__(parent, f"Edit {mask(file.item.name)}", width=720)
        self._session, self._bench, self._file = session, bench, file
        self.reading: Reading | None = None
        self._weighing, self._comparing = Latest(self), Latest(self)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self.page, self.headings = MarkedText(mask(file.item.name)), Table("Headings", _COLUMNS, sortable=False)
        self.page.setPlainText(file.shown)
        self.figure, self.change = Label("", "heading"), Label("", "pill")
        self._saving = ElidedLabel("", "muted")
        self._reason, self.trouble = ElidedLabel("", "caption"), Banner()
        self.faults = {
            fault: button("", partial(self.page.go_to_next, fault), "link", hint=hint) for fault, hint in _HINTS.items()
        }
        keep = button("Keep mine", partial(self._read_again, False), "link", hint="Save your text over that change")
        load = button("Load theirs", partial(self._read_again, True), "link", hint="Ctrl+Z brings your text back")
        self.conflict, self._theirs = Banner("", "danger", keep, load), DiffView("", "What changed on disk")
        self._theirs.setFixedHeight(96)
        self._move = button("Move text…", self._open_move, hint="Load some of the sections only on demand")
        outline = Card((self.headings, 1), margins=8)
        outline.setFixedWidth(330)
        add(
            self.body,
            row(self.figure, self.change, (self._saving, 1), *self.faults.values(), gap=10),
            self.conflict,
            self._theirs,
            (column((row(outline, (self.page, 1), gap=GAP), 1), self._reason, gap=4), 1),
            self.trouble,
        )
        self.footer.insertWidget(0, self._move)
        self.save = self.add_buttons("Review and save", self._save)
        self._move.setVisible(file.item in sections.movable(bench))
        for hidden in (self._theirs, *self.faults.values()):
            hidden.hide()
        self._introduce()
        self._connect()
        self.fit(1040, 660)
        self._weigh()

    def reject(self) -> None:
        if self.page.typed == self._file.shown:
            super().reject()
        else:
            dialogs.confirm(self, "Discard your edits?", "They have not been saved.", "Discard", lambda: self.done(0))

    def _introduce(self) -> None:
        file, setup = self._file, self._session.setup
        if file.description:
            self.page.select(*file.description)
            sent = "Every request has the description in {}. The rest is sent only when it is used."
        else:
            is_whole = file.item.tokens and file.item.on_demand_text is None
            sent = "{} is sent with every request." if is_whole else "The text of {} is not sent with every request."
        hidden = " Secrets show as dots, and are saved as they were." * bool(file.secrets)
        self.text.set(sent.format(short_path(file.path, setup.machine.home, setup.project)) + hidden)
        self.page.setFocus()

    def _connect(self) -> None:
        self._pause.timeout.connect(self._weigh)
        self.page.textChanged.connect(self._typing)
        self.page.cursorPositionChanged.connect(self._follow_cursor)
        self.headings.selected.connect(self._go_to)
        self._session.scanned.connect(self._weigh)

    def _typing(self) -> None:
        self.save.setEnabled(False)
        self._weighing.drop()
        self._pause.start()

    def _weigh(self) -> None:
        bench, file, typed = self._bench, self._file, self.page.typed
        week, lead = self._session.week, self._session.lead

        def work(_: object) -> tuple[Reading, str | None, str]:
            reading = editing.read_typed(bench, file, typed)
            weekly = week.of_plan(bench.preview([reading.amendment])) if week and reading.amendment else None
            return reading, editing.changed_since(bench, file), saving_words(weekly, lead)

        self.save.setEnabled(False)
        self._weighing.start(work, lambda found: self._show(*found), self._fail)

    def _show(self, reading: Reading, theirs: str | None, saving: str) -> None:
        self._saving.setText(saving)
        self.reading, saved = reading, reading.tokens_saved
        self.figure.setText(f"{numbers.plural(reading.tokens, 'token')} a request")
        self.change.set(numbers.count(-saved, True) if saved else "", "good" if saved > 0 else "danger")
        for fault, link in self.faults.items():
            found = sum(mark.fault is fault for mark in reading.marks)
            link.setText(numbers.plural(found, fault))
            link.setVisible(bool(found))
        self.page.mark(reading)
        self.headings.setColumnHidden(2, not any(heading.imported for heading in reading.headings))
        self.headings.set_rows(reading.headings)
        self._follow_cursor()
        changed = theirs is not None
        warning = (
            "This file has changed since you opened it. Nothing is saved until you choose. Your text is still here."
        )
        self.conflict.set(warning * changed, "danger")
        self._theirs.set_diff(theirs or "")
        self._theirs.setVisible(bool(theirs))
        refusal = "" if changed else reading.refusal
        self.trouble.set(refusal or " ".join(reading.problems), "danger" if refusal else "warning")
        self.save.setEnabled(reading.amendment is not None and not changed)
        self._move.setEnabled(not changed and not refusal)

    def _fail(self, message: str) -> None:
        self.trouble.set(mask(message), "danger")

    @property
    def _heading(self) -> Heading | None:
        return next((each for each in reversed(self.headings.rows) if each.line <= self.page.line), None)

    def _follow_cursor(self) -> None:
        self._reason.setText(self.page.reasons(self.page.textCursor().position()))
        self.headings.select(self._heading)

    def _go_to(self, heading: Heading | None) -> None:
        if heading and heading != self._heading:
            self.page.go_to(heading.line)

    def _read_again(self, replace_typed: bool) -> None:
        def take(file: OpenFile) -> None:
            self._file = file
            if replace_typed:
                self.page.retype(file.shown)
            self._weigh()

        bench, earlier = self._bench, self._file
        self._comparing.start(lambda _: editing.open_file(bench, earlier.item, earlier), take, self._fail)

    def _open_move(self) -> None:
        draft = (self._file, self.page.typed)
        MoveDialog(self, self._session, self._bench, self._file.item.id, draft, self._review).open()

    def _save(self) -> None:
        if self.reading and self.reading.amendment:
            self._review(self.reading.amendment)

    def _review(self, amendment: Amendment) -> None:
        session = self._session

        def add_afresh(bench: Workbench) -> tuple[Refusal, ...]:
            bench.refresh()
            return bench.add([amendment])

        def added(refusals: tuple[Refusal, ...]) -> None:
            if refusals:
                self._fail(refusals[0].reason)
            else:
                review = ReviewDialog(self, session)
                review.accepted.connect(lambda: self.accept() if review.includes(amendment) else None)
                review.rejected.connect(lambda: session.change(lambda bench: bench.remove([amendment])))
                review.open()

        session.change(add_afresh, added, self._fail, self)
