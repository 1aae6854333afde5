"""A watcher's news, brought to the GUI thread in batches."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

if TYPE_CHECKING:
    from tare.core.presenting.watching import Watcher


class Follower(QObject):
    """`changed` comes `delay` milliseconds after the first of a burst of changes."""

    changed = Signal()
    _stirred = Signal()

    def __init__(self, parent: QObject, delay: int) -> None:
        super().__init__(parent)
        self._timer = QTimer(self, singleShot=True, interval=delay)
        self._timer.timeout.connect(self.changed)
        self._stirred.connect(self.stir)

    @cached_property
    def watcher(self) -> "Watcher":
        """Made when first needed, as the first figures need not wait for watchdog."""
        from tare.core.presenting.watching import Watcher

        return Watcher(self._stirred.emit)

    def stop(self) -> None:
        if "watcher" in vars(self):
            self.watcher.stop()
        self.blockSignals(True)

    def stir(self) -> None:
        if not self._timer.isActive():
            self._timer.start()
