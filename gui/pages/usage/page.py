"""The page itself: which history is shown, in which tab."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QStackedWidget, QTabBar

from tare.core.history.compaction import REPLAYED_HOSTS, study
from tare.core.history.cursor_csv import load_cursor_csv
from tare.core.history.history import History, reader_of
from tare.core.history.usage import Choice, Usage, applied_changes
from tare.core.model.activity import Origin
from tare.core.report.document import Document, Section
from tare.core.report.usage import usage_document
from tare.gui.kit import steps
from tare.gui.kit.cards import Banner, EmptyState
from tare.gui.kit.dialogs import choose_files
from tare.gui.kit.export import export_document
from tare.gui.kit.jobs import Job, JobBar
from tare.gui.kit.layout import PAGE_MARGINS, STRETCH, column, row
from tare.gui.kit.page import Page
from tare.gui.kit.steps import Steps
from tare.gui.kit.text import button
from tare.gui.pages.usage.causes import CausesTab
from tare.gui.pages.usage.compaction import CompactionTab
from tare.gui.pages.usage.context import ContextTab
from tare.gui.pages.usage.parts import Tab, picker
from tare.gui.pages.usage.periods import PeriodsTab
from tare.gui.pages.usage.summary import SummaryTab

_RUNS = {"All runs": "", "Interactive": "interactive", "Headless": "headless", "Subagents": "subagent"}
_DAYS = {"All time": 0, "Last 7 days": 7, "Last 30 days": 30, "Last 90 days": 90}
_NO_TOKENS = (
    "Cursor does not keep what each call used on this computer. For that, export the usage CSV from its dashboard."
)


class UsagePage(Page):
    needs_scan = False

    def assemble(self) -> Steps:
        session = self.session
        self.usage: Usage | None = None
        self._export: tuple[Path, History] | None = None
        self._job: Job | None = None
        self.causes = CausesTab(session)
        yield
        self.summary = SummaryTab()
        yield
        self.periods = PeriodsTab()
        yield
        self.context = ContextTab()
        yield
        self.compaction = CompactionTab(session)
        yield
        self._pages: list[Tab] = [self.causes, self.summary, self.context, self.compaction, self.periods]
        self.empty, self.tabs, self._stack = EmptyState("", icon="usage"), QTabBar(), QStackedWidget()
        for title in ("Causes", "Totals", "Context", "Compaction", "Two periods"):
            self.tabs.addTab(title)
        self.tabs.setAccessibleName("Views of usage")
        self.tabs.setDrawBase(False)
        self.tabs.currentChanged.connect(lambda _: self._show())
        self.projects = picker("Projects", {"All projects": False, "This project": True}, self.refresh)
        self.runs, self.days = picker("Kind of run", _RUNS, self.refresh), picker("Days", _DAYS, self.refresh)
        self._export_button = button("Export", self._export_report, icon="export", hint="Save this page as a report")
        feed, self._bar = session.history, JobBar()
        self._trouble = Banner("", "warning", button("Read again", feed.reload, "link"))
        self._csv_button = button("Open a usage CSV…", self._choose_csv, "link")
        self._back_button = button("Back to transcripts", lambda: self._take_csv(None), "link")
        self._csv = Banner("", "info", self._back_button, self._csv_button)
        top = row(self.tabs, STRETCH, self.projects, self.runs, self.days, self.causes.weeks, self._export_button)
        self.setLayout(column(top, self._bar, self._trouble, self._csv, (self._stack, 1), margins=PAGE_MARGINS))
        for widget in (self.empty, *self._pages):
            yield
            self._stack.addWidget(widget)
        feed.started.connect(self._follow)
        if feed.job and feed.reading:
            self._follow(feed.job)
        session.opened.connect(lambda: self._take_csv(None))
        self.refresh_on(feed.changed, session.scanned)

    def refresh(self) -> None:
        session, feed = self.session, self.session.history
        history = self._export[1] if self._export else feed.history
        unread = feed.history and feed.history.unread and not self._export
        self._trouble.set(feed.error or (" ".join(history.problems) if history and unread else ""), "warning")
        is_cursor = bool(session.host and session.host.id == "cursor")
        self._csv.set(f"Showing {self._export[0].name}." if self._export else _NO_TOKENS * is_cursor)
        self._back_button.setVisible(bool(self._export))
        self.projects.setVisible(not self._export)
        if self._job:
            self._job.cancel()
        if history is None:
            self._take(None)
            return
        days, run = self.days.currentData(), self.runs.currentData()
        choice = Choice(
            since=Choice.start_of_last(days) if days else None,
            project=session.setup.project if self.projects.currentData() and not self._export else None,
            origins=(Origin(run),) if run else (),
        )
        machine = session.machine

        def work(progress: object) -> Usage:
            usage = Usage(history, choice, applied_changes(machine))
            _ = usage.sized, usage.history.totals  # Summed here, and not on the GUI thread.
            return usage

        self._job = Job(self, work, self._take)

    def report_sections(self) -> Sequence[Section]:
        """Of the open project alone, whichever the page shows: a report is sent to others."""
        if not (self.usage and (host := self.session.host)):
            return ()
        project = self.session.setup.project if host.has_projects else None
        own = Usage(self.usage.whole, replace(self.usage.choice, project=project))
        return usage_document(own, host.title).sections if own.history.span else ()

    def _follow(self, job: Job) -> None:
        self._bar.follow(job, "Reading transcripts…")

    def _take(self, usage: Usage | None) -> None:
        self.usage = usage
        for control in (self.tabs, self.projects, self.runs, self.days, self.causes.weeks):
            control.setEnabled(bool(usage and usage.whole.span))
        self._export_button.setEnabled(bool(usage and usage.history.span))
        self._show()

    def _show(self) -> None:
        usage, tab = self.usage, self._pages[self.tabs.currentIndex()]
        has_own_days = tab in (self.causes, self.periods)
        self.days.setVisible(not has_own_days)
        self.causes.weeks.setVisible(tab is self.causes and bool(usage and usage.any_day.totals.counted))
        if not (usage and (usage.any_day if has_own_days else usage.history).span):
            self.empty.set(*self._why_empty())
            self._stack.setCurrentWidget(self.empty)
        elif tab is self._stack.currentWidget():
            tab.show_usage(usage)
        else:
            steps.run(self, self._bringing_in(tab, usage))

    def _bringing_in(self, tab: Tab, usage: Usage) -> Steps:
        """Filled out of sight: filling, laying out and painting in one go would hold the window."""

        def is_wanted() -> bool:
            return usage is self.usage and tab is self._pages[self.tabs.currentIndex()]

        if is_wanted():
            tab.resize(self._stack.size())
            tab.show_usage(usage)
            yield from steps.laying_out(tab)
        if is_wanted():
            self._stack.setCurrentWidget(tab)

    def _why_empty(self) -> tuple[str, str]:
        host, usage = self.session.host, self.usage
        if host is None:
            return "No history here", "No coding agent was found. File > Try the demo shows this page on a sample."
        if reader_of(host.id) is None:
            return "No history here", f"{host.title} keeps no transcripts on this computer."
        if usage is None and self.session.history.error:
            return "History could not be read", "The message above says why."
        if usage is None:
            return "Reading your history", "Tare keeps counts and names only, never what you or the agent wrote."
        if usage.whole.span:
            return "Nothing matches", f"History covers {usage.whole.span}. Choose more projects, runs or days above."
        return "No history yet", f"Once you have worked with {host.title}, this page shows where your tokens go."

    def _choose_csv(self) -> None:
        machine = self.session.machine

        def load(paths: list[Path]) -> None:
            Job(self, lambda _: (paths[0], load_cursor_csv(machine, paths[0])), self._take_csv)

        choose_files(self, "Open Cursor's usage export", "Usage exports (*.csv *.tsv *.txt);;All files (*)", load)

    def _take_csv(self, export: tuple[Path, History] | None) -> None:
        if export or self._export:
            self._export = export
            self.refresh()

    def _export_report(self) -> None:
        export_document(self, self.session, "tare-usage", self._document(replay=True))

    def _document(self, replay: bool) -> Callable[[], Document]:
        """Reads the widgets now, so that the report can be built on another thread."""
        usage, host = self.usage, self.session.host
        assert usage and host
        periods = self.periods.periods if self.periods.usage else None
        chosen = self.context.conversation if self.context.conversation in usage.sized else None
        windows = self.compaction.windows() if replay and usage.history.host in REPLAYED_HOSTS else None
        return lambda: usage_document(usage, host.title, windows and study(usage.history, *windows), periods, chosen)


PAGE = UsagePage
