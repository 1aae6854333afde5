"""All of the window to the right of the sidebar: the pickers, the open page and the pending changes."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedWidget, QWidget

from tare.core.hosts.protocol import Host
from tare.core.model.machine import Setup
from tare.core.presenting.opening import first_setup
from tare.gui.kit import dialogs, numbers
from tare.gui.kit.cards import EmptyState
from tare.gui.kit.jobs import Job
from tare.gui.kit.layout import STRETCH, column, row
from tare.gui.kit.page import Page
from tare.gui.kit.text import button
from tare.gui.launch import Request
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
        self.pickers = Pickers(session, self.open)
        self.pending = PendingBar(session)
        self._stack = QStackedWidget()
        self._retry = button("Look again", self.look_again)
        self._demo = button("Try the demo", self.open_demo, "primary")
        self.placeholder = EmptyState("", "", self._demo, self._retry, icon="baseline")
        self._stack.addWidget(self.placeholder)
        self.toast = Toast(self._stack)
        self.tools = row()
        if find_spec("tare.gui.profiles") and find_spec("tare.gui.profiles.button"):
            self.tools.addWidget(import_module("tare.gui.profiles.button").ProfileButton(session))
        top = row(self.pickers, STRETCH, self.tools, margins=(16, 12, 16, 12))
        self.setLayout(column(top, (self._stack, 1), self.pending, gap=0))
        window.sidebar.chosen.connect(self.show_page)
        session.page_wanted.connect(self.show_page)
        session.noticed.connect(self.toast.say)
        session.exported.connect(self._exported)
        session.opened.connect(self._show)
        session.planned.connect(self._show)

    @property
    def has_pending(self) -> bool:
        return bool(self.session.plan and self.session.plan.intents)

    def start(self, request: Request) -> None:
        self.show_page("baseline")
        self._find(request)

    def look_again(self) -> None:
        self.session.refresh() if self.session.host else self._find(Request())

    def open(self, host: Host | None, setup: Setup) -> None:
        session = self.session
        if (host, setup.project) == (session.host, session.setup.project):
            session.open(host, setup)
        else:
            self.after_discarding("Discard and open", lambda: session.open(host, setup))

    def open_demo(self) -> None:
        pass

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
