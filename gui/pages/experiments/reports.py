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
from tare.gui.kit.cards import Banner, Card, EmptyState, Tile
from tare.gui.kit.chart import ChartView
from tare.gui.kit.dialogs import Dialog, choose_files, confirm
from tare.gui.kit.jobs import Job, JobBar
from tare.gui.kit.layout import GAP, STRETCH, column, holding, row, scrolling
from tare.gui.kit.text import CodeView, Label, button
from tare.gui.pages.experiments.parts import (
    BESIDE_SCROLL_BAR,
    FILTERS,
    Notes,
    PasteDialog,
    Sheet,
    chart_height,
    failures_in,
    menu_button,
    with_problems,
)

_STRETCHED = {"Runs": (1,), "Pairs": (1, 2), "Families": (0,), "Rankings": (1, 2, 3, 4)}
_CAPTIONS = {
    "Runs": "Runs that did not finish are listed, and left out of every sum.",
    "Pairs": "Two runs of the same task. These are the figures that compare fairly.",
    "Families": "By the model that answered.",
    "Rankings": "Lowest first. Families are ranked by their mean.",
}


class SelfReports(QWidget):
    changed = Signal()

    def __init__(self, machine: Machine) -> None:
        super().__init__()
        self._machine, self._store = machine, Store(machine)
        self.analysis = Analysis([])
        self.said, self.progress = Banner(closable=True), JobBar()
        sources = (("Search Cursor's transcripts", self.search), ("Import files…", self.choose), ("Paste…", self.paste))
        clear_all = button("Remove all…", self._ask_to_clear)
        self.tools = holding(
            row(button("The prompt…", self.show_prompt), menu_button("Add reports", *sources), clear_all)
        )
        self.tiles = [Tile(figure.label) for figure in document.headlines(self.analysis)]
        self.time, self.tokens, self.notes, self.flags = ChartView(), ChartView(), Notes(), Notes()
        self.sheets = {title: Sheet(title) for title in document.TABLES}
        self.remove = button("Remove selected", self._remove_chosen, "link")
        self._cards = {
            title: Card(sheet, title=title, caption=_CAPTIONS[title], actions=(self.remove,) if title == "Runs" else ())
            for title, sheet in self.sheets.items()
        }
        time_card = Card((self.time, 1), title="Where the time went", caption="In seconds.")
        token_card = Card((self.tokens, 1), title="Tokens", caption="As each agent estimated them.")
        self._charts = holding(row((time_card, 1), (token_card, 1), gap=GAP))
        notes = Card(self.notes, STRETCH, title="Before you rely on this")
        results = column(
            row(*((tile, 1) for tile in self.tiles), gap=GAP),
            self._charts,
            row((notes, 1), (Card(self.flags, STRETCH, title="Figures that do not add up"), 1), gap=GAP),
            *self._cards.values(),
            STRETCH,
            margins=BESIDE_SCROLL_BAR,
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
        self._stack.addWidget(scrolling(results))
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

    def _remove_chosen(self) -> None:
        gone = self.sheets["Runs"].chosen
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
        self.analysis = analysis = Analysis(reports)
        self._stack.setCurrentIndex(bool(reports))
        self.changed.emit()
        if not reports:
            return
        for tile, figure in zip(self.tiles, document.headlines(analysis), strict=True):
            tile.set(figure.value, figure.note)
        self._charts.setVisible(bool(analysis.finished.runs))
        self.time.set_height(chart_height(len(analysis.finished.runs), 25))
        self.time.set_chart(document.time_chart(analysis))
        self.tokens.set_chart(document.token_chart(analysis))
        self.notes.set_notes([("info", warning) for warning in analysis.warnings])
        flags = [("warning", line) for line in document.flag_lines(analysis)]
        self.flags.set_notes(flags or [("good", "Each run's tokens, parts and timestamps agree with each other.")])
        tones = ["danger" if not run.ok else "warning" if run.flags or run.fell_back else "muted" for run in reports]
        for title, make in document.TABLES.items():
            table = make(analysis)
            self._cards[title].setVisible(bool(table.rows))
            self.sheets[title].set_table(table, tones if title == "Runs" else (), _STRETCHED[title])
        self.remove.setEnabled(False)
        self.sheets["Runs"].table.selected.connect(lambda: self.remove.setEnabled(bool(self.sheets["Runs"].chosen)))
