"""The status, worked out in the background for whatever shows it."""

from PySide6.QtCore import QObject, Signal

from tare.core.history.history import History
from tare.core.status.summary import Status, status_of
from tare.gui.kit.jobs import Latest
from tare.gui.session import Session


class StatusFeed(QObject):
    """`status` is None until the files and the history have been read."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.status: Status | None = None
        self._session = session
        self._job = Latest(self)
        self._asked: object = None
        session.opened.connect(self._forget)
        session.projected.connect(self._ask)
        self._ask()

    @classmethod
    def of(cls, session: Session) -> "StatusFeed":
        return session.findChild(cls) or cls(session)

    @property
    def history(self) -> History | None:
        """None while it is being read. One that cannot be read is empty."""
        feed, host = self._session.history, self._session.host
        return feed.history or (History(host.id) if feed.error and host else None)

    def _forget(self) -> None:
        self._job.drop()
        self._asked = None
        self._take(None)

    def _ask(self) -> None:
        session, history = self._session, self.history
        if not (bench := session.bench) or not session.plan or history is None:
            return
        if (asked := (session.plan.base, session.history.history)) != self._asked:
            self._asked = asked
            self._job.start(lambda _: status_of(bench, history), self._take, session.warn, session.backlog)

    def _take(self, status: Status | None) -> None:
        self.status = status
        self.changed.emit()
