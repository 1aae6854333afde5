"""What fills the window: the list of pages, the pickers, the open page and the pending changes."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QStackedWidget, QWidget

from tare.core.changes.journal import Entry, Status
from tare.core.hosts.protocol import Host
from tare.core.model.machine import Setup
from tare.core.model.progress import Progress
from tare.core.presenting.choosing import saving_words
from tare.core.presenting.opening import first_setup
from tare.gui import actions
from tare.gui.demo import DemoFolder, demo_note
from tare.gui.frame import Frame
from tare.gui.kit import dialogs, icons, numbers, steps
from tare.gui.kit.jobs import Job
from tare.gui.kit.layout import STRETCH, Island, column, holding, row
from tare.gui.kit.page import Page
from tare.gui.kit.steps import Steps
from tare.gui.kit.text import button
from tare.gui.pages import PAGES, load_page
from tare.gui.pages.baseline.page import BaselinePage
from tare.gui.pending import PendingBar
from tare.gui.pickers import Pickers
from tare.gui.placeholder import Placeholder
from tare.gui.profiles.button import ProfileButton
from tare.gui.request import Request
from tare.gui.session import Session
from tare.gui.sidebar import Sidebar
from tare.gui.toast import Toast


class _PageStack(QStackedWidget):
    def hasHeightForWidth(self) -> bool:
        return False  # Qt would wrap the text of every hidden page again at each change of layout.


class Workspace(QWidget):
    def __init__(self, window: Frame) -> None:
        super().__init__(window)
        self._machine = window.machine
        self.session = Session(Setup(window.machine, window.machine.home), self)
        self.pages: dict[str, Page] = {}
        self._wanted, self._subject = "baseline", ""
        self._looked = False
        self._demo = DemoFolder()
        self._coming = {"baseline"}
        self._warm: dict[Page, bool] = {}

    @property
    def in_demo(self) -> bool:
        return self.session.machine != self._machine

    @property
    def has_pending(self) -> bool:
        return bool(self.session.plan and self.session.plan.intents)

    def start(self, window: Frame, request: Request) -> None:
        steps.run(self, self._assemble(window, request))

    def look_again(self) -> None:
        if self.session.host:
            self.session.refresh()
            self.session.history.reload()
        elif self._looked:
            self._find(Request())

    def open(self, host: Host | None, setup: Setup) -> None:
        session = self.session
        if (host, setup.project) == (session.host, session.setup.project):
            session.open(host, setup)
        else:
            self.after_discarding("Discard and open", lambda: session.open(host, setup))

    def open_demo(self) -> None:
        if self._looked:
            self.after_discarding("Discard and open", lambda: self._find(Request(demo=True)))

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
        self.sidebar.mark(name)
        if name in self.pages:
            self._show()
        elif name not in self._coming:
            self._coming.add(name)
            Job(self, lambda _: load_page(name), lambda kind: steps.run(self, self._add_page(name, kind)))

    def shut_down(self) -> None:
        self.session.close()
        self._demo.remove()

    def _assemble(self, window: Frame, request: Request) -> Steps:
        session = self.session
        self._demo_note = demo_note(lambda: self._find(Request()))
        self.sidebar = Sidebar(PAGES, self._demo_note)
        yield
        self.pickers, self.pending = Pickers(session, self.open), PendingBar(session)
        yield
        self.export = button("Export report", self.export_report, icon="export")
        self._tools = holding(row(ProfileButton(session), self.export))
        self._placeholder, self._stack = Placeholder(self.open_demo, self.look_again), _PageStack()
        self._stack.addWidget(self._placeholder)
        yield
        top = row(self.pickers, STRETCH, self._tools, margins=(16, 12, 16, 12))
        self._foot = Island(self.pending)
        self.setLayout(row(self.sidebar, (column(top, (self._stack, 1), self._foot, gap=0), 1), gap=0))
        self.toast = Toast(self, self._stack)
        yield from steps.polishing(self)
        window.setWindowIcon(icons.app_icon())
        self._connect()
        self.sidebar.mark(self._wanted)
        self._show()
        window.setCentralWidget(self)
        window.filled.emit()
        self.show()
        yield from steps.pause()
        yield from self._add_page("baseline", BaselinePage)
        self._find(request)

    def _connect(self) -> None:
        session = self.session
        self.sidebar.chosen.connect(self.show_page)
        self.sidebar.chosen.connect(self.toast.hide)
        session.page_wanted.connect(self.show_page)
        session.setup_wanted.connect(self._go_to)
        session.review_wanted.connect(lambda: actions.review(self, session))
        session.noticed.connect(self.toast.say)
        session.exported.connect(self._exported)
        session.applied.connect(self._applied)
        session.opened.connect(self.toast.hide)
        session.opened.connect(self._show)
        # The focus falls to the sidebar's first entry when a control that had it is disabled.
        session.opened.connect(lambda: self.sidebar.mark(self._wanted))
        session.planned.connect(self._show)

    def _find(self, request: Request) -> None:
        def work(progress: Progress) -> tuple[Host | None, Setup]:
            sample = self._demo.lay_out() if request.demo else None
            machine, project = (sample.machine, sample.project) if sample else (self._machine, request.project)
            return first_setup(machine, request.host, project, request.model, request.mode)

        self._looked = False
        self.session.open(None, Setup(self._machine, self._machine.home))
        Job(self, work, self._found)

    def _found(self, found: tuple[Host | None, Setup]) -> None:
        self._looked = True
        self.session.open(*found)

    def _go_to(self, host: Host, setup: Setup) -> None:
        self.open(host, setup)
        self.show_page("baseline")

    def _add_page(self, name: str, kind: type[Page]) -> Steps:
        page = kind(self.session)
        yield
        self._stack.addWidget(page)
        yield from page.assemble()
        yield from steps.polishing(page)
        self.pages[name] = page
        self._show()

    def _bring_in(self, page: Page) -> Steps:
        yield from page.warm_up(self._stack.size())
        self._warm[page] = True
        self._show()
        yield from steps.pause()

    def _show(self) -> None:
        session, page = self.session, self.pages.get(self._wanted)
        ready = page is not None and (session.plan is not None or (self._looked and not page.needs_scan))
        self._foot.setVisible(self.has_pending or (ready and self._wanted in ("baseline", "advice")))
        self._demo_note.setVisible(self.in_demo)
        self._tools.setVisible(session.host is not None)
        self.export.setEnabled(session.plan is not None)
        if page and ready and page not in self._warm:
            self._warm[page] = False
            steps.run(page, self._bring_in(page))
        elif page and ready and self._warm[page]:
            self._stack.setCurrentWidget(page)
            subject, self._subject = self._subject, ""
            if subject:
                page.reveal(subject)
        elif session.plan is None:
            self._placeholder.explain(self._looked and session.host is None, session.error)
            self._stack.setCurrentWidget(self._placeholder)

    def _applied(self, entry: Entry) -> None:
        said = actions.outcome(entry, saving_words(self.session.last_saving, self.session.lead))
        undo = "Call off" if entry.status is Status.WAITING else "Undo"
        self.toast.say(said, "good", undo, lambda: actions.revert(self.session, entry))

    def _exported(self, path: Path) -> None:
        self.toast.say(f"Saved {path.name}.", "good", "Open", lambda: dialogs.open_outside(path))
