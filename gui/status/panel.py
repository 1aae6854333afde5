"""The strip on the first page: what to do, what it saved, and what has grown."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from tare.core.model.progress import Progress
from tare.gui.kit import numbers
from tare.gui.kit.cards import Card
from tare.gui.kit.icons import Glyph
from tare.gui.kit.jobs import Job, Latest
from tare.gui.kit.layout import STRETCH, column, row, rule
from tare.gui.kit.text import ElidedLabel, button, tip
from tare.gui.session import Session
from tare.gui.status.notice import NoticeBanner

if TYPE_CHECKING:
    from tare.core.advice.prospect import Prospect
    from tare.core.status.wording import Answer
    from tare.gui.status.feed import StatusFeed

_HEIGHT = 58
_INKS = {"info": "link", "": "faint"}


class _Cell(QWidget):
    """As wide as its words. The `main` one has a button beside them, and the others a link under them."""

    def __init__(self, icon: str, action: str, act: Callable[[], object], main: bool = False) -> None:
        super().__init__()
        self._icon, self._glyph = icon, Glyph(icon, "faint", 20)
        self.head, self.detail = ElidedLabel("", "strong"), ElidedLabel("", "caption")
        self.action = button(action, act, "primary" if main else "inline")
        kept = self.action.sizePolicy()
        kept.setRetainSizeWhenHidden(True)
        self.action.setSizePolicy(kept)
        below = self.detail if main else row((self.detail, 1), self.action)
        words = column(STRETCH, self.head, below, STRETCH, gap=2 * main)
        self.setLayout(row(self._glyph, (words, 1), *[self.action] * main, gap=8))

    def wait(self, text: str) -> None:
        self.head.setText(text)
        self.detail.setText("")
        self._glyph.set(self._icon, "faint")
        self.action.hide()

    def set(self, answer: "Answer", can_act: bool = True) -> None:
        self.head.setText(answer.head)
        self.detail.setText(answer.detail)
        for label in (self.head, self.detail):
            label.setToolTip(tip("\n".join(filter(None, (answer.head, answer.detail, answer.more)))))
        self._glyph.set(self._icon, _INKS.get(answer.tone, answer.tone))
        self.action.setVisible(can_act)


class StatusPanel(Card):
    """It connects itself, and asks for nothing until the page is filled and the history is read."""

    def __init__(self, session: Session) -> None:
        self.advice = _Cell("advice", "Review", self._review, main=True)
        self.saving = _Cell("good", "Details", lambda: session.show_page("changes"))
        self.growth = _Cell("usage", "See what grew", self._show_growth)
        cells = row(self.advice, rule(True), self.saving, rule(True), self.growth, gap=12)
        super().__init__(cells, margins=(14, 6, 14, 6))
        self.setAccessibleName("Status")
        self.setFixedHeight(_HEIGHT)
        self.notice = NoticeBanner(session)
        """For the page to put under the strip."""
        self._session = session
        self._feed: StatusFeed | None = None
        self._starting: Job | None = None
        self._advising = Latest(self)
        self._forget()
        session.opened.connect(self._forget)
        session.projected.connect(self._start)
        session.planned.connect(self._mind_pins)
        self._start()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._advise()

    def _forget(self) -> None:
        self._advising.drop()
        self._prospect: Prospect | None = None
        self._asked: object = None
        self._pinned = self._session.pinned
        self.notice.offer(())
        self.advice.wait("Looking for savings…")
        self.saving.wait("Reading your history…")
        self.growth.wait("Looking for growth…")

    def _start(self) -> None:
        history = self._session.history
        if self._starting is None and (history.history or history.error):
            load = "tare.gui.status.feed"
            self._starting = Job(self, lambda _: import_module(load), self._connect, None, self._session.backlog)
        self._take(self._prospect)
        self._advise()

    def _connect(self, _: object) -> None:
        from tare.gui.status.feed import StatusFeed

        self._feed = StatusFeed.of(self._session)
        self._feed.changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        from tare.core.status import wording

        if status := self._feed and self._feed.status:
            self.saving.set(wording.saved(status, numbers.notation()), bool(status.outcomes))
            self.notice.offer(status.notices)
            self.growth.action.setText("See what grew" if status.growth.lines else "Over time")
            self.growth.set(wording.grown(status.growth, numbers.notation()))
            self._take(self._prospect)
            self._advise()

    def _mind_pins(self) -> None:
        if self._pinned != self._session.pinned:
            self._pinned = self._session.pinned
            self._advise()

    def _advise(self) -> None:
        session, feed = self._session, self._feed
        if not (self.isVisible() and feed and feed.status and session.plan and (bench := session.bench)):
            return
        history, workload = feed.history, session.outlook.workload
        # A live conversation brings new history and rescans all the time, and advice takes too long to follow each.
        baseline = session.plan.before
        files = (baseline.total_tokens, len(baseline.items), len(baseline.problems))
        typed = (session.outlook.typed_workload, session.outlook.typed_price)
        if history is None or (asked := (files, session.pinned, typed, history.span)) == self._asked:
            return
        self._asked = asked

        def work(progress: Progress) -> "Prospect":
            from tare.core.advice.prospect import prospect_of

            return prospect_of(bench, history, workload, progress)

        self._advising.start(work, self._take, lambda _: self.advice.wait("There is no advice yet"))

    def _take(self, prospect: "Prospect | None") -> None:
        self._prospect = prospect
        if prospect and self._feed:
            from tare.core.advice.prospect import worth_doing

            answer = worth_doing(prospect, self._feed.status, self._session.lead, numbers.notation())
            self.advice.set(answer, bool(prospect.safe or prospect.title))

    def _review(self) -> None:
        best = self._prospect and self._prospect.title
        self._session.show_page("advice", f"title:{best}" if best else "safe")

    def _show_growth(self) -> None:
        module = "tare.gui.status.growth"
        Job(self, lambda _: import_module(module), lambda found: found.GrowthDialog(self, self._session).open())
