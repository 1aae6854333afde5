"""The open host's history, read in the background and kept up with live transcripts."""

from PySide6.QtCore import QObject, Signal

from tare.core.history.evidence import Evidence
from tare.core.history.history import History, reader_of
from tare.core.model.machine import Machine
from tare.core.model.progress import Progress
from tare.gui.following import Follower
from tare.gui.kit.jobs import Job

_PAUSE_MS = 5000


class HistoryFeed(QObject):
    """`history` and `evidence` are None until the first read ends. A cancelled read gives what was indexed so far."""

    changed = Signal()
    started = Signal(object)
    """With the `Job`, for a `JobBar`. Reads that only keep up with live files are not announced."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.history: History | None = None
        self.evidence: Evidence | None = None
        self.error = ""
        self.job: Job | None = None
        self._source: tuple[Machine, str] | None = None
        self._again = self._paused = False
        self._follower = Follower(self, _PAUSE_MS)
        self._follower.changed.connect(self._keep_up)

    @property
    def reading(self) -> bool:
        return bool(self.job and self.job.running)

    def open(self, source: tuple[Machine, str] | None) -> None:
        """A machine and a host's id. Nothing is read before `reload`."""
        if source != self._source:
            if self.job:
                self.job.cancel()
            self._source, self.job, self.history, self.evidence, self.error = source, None, None, None, ""
            self.changed.emit()

    def reload(self) -> None:
        self._paused = False
        if self._read(True):
            self.started.emit(self.job)

    def stop(self) -> None:
        self._follower.stop()
        self._source = None

    def _keep_up(self) -> None:
        if not self._paused:
            self._read(True)

    def _read(self, new: bool) -> bool:
        self._again = self.reading
        if self._again or self._source is None:
            return False
        (machine, host_id), watcher = self._source, self._follower.watcher

        def work(progress: Progress) -> tuple[History, Evidence]:
            reader = reader_of(host_id)
            files = list(reader.sources(machine)) if reader else []
            folders = {str(folder) for file in files for folder in file.parents[:2]}
            watcher.follow([str(file) for file in files], folders, [machine.home])
            history = History.load(machine, host_id, progress, read=new)
            return history, Evidence(history)

        job = self.job = Job(self, work, self._take, self._fail)
        job.ended.connect(lambda: self._after(job, new))
        return True

    def _after(self, job: Job, new: bool) -> None:
        if job is self.job and job.cancelled and new:
            self._paused = True
            self._read(False)

    def _take(self, result: tuple[History, Evidence]) -> None:
        (self.history, self.evidence), self.error = result, ""
        self.changed.emit()
        if self._again:
            self._keep_up()

    def _fail(self, message: str) -> None:
        self.error = message
        self.changed.emit()
