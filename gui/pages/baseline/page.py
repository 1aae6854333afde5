"""The Baseline page."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QCheckBox, QLineEdit, QStackedWidget, QTabWidget

from tare.core.model.items import Layer
from tare.core.presenting import ticks
from tare.core.presenting.bill import MAIN
from tare.core.presenting.outline import ROOT
from tare.gui import actions
from tare.gui.dialogs.anchor import AnchorDialog
from tare.gui.dialogs.servers import ServersDialog
from tare.gui.kit import icons
from tare.gui.kit.cards import Card, EmptyState
from tare.gui.kit.layout import GAP, STRETCH, Island, column, holding, row
from tare.gui.kit.page import SEARCH, Page
from tare.gui.kit.steps import Steps
from tare.gui.kit.text import button, named, tip
from tare.gui.pages.baseline.detail import DetailPane
from tare.gui.pages.baseline.headline import Headline
from tare.gui.pages.baseline.lens import Lens
from tare.gui.pages.baseline.menu import row_menu
from tare.gui.pages.baseline.notes import NotesPane
from tare.gui.pages.baseline.projection import ProjectionCard
from tare.gui.pages.baseline.tree import ItemTree
from tare.gui.status.panel import StatusPanel

_CAN_VERIFY = "Check these figures against the request that the real host builds. It costs nothing."
_CANNOT_VERIFY = "This host cannot be run against Tare's recorder."


class BaselinePage(Page):
    def assemble(self) -> Steps:
        session = self.session
        self.lens = Lens(self, session)
        self.headline = Headline(session.backlog, self.lens.picker)
        yield
        self.projection = ProjectionCard(session)
        yield
        self.status = StatusPanel(session)
        yield
        self.tree = ItemTree()
        yield
        self.detail, self.notes = DetailPane(session, self.tree.rows), NotesPane(session)
        yield
        self.search = named(QLineEdit(placeholderText="Search items", clearButtonEnabled=True), "Search items")
        self.search.addAction(icons.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.search.setMaximumWidth(300)
        self.ask = button("Ask the servers…", self._probe, icon="server", hint="Get the MCP servers' lists of tools")
        self.verify = button("Verify…", lambda: actions.verify(self, session), icon="good")
        self.never_used = named(QCheckBox("Never used"), "Show only what was never used")
        self.never_used.setToolTip(tip("Show only what would have left a trace in your history, and left none"))
        tools = row((self.search, 4), 4, self.never_used, STRETCH, self.ask, self.verify)
        self.tabs = named(QTabWidget(), "Notes and details")
        self.tabs.addTab(self.notes, "Notes")
        self.tabs.addTab(self.detail, "Details")
        self.tabs.setProperty("role", "card")
        self._nothing = EmptyState("", icon="search")
        self._rows = QStackedWidget()
        self._rows.addWidget(self.tree)
        self._rows.addWidget(self._nothing)
        yield
        self._side = Card(self.tabs, margins=(1, 6, 1, 4))
        items = Card(tools, (self._rows, 1), gap=4, margins=(10, 10, 10, 6))
        top, bottom = row((self.headline, 1), self.projection, gap=GAP), row((items, 1), self._side, gap=GAP)
        self.setLayout(box := column(Island(holding(top)), self.status, self.status.notice, margins=(16, 0, 16, GAP)))
        yield
        box.addLayout(bottom, 1)
        self._base: object = None
        self._setup: object = None
        self._connect()

    def warm_up(self, size: QSize) -> Steps:
        yield from super().warm_up(size)
        for part in (self.headline, self.projection, self.status, self._side, self.tree):
            part.grab()  # The first page loads the fonts and icons as it paints.
            yield

    def refresh(self) -> None:
        session, (plan, outline) = self.session, self.lens.seen
        assert session.baseline and session.host
        base = (plan.base, self.lens.agent)
        changed_lens = self.detail.agent != self.lens.agent
        rescanned, self._base, self.detail.agent = self._base != base, base, self.lens.agent
        self.headline.set_plan(plan, session.host.title)
        self._show_rate()
        if self.tree.pinned != session.pinned:
            self.tree.pinned = session.pinned
            self.tree.viewport().update()
        self.tree.rows.set_outline(outline, rescanned)
        if self.tree.rows.outlook is not session.outlook:
            self.tree.rows.set_outlook(session.outlook)
        self.tree.fit_columns()
        if changed_lens:
            self.tree.start_over()
            self.detail.set_key("")
        if (setup := (session.host, session.setup.project)) != self._setup:
            self._setup = setup
            self._unfilter()
            self.tree.start_over()
            self.detail.set_key("")
            self.tabs.setCurrentWidget(self.notes)
            self.tree.setFocus()
        self.verify.setEnabled(actions.can_verify(session))
        self.headline.verify.setVisible(self.verify.isEnabled())
        self.verify.setToolTip(tip(_CAN_VERIFY if self.verify.isEnabled() else _CANNOT_VERIFY))
        if rescanned:
            self.notes.refresh(plan.before)
            self.tabs.setTabText(0, f"Notes ({self.notes.warnings})" if self.notes.warnings else "Notes")
            self.ask.setVisible(bool(session.baseline.servers))
        self.detail.refresh()
        self._show_rows()

    def reveal(self, subject: str) -> None:
        if subject == SEARCH:
            self.search.setFocus()
            self.search.selectAll()
            return
        self._unfilter()
        self.lens.choose(MAIN)
        self.tree.select(subject)
        self.tabs.setCurrentWidget(self.detail)

    def resizeEvent(self, event: QResizeEvent) -> None:
        width = self.fontMetrics().horizontalAdvance("API price: $00.00 with caching, $000.00 without") + 34
        for card in (self.projection, self._side):
            card.setFixedWidth(max(width, min(round(self.width() * 0.3), 560)))

    def _connect(self) -> None:
        session = self.session
        self.refresh_on(session.planned, session.projected, session.offered, self.lens.changed)
        session.priced.connect(self._show_rate)
        session.planned.connect(self.headline.load_bars)
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self._go_to_match)
        self.never_used.toggled.connect(self._keep_unused)
        QShortcut(QKeySequence(Qt.Key.Key_Escape), self, self._unfilter)
        self.tree.rows.toggled.connect(self._toggle)
        self.tree.pointed.connect(self._rehearse)
        self.tree.selected.connect(self._select)
        self.tree.reselected.connect(lambda: self.detail.set_selection(self.tree.keys))
        self.tree.menu_wanted.connect(lambda at: row_menu(self.tree, session).popup(at))
        self.headline.layer_chosen.connect(self._select_layer)
        self.headline.verify.clicked.connect(self.verify.click)
        self.notes.searched.connect(self.search.setText)
        self.notes.probe_wanted.connect(self._probe)
        self.notes.anchor_wanted.connect(lambda: AnchorDialog(self, session).open())

    def _show_rate(self) -> None:
        bill = self.session.bill
        self.tree.rows.set_rate(bill.rates.get(self.lens.agent) if bill else None)

    def _search(self, text: str) -> None:
        self.tree.rows.set_search(text.strip())
        self._filtered()

    def _keep_unused(self, wanted: bool) -> None:
        self.tree.rows.set_never_used(wanted)
        self._filtered()

    def _filtered(self) -> None:
        self.detail.refresh()
        if not self.tree.rows.filtered:
            self.tree.scrollTo(self.tree.currentIndex())
        self._show_rows()

    def _unfilter(self) -> None:
        self.search.clear()
        self.never_used.setChecked(False)

    def _go_to_match(self) -> None:
        if key := self.tree.rows.first_match():
            self.tree.select(key)
            self.tree.setFocus(Qt.FocusReason.TabFocusReason)

    def _show_rows(self) -> None:
        if self.tree.rows.shown[ROOT]:
            self._rows.setCurrentWidget(self.tree)
            return
        if self.tree.rows.search:
            self._nothing.set("Nothing matches", "Search looks at names, layers and scopes. Escape clears it.")
        elif self.tree.rows.never_used:
            text = "That takes two weeks of history in which a use of the item would have left a trace."
            self._nothing.set("Nothing is known to be unused", text)
        else:
            self._nothing.set("Nothing to weigh", "This host has no servers, rules or skills set up here.")
        self._rows.setCurrentWidget(self._nothing)

    def _toggle(self, key: str) -> None:
        keys = self.tree.keys if key in self.tree.keys else {key}
        if len(keys) == 1 and (item := self.tree.rows.item_of(key)) and item.switchable:
            self.session.replan(lambda bench: ticks.toggle(bench, key))
        else:
            members = self.tree.rows.switches(keys)
            self.session.replan(lambda bench: ticks.toggle_together(bench, members))

    def _rehearse(self, key: str) -> None:
        if (item := self.session.outline.items.get(key)) and item.switchable:
            self.session.rehearse(lambda bench: ticks.toggle(bench, key))

    def _select(self, key: str) -> None:
        self.detail.set_key(key)
        self.tabs.setCurrentWidget(self.detail)
        if self.headline.bars:
            outline = self.tree.rows.outline
            self.headline.bars.mark(None if key in outline.items else outline.rows[key].layer)

    def _select_layer(self, layer: Layer) -> None:
        self._unfilter()
        key = self.tree.rows.outline.group_of(layer)
        self.tree.expand(self.tree.rows.index_of(key))
        self.tree.select(key)
        self.tree.scrollTo(self.tree.currentIndex(), ItemTree.ScrollHint.PositionAtTop)

    def _probe(self) -> None:
        ServersDialog(self, self.session).open()


PAGE = BaselinePage
