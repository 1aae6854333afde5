"""The Changes page."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QStackedWidget

from tare.core.presenting.changes import Change, Standing, listed_changes
from tare.core.status.savings import Outcome
from tare.gui import actions
from tare.gui.dialogs.report import export_report
from tare.gui.kit import dialogs, numbers
from tare.gui.kit.cards import Banner, Card, EmptyState
from tare.gui.kit.jobs import Job
from tare.gui.kit.layout import GAP, PAGE_MARGINS, STRETCH, column, holding, row, scrolling
from tare.gui.kit.page import Page
from tare.gui.kit.table import Column, Table
from tare.gui.kit.text import Label, button
from tare.gui.pages.changes.savings import SavingsCard
from tare.gui.session import Session

_TONES = {Standing.WAITING: "warning", Standing.IN_FORCE: "good", Standing.UNDONE: "muted"}
_MOST_LINES = 60
_COLUMNS = (
    Column("Change", lambda change: change.title, stretch=True),
    Column("Where", lambda change: f"{change.host}, {change.place}"),
    Column("State", lambda change: change.state, tone=lambda change: _TONES[change.standing]),
    Column("Tokens", lambda change: change.tokens, lambda tokens: numbers.count(tokens, True), hint="In every request"),
    Column("When", lambda change: change.entry.at, numbers.day),
)


class ChangesPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._job: Job | None = None
        self._shown: Change | None = None
        self.table, self.waiting = Table("Changes", _COLUMNS), Banner()
        hint = "Switch back on all that Tare has switched off for this host, in every project"
        self.restore = button("Restore everything…", lambda: actions.restore_everything(session), hint=hint)
        self.revert = button("Revert", self._revert, "primary")
        self.report = button("Export report…", self._export)
        self.name, self.summary = Label("", "heading", wrap=True), Label("", "muted", wrap=True)
        self.steps, self.files = Label(wrap=True), Label(wrap=True)
        self._steps_title, self._files_title = Label("What it did", "caption"), Label("Files", "caption")
        facts = (self._steps_title, self.steps, 10, self._files_title, self.files)
        # The buttons stand at the top, since the notice of an applied change covers the foot of the page.
        buttons = row(self.revert, self.report, STRETCH)
        side = Card(column(self.name, self.summary, gap=3), buttons, (scrolling(column(*facts, STRETCH, gap=3)), 1))
        side.setFixedWidth(max(330, side.minimumSizeHint().width()))
        caption = "Any of them can be reverted, not only the last. Others' edits to the same files are kept."
        listed = Card(self.waiting, (self.table, 1), title="Changes", caption=caption, actions=(self.restore,))
        text = "What you apply is listed here, with the way back. Untick something on the Baseline page to begin."
        go = button("Go to Baseline", lambda: session.show_page("baseline"))
        self._stack = QStackedWidget()
        self._stack.addWidget(EmptyState("Nothing has been changed yet", text, go, icon="changes"))
        self.savings = SavingsCard(session)
        self.savings.table.selected.connect(self._show_sitting)
        self._stack.addWidget(holding(column(self.savings, (row((listed, 1), side, gap=GAP), 1), margins=PAGE_MARGINS)))
        self.setLayout(column(self._stack))
        self.table.selected.connect(self._show)
        self.refresh_on(session.scanned)

    def refresh(self) -> None:
        if self._job:
            self._job.cancel()
        if bench := self.session.bench:
            self._job = Job(self, lambda _: (listed_changes(bench), bool(bench.restoring())), self._fill)

    def _fill(self, found: tuple[list[Change], bool]) -> None:
        changes, can_restore = found
        selected = self._shown if len(changes) == len(self.table.rows) else None
        self._stack.setCurrentIndex(bool(changes))
        self.restore.setEnabled(can_restore)
        hosts = " and ".join(dict.fromkeys(change.host for change in changes if change.standing is Standing.WAITING))
        self.waiting.set(f"Close {hosts}, and what is waiting will be applied." if hosts else "", "warning")
        self.table.set_rows(changes)
        kept = [change for change in changes if selected and change.entry.id == selected.entry.id]
        for change in (kept or changes)[:1]:
            self.table.select(change)

    def _show(self, change: Change | None) -> None:
        self._shown = change
        self.revert.setEnabled(bool(change and change.standing is not Standing.UNDONE))
        self.report.setEnabled(bool(change and change.standing is not Standing.WAITING))
        if change:
            entry = change.entry
            self.revert.setText("Call off" if change.standing is Standing.WAITING else "Revert…")
            self.name.setText(f"{numbers.count(entry.before_tokens)} → {numbers.count(entry.after_tokens)} tokens")
            self.summary.setText(f"{change.host}, {change.place}\n{numbers.moment(entry.at)}, {change.state}")
            self._steps_title.setText("What it will do" if change.standing is Standing.WAITING else "What it did")
            self.steps.setText(_lines(change.steps or [change.title]))
            self.files.setText(_lines(change.files))
            self._files_title.setVisible(bool(change.files))

    def _show_sitting(self, outcome: Outcome | None) -> None:
        ids = {entry.id for entry in outcome.sitting.entries} if outcome else ()
        self.table.select(next((change for change in self.table.rows if change.entry.id in ids), None))

    def _revert(self) -> None:
        change = self._shown
        assert change
        if change.standing is Standing.WAITING:
            actions.revert(self.session, change.entry)
        else:
            revert = partial(actions.revert, self.session, change.entry)
            dialogs.confirm(self, "Revert this change?", change.title, "Revert", revert)

    def _export(self) -> None:
        assert self._shown
        export_report(self, self.session, self._shown.entry)


def _lines(lines: Sequence[str]) -> str:
    rest = len(lines) - _MOST_LINES
    return "\n".join([*lines[:_MOST_LINES], *([f"and {numbers.count(rest)} more"] if rest > 0 else [])])


PAGE = ChangesPage
