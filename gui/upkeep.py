"""Keeps a session current: scans again when a file changes, and applies a waiting change once its host has closed."""

from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, cast

from PySide6.QtCore import QObject, QTimer

from tare.core.changes.journal import Status
from tare.core.workbench import Workbench
from tare.gui.following import Follower
from tare.gui.kit.jobs import Job

_RESCAN_MS = 300
_WAITING_MS = 2000


class _Session(Protocol):
    """What is needed of the session, which is a `QObject` and owns its upkeep."""

    bench: Workbench | None
    worker: ThreadPoolExecutor
    backlog: ThreadPoolExecutor

    def refresh(self) -> Job | None: ...

    def notify(self, text: str) -> None: ...

    def warn(self, message: str) -> None: ...


class Upkeep(QObject):
    def __init__(self, session: _Session) -> None:
        super().__init__(cast(QObject, session))
        self._session = session
        self._rescan: Job | None = None
        self._follower = Follower(self, _RESCAN_MS)
        self._follower.changed.connect(self._files_changed)
        self._waiting = QTimer(self, interval=_WAITING_MS)
        self._waiting.timeout.connect(self._settle)

    def follow(self, bench: Workbench) -> None:
        """After each scan, since each may look at other files."""

        def work(progress: object) -> tuple[bool, bool]:
            view, journal, setup = bench.view, bench.journal, bench.setup
            listed = {*view.listed, str(journal.folder)}
            self._follower.watcher.follow(view.looked_at, listed, (setup.machine.home, setup.project))
            return bool(journal.with_status(Status.WAITING)), view.is_outdated()

        Job(self, work, lambda found: self._followed(*found), self._session.warn, self._session.backlog)

    def stop(self) -> None:
        self._waiting.stop()
        self._follower.stop()

    def _files_changed(self) -> None:
        if self._rescan and self._rescan.running:
            self._follower.stir()
        elif self._session.bench:
            self._rescan = self._session.refresh()

    def _followed(self, waiting: bool, outdated: bool) -> None:
        if outdated:
            self._follower.stir()
        self._waiting.start() if waiting and self._session.bench else self._waiting.stop()

    def _settle(self) -> None:
        if bench := self._session.bench:
            Job(self, lambda _: bench.settle(), self._settled, self._session.warn, self._session.worker)

    def _settled(self, notices: list[str]) -> None:
        if notices:
            self._session.notify("\n".join(notices))
            self._session.refresh()
