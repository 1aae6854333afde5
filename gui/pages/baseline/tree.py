"""The tree of items. It keeps its selection, what is open and where it is scrolled to through every rescan."""

from collections.abc import Sequence
from datetime import date

from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPoint,
    QRect,
    QSize,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import (
    QAccessible,
    QContextMenuEvent,
    QFocusEvent,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QResizeEvent,
)
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTreeView

from tare.core.presenting.outline import ROOT
from tare.gui.kit import numbers, theme
from tare.gui.kit.table import Index
from tare.gui.pages.baseline.model import CANNOT_TELL, Field, OutlineModel
from tare.gui.pages.baseline.painter import Look, RowPainter, box_area, chevron_area

_Flag = QItemSelectionModel.SelectionFlag
_NAME_ROOM = 270
_REST_MS = 30
_FEW = 8
_MOST_OPENED = 400


class _Height(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, option.fontMetrics.height() + 11)


class ItemTree(QTreeView):
    selected = Signal(str)
    reselected = Signal()
    """`keys` is new."""
    pointed = Signal(str)
    """The pointer has come to rest on a row."""
    menu_wanted = Signal(QPoint)
    """For the selected rows, at this point of the screen."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = OutlineModel(self)
        self.pinned: frozenset[str] = frozenset()
        self.key = ""
        self.keys: set[str] = set()
        """All that are selected. `key` is the current row."""
        self._painter = RowPainter(self.rows)
        self._open: set[str] = set()
        self._hovered = ""
        self._resting = QTimer(self, singleShot=True, interval=_REST_MS)
        self._resting.timeout.connect(lambda: self.pointed.emit(self._hovered))
        self._scrolled = 0
        self._needs = _needs()
        self._widths: dict[Field, int] = {}
        self.setModel(self.rows)
        self.setItemDelegate(_Height(self))
        self.setAccessibleName("Items in every request")
        self.setUniformRowHeights(True)
        self.setEditTriggers(QTreeView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTreeView.SelectionMode.ExtendedSelection)
        self.setIndentation(0)
        self.setRootIsDecorated(False)
        self.setAllColumnsShowFocus(True)
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        header = self.header()
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(Field.NAME, QHeaderView.ResizeMode.Stretch)
        header.setSortIndicator(Field.TOKENS, Qt.SortOrder.DescendingOrder)
        self.setSortingEnabled(True)
        header.setSortIndicatorShown(False)
        self.expanded.connect(lambda index: self._note_open(index, True))
        self.collapsed.connect(lambda index: self._note_open(index, False))
        self.rows.modelAboutToBeReset.connect(self._note_scroll)
        self.rows.modelReset.connect(self._restore)

    def start_over(self) -> None:
        """For another setup: nothing is selected, and the heaviest group is open unless it would hide the others."""
        self.key, self.keys, self._scrolled = "", set(), 0
        self._open = {key for key in self.rows.shown[ROOT][1:2] if len(self.rows.shown[key]) <= _FEW}
        self.collapseAll()
        self.selectionModel().clear()
        self._restore()

    def select(self, key: str) -> None:
        index = self.rows.index_of(key)
        self._choose(index)
        self.scrollTo(index, QTreeView.ScrollHint.PositionAtCenter)

    def fit_columns(self) -> None:
        widths = dict(self._needs)
        if not self.rows.outlook.findings:
            del widths[Field.USES], widths[Field.LAST_USED]
        if self.rows.outline.after is self.rows.outline.before:
            del widths[Field.CHANGE]
        while len(widths) > 2 and self.width() - sum(widths.values()) < _NAME_ROOM:
            del widths[next(iter(widths))]
        if Field.SHARE in widths:
            widths[Field.SHARE] += min((self.width() - sum(widths.values()) - _NAME_ROOM) // 3, 160)
        if widths != self._widths:
            self._widths = widths
            for field in self._needs:
                self.setColumnHidden(field, field not in widths)
                self.header().resizeSection(field, widths.get(field, 0))

    def box_of(self, key: str) -> QPoint:
        """The middle of a row's checkbox, in the viewport."""
        area = self.visualRect(self.rows.index_of(key))
        return box_area(area.top(), area.height(), self.rows.depth(key)).center()

    def drawRow(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, header, area = self.rows.row_at(index), self.header(), option.rect
        cells = {
            field: QRect(header.sectionViewportPosition(field), area.top(), width, area.height())
            for field in range(len(Field))
            if (width := header.sectionSize(field))
        }
        look = Look(
            QRect(0, area.top(), self.viewport().width(), area.height()),
            cells,
            self.rows.depth(row.key),
            self.isExpanded(index) if row.key in self.rows.shown else None,
            row.key in self.keys,
            row.key == self.key
            and self.hasFocus()
            and self.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange),
            row.key == self._hovered,
            row.key in self.pinned,
        )
        self._painter.paint(painter, row, look)

    def dataChanged(self, first: Index, last: Index, roles: Sequence[int] = ()) -> None:
        # Qt's own asks the model about every cell in between. Only a screen reader has a use for that.
        if QAccessible.isActive():
            super().dataChanged(first, last, roles)
        top, bottom = self.visualRect(first).top(), self.visualRect(last.sibling(last.row(), 0)).bottom()
        self.viewport().update(0, top, self.viewport().width(), bottom - top + 1)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and (key := self.rows.row_at(current).key) != self.key:
            self._repaint(key, self.key)
            self.key = key
            self.selected.emit(key)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        # `selectedRows` would ask the model about every cell.
        self.keys, selection = set(), self.selectionModel().selection()
        for part in map(selection.at, range(selection.count())):
            parent = self.rows.row_at(part.parent()).key if part.parent().isValid() else ROOT
            self.keys.update(self.rows.shown[parent][part.top() : part.bottom() + 1])
        self.reselected.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_keyboard = event.reason() == QContextMenuEvent.Reason.Keyboard
        index = self.currentIndex() if by_keyboard else self.indexAt(event.pos())
        if index.isValid():
            if self.rows.row_at(index).key not in self.keys:
                self._choose(index.siblingAtColumn(0))
            at = self.visualRect(index).center() if by_keyboard else event.pos()
            self.menu_wanted.emit(self.viewport().mapToGlobal(at))

    def focusInEvent(self, event: QFocusEvent) -> None:
        # Qt selects the first row whenever the focus comes back, even from a menu or another window.
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            super().focusInEvent(event)
        self._repaint(self.key)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._press(event):
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._press(event):
            super().mouseDoubleClickEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self.indexAt(event.position().toPoint()))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(QModelIndex())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._toggle(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_columns()

    def _press(self, event: QMouseEvent) -> bool:
        at = event.position().toPoint()
        index = self.indexAt(at).siblingAtColumn(0)
        if not index.isValid() or event.button() != Qt.MouseButton.LeftButton:
            return False
        area = self.visualRect(index)
        place = (area.top(), area.height(), self.rows.depth(self.rows.row_at(index).key))
        if box_area(*place).contains(at):
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                super().mousePressEvent(event)
            self._toggle(index)
            if self.rows.row_at(index).key not in self.keys:
                self._choose(index)
        elif chevron_area(*place).contains(at):
            self.setExpanded(index, not self.isExpanded(index))
        else:
            return False
        return True

    def _choose(self, index: QModelIndex) -> None:
        """This row alone. `setCurrentIndex` would heed the keys that are held down."""
        self.selectionModel().setCurrentIndex(index, _Flag.ClearAndSelect | _Flag.Rows)

    def _toggle(self, index: QModelIndex) -> None:
        self.rows.setData(index.siblingAtColumn(0), None, Qt.ItemDataRole.CheckStateRole)

    def _hover(self, index: QModelIndex) -> None:
        key = self.rows.row_at(index).key if index.isValid() else ""
        if key != self._hovered:
            self._repaint(key, self._hovered)
            self._hovered = key
            self._resting.start()

    def _repaint(self, *keys: str) -> None:
        for key in keys:
            area = self.visualRect(self.rows.index_of(key))
            self.viewport().update(0, area.top(), self.viewport().width(), area.height())

    def _note_open(self, index: QModelIndex, is_open: bool) -> None:
        if not self.rows.filtered:
            (self._open.add if is_open else self._open.discard)(self.rows.row_at(index).key)

    def _note_scroll(self) -> None:
        self._scrolled = self.verticalScrollBar().value()

    def _restore(self) -> None:
        shown = self.rows.shown
        is_short = self.rows.filtered and sum(map(len, shown.values())) <= _MOST_OPENED
        self.scheduleDelayedItemsLayout()  # Opening a row is cheap while a layout is due.
        opened = shown if self.rows.search else self.rows.holders
        for key in list(opened if is_short else self._open):
            self.expand(self.rows.index_of(key))
        selection = QItemSelection()
        for index in filter(QModelIndex.isValid, map(self.rows.index_of, self.keys)):
            selection.select(index, index.siblingAtColumn(len(Field) - 1))
        self.keys = set()
        if (current := self.rows.index_of(self.key)).isValid():
            self.setAutoScroll(False)
            self._choose(current)
            self.setAutoScroll(True)
        if selection.count() > 1:
            self.selectionModel().select(selection, _Flag.ClearAndSelect)
        self.reselected.emit()
        self.executeDelayedItemsLayout()
        self.verticalScrollBar().setValue(0 if self.rows.filtered else self._scrolled)


def _needs() -> dict[Field, int]:
    """Each column's width, in the order in which they are left out when room is short."""
    small, plain = QFontMetrics(theme.font("small")), QFontMetrics(theme.font(tabular=True))
    strong = QFontMetrics(theme.font(weight=600, tabular=True))

    def widest(font: QFontMetrics, *texts: str) -> int:
        return max(map(font.horizontalAdvance, texts)) + 16

    return {
        Field.USES: widest(plain, "Uses ↓", "0,000"),
        Field.SHARE: widest(plain, "000000<0.1%"),
        Field.LAST_USED: widest(small, "30 days ago", CANNOT_TELL, numbers.day(date(2000, 5, 20))),
        Field.WEEK: widest(plain, "$000.00"),
        Field.CHANGE: widest(strong, "−00,000"),
        Field.TOKENS: widest(strong, "≈00,000+", numbers.count(None)),
    }
