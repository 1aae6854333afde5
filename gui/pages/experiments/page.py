"""A/B experiments and Cursor's self-reports, one tab each."""

from collections.abc import Sequence

from PySide6.QtWidgets import QStackedWidget, QTabBar

from tare.core.experiments.store import from_text
from tare.core.report.document import Section
from tare.gui.kit.export import export_document
from tare.gui.kit.layout import PAGE_MARGINS, STRETCH, clear, column, holding, row
from tare.gui.kit.page import SEARCH, Page
from tare.gui.kit.steps import Steps
from tare.gui.kit.text import button
from tare.gui.pages.experiments.arms import Experiments
from tare.gui.pages.experiments.report_results import ReportResults
from tare.gui.pages.experiments.reports import SelfReports
from tare.gui.pages.experiments.results import Results


class ExperimentsPage(Page):
    needs_scan = False

    def assemble(self) -> Steps:
        self._frame = column()
        self.setLayout(self._frame)
        yield from self._build()
        self.refresh_on(self.session.opened)

    def refresh(self) -> None:
        # The demo has a home of its own, and what is saved there is deleted with it.
        if self.session.machine != self._machine:
            clear(self._frame)
            for _ in self._build():
                pass

    def reveal(self, subject: str) -> None:
        """`subject` is a new experiment, from `opening.try_in_experiment`."""
        if subject != SEARCH:
            self.tabs.setCurrentIndex(0)
            self.experiments.edit_draft(from_text(subject))

    def report_sections(self) -> Sequence[Section]:
        return self.experiments.report_sections() if self.session.machine == self._machine else ()

    def _build(self) -> Steps:
        session = self.session
        self._machine = session.machine
        results = Results()
        yield
        self.experiments = Experiments(session, results)
        yield
        report_results = ReportResults()
        yield
        self.reports = SelfReports(self._machine, report_results)
        yield
        self._halves: tuple[Experiments | SelfReports, ...] = (self.experiments, self.reports)
        self.tabs, self._stack = QTabBar(), QStackedWidget()
        self.tabs.setAccessibleName("Kind of experiment")
        self.tabs.setExpanding(False)
        for title in ("A/B on tasks", "Cursor self-reports"):
            self.tabs.addTab(title)
        self.experiments.changed.connect(self._follow)
        self.reports.changed.connect(self._follow)
        self.export = button("Export…", self._export, icon="export")
        for half in self._halves:
            half.tools.hide()  # Both together would widen the window.
        bar = row(self.tabs, STRETCH, *(half.tools for half in self._halves), self.export)
        self._frame.addWidget(holding(column(bar, (self._stack, 1), margins=PAGE_MARGINS)))
        for half in self._halves:
            yield
            self._stack.addWidget(half)
        self.tabs.currentChanged.connect(self._follow)
        in_cursor = session.host is not None and session.host.id == "cursor"
        self.tabs.setCurrentIndex(self.experiments.empty and (in_cursor or not self.reports.empty))
        self._follow()

    def _follow(self) -> None:
        current = self._halves[self.tabs.currentIndex()]
        self._stack.setCurrentWidget(current)
        for half in self._halves:
            half.tools.setVisible(half is current and not half.empty)
        self.export.setVisible(not current.empty)
        self.export.setEnabled(current.has_runs)

    def _export(self) -> None:
        half = self._halves[self.tabs.currentIndex()]
        document = half.document()
        name = "tare-experiment" if half is self.experiments else "tare-self-reports"
        export_document(self, self.session, name, lambda: document)


PAGE = ExperimentsPage
