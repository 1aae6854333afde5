"""What every page has in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from tare.gui.kit.steps import Steps, laying_out, pause

if TYPE_CHECKING:
    from tare.core.report.document import Section
    from tare.gui.session import Session

SEARCH = "?"
"""As a subject, it asks for the page's search field."""


class Page(QWidget):
    """Built when first opened. With `needs_scan`, the window shows something else until there is a plan."""

    needs_scan = True

    def __init__(self, session: "Session") -> None:
        super().__init__()
        self.session = session
        self._stale = True

    def assemble(self) -> Steps:
        """For a page that takes too long to build in one go. Connect to the session last."""
        yield

    def warm_up(self, size: QSize) -> Steps:
        """Fills it out of sight, before it is first shown."""
        self.resize(size)
        yield from pause()
        self._catch_up()
        yield from laying_out(self)

    def refresh_on(self, *signals: SignalInstance) -> None:
        """`refresh` then runs at each of them while the page is in view, and else once when it comes back."""
        for signal in signals:
            signal.connect(self._outdate)

    def refresh(self) -> None:
        """Brings what is shown up to date."""

    def reveal(self, subject: str) -> None:
        """Shows what `Session.show_page` named."""

    def report_sections(self) -> "Sequence[Section]":
        """What the page offers to add to the before and after report."""
        return ()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self._outdate()

    def _outdate(self) -> None:
        self._stale = True
        if self.isVisible():
            self._catch_up()

    def _catch_up(self) -> None:
        if self.session.plan or not self.needs_scan:
            self._stale = False
            self.refresh()
