"""Slow work, off the GUI thread."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget
from shiboken6 import isValid

from tare.core.model.errors import Cancelled, TareError
from tare.core.model.progress import Progress
from tare.gui.kit import steps
from tare.gui.kit.layout import row
from tare.gui.kit.text import ElidedLabel, button

_REPORT_SECONDS = 0.04
_running: set["Job"] = set()


class Job(QObject):
    """Runs `work(progress)` at once, on its own thread or on `executor`. `work` must not touch a widget.

    Back on the GUI thread, `done` gets its result, or `failed` the message of a `TareError` or `OSError` (by default
    shown in a dialog). Neither is called once the job is cancelled or `owner` is gone. Any other error is a crash.
    """

    progressed = Signal(int, int, str)
    ended = Signal()
    _returned = Signal()

    def __init__(
        self,
        owner: QObject,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object] | None = None,
        failed: Callable[[str], object] | None = None,
        executor: Executor | None = None,
    ) -> None:
        super().__init__()
        self._owner, self._work, self._done, self._failed = owner, work, done, failed
        self._result: Any = None
        self._error: Exception | None = None
        self._over = threading.Event()
        self._reported = (0.0, "")
        self._progress = Progress(self._report)
        self._returned.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        _running.add(self)
        if executor:
            executor.submit(self._run)
        else:
            threading.Thread(target=self._run, daemon=True).start()

    @property
    def running(self) -> bool:
        return self in _running

    @property
    def cancelled(self) -> bool:
        return self._progress.cancelled

    def cancel(self) -> None:
        self._progress.cancel()

    def wait(self, seconds: float) -> None:
        """Holds this thread until the work is over, or for that long. The result still comes by the event loop."""
        self._over.wait(seconds)

    def _report(self, done: int, total: int, message: str) -> None:
        # Each report repaints a bar at once, and a flood of them would hold the GUI thread.
        at, said = self._reported
        if done < total and message == said and time.monotonic() - at < _REPORT_SECONDS:
            return
        self._reported = time.monotonic(), message
        # Byte counts would overflow Qt's integers.
        scale = total // 2**30 + 1
        self.progressed.emit(min(done, total) // scale, total // scale, message)

    def _run(self) -> None:
        steps.give_way()
        try:
            self._progress.check()
            self._result = self._work(self._progress)
        except Exception as error:
            self._error = error
        self._returned.emit()
        self._over.set()

    def _deliver(self) -> None:
        _running.discard(self)
        self.ended.emit()
        error, result, self._result = self._error, self._result, None
        if error and not isinstance(error, TareError | OSError):
            raise error
        if self.cancelled or isinstance(error, Cancelled) or not isValid(self._owner):
            return
        if error is None:
            if self._done:
                self._done(result)
            return
        logging.getLogger(__name__).warning("%s", error)
        if self._failed:
            self._failed(str(error))
        else:
            from tare.gui.kit.dialogs import tell

            tell(self._owner if isinstance(self._owner, QWidget) else None, "That did not work", str(error))


class Latest(QObject):
    """One job at a time, for a question that keeps changing. `stopped` says that the user cancelled the last one."""

    stopped = Signal()

    def __init__(self, owner: QObject) -> None:
        super().__init__(owner)
        self._owner = owner
        self._job: Job | None = None

    @property
    def stands(self) -> bool:
        """Whether its answer has come, or is on its way."""
        return bool(self._job and not self._job.cancelled)

    @property
    def running(self) -> bool:
        return bool(self._job and self._job.running)

    def start(
        self,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        failed: Callable[[str], object] | None = None,
        executor: Executor | None = None,
    ) -> Job:
        self.drop()
        self._job = Job(self._owner, work, done, failed, executor)
        self._job.ended.connect(self._ended)
        return self._job

    def drop(self) -> None:
        job, self._job = self._job, None
        if job:
            job.ended.disconnect(self._ended)
            job.cancel()

    def _ended(self) -> None:
        if not self.stands:
            self.stopped.emit()


def busy() -> bool:
    return bool(_running) or steps.under_way()


def stop_all() -> None:
    """Cancels every job and waits, so that none leaves a process behind or a write half done."""
    steps.drop_all()
    for job in list(_running):
        job.cancel()
    for job in list(_running):
        job.wait(30)


class JobBar(QWidget):
    """Progress and Cancel for one job at a time, hidden while there is none."""

    def __init__(self) -> None:
        super().__init__()
        self._job: Job | None = None
        self._message, self._bar = ElidedLabel("", "muted"), QProgressBar()
        self._bar.setTextVisible(False)
        self._bar.setFixedWidth(160)
        self._bar.setAccessibleName("Progress")
        self.setLayout(row(self._bar, (self._message, 1), button("Cancel", self.cancel, "link"), gap=10))
        self.hide()

    def follow(self, job: Job, message: str, after_ms: int = 0) -> Job:
        self._job = job
        self._show(0, 0, message)
        job.progressed.connect(self._show)
        job.ended.connect(self._show_if_running)
        if after_ms:
            QTimer.singleShot(after_ms, self, self._show_if_running)
        else:
            self.setVisible(job.running)
        return job

    def cancel(self) -> None:
        if self._job and self._job.running:
            self._job.cancel()
            self._message.setText("Stopping…")

    def _show(self, done: int, total: int, message: str) -> None:
        self._bar.setRange(0, total)
        self._bar.setValue(done)
        if message:
            self._message.setText(message)

    def _show_if_running(self) -> None:
        self.setVisible(bool(self._job and self._job.running))
