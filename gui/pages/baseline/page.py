"""The Baseline page."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QLineEdit, QStackedWidget, QTabWidget

from tare.core.model.items import Layer
from tare.core.presenting import ticks
from tare.core.presenting.outline import ROOT
from tare.gui import actions
from tare.gui.dialogs.anchor import AnchorDialog
from tare.gui.dialogs.servers import ServersDialog
from tare.gui.kit import icons
from tare.gui.kit.cards import Card, EmptyState
from tare.gui.kit.layout import GAP, STRETCH, Island, column, holding, row
from tare.gui.kit.page import SEARCH, Page
from tare.gui.kit.steps import Steps
from tare.gui.kit.text import button, named
from tare.gui.pages.baseline.detail import DetailPane
from tare.gui.pages.baseline.headline import Headline
from tare.gui.pages.baseline.notes import NotesPane
from tare.gui.pages.baseline.projection import ProjectionCard
from tare.gui.pages.baseline.tree import ItemTree


class BaselinePage(Page):
    def assemble(self) -> Steps:
        session = self.session
        self.headline, self.projection = Headline(session.backlog), ProjectionCard(session)
        yield
        self.tree = ItemTree()
        yield
        self.detail, self.notes = DetailPane(session, self.tree.rows), NotesPane(session)
        yield
        self.search = named(QLineEdit(placeholderText="Search items", clearButtonEnabled=True), "Search items")
        self.search.addAction(icons.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.search.setMaximumWidth(300)
        self.ask = button("Ask the servers…", self._probe, icon="server", hint="Get the MCP servers' lists of tools")
        hint = "Check these figures against the request that the real host builds. It costs nothing."
        self.verify = button("Verify…", lambda: actions.verify(self, session), icon="good", hint=hint)
        tools = row((self.search, 4), STRETCH, self.ask, self.verify)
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
        self.setLayout(box := column(Island(holding(top)), margins=(16, 0, 16, GAP)))
        yield
        box.addLayout(bottom, 1)
        self._base: object = None
        self._setup: object = None
        self._connect()

    def warm_up(self, size: QSize) -> Steps:
        yield from super().warm_up(size)
        for part in (self.headline, self.projection, self._side, self.tree):
            part.grab()  # The first page loads the fonts and icons as it paints.
            yield

    def refresh(self) -> None:
        session, plan = self.session, self.session.plan
        assert plan and session.host
        rescanned, self._base = self._base != (plan.base, session.arrivals), (plan.base, session.arrivals)
        self.headline.set_plan(plan, session.host.title)
        self.projection.refresh()
        if self.tree.pinned != session.pinned:
            self.tree.pinned = session.pinned
            self.tree.viewport().update()
        self.tree.rows.set_outline(session.outline, rescanned)
        if self.tree.rows.outlook is not session.outlook:
            self.tree.rows.set_outlook(session.outlook)
        self.tree.fit_columns()
        if (setup := (session.host, session.setup.project)) != self._setup:
            self._setup = setup
            self.search.clear()
            self.tree.start_over()
            self.detail.set_key("")
            self.tabs.setCurrentWidget(self.notes)
            self.tree.setFocus()
        self.verify.setVisible(actions.can_verify(session))
        if rescanned:
            self.notes.refresh(plan.before)
            self.tabs.setTabText(0, f"Notes ({self.notes.warnings})" if self.notes.warnings else "Notes")
            self.ask.setVisible(bool(plan.before.servers))
        self.detail.refresh()
        self._show_rows()

    def reveal(self, subject: str) -> None:
        if subject == SEARCH:
            self.search.setFocus()
            self.search.selectAll()
            return
        self.search.clear()
        self.tree.select(subject)
        self.tabs.setCurrentWidget(self.detail)

    def resizeEvent(self, event: QResizeEvent) -> None:
        width = self.fontMetrics().horizontalAdvance("API price: $00.00 with caching, $000.00 without") + 34
        for card in (self.projection, self._side):
            card.setFixedWidth(max(width, min(round(self.width() * 0.3), 560)))

    def _connect(self) -> None:
        session = self.session
        self.refresh_on(session.planned, session.projected, session.offered, session.history.changed)
        session.planned.connect(self.headline.load_bars)
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(lambda: self.tree.setFocus(Qt.FocusReason.TabFocusReason))
        QShortcut(QKeySequence(Qt.Key.Key_Escape), self, self.search.clear)
        self.tree.rows.toggled.connect(self._toggle)
        self.tree.pointed.connect(self._rehearse)
        self.tree.selected.connect(self._select)
        self.headline.layer_chosen.connect(self._select_layer)
        self.notes.searched.connect(self.search.setText)
        self.notes.probe_wanted.connect(self._probe)
        self.notes.anchor_wanted.connect(lambda: AnchorDialog(self, session).open())

    def _search(self, text: str) -> None:
        self.tree.rows.set_search(text.strip())
        self.detail.refresh()
        if not text:
            self.tree.scrollTo(self.tree.currentIndex())
        self._show_rows()

    def _show_rows(self) -> None:
        if self.tree.rows.shown[ROOT]:
            self._rows.setCurrentWidget(self.tree)
            return
        if self.tree.rows.search:
            self._nothing.set("Nothing matches", "Search looks at names, layers and scopes. Escape clears it.")
        else:
            self._nothing.set("Nothing to weigh", "This host has no servers, rules or skills set up here.")
        self._rows.setCurrentWidget(self._nothing)

    def _toggle(self, key: str) -> None:
        outline = self.session.outline
        if (item := outline.items.get(key)) and item.switchable:
            self.session.replan(lambda bench: ticks.toggle(bench, key))
        else:
            members = outline.switches_below(key, self.tree.rows.shown)
            self.session.replan(lambda bench: ticks.toggle_together(bench, members))

    def _rehearse(self, key: str) -> None:
        if (item := self.session.outline.items.get(key)) and item.switchable:
            self.session.rehearse(lambda bench: ticks.toggle(bench, key))

    def _select(self, key: str) -> None:
        self.detail.set_key(key)
        self.tabs.setCurrentWidget(self.detail)
        if self.headline.bars:
            outline = self.session.outline
            self.headline.bars.mark(None if key in outline.items else outline.rows[key].layer)

    def _select_layer(self, layer: Layer) -> None:
        self.search.clear()
        key = self.session.outline.group_of(layer)
        self.tree.expand(self.tree.rows.index_of(key))
        self.tree.select(key)
        self.tree.scrollTo(self.tree.currentIndex(), ItemTree.ScrollHint.PositionAtTop)

    def _probe(self) -> None:
        ServersDialog(self, self.session).open()


PAGE = BaselinePage
