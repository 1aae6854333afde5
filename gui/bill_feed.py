"""The week's cost and the plan's saving, worked out a moment after each tick."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from tare.core.presenting.bill import Bill, bill_for
from tare.gui.kit import steps
from tare.gui.kit.jobs import Latest

if TYPE_CHECKING:
    from tare.gui.session import Session


class BillFeed(QObject):
    """`bill` is the last that was worked out, so it may be for the plan before this one."""

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._session = session
        self.bill: Bill | None = None
        self._job = Latest(self)
        for signal in (session.opened, session.planned, session.projected):
            signal.connect(self._outdate)

    def _outdate(self) -> None:
        self._job.drop()
        if self._session.week:
            steps.run(self, self._start())
        elif self.bill:
            self._take(None)

    def _start(self) -> steps.Steps:
        yield from steps.pause()  # The tick is painted first.
        session = self._session
        if (week := session.week) and (plan := session.plan):
            self._job.start(lambda _: bill_for(week, plan), self._take, session.warn, session.backlog)

    def _take(self, bill: Bill | None) -> None:
        self.bill = bill
        self._session.priced.emit()
