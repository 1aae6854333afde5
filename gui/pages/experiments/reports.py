"""The half of the page that shows Cursor's self-reports."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QStackedWidget, QWidget

from tare.core.experiments.reading import Found, read_files
from tare.core.experiments.self_reports import document, transcripts
from tare.core.experiments.self_reports.analysis import Analysis
from tare.core.experiments.self_reports.model import HEADING, PROMPT, SelfReport
from tare.core.experiments.store import Store
from tare.core.model.baseline import Problem
from tare.core.model.errors import TareError
from tare.core.model.machine import Machine
from tare.core.report.document import Document
from tare.gui.kit import numbers
from tare.gui.kit.cards import Banner, Card, EmptyState
from tare.gui.kit.dialogs import Dialog, choose_files, confirm
from tare.gui.kit.jobs import Job, JobBar
from tare.gui.kit.layout import column, holding, row, scrolling
from tare.gui.kit.text import CodeView, Label, button
from tare.gui.pages.experiments.parts import (
    BESIDE_SCROLL_BAR,
    FILTERS,
    PasteDialog,
    failures_in,
    menu_button,
    with_problems,
)
from tare.gui.pages.experiments.report_results import ReportResults


class SelfReports(QWidget):
    changed = Signal()

    def __init__(self, machine: Machine, results: ReportResults) -> None:
        super().__init__()
        self._machine, self._store = machine, Store(machine)
        self.analysis, self.results = Analysis([]), results
        results.remove_asked.connect(self._remove)
        self.said, self.progress = Banner(closable=True), JobBar()
        sources = (("Search Cursor's transcripts", self.search), ("Import files…", self.choose), ("Paste…", self.paste))
        clear_all = button("Remove all…", self._ask_to_clear)
        self.tools = holding(
            row(button("The prompt…", self.show_prompt), menu_button("Add reports", *sources), clear_all)
        )
        steps = EmptyState(
            "Let Cursor's agents report what they spent",
            f"Cursor's transcripts hold no token counts. Add a short prompt to each task, and the agent ends with an "
            f"{HEADING} block. Tare finds those blocks and sets the runs side by side.",
            button("Get the prompt", self.show_prompt, "primary"),
            button("Search transcripts", self.search),
            button("Import…", self.choose),
            button("Paste…", self.paste),
            icon="experiments",
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(Card((steps, 1)))
        self._stack.addWidget(scrolling(column(results, margins=BESIDE_SCROLL_BAR)))
        self.setLayout(column(self.said, self.progress, (self._stack, 1)))
        try:
            self._show(self._store.reports())
        except TareError as error:
            self._show([])
            self.said.set(str(error), "danger")

    @property
    def has_runs(self) -> bool:
        return bool(self.analysis.runs)

    @property
    def empty(self) -> bool:
        return not self.has_runs

    def document(self) -> Document:
        return document.document(self.analysis)

    def show_prompt(self) -> Dialog:
        text = "Put this at the end of each task, or of each subagent's task. Use one task_id for every model."
        prompt, copied = CodeView(PROMPT, "The prompt"), Label("", tone="good")
        prompt.setMinimumHeight(380)
        dialog = Dialog(self, "The prompt for a self-report", text, prompt, width=680)

        def copy() -> None:
            QGuiApplication.clipboard().setText(PROMPT)
            copied.setText("Copied.")

        dialog.footer.insertWidget(0, copied)
        dialog.add_buttons("Copy", copy)
        dialog.dismiss.setText("Close")
        dialog.open()
        return dialog

    def search(self) -> None:
        machine = self._machine
        job = Job(self, lambda progress: transcripts.search(machine, progress), lambda found: self._searched(*found))
        self.progress.follow(job, "Searching Cursor's transcripts")

    def choose(self) -> None:
        choose_files(self, "Import self-reports", FILTERS, self.import_files)

    def import_files(self, paths: Sequence[Path]) -> None:
        def take(found: Found) -> None:
            with failures_in(self.said):
                self._take(found)

        job = Job(self, lambda _: read_files(paths), take, lambda message: self.said.set(message, "danger"))
        self.progress.follow(job, "Reading")

    def paste(self) -> PasteDialog:
        text = "Paste agents' answers, however many. Tare finds the blocks in them."
        dialog = PasteDialog(self, "Paste self-reports", text, f"{HEADING}  task_id: T1  …", self._take)
        dialog.open()
        return dialog

    def _take(self, found: Found) -> None:
        if not found.reports:
            raise TareError("These are A/B runs, not self-reports. Add them under A/B on tasks.")
        self._add(found.reports, found.problems)

    def _searched(self, reports: list[SelfReport], problems: list[Problem]) -> None:
        if not (reports or problems):
            self.said.set(f"No transcript of Cursor's has an {HEADING} block. Run a task with the prompt first.")
            return
        with failures_in(self.said):
            self._add(reports, problems)

    def _add(self, reports: Sequence[SelfReport], problems: Sequence[Problem]) -> None:
        before = self._store.reports()
        after = transcripts.merged(before, reports)
        self._keep(after)
        added = len(after) - len(before)
        sentence = f"Added {numbers.plural(added, 'run')}." if added else "There were no new runs."
        self.said.set(*with_problems(sentence, problems))

    def _keep(self, reports: Sequence[SelfReport]) -> None:
        self._store.save_reports(reports)
        self._show(reports)

    def _remove(self, gone: list[int]) -> None:
        with failures_in(self.said):
            self._keep([run for position, run in enumerate(self.analysis.runs) if position not in gone])

    def _ask_to_clear(self) -> None:
        def clear() -> None:
            with failures_in(self.said):
                self._keep([])
                self.said.set("")

        confirm(
            self, "Remove all self-reports?", "The files and transcripts that they came from stay.", "Remove", clear
        )

    def _show(self, reports: Sequence[SelfReport]) -> None:
        self.analysis = Analysis(reports)
        self._stack.setCurrentIndex(bool(reports))
        self.changed.emit()
        if reports:
            self.results.set_analysis(self.analysis)
