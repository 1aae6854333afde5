"""A watcher's news, brought to the GUI thread in batches."""

from PySide6.QtCore import QObject, QTimer, Signal

from tare.core.presenting.watching import Watcher


class Follower(QObject):
    """`changed` comes `delay` milliseconds after the first of a burst of changes."""

    changed = Signal()
    _stirred = Signal()

    def __init__(self, parent: QObject, delay: int) -> None:
        super().__init__(parent)
        self.watcher = Watcher(self._stirred.emit)
        self._timer = QTimer(self, singleShot=True, interval=delay)
        self._timer.timeout.connect(self.changed)
        self._stirred.connect(self.stir)

    def stop(self) -> None:
        self.watcher.stop()
        self.blockSignals(True)

    def stir(self) -> None:
        if not self._timer.isActive():
            self._timer.start()
