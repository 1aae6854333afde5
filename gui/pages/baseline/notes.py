"""What stands out in the whole setup: problems, unknowns, and the host's own record."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from tare.core.formats.secrets import mask
from tare.core.hosts.kit.anchor import ANCHOR_ID
from tare.core.model.baseline import Baseline, Problem
from tare.core.model.items import Item, Trait
from tare.core.presenting.details import prose, unasked_servers
from tare.core.presenting.opening import short_path
from tare.gui.kit import dialogs, numbers
from tare.gui.kit.icons import Glyph
from tare.gui.kit.layout import STRETCH, add, clear, column, row, scrolling
from tare.gui.kit.text import CodeView, ElidedLabel, Label, button
from tare.gui.session import Session

_MOST_NAMED = 8
_MOST_PROBLEMS = 12


class _Note(NamedTuple):
    tone: str
    title: str
    text: str
    actions: tuple[tuple[str, Callable[[], object]], ...] = ()


class NotesPane(QWidget):
    searched = Signal(str)
    probe_wanted = Signal()
    anchor_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._list = column(gap=12, margins=(14, 14, 14, 12))
        self._shown: object = None
        self.warnings = 0
        self.setLayout(column(scrolling(self._list)))

    def refresh(self, baseline: Baseline) -> None:
        notes = [*self._findings(baseline), self._record(baseline)]
        if baseline.caveats:
            notes.append(_Note("info", "About these figures", prose("\n".join(baseline.caveats))))
        self.warnings = sum(note.tone in ("warning", "danger") for note in notes)
        # A rescan that changes nothing here must not take the focus or the scroll position away.
        if (shown := ([note[:3] for note in notes], baseline.problems)) != self._shown:
            self._shown = shown
            clear(self._list)
            add(self._list, *map(_laid_out, notes), STRETCH)

    def _findings(self, baseline: Baseline) -> list[_Note]:
        notes = []
        if unasked := unasked_servers(baseline):
            text = f"The total leaves out the tools of {_names(unasked)}. Only the servers can list them."
            title = f"{numbers.plural(len(unasked), 'MCP server')} not weighed"
            notes.append(_Note("warning", title, text, (("Ask the servers…", self.probe_wanted.emit),)))
        if crowded := [item for item in baseline.items if item.enabled and Trait.CROWDED_OUT in item.traits]:
            text = f"The list is full, so the model cannot read the whole description of {_names(crowded)}."
            title = f"{numbers.plural(len(crowded), 'skill')} crowded out"
            notes.append(_Note("warning", title, text, (("Show them", lambda: self.searched.emit("crowded out")),)))
        notes += map(self._problem, baseline.problems[:_MOST_PROBLEMS])
        if rest := baseline.problems[_MOST_PROBLEMS:]:
            title = numbers.plural(len(rest), "more problem")
            notes.append(_Note("danger", title, "", (("List them", lambda: self._list_problems(rest)),)))
        if not baseline.problems:
            notes.append(_Note("good", "No problems", "Every file was read."))
        return notes

    def _problem(self, problem: Problem) -> _Note:
        actions: list[tuple[str, Callable[[], object]]] = []
        if fix := problem.fix:
            actions.append(("Review the fix…", lambda: self._session.add([fix], review=True)))
        if item_id := problem.item_id:
            actions.append(("Show", lambda: self._session.show_page("baseline", item_id)))
        if path := problem.path:
            actions.append(("Open", lambda: dialogs.open_outside(path)))
        return _Note("danger", self._place(problem), prose(problem.message), tuple(actions))

    def _place(self, problem: Problem) -> str:
        setup = self._session.setup
        return short_path(problem.path, setup.machine.home, setup.project) if problem.path else "Problem"

    def _list_problems(self, problems: Sequence[Problem]) -> None:
        text = mask("\n\n".join(f"{self._place(problem)}\n{problem.message}" for problem in problems))
        dialog = dialogs.Dialog(self, "More problems", "", CodeView(text, "Problems"), width=720)
        dialog.add_buttons()
        dialog.open()

    def _record(self, baseline: Baseline) -> _Note:
        host = self._session.host.title if self._session.host else ""
        anchored = ANCHOR_ID in baseline.by_id
        actions = (("Change your total…" if anchored else "Type in a total…", self.anchor_wanted.emit),)
        if (record := baseline.record) is None:
            text = f"If {host} shows you a total, type it in, and Tare matches its own to it."
            matched = "Tare's total is matched to the one that you typed in."
            return _Note("info", f"No record from {host}", matched if anchored else text, actions)
        text = (
            f"{numbers.count(record.tokens)} tokens on {numbers.day(record.taken_at)}, "
            f"beside Tare's {numbers.count(baseline.total_tokens)} for today."
        )
        title = f"Recorded by {host}" + (", outdated" if record.outdated else "")
        return _Note("info" if record.outdated else "good", title, " ".join([text, *record.outdated]), actions)


def _laid_out(note: _Note) -> QLayout:
    words = column(ElidedLabel(note.title, "strong", middle=True), gap=2)
    if note.text:
        words.addWidget(Label(note.text, "muted", wrap=True))
    if note.actions:
        words.addLayout(row(*(button(text, act, "inline") for text, act in note.actions), STRETCH, gap=12))
    return row(column(Glyph(note.tone, "link" if note.tone == "info" else note.tone, 17), STRETCH), (words, 1))


def _names(items: Sequence[Item]) -> str:
    rest = len(items) - _MOST_NAMED
    names = ", ".join(mask(item.name) for item in items[:_MOST_NAMED])
    return f"{names} and {numbers.count(rest)} more" if rest > 0 else names
