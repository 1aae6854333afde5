"""The last look before anything is written."""

import os
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from tare.core.changes.journal import Consent, Entry
from tare.core.changes.plan import Plan
from tare.core.changes.review import FileChange, Review
from tare.core.changes.running import is_running
from tare.core.formats.secrets import mask
from tare.core.model.intents import Reach
from tare.core.presenting.opening import short_path
from tare.gui.kit import numbers
from tare.gui.kit.cards import Banner, Card
from tare.gui.kit.dialogs import Dialog
from tare.gui.kit.diff import DiffView, without_header
from tare.gui.kit.jobs import Job
from tare.gui.kit.layout import STRETCH, add, clear, column, holding, row, scrolling
from tare.gui.kit.text import ElidedLabel, Label, literal, tip
from tare.gui.session import Session

_MOST_CARDS = 10
_MOST_TITLES = 12
_MOST_BOXES = 5


class ReviewDialog(Dialog):
    """It follows the plan, so what it shows is what would be written even if a file changes meanwhile."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        assert session.host
        self._session, self._host = session, session.host
        self._job: Job | None = None
        self._review: Review | None = None
        self._applying = False
        self.here, self.everywhere = QRadioButton("This project"), QRadioButton("Everywhere")
        self.here.setToolTip(tip(str(session.setup.project)))
        self.everywhere.setToolTip(tip("In all your projects"))
        scope = holding(row(Label("Apply to", "muted"), self.here, self.everywhere, gap=14))
        self.figures, self.change, self.error = Label("", "heading"), Label("", "pill"), Banner()
        self.tracked: QCheckBox | None = None
        self.guards: dict[str, QCheckBox] = {}
        self._files, self._consents = column(gap=10, margins=(0, 0, 2, 0)), column(gap=6)
        top = row(self.figures, self.change, STRETCH, scope, gap=10)
        super().__init__(parent, "Review", "", top, (scrolling(self._files), 1), self._consents, self.error, width=640)
        scope.setVisible(self._host.has_projects)
        self.footer.takeAt(0)
        self.footer.addWidget(Label(self._host.takes_effect, "caption", wrap=True), 1)
        self.apply = self.add_buttons("Apply", self._apply)
        self.dismiss.setText("Not yet")
        self.here.clicked.connect(lambda: self._set_reach(Reach.PROJECT))
        self.everywhere.clicked.connect(lambda: self._set_reach(Reach.USER))
        session.planned.connect(self._load)
        session.noticed.connect(self.error.set)
        self.finished.connect(self._leave)
        self.fit(820, 660)
        self._load()

    def reject(self) -> None:
        if not self._applying:
            super().reject()

    def _set_reach(self, reach: Reach) -> None:
        self.apply.setEnabled(False)
        self._session.replan(lambda bench: bench.set_reach(reach))

    def _leave(self) -> None:
        """The next review starts from this project again."""
        self._session.planned.disconnect(self._load)
        if self.everywhere.isChecked():
            self._set_reach(Reach.PROJECT)

    def _load(self) -> None:
        plan, bench, host = self._session.plan, self._session.bench, self._host
        if self._applying:
            return
        if self._job:
            self._job.cancel()
        self.apply.setEnabled(False)
        if plan is None or bench is None:
            self.reject()
            return
        self.title.setText(f"Review {numbers.plural(len(plan.intents), 'change')}")
        before, after = numbers.count(plan.before.total_tokens), numbers.count(plan.after.total_tokens)
        self.figures.setText(f"{before} → {after} tokens per request")
        saved = plan.tokens_saved
        self.change.set(numbers.count(-saved, True) if saved else "", "good" if saved > 0 else "danger")
        (self.everywhere if plan.reach is Reach.USER else self.here).setChecked(True)
        self._job = Job(
            self,
            lambda _: (bench.review(plan), plan.needs_closed and is_running(host, bench.setup.machine)),
            lambda found: self._show(plan, *found),
            self._fail,
        )

    def _show(self, plan: Plan, review: Review, waits: bool) -> None:
        titles = list(dict.fromkeys(mask(action.title) for action in plan.actions if not action.serves))
        more = f"; and {len(titles) - _MOST_TITLES} more" if len(titles) > _MOST_TITLES else ""
        self.text.set("; ".join(titles[:_MOST_TITLES]) + more + "." if titles else "Nothing is left to change.")
        self.apply.setText(f"Apply when {self._host.title} closes" if waits else "Apply")
        shown, self._review = self._review, review
        clear(self._files)
        if waits:
            text = (
                f"{self._host.title} is open and would overwrite this. The change waits until you close it, and is "
                "applied then, or the next time that Tare runs."
            )
            add(self._files, Banner(text))
        if review.cautions:
            add(self._files, Banner("\n".join(review.cautions), "warning"))
        add(self._files, *(self._card([file]) for file in review.files[:_MOST_CARDS]))
        if rest := review.files[_MOST_CARDS:]:
            add(self._files, self._card(rest))
        add(self._files, STRETCH)
        if shown is None or (shown.tracked, shown.guards) != (review.tracked, review.guards):
            self._ask_consent(review)
        self._update()

    def _card(self, files: Sequence[FileChange]) -> Card:
        setup, alone = self._session.setup, len(files) == 1
        name = short_path(files[0].path, setup.machine.home, setup.project) if alone else f"{len(files)} more files"
        pills = [Label(verb, "pill", tone="info") for verb in dict.fromkeys(file.verb for file in files)]
        if any(file.tracked for file in files):
            pills.append(Label("tracked by git", "pill", tone="warning"))
        others = dict.fromkeys(title for file in files for title in file.other_hosts)
        pills += [Label(f"also changes {title}", "pill", tone="warning") for title in others]
        diff = without_header(files[0].diff) if alone else "".join(file.diff for file in files)
        if alone and files[0].verb == "rename":
            diff = diff.replace(f"{files[0].path.parent}{os.sep}", "")
        heading = row((ElidedLabel(name, "strong", middle=True), 1), *pills, gap=6)
        return Card(heading, DiffView(diff, f"Changes to {name}", fit=True), gap=8, margins=12)

    def _ask_consent(self, review: Review) -> None:
        clear(self._consents)
        self.tracked = None
        if review.tracked:
            files = numbers.plural(len(review.tracked), "file")
            self.tracked = QCheckBox(f"Yes, change {files} that git tracks. Others get this change once I commit it.")
        self.guards = {}
        for entry in review.guards:
            shown = self.fontMetrics().elidedText(mask(entry), Qt.TextElideMode.ElideMiddle, 260)
            self.guards[entry] = QCheckBox(literal(f"Yes, remove the deny entry “{shown}”, which Tare did not write."))
            self.guards[entry].setToolTip(tip(f"{mask(entry)}\nIt may be one of your security rules."))
        for box in self._boxes():
            box.toggled.connect(self._update)
        if len(self.guards) > _MOST_BOXES:
            add(self._consents, scrolling(column(*self._boxes(), gap=6)))
        else:
            add(self._consents, *self._boxes())

    def _boxes(self) -> list[QCheckBox]:
        return [*([self.tracked] if self.tracked else []), *self.guards.values()]

    def _update(self) -> None:
        current = bool(self._review and self._review.files and self._job and not self._job.running)
        self.apply.setEnabled(current and not self._applying and all(box.isChecked() for box in self._boxes()))

    def _apply(self) -> None:
        consent = Consent(self.tracked is not None, frozenset(self.guards))
        self._applying = True
        self._update()
        self._session.change(lambda bench: bench.apply(consent), self._applied, self._refused, self)

    def _applied(self, entry: Entry | None) -> None:
        self.accept()
        self._session.applied.emit(entry) if entry else self._session.notify("The files already say so.")

    def _refused(self, message: str) -> None:
        self._applying = False
        self.error.set(mask(message), "danger")
        self._session.refresh()

    def _fail(self, message: str) -> None:
        self._review = None
        clear(self._files)
        self.error.set(mask(message), "danger")
