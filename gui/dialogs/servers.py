"""Asks MCP servers for their tools, after showing what would be started."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QWidget

from tare.core.formats.programs import guarded_setup
from tare.core.formats.secrets import mask
from tare.core.mcp import consent
from tare.core.model.progress import Progress
from tare.core.model.servers import Server
from tare.gui.kit import numbers, theme
from tare.gui.kit.cards import Banner, Card
from tare.gui.kit.dialogs import Dialog
from tare.gui.kit.jobs import Job, JobBar
from tare.gui.kit.layout import STRETCH, column, row, scrolling
from tare.gui.kit.text import CodeView, Label, literal
from tare.gui.session import Session

if TYPE_CHECKING:
    from tare.core.mcp.probing import Outcome


class _ServerCard(Card):
    def __init__(self, server: Server, is_on: bool) -> None:
        self.server = server
        self.wanted = QCheckBox(literal(mask(server.name)[:60]))
        self.wanted.setFont(theme.font(weight=600))
        self.wanted.setEnabled(server.refusal is None)
        self.wanted.setChecked(is_on and server.refusal is None)
        self.status, self.remark = Label("" if is_on else "off", "pill"), Label("", "muted", wrap=True)
        self.command = CodeView(consent.describe(server), f"What is started for {self.wanted.text()}", fit=True)
        super().__init__(
            row(self.wanted, STRETCH, self.status), self.command, self.remark, gap=6, margins=(12, 10, 12, 10)
        )
        self.status.set("" if is_on else "off")
        self.remark.set(mask(server.refusal or ""))

    def set_outcome(self, outcome: "Outcome") -> None:
        listing = outcome.listing
        self.status.set(
            numbers.plural(len(listing.tools), "tool") if listing else "failed", "good" if listing else "danger"
        )
        self.remark.set(outcome.error or "", "danger")
        self.wanted.setChecked(listing is None)


class ServersDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        assert session.baseline
        self._session, items = session, session.baseline.by_id
        self.cards = [_ServerCard(server, items[server.item_id].enabled) for server in session.baseline.servers]
        self.bar, self.error = JobBar(), Banner()
        text = (
            "Tare starts each ticked server as shown, with your rights, asks it for its list of tools, and stops it. "
            "No tool is called. Tick only those that you trust."
        )
        listed = scrolling(column(*self.cards, STRETCH, gap=8, margins=(0, 0, 2, 0)))
        super().__init__(parent, "Ask the servers", text, (listed, 1), self.error, self.bar, width=680)
        self.start = self.add_buttons("Start and ask", self._ask)
        self.finished.connect(self.bar.cancel)
        for card in self.cards:
            card.wanted.toggled.connect(self._update)
        self._job: Job | None = None
        self._update()
        self.fit(680, min(190 + 112 * len(self.cards), 640))

    def _ask(self) -> None:
        servers = [card.server for card in self.cards if card.wanted.isChecked()]
        machine = guarded_setup(self._session.setup).machine

        def work(progress: Progress) -> list["Outcome"]:
            from tare.core.mcp.probing import probe_servers

            consent.confirm(servers, machine)
            return probe_servers(servers, machine, progress)

        self.error.set("")
        self._job = self.bar.follow(Job(self, work, self._answered, self._failed), "Starting the servers…")
        self._job.ended.connect(self._update)
        self._job.ended.connect(self._session.refresh)
        self._update()

    def _update(self) -> None:
        busy = bool(self._job and self._job.running)
        self.start.setEnabled(not busy and any(card.wanted.isChecked() for card in self.cards))

    def _answered(self, outcomes: list["Outcome"]) -> None:
        cards = {card.server.item_id: card for card in self.cards}
        for outcome in outcomes:
            cards[outcome.server.item_id].set_outcome(outcome)
        self.dismiss.setText("Done")
        self.dismiss.setFocus()

    def _failed(self, message: str) -> None:
        self.error.set(mask(message), "danger")
