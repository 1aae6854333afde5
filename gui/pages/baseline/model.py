"""The outline as a Qt model. A tick changes rows in place; only a new shape resets it."""

from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Any

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QObject, Qt, Signal

from tare.core.history.evidence import Finding, Verdict
from tare.core.presenting.details import about
from tare.core.presenting.outline import ROOT, Outline, Row, Tick
from tare.core.presenting.outlook import Outlook
from tare.gui.kit import numbers
from tare.gui.kit.table import Index, heading
from tare.gui.kit.text import tip

_NOWHERE = QModelIndex()
_Role = Qt.ItemDataRole
_Flag = Qt.ItemFlag
_SELECTABLE = _Flag.ItemIsEnabled | _Flag.ItemIsSelectable
_CHECKABLE = _SELECTABLE | _Flag.ItemIsUserCheckable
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
    ("Last used", "“Never” is said only where a use would have left a trace, over enough history."),
    ("A week", "What resending it costs in a week: at API prices with caching, or in tokens where there is no price."),
)
_COLUMNS = len(_HEADINGS)


class OutlineModel(QAbstractItemModel):
    toggled = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.outline, self.outlook = Outline(), Outlook()
        self.search = ""
        self._order = (Field.TOKENS, Qt.SortOrder.DescendingOrder)
        self.shown: dict[str, list[str]] = {ROOT: []}
        # An index's id is its row's place in `_keys`. The root's is 0, as in Qt's invalid index.
        self._keys = [ROOT]
        self._below: dict[int, range] = {}
        self._places: dict[str, tuple[int, int, str]] = {}

    def set_outline(self, outline: Outline, rescanned: bool) -> None:
        """Rows keep their order through a tick, so that none moves from under the pointer."""
        old = self.outline
        if not self._arrange(outline, rescanned or outline.children is not old.children):
            rescaled = (outline.heaviest, outline.total) != (old.heaviest, old.total)
            self._touch([key for key in self._places if rescaled or outline.rows[key] != old.rows[key]])

    def set_outlook(self, outlook: Outlook) -> None:
        self.outlook = outlook
        if not self._arrange(self.outline, self._order[0] in (Field.USES, Field.LAST_USED)):
            self._touch(self._places)

    def set_search(self, search: str) -> None:
        self.search = search
        self._arrange(self.outline, True)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = (Field(max(column, 0)), order)
        self._arrange(self.outline, True)
        self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, _COLUMNS - 1)

    def row_at(self, index: Index) -> Row:
        return self.outline.rows[self._keys[index.internalId()]]

    def index_of(self, key: str, column: int = 0) -> QModelIndex:
        place = self._places.get(key)
        return self.createIndex(place[1], column, place[0]) if place else _NOWHERE

    def depth(self, key: str) -> int:
        parent = self._places[key][2]
        return self.depth(parent) + 1 if parent else 0

    def finding(self, row: Row) -> Finding | None:
        return self.outlook.findings.get(row.key)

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
            if not row.now or not self.outlook.loaded:
                return ""
            week = self.outlook.cost(row.now, self.outline.total)
            return numbers.compact(week.tokens) if week.dollars_cached is None else numbers.money(week.dollars_cached)
        if (finding := self.finding(row)) is None:
            return ""
        if field == Field.USES:
            return "" if finding.verdict is Verdict.NO_EVIDENCE else numbers.count(finding.uses)
        if finding.last_used:
            return numbers.ago(finding.last_used)
        return "never" if finding.verdict is Verdict.UNUSED else "no evidence"

    def index(self, row: int, column: int, parent: Index = _NOWHERE) -> QModelIndex:
        ids = self._below.get(parent.internalId(), ())
        return self.createIndex(row, column, ids[row]) if 0 <= row < len(ids) and 0 <= column < _COLUMNS else _NOWHERE

    def parent(self, index: Index = _NOWHERE) -> QModelIndex:  # type: ignore[override]
        return self.index_of(self._places[self._keys[index.internalId()]][2]) if index.isValid() else _NOWHERE

    def rowCount(self, parent: Index = _NOWHERE) -> int:
        return len(self._below.get(parent.internalId(), ())) if parent.column() <= 0 else 0

    def hasChildren(self, parent: Index = _NOWHERE) -> bool:
        return parent.internalId() in self._below and parent.column() <= 0

    def columnCount(self, parent: Index = _NOWHERE) -> int:
        return _COLUMNS

    def flags(self, index: Index) -> Qt.ItemFlag:
        if (row := self.outline.rows.get(self._keys[index.internalId()])) is None:
            return _Flag.NoItemFlags
        return _CHECKABLE if row.tick in _CHECKS and index.column() == 0 else _SELECTABLE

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
            return _CHECKS.get(row.tick)
        if role == _Role.ToolTipRole and field == Field.NAME and row.key in self.outline.items:
            return tip(about(self.outline.items[row.key]))
        if role == _Role.ToolTipRole and field in (Field.USES, Field.LAST_USED) and (finding := self.finding(row)):
            return tip(finding.reason)
        return None

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        if role != _Role.CheckStateRole or not self.flags(index) & _Flag.ItemIsUserCheckable:
            return False
        self.toggled.emit(self.row_at(index).key)
        return True

    def _arrange(self, outline: Outline, anew: bool) -> bool:
        """Whether the model was reset."""
        descending = self._order[1] == Qt.SortOrder.DescendingOrder
        shown = outline.arranged(self.search, self._sort_value(), descending) if anew else self.shown
        if shown is self.shown or shown == self.shown:
            self.outline = outline
            return False
        self.beginResetModel()
        self.outline, self.shown = outline, shown
        places = [(key, row, parent) for parent, keys in shown.items() for row, key in enumerate(keys)]
        self._keys = [ROOT, *(key for key, _, _ in places)]
        self._places = {key: (number, row, parent) for number, (key, row, parent) in enumerate(places, 1)}
        self._below = {
            self._places[parent][0] if parent else 0: range(self._places[keys[0]][0], self._places[keys[-1]][0] + 1)
            for parent, keys in shown.items()
            if keys
        }
        self.endResetModel()
        return True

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

    def _touch(self, keys: Iterable[str]) -> None:
        """One signal for each parent, however many of its rows have changed."""
        by_parent: dict[str, list[str]] = {}
        for key in keys:
            by_parent.setdefault(self._places[key][2], []).append(key)
        for changed in by_parent.values():
            self.dataChanged.emit(self.index_of(changed[0]), self.index_of(changed[-1], _COLUMNS - 1))


def weight(row: Row) -> str:
    if row.now is None:
        return numbers.count(None)
    return "≈" * (row.estimated and row.now > 0) + numbers.count(row.now) + "+" * (row.incomplete and row.now > 0)
