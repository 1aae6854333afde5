"""The last look before anything is written."""

import os
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from tare.core.changes.journal import Consent, Entry
from tare.core.changes.plan import Plan
from tare.core.changes.review import FileChange, Review
from tare.core.changes.running import is_running
from tare.core.changes.undoing import NotBack
from tare.core.formats.secrets import mask
from tare.core.history.history import History
from tare.core.model.intents import Intent, Reach, Switch
from tare.core.presenting import choosing
from tare.core.presenting.opening import short_path
from tare.core.workbench import Workbench
from tare.gui.kit import numbers
from tare.gui.kit.cards import Banner, Card
from tare.gui.kit.dialogs import Dialog
from tare.gui.kit.diff import DiffView, without_header
from tare.gui.kit.jobs import Latest
from tare.gui.kit.layout import GAP, STRETCH, add, clear, column, holding, row, scrolling, tab_in_order
from tare.gui.kit.table import Column, Table
from tare.gui.kit.text import ElidedLabel, Label, literal, tip
from tare.gui.session import Session

if TYPE_CHECKING:
    from tare.core.week import Weekly

_MOST_CARDS = 10
_MOST_BOXES = 5


class ReviewDialog(Dialog):
    """It follows the plan, so what it shows is what would be written even if a file changes meanwhile."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        assert session.host
        self._session, self._host = session, session.host
        self._listed = choosing.titled(session.plan) if session.plan else {}
        self._pending = choosing.pending_keys(session.plan)
        self._weekly: Weekly | None = None
        self._review: Review | None = None
        self._reviewed: Plan | None = None
        self._applying = False
        self.here, self.everywhere = QRadioButton("This project"), QRadioButton("Everywhere")
        self.here.setToolTip(tip(str(session.setup.project)))
        self.everywhere.setToolTip(tip("In all your projects"))
        scope = holding(row(Label("Apply to", "muted"), self.here, self.everywhere, gap=14))
        self.figures, self.change, self.error = Label("", "muted"), Label("", "pill"), Banner()
        self.saving = ElidedLabel("", "heading")
        self.changes = Table("Changes to apply", self._columns(), sortable=False)
        self.changes.setHeaderHidden(True)
        self.changes.toggled.connect(self._toggle)
        self._list = Card(self.changes, margins=8)
        self.tracked: QCheckBox | None = None
        self.guards: dict[str, QCheckBox] = {}
        self._files, self._consents = column(gap=10, margins=(0, 0, 2, 0)), column(gap=6)
        top = row((column(self.saving, row(self.figures, self.change, STRETCH), gap=4), 1), scope, gap=10)
        middle = row((self._list, 2), (scrolling(self._files), 3), gap=GAP)
        super().__init__(parent, "Review", "", top, (middle, 1), self._consents, self.error, width=640)
        self._reviewing, self._pricing = Latest(self), Latest(self)
        has_switches = any(isinstance(intent, Switch) for _, intent in self._listed.values())
        scope.setVisible(self._host.has_projects and has_switches)
        self.footer.takeAt(0)
        self.footer.addWidget(Label(self._host.takes_effect, "caption", wrap=True), 1)
        self.apply = self.add_buttons("Apply", self._apply)
        self.dismiss.setText("Not yet")
        self.here.clicked.connect(lambda: self._set_reach(Reach.PROJECT))
        self.everywhere.clicked.connect(lambda: self._set_reach(Reach.USER))
        session.planned.connect(self._load)
        session.noticed.connect(self.error.set)
        self.finished.connect(self._leave)
        self.fit(1040 if len(self._listed) > 1 else 820, 660)
        self._load()

    def reject(self) -> None:
        if not self._applying:
            super().reject()

    def includes(self, intent: Intent) -> bool:
        """Whether it is ticked. Once the review is accepted, whether it was applied."""
        return choosing.key_of(intent) in self._pending

    def _columns(self) -> tuple[Column, ...]:
        def tone(key: Hashable) -> str:
            return "" if key in self._pending else "muted"

        return (
            Column("", lambda key: key in self._pending, ticks=True),
            Column("Change", lambda key: self._listed[key][0], stretch=True, tone=tone),
        )

    def _toggle(self, key: Hashable) -> None:
        """An unticked change stays in the list, so that it can be ticked again."""
        if not self._applying:
            intent = self._listed[key][1]
            self._reviewing.drop()
            self._update()
            self._session.replan(lambda bench: choosing.toggle(bench, [intent]))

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
        self._reviewing.drop()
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
        self._list_changes(plan)
        self._price(plan, bench)
        self._reviewing.start(
            lambda _: (bench.review(plan), plan.needs_closed and is_running(host, bench.setup.machine)),
            lambda found: self._show(plan, *found),
            self._fail,
        )

    def _list_changes(self, plan: Plan) -> None:
        self._listed |= choosing.titled(plan)
        self._pending = choosing.pending_keys(plan)
        if list(self._listed) != self.changes.rows:
            self.changes.set_rows(self._listed)
        self.changes.viewport().update()
        self._list.setVisible(len(self._listed) > 1)
        if not plan.actions:
            self.text.set("Nothing is left to change.")
        elif len(self._listed) > 1:
            self.text.set("Untick what you would rather keep. Nothing is written until you apply, and you can undo it.")
        else:
            self.text.set(f"{mask(plan.title)}.")

    def _pricer(self) -> "Callable[[Workbench, Plan], Weekly]":
        history, workload = self._session.history.history or History(self._host.id), self._session.outlook.workload

        def price(bench: Workbench, plan: Plan) -> "Weekly":
            from tare.core.advice.pricing import Pricer

            return Pricer(bench, history, workload).of_plan(plan).weekly

        return price

    def _price(self, plan: Plan, bench: Workbench) -> None:
        price, self._weekly = self._pricer(), None
        self._pricing.start(lambda _: price(bench, plan), self._show_saving, self.error.set)

    def _show_saving(self, weekly: "Weekly") -> None:
        self._weekly = weekly
        words = choosing.saving_words(weekly, self._session.lead)
        self.saving.set(words or "No weekly saving to show", "good" if weekly.weighted > 0 else "muted")

    def _show(self, plan: Plan, review: Review, waits: bool) -> None:
        self.apply.setText(f"Apply when {self._host.title} closes" if waits else "Apply")
        shown, self._review, self._reviewed = self._review, review, plan
        clear(self._files)
        if waits:
            text = (
                f"{self._host.title} is open and would overwrite this. The change waits until you close it, and is "
                "applied then, or the next time that Tare runs."
            )
            add(self._files, Banner(text))
        if cautions := "\n".join(filter(None, (choosing.growth_note(plan), *review.cautions))):
            add(self._files, Banner(cautions, "warning"))
        add(self._files, *(self._card([file]) for file in review.files[:_MOST_CARDS]))
        if rest := review.files[_MOST_CARDS:]:
            add(self._files, self._card(rest))
        add(self._files, STRETCH)
        if shown is None or (shown.tracked, shown.guards) != (review.tracked, review.guards):
            self._ask_consent(review)
        if box := self.layout():
            tab_in_order(box)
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
        # A restore that only lets go of changes has no file to show.
        has_work = self._review and self._reviewed and self._reviewed.actions
        current = has_work and self._reviewing.stands and not self._reviewing.running
        self.apply.setEnabled(bool(current) and not self._applying and all(box.isChecked() for box in self._boxes()))

    def _apply(self) -> None:
        assert self._reviewed
        consent = Consent(self.tracked is not None, frozenset(self.guards), self._reviewed.writes)
        self._applying = True
        self._update()
        weekly, price = self._weekly, self._pricer()

        def act(bench: Workbench) -> "tuple[Weekly, Entry | NotBack | None]":
            saving = weekly or price(bench, bench.plan)
            try:
                return saving, bench.apply(consent)
            except NotBack as shortfall:  # It is written all the same, so nothing is left to review.
                return saving, shortfall

        self._session.change(act, lambda done: self._applied(*done), self._refused, self)

    def _applied(self, weekly: "Weekly", entry: Entry | NotBack | None) -> None:
        self.accept()
        if isinstance(entry, NotBack):
            self._session.warn(str(entry))
            return
        self._session.last_saving = weekly
        self._session.applied.emit(entry) if entry else self._session.notify("The files already say so.")

    def _refused(self, message: str) -> None:
        self._applying = False
        self.error.set(mask(message), "danger")
        self._session.refresh()

    def _fail(self, message: str) -> None:
        self._review = None
        clear(self._files)
        self.error.set(mask(message), "danger")
