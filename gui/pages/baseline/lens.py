"""Whose request the page shows: the main conversation's, or a subagent's."""

from PySide6.QtCore import QObject, Signal

from tare.core.changes.plan import Plan
from tare.core.formats.secrets import mask
from tare.core.presenting.bill import MAIN
from tare.core.presenting.details import as_seen_by
from tare.core.presenting.outline import Outline, outline
from tare.gui.kit.jobs import Latest
from tare.gui.pickers import Picker
from tare.gui.session import Session


class Lens(QObject):
    """A subagent's figures follow a moment after the session's. `agent` changes only together with them."""

    changed = Signal()

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self.agent = self._wanted = MAIN
        self._seen: tuple[Plan, Outline] | None = None
        self._job = Latest(self)
        self.picker = Picker(
            "Whose request", "Each subagent resends a baseline of its own with every call", self.choose
        )
        self.picker.setProperty("role", "inline")
        session.opened.connect(lambda: self.choose(MAIN))
        session.scanned.connect(self._offer)
        session.planned.connect(self._weigh)
        self._offer()

    @property
    def seen(self) -> tuple[Plan, Outline]:
        assert self._session.plan
        return self._seen or (self._session.plan, self._session.outline)

    def choose(self, agent: str) -> None:
        self._wanted = agent
        self._job.drop()
        if agent:
            self._weigh()
        elif self.agent:
            self._take(None)

    def _offer(self) -> None:
        host, baseline = self._session.host, self._session.baseline
        names = host.subagents(baseline) if host and baseline else ()
        agents = [(f"Subagent {mask(name)}", name) for name in dict.fromkeys((*names, self.agent)) if name]
        self.picker.offer([("Main conversation", MAIN), *agents], self.agent)
        if self.picker.parentWidget() or not agents:
            self.picker.setVisible(bool(agents))

    def _weigh(self) -> None:
        session, agent, last = self._session, self._wanted, self._seen and self._seen[1]
        if not (agent and (bench := session.bench) and (plan := session.plan)):
            return

        def work(_: object) -> tuple[Plan, Outline]:
            seen = as_seen_by(bench, plan, agent)
            return seen, outline(seen.before, seen.after, bench.host.title, last)

        self._job.start(work, self._take, self._fail, session.backlog)

    def _take(self, seen: tuple[Plan, Outline] | None) -> None:
        self.agent, self._seen = self._wanted, seen
        self._offer()
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self._session.notify(message)
        self.choose(MAIN)
