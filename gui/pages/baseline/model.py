"""The outline as a Qt model. A tick changes rows in place; only a new shape resets it."""

from collections.abc import Callable, Collection
from enum import IntEnum
from typing import Any

from PySide6.QtCore import QModelIndex, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QStandardItem, QStandardItemModel

from tare.core.history.evidence import Finding, Verdict
from tare.core.model.items import Item
from tare.core.presenting.bill import Rate
from tare.core.presenting.details import about
from tare.core.presenting.outline import ROOT, Outline, Row, Tick
from tare.core.presenting.outlook import Outlook
from tare.gui.kit import numbers
from tare.gui.kit.table import Index, heading
from tare.gui.kit.text import tip

NEVER, CANNOT_TELL = "never", "can't tell"
_NOWHERE = QModelIndex()
_Role = Qt.ItemDataRole
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsUserCheckable
_CHECKS = {
    Tick.ON: Qt.CheckState.Checked,
    Tick.OFF: Qt.CheckState.Unchecked,
    Tick.MIXED: Qt.CheckState.PartiallyChecked,
    Tick.MANUAL: Qt.CheckState.Unchecked,
}


class Field(IntEnum):
    NAME = 0
    TOKENS = 1
    CHANGE = 2
    SHARE = 3
    USES = 4
    LAST_USED = 5
    WEEK = 6


_HEADINGS = (
    ("Item", "Untick an item to switch it off. Nothing is written until you apply."),
    ("Tokens", "In every request, today. ≈ marks an estimate, and + a row with an unknown part."),
    ("Change", "What the pending changes do to it."),
    ("Share", "Of today's baseline."),
    ("Uses", "How often your history shows it in use."),
    ("Last used", f"“{NEVER}”: a use would have left a trace. “{CANNOT_TELL}”: it leaves none, or history is short."),
    ("A week", "What it costs in a week of these requests: at API prices with caching, or else in tokens."),
)
_COLUMNS = len(_HEADINGS)


class OutlineModel(QStandardItemModel):
    """Qt's items hold only the shape. A view asks about every open row, too often to ask Python."""

    toggled = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(0, _COLUMNS, parent)
        self.outline, self.outlook = Outline(), Outlook()
        self.rate: Rate | None = None
        self.search, self.never_used = "", False
        self.holders: set[str] = set()
        self._subtotals: dict[str, Row] = {}
        self._order = (Field.TOKENS, Qt.SortOrder.DescendingOrder)
        self.shown: dict[str, list[str]] = {ROOT: []}
        self._places: dict[str, tuple[int, str]] = {}
        blank = QStandardItem()
        blank.setFlags(_FLAGS)
        self.setItemPrototype(blank)

    @property
    def filtered(self) -> bool:
        return bool(self.search) or self.never_used

    def set_outline(self, outline: Outline, rescanned: bool) -> None:
        """Rows keep their order through a tick, so that none moves from under the pointer."""
        old = self.outline
        if not self._arrange(outline, rescanned or outline.children is not old.children) and outline is not old:
            rescaled = (outline.heaviest, outline.total) != (old.heaviest, old.total)
            self._touch(lambda key: rescaled or outline.rows[key] != old.rows[key])

    def set_outlook(self, outlook: Outlook) -> None:
        self.outlook = outlook
        if not self._arrange(self.outline, self.never_used or self._order[0] in (Field.USES, Field.LAST_USED)):
            self._touch(lambda _: True)

    def set_rate(self, rate: Rate | None) -> None:
        if rate != self.rate:
            self.rate = rate
            self._touch(lambda _: True)

    def set_search(self, search: str) -> None:
        self.search = search
        self._refilter()

    def set_never_used(self, wanted: bool) -> None:
        self.never_used = wanted
        self._refilter()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        was, self._order = self._order, (Field(max(column, 0)), order)
        self._arrange(self.outline, self._order != was)
        self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, _COLUMNS - 1)

    def row_at(self, index: Index) -> Row:
        parent = index.parent()
        return self.row(self.shown[self.row_at(parent).key if parent.isValid() else ROOT][index.row()])

    def row(self, key: str) -> Row:
        """With the figures of what the filter shows in it."""
        return self._subtotals.get(key) or self.outline.rows[key]

    def item_of(self, key: str) -> Item | None:
        """None for a row that stands for those inside it."""
        return None if key in self.holders else self.outline.items.get(key)

    def switches(self, keys: Collection[str]) -> list[str]:
        return self.outline.switches_of(keys, self.shown, self.holders)

    def first_match(self) -> str:
        key = next(iter(self.shown[ROOT][1:]), "")
        while key in self.holders:
            key = self.shown[key][0]
        return key

    def members(self, key: str) -> str:
        """How many rows are inside this one."""
        shown, every = len(self.shown.get(key, ())), len(self.outline.children.get(key, ()))
        return f"{numbers.count(shown)} of " * (shown < every) + numbers.count(every) if shown else ""

    def index_of(self, key: str, column: int = 0) -> QModelIndex:
        place = self._places.get(key)
        return self.index(place[0], column, self.index_of(place[1])) if place else _NOWHERE

    def depth(self, key: str) -> int:
        return self.depth(parent) + 1 if (parent := self._places[key][1]) else 0

    def finding(self, row: Row) -> Finding | None:
        return None if row.key in self.holders else self.outlook.findings.get(row.key)

    def text(self, row: Row, field: int) -> str:
        if field == Field.NAME:
            return row.name
        if field == Field.TOKENS:
            return weight(row)
        if field == Field.CHANGE:
            return numbers.count(row.change, signed=True) if row.change else ""
        if field == Field.SHARE:
            return numbers.percent(share) if (share := self.outline.share(row)) else ""
        if field == Field.WEEK:
            if not row.now or (rate := self.rate) is None:
                return ""
            return (
                numbers.compact(row.now * rate.calls) if rate.dollars is None else numbers.money(row.now * rate.dollars)
            )
        if (finding := self.finding(row)) is None:
            return ""
        if field == Field.USES:
            return "" if finding.verdict is Verdict.NO_EVIDENCE else numbers.count(finding.uses)
        if finding.last_used:
            return numbers.ago(finding.last_used)
        return NEVER if finding.verdict is Verdict.UNUSED else CANNOT_TELL

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        title, hint = _HEADINGS[section]
        if role == _Role.DisplayRole:
            return heading(title, section == self._order[0], self._order[1])
        if role == _Role.TextAlignmentRole:
            side = Qt.AlignmentFlag.AlignLeft if section in (Field.NAME, Field.SHARE) else Qt.AlignmentFlag.AlignRight
            return side | Qt.AlignmentFlag.AlignVCenter
        return tip(hint) if role == _Role.ToolTipRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if not index.isValid():
            return None
        row, field = self.row_at(index), index.column()
        if role == _Role.DisplayRole:
            return self.text(row, field)
        if role == _Role.CheckStateRole and field == Field.NAME:
            # Qt makes a row's item only now. A screen reader asks next for its flags, which say that it can be ticked.
            with QSignalBlocker(self):
                super().setData(index, None)
            return _CHECKS.get(row.tick)
        if role == _Role.ToolTipRole and field == Field.NAME and row.key in self.outline.items:
            return tip(about(self.outline.items[row.key]))
        if role == _Role.ToolTipRole and field in (Field.USES, Field.LAST_USED) and (finding := self.finding(row)):
            return tip(finding.reason)
        return None

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        if role != _Role.CheckStateRole or self.data(index, role) is None:
            return False
        self.toggled.emit(self.row_at(index).key)
        return True

    def _refilter(self) -> None:
        if not self._arrange(self.outline, True):
            self._touch(lambda _: True)

    def _arrange(self, outline: Outline, anew: bool) -> bool:
        """Whether the model was reset."""
        shown, holders = self.shown, self.holders
        if anew:
            only = self.outlook.never_used if self.never_used else None
            value, descending = self._sort_value(), self._order[1] == Qt.SortOrder.DescendingOrder
            shown = outline.arranged(self.search, value, descending, only)
            if holders := outline.holders(self.search, only):
                sums = outline.subtotals(shown, holders)
                shown = outline.arranged(self.search, lambda row: value(sums.get(row.key, row)), descending, only)
        subtotals = outline.subtotals(shown, holders) if self.filtered else {}
        if shown is self.shown or shown == self.shown:
            self.outline, self.holders, self._subtotals = outline, holders, subtotals
            return False
        self.beginResetModel()
        self.outline, self.shown, self.holders, self._subtotals = outline, shown, holders, subtotals
        with QSignalBlocker(self):  # The reset says it all.
            self.setRowCount(0)
            self._places = {key: (row, parent) for parent, keys in shown.items() for row, key in enumerate(keys)}
            self._add_rows(ROOT, _NOWHERE)
        self.endResetModel()
        return True

    def _add_rows(self, parent: str, below: QModelIndex) -> None:
        keys = self.shown[parent]
        self.insertRows(0, len(keys), below)
        for row, key in enumerate(keys):
            if self.shown.get(key):
                self.insertColumns(0, _COLUMNS, index := self.index(row, 0, below))
                self._add_rows(key, index)

    def _sort_value(self) -> Callable[[Row], Any]:
        def used(row: Row) -> float | None:
            if (finding := self.finding(row)) is None or finding.verdict is Verdict.NO_EVIDENCE:
                return None
            return finding.last_used.timestamp() if finding.last_used and field == Field.LAST_USED else finding.uses

        field = self._order[0]
        values: dict[Field, Callable[[Row], Any]] = {
            Field.NAME: lambda row: row.name.casefold(),
            Field.CHANGE: lambda row: -row.change,
            Field.USES: used,
            Field.LAST_USED: used,
        }
        return values.get(field, lambda row: row.now)

    def _touch(self, has_changed: Callable[[str], bool]) -> None:
        """One signal for each parent, however many of its rows have changed."""
        for keys in self.shown.values():
            if (first := next(filter(has_changed, keys), None)) is not None:
                last = next(filter(has_changed, reversed(keys)))
                self.dataChanged.emit(self.index_of(first), self.index_of(last, _COLUMNS - 1))


def weight(row: Row) -> str:
    if row.now is None:
        return numbers.count(None)
    return "≈" * (row.estimated and row.now > 0) + numbers.count(row.now) + "+" * (row.incomplete and row.now > 0)
