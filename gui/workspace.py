"""All of the window to the right of the sidebar: the pickers, the open page and the pending changes."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedWidget, QWidget

from tare.core.changes.journal import Entry, Status
from tare.core.hosts.protocol import Host
from tare.core.model.machine import Setup
from tare.core.model.progress import Progress
from tare.core.presenting.opening import first_setup
from tare.gui import actions
from tare.gui.kit import dialogs, numbers
from tare.gui.kit.cards import Card, EmptyState
from tare.gui.kit.jobs import Job
from tare.gui.kit.layout import STRETCH, column, row
from tare.gui.kit.page import Page
from tare.gui.kit.text import Label, button
from tare.gui.launch import Request
from tare.gui.menus import fill_menus
from tare.gui.pages import load_page
from tare.gui.pending import PendingBar
from tare.gui.pickers import Pickers
from tare.gui.session import Session
from tare.gui.toast import Toast

if TYPE_CHECKING:
    from tare.gui.window import MainWindow


class Workspace(QWidget):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__()
        self._window = window
        self.session = session = Session(Setup(window.machine, window.machine.home), self)
        self.pages: dict[str, Page] = {}
        self._wanted, self._subject = "baseline", ""
        self._looked = False
        self._demo_folder: TemporaryDirectory[str] | None = None
        self.pickers = Pickers(session, self.open)
        self.pending = PendingBar(session)
        self._stack = QStackedWidget()
        self._retry = button("Look again", self.look_again)
        self._demo = button("Try the demo", self.open_demo, "primary")
        self.placeholder = EmptyState("", "", self._demo, self._retry, icon="baseline")
        self._stack.addWidget(self.placeholder)
        self.toast = Toast(self, self._stack)
        self.tools = row()
        if find_spec("tare.gui.profiles") and find_spec("tare.gui.profiles.button"):
            self.tools.addWidget(import_module("tare.gui.profiles.button").ProfileButton(session))
        self.export = button("Export report", self.export_report, icon="export")
        self.tools.addWidget(self.export)
        self._demo_note = Label("This is a sample setup in a temporary folder.", "caption", wrap=True)
        self.leave = button("Leave the demo", self._leave_demo, "inline")
        self._demo_box = Card(
            Label("Demo", "pill", tone="info"), self._demo_note, row(self.leave, STRETCH), gap=4, margins=10
        )
        window.sidebar.footer.addWidget(self._demo_box)
        self._demo_box.hide()
        top = row(self.pickers, STRETCH, self.tools, margins=(16, 12, 16, 12))
        self.setLayout(column(top, (self._stack, 1), self.pending, gap=0))
        window.sidebar.chosen.connect(self.show_page)
        session.page_wanted.connect(self.show_page)
        session.noticed.connect(self.toast.say)
        session.exported.connect(self._exported)
        session.applied.connect(self._applied)
        session.review_wanted.connect(lambda: actions.review(self, session))
        session.setup_wanted.connect(self._go_to)
        session.opened.connect(self.toast.hide)
        session.opened.connect(self._show)
        session.planned.connect(self._show)
        fill_menus(window, self)

    @property
    def in_demo(self) -> bool:
        return self.session.machine != self._window.machine

    @property
    def has_pending(self) -> bool:
        return bool(self.session.plan and self.session.plan.intents)

    def start(self, request: Request) -> None:
        self.show_page("baseline")
        self._start_demo(request) if request.demo else self._find(request)

    def look_again(self) -> None:
        if self.session.host:
            self.session.refresh()
            self.session.history.reload()
        else:
            self._find(Request())

    def open(self, host: Host | None, setup: Setup) -> None:
        session = self.session
        if (host, setup.project) == (session.host, session.setup.project):
            session.open(host, setup)
        else:
            self.after_discarding("Discard and open", lambda: session.open(host, setup))

    def open_demo(self) -> None:
        self.after_discarding("Discard and open", lambda: self._start_demo(Request()))

    def export_report(self) -> None:
        actions.report(self, self.session, self.pages)

    def after_discarding(self, action: str, then: Callable[[], object]) -> None:
        if self.session.plan and self.has_pending:
            title = f"Discard {numbers.plural(len(self.session.plan.intents), 'pending change')}?"
            dialogs.confirm(self, title, "What you have ticked has not been applied.", action, then)
        else:
            then()

    def show_page(self, name: str, subject: str = "") -> None:
        self._wanted, self._subject = name, subject
        self._window.sidebar.mark(name)
        if name in self.pages:
            self._show()
        else:
            Job(self, lambda _: load_page(name), lambda kind: self._add_page(name, kind))

    def shut_down(self) -> None:
        self.session.close()
        if self._demo_folder:
            self._demo_folder.cleanup()

    def _start_demo(self, request: Request) -> None:
        if self._demo_folder:
            self._demo_folder.cleanup()
        self._demo_folder = TemporaryDirectory(prefix="tare-demo-", ignore_cleanup_errors=True)
        folder = Path(self._demo_folder.name).resolve()

        def lay_out(progress: Progress) -> tuple[Host | None, Setup]:
            from tare.core.demo import lay_out_demo

            setup = lay_out_demo(folder)
            return first_setup(setup.machine, request.host, setup.project, request.model, request.mode)

        self._looked = False
        self.session.open(None, self.session.setup)
        Job(self, lay_out, self._found)

    def _leave_demo(self) -> None:
        self._find(Request())

    def _go_to(self, host: Host, setup: Setup) -> None:
        self.open(host, setup)
        self.show_page("baseline")

    def _applied(self, entry: Entry) -> None:
        undo = "Call off" if entry.status is Status.WAITING else "Undo"
        self.toast.say(actions.outcome(entry), "good", undo, lambda: actions.revert(self.session, entry))

    def _find(self, request: Request) -> None:
        asked = (self._window.machine, request.host, request.project, request.model, request.mode)
        Job(self, lambda _: first_setup(*asked), self._found)

    def _found(self, found: tuple[Host | None, Setup]) -> None:
        self._looked = True
        self.session.open(*found)

    def _add_page(self, name: str, kind: type[Page]) -> None:
        if name not in self.pages:
            self.pages[name] = kind(self.session)
            self._stack.addWidget(self.pages[name])
        self._show()

    def _show(self) -> None:
        session, page = self.session, self.pages.get(self._wanted)
        ready = page is not None and (session.plan is not None or (self._looked and not page.needs_scan))
        self.pending.setVisible(self.has_pending or (ready and self._wanted == "baseline"))
        self._demo_box.setVisible(self.in_demo)
        for index in range(self.tools.count()):
            if (item := self.tools.itemAt(index)) and (tool := item.widget()):
                tool.setVisible(session.host is not None)
        self.export.setEnabled(session.plan is not None)
        if page and ready:
            self._stack.setCurrentWidget(page)
            subject, self._subject = self._subject, ""
            if subject:
                page.reveal(subject)
        elif session.plan is None:
            self._show_placeholder()

    def _show_placeholder(self) -> None:
        session = self.session
        no_host = self._looked and session.host is None
        if no_host:
            text = (
                "Tare looks for Claude Code, Cursor, Claude Desktop, Codex and Gemini CLI, and none of them has been "
                "used in this home folder. The demo shows what Tare does, on a sample setup in a temporary folder."
            )
            self.placeholder.set("No coding agent found", text)
        elif session.error:
            self.placeholder.set("This setup could not be weighed", session.error)
        else:
            self.placeholder.set("Weighing…", "The first look at a setup takes a few seconds.")
        self._demo.setVisible(no_host)
        self._retry.setVisible(no_host or bool(session.error))
        self._stack.setCurrentWidget(self.placeholder)

    def _exported(self, path: Path) -> None:
        self.toast.say(f"Saved {path.name}.", "good", "Open", lambda: dialogs.open_outside(path))
