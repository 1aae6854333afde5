"""The running total, and each sitting's promise beside what was seen."""

from tare.core.formats.secrets import mask
from tare.core.status import wording
from tare.core.status.installing import has_status_line
from tare.core.status.savings import Outcome, is_blurred
from tare.gui.kit import numbers
from tare.gui.kit.cards import Card
from tare.gui.kit.layout import STRETCH, column, row
from tare.gui.kit.table import Column, Table
from tare.gui.kit.text import Label, button
from tare.gui.session import Session
from tare.gui.status.feed import StatusFeed
from tare.gui.status.line import offer_status_line

_KEPT = 0.9


class SavingsCard(Card):
    def __init__(self, session: Session) -> None:
        self.total, self.remark = Label("", "figure"), Label("", "muted", wrap=True)
        hint = "Keep the baseline and its growth in view while you work"
        self.line = button("Show in the status line…", lambda: offer_status_line(self, session), "link", hint=hint)
        seen = "How much smaller the first call of a conversation became, in the host's own records"
        columns = (
            Column("Made in one sitting", lambda each: mask(each.sitting.title), stretch=True, tone=_standing),
            Column("When", lambda each: each.sitting.start, numbers.day),
            Column("Promised", lambda each: each.sitting.promised, numbers.count, hint="Tokens off each request"),
            Column("Seen", lambda each: each, self._seen, tone=_verdict, hint=seen),
            Column(
                "Saved so far", lambda each: each.saved.tokens or None, numbers.compact, hint="Over all calls since"
            ),
            Column("Money", lambda each: each.saved.dollars or None, numbers.money, hint="At API prices"),
        )
        self.table = Table("Sittings", columns, sortable=False, fit=4)
        super().__init__(
            row((column(self.total, self.remark, gap=2), 1), column(self.line, STRETCH)), self.table, gap=6
        )
        self.setAccessibleName("What the changes saved")
        self._session, self._feed = session, StatusFeed.of(session)
        self._feed.changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        status, session = self._feed.status, self._session
        self.line.setVisible(bool(session.host and has_status_line(session.host)))
        self.table.setVisible(bool(status and status.outcomes))
        if status is None or session.host is None:
            self.total.set("Reading your history…", "muted")
            self.remark.setText("")
            return
        answer = wording.saved(status, numbers.notation())
        place = f" in {session.setup.project.name}" * session.host.has_projects
        self.total.set(answer.head, answer.tone)
        remark = answer.more if status.outcomes else f"{answer.detail}."
        self.remark.setText(f"By your changes to {session.host.title}{place}. {remark}")
        self.table.set_rows(reversed(status.outcomes))

    def _seen(self, outcome: Outcome) -> str:
        if outcome.told is not None:
            return "too small to see" if is_blurred(outcome.sitting, outcome.seen) else numbers.count(outcome.told)
        if not outcome.sitting.levels:
            return "–"
        status = self._feed.status
        return wording.wait(outcome, bool(status and status.has_history)) if outcome.sitting.stands else "undone"


def _standing(outcome: Outcome) -> str:
    return "" if outcome.sitting.stands else "muted"


def _verdict(outcome: Outcome) -> str:
    if outcome.told is None or outcome.sitting.promised <= 0 or is_blurred(outcome.sitting, outcome.seen):
        return "muted"
    return "good" if outcome.told >= _KEPT * outcome.sitting.promised else "warning"
