"""Runs the real host against a recorder, and sets its request beside the prediction."""

from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QCheckBox, QTabWidget, QWidget

from tare.core import verify
from tare.core.formats.programs import guarded_setup
from tare.core.formats.secrets import mask
from tare.core.model.progress import Progress
from tare.core.presenting.opening import short_path
from tare.gui.kit import dialogs, numbers
from tare.gui.kit.cards import Banner, Card, Tile
from tare.gui.kit.jobs import Job, JobBar
from tare.gui.kit.layout import GAP, STRETCH, add, clear, column, row, scrolling
from tare.gui.kit.table import EVERY_ROW, Column, Table
from tare.gui.kit.text import CodeView, ElidedLabel, Label, button, named
from tare.gui.session import Session

_DIFFERENCES = (
    Column("Item", lambda found: mask(found.name), stretch=True),
    Column("Predicted", lambda found: found.predicted_chars, numbers.count, missing="unknown"),
    Column("Recorded", lambda found: found.recorded_chars, numbers.count),
    Column("Difference", lambda found: found.message, stretch=True),
)
_UNCHECKED = (
    Column("Not checked", lambda found: mask(found.name)),
    Column("Why", lambda found: mask(found.reason), stretch=True),
)
_ALLOW = {"hooks": "Run the hooks", "servers": "Start the MCP servers"}


class _Ready(NamedTuple):
    program: Path
    starts: list[verify.Start]


class VerifyDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        assert session.host and session.plan
        self._session, self._host, self._plan, self._setup = session, session.host, session.plan, session.setup
        self.allow: dict[str, QCheckBox] = {}
        self.outcome: verify.Outcome | None = None
        self._content, self.bar, self.error = column(), JobBar(), Banner()
        text = (
            f"Tare runs your {self._host.title} against a recorder on this computer, on a throwaway copy of your setup "
            "and with a dummy key. Nothing is billed, and none of your files is touched. " + verify.proves(self._host)
        ).strip()
        super().__init__(parent, "Verify", text, self.error, (self._content, 1), self.bar, width=640)
        self.footer.insertWidget(0, button("Choose the program…", self._choose))
        self.start = self.add_buttons("Verify", self._run)
        self.finished.connect(self.bar.cancel)
        self.fit(780, 580)
        self._prepare()

    def _choose(self) -> None:
        def chosen(paths: list[Path]) -> None:
            self._setup = verify.with_program(self._host, self._setup, paths[0])
            self._prepare()

        dialogs.choose_files(self, f"Choose {self._host.title}", "", chosen)

    def _prepare(self) -> None:
        host, plan, setup = self._host, self._plan, self._setup

        def work(progress: Progress) -> _Ready:
            sides = ((plan.base, plan.before), (plan.view, plan.after))
            starts = [
                start for view, baseline in sides for start in verify.needing_consent(host, view, setup, baseline)
            ]
            return _Ready(verify.find_program(host, guarded_setup(setup).machine), list(dict.fromkeys(starts)))

        self.start.setEnabled(False)
        self.error.set("")
        clear(self._content)
        self._content.addStretch()
        Job(self, work, self._ask, self._fail)

    def _ask(self, ready: _Ready) -> None:
        clear(self._content)
        self.allow, self.outcome = {}, None
        cards: list[QWidget] = []
        for kind, title in _ALLOW.items():
            if lines := [f"{start.name}: {start.command}" for start in ready.starts if start.kind == kind]:
                self.allow[kind] = QCheckBox(f"{title} ({len(lines)})")
                cards.append(Card(self.allow[kind], CodeView("\n".join(lines), title, fit=True), gap=8, margins=12))
        if cards:
            text = (
                "What you allow here runs for real, with your rights. What you do not allow is left out of the check."
            )
            cards.insert(0, Banner(text))
        program = ElidedLabel(f"Program: {short_path(ready.program, self._setup.machine.home)}", "caption", middle=True)
        add(self._content, program, (scrolling(column(*cards, STRETCH, gap=8)), 1))
        self.start.setText("Verify")
        self.start.setEnabled(True)

    def _run(self) -> None:
        if self.outcome:
            self._prepare()
            return
        host, setup = self._host, self._setup
        consent = verify.Consent(**{kind: box.isChecked() for kind, box in self.allow.items()})
        edits = [step.edit for action in self._plan.actions for step in action.steps]
        job = Job(self, lambda progress: verify.check(host, setup, edits, consent, progress), self._show, self._fail)
        self.error.set("")
        self.start.setEnabled(False)
        self.bar.follow(job, f"Starting {host.title}…")
        job.ended.connect(self._session.refresh)
        job.ended.connect(self._enable)

    def _enable(self) -> None:
        self.start.setEnabled(True)

    def _show(self, outcome: verify.Outcome) -> None:
        self.outcome = outcome
        clear(self._content)
        tabs = named(QTabWidget(), "Results")
        tabs.addTab(_result(outcome.now), "Now")
        if outcome.planned and outcome.saving:
            predicted, recorded = map(numbers.count, outcome.saving)
            add(self._content, Banner(f"The pending changes save {recorded} characters. Tare promised {predicted}."))
            tabs.addTab(_result(outcome.planned), "With the pending changes")
        add(self._content, (tabs, 1))
        self.start.setText("Again")
        self.dismiss.setText("Done")

    def _fail(self, message: str) -> None:
        self.error.set(mask(message), "danger")


def _result(found: verify.Verification) -> QWidget:
    tiles = [
        Tile("Predicted", numbers.count(found.predicted_chars), "characters"),
        Tile("Recorded", numbers.count(found.recorded_chars), "characters"),
        Tile("Items that match", numbers.count(found.matched), numbers.plural(len(found.differences), "difference")),
    ]
    body = column(row(*tiles, gap=GAP), margins=(0, GAP, 2, 0))
    if not found.differences:
        add(body, Banner("Every item that was checked is sent as predicted.", "good"))
    for name, columns, rows in (
        ("Differences", _DIFFERENCES, found.differences),
        ("Not checked", _UNCHECKED, found.unchecked),
    ):
        if rows:
            table = Table(name, columns, fit=EVERY_ROW)
            add(body, Card(table, margins=8))
            table.set_rows(rows)
    add(body, Label(mask("\n".join(found.notes)), "caption", wrap=True), STRETCH)
    return scrolling(body)
