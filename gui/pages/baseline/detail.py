"""All that is known of the selected row."""

from collections.abc import Collection

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QCheckBox, QWidget

from tare.core.advice.editing import editable
from tare.core.model.intents import State
from tare.core.model.items import Item, Trait
from tare.core.presenting import details
from tare.core.presenting.details import Effect
from tare.core.presenting.opening import short_path
from tare.core.presenting.outline import Row, sum_row
from tare.gui.kit import numbers
from tare.gui.kit.cards import Banner
from tare.gui.kit.dialogs import open_outside
from tare.gui.kit.jobs import Job
from tare.gui.kit.layout import STRETCH, column, holding, row, scrolling
from tare.gui.kit.text import CodeView, ElidedLabel, Label, button, tip
from tare.gui.pages.baseline.menu import EDIT, REQUEST, REQUEST_HINT, can_request, edit_text, make_requested
from tare.gui.pages.baseline.model import OutlineModel, weight
from tare.gui.session import Session

_PAUSE_MS = 40  # Ticks and arrow keys come first.


class DetailPane(QWidget):
    def __init__(self, session: Session, rows: OutlineModel) -> None:
        super().__init__()
        self._session, self._rows, self._key = session, rows, ""
        self._shown = ""  # It lags behind `_key`, and the controls act on what the user sees.
        self.agent = ""
        self._several: Collection[str] = ()
        self._job: Job | None = None
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._show)
        self.name, self.basis = Label("", "heading", wrap=True), Label("", "pill")
        self.kind, self.facts = Label("", "caption", wrap=True), Label("", "muted", wrap=True)
        self.effect = Banner()
        self.path = ElidedLabel("", "caption", middle=True)
        self._file = holding(row((self.path, 1), button("Open", self._open, "link", hint="Open this file")))
        self.manual, self.pin = QCheckBox("By name only"), QCheckBox("Pin")
        self.manual.setToolTip(tip("Hide it from the model, and keep it for calling by name"))
        self.pin.setToolTip(tip("Advice never suggests switching off a pinned item"))
        self.manual.toggled.connect(lambda on: session.switch([self._shown], State.MANUAL if on else State.ON))
        self.pin.toggled.connect(lambda on: session.pin(self._shown, on))
        self._edit = button(EDIT, lambda: edit_text(self, session, self._shown), "link")
        self.request = button(REQUEST, lambda: make_requested(session, self._shown), hint=REQUEST_HINT)
        self._options = holding(row(self.manual, self.pin, STRETCH, self._edit, gap=14))
        self.text_title, self.text = Label("", "caption"), CodeView(name="The text that is sent", fit=True)
        title = column(row((self.name, 1), self.basis), self.kind, gap=2)
        parts = (title, self.effect, self.request, self._options, self.facts, self._file, self.text_title, self.text)
        self.setLayout(column(scrolling(column(*parts, STRETCH, gap=8, margins=(14, 12, 14, 12)))))
        self._show()

    @property
    def waiting(self) -> bool:
        return self._timer.isActive()

    def set_key(self, key: str) -> None:
        self._key = key
        self.refresh()

    def set_selection(self, keys: Collection[str]) -> None:
        self._several = keys if len(keys) > 1 else ()
        self.refresh()

    def refresh(self) -> None:
        if self._job:
            self._job.cancel()
        self._timer.start()

    def _show(self) -> None:
        session, key, agent = self._session, self._key, self.agent
        found, item = self._subject()
        if session.changing:
            self._timer.start()  # What it would work out now is about to be outdated.
        elif found and (bench := session.bench) and (plan := session.plan):
            members = [key] if item and not item.lock else self._rows.switches(self._several or [key])
            self._job = Job(
                self, lambda _: details.effect_of(bench, plan, item, members, agent), self._take, self._fail
            )
        else:
            self._take(None)

    def _subject(self) -> tuple[Row | None, Item | None]:
        rows = self._rows
        if self._several:
            parts = [rows.row(key) for key in rows.switches(self._several)]
            return sum_row("", f"{numbers.plural(len(parts), 'item')} to switch together", None, parts), None
        return (rows.row(self._key), rows.item_of(self._key)) if self._key in rows.outline.rows else (None, None)

    def _fail(self, message: str) -> None:
        self._take(Effect(refusal=message))

    def _take(self, effect: Effect | None) -> None:
        """All at once, so that the pane never shows two items' facts."""
        self._shown, (found, item) = self._key, self._subject()
        self.name.setText(found.name if found else "Nothing selected")
        self.kind.set(self._summary(found, item) if found else "Select a row to see what it sends, and what it costs.")
        self.basis.set(item.basis.label if item else "", "warning" if item and item.tokens is None else "")
        self.basis.setToolTip(tip(item.basis.explanation) if item else "")
        self.effect.set(*self._sentence(effect, item) if effect else ("",))
        self.facts.set("\n".join(self._facts(item, effect)) if item and effect else "")
        self._file.setVisible(bool(item and item.path))
        self.path.setText(short_path(item.path, self._session.machine.home) if item and item.path else "")
        self._show_options(item)
        title, text = effect.text if effect else ("", "")
        self.text_title.set(title)
        self.text.setVisible(bool(text))
        if text != self.text.toPlainText():
            self.text.setPlainText(text)

    def _show_options(self, item: Item | None) -> None:
        plan = self._session.plan
        planned = plan.after.by_id.get(item.id) if item and plan else None
        self.request.setVisible(can_request(self._session, planned))
        self._options.setVisible(bool(planned and (planned.switchable or editable(planned))))
        if planned:
            self.manual.setVisible(planned.switchable and Trait.CAN_BE_MANUAL in planned.traits)
            self.pin.setVisible(planned.switchable)
            self._edit.setVisible(editable(planned))
            with QSignalBlocker(self.manual), QSignalBlocker(self.pin):
                self.manual.setChecked(planned.state is State.MANUAL)
                self.pin.setChecked(planned.id in self._session.pinned)

    def _summary(self, found: Row, item: Item | None) -> str:
        size = "weight unknown" if found.now is None else f"{weight(found)} tokens"
        if item is None:
            return f"{size.capitalize()} in every request"
        later = [f"{numbers.count(item.on_demand_tokens)} more when used"] if item.on_demand_tokens else []
        return "  ·  ".join([details.kind_and_scope(item), size, *later])

    def _sentence(self, effect: Effect, item: Item | None) -> tuple[str, str]:
        if effect.refusal:
            return effect.refusal, "info" if item and item.lock else "warning"
        if effect.saves is None:
            return "", "info"
        tokens, what = numbers.plural(abs(effect.saves), "token"), "it" if item else "these"
        if effect.is_off:
            lines = [f"Ticking {what} {'adds' if effect.saves >= 0 else 'saves'} {tokens}."]
        elif effect.saves < 0:
            lines = [f"Unticking {what} makes every request {tokens} larger."]
        elif effect.saves == 0:
            lines = [f"Unticking {what} saves {'an unknown amount' if effect.unknown else 'nothing'}."]
        else:
            lines = [f"Unticking {what} saves {'at least ' * effect.unknown}{tokens}."]
        if effect.grown:
            lines.append(f"What grows instead: {', '.join(effect.grown)}.")
        if effect.files:
            lines.append(f"That edits {', '.join(effect.files)}.")
        harmful = effect.cautions or (effect.saves < 0 and not effect.is_off)
        return "\n".join(
            [*lines, *effect.cautions]
        ), "warning" if harmful else "good" if effect.saves and not effect.is_off else "info"

    def _facts(self, item: Item, effect: Effect) -> list[str]:
        finding = self._session.outlook.findings.get(item.id)
        shared = [f"Also read by {' and '.join(effect.other_hosts)}."] if effect.other_hosts else []
        return [*([finding.reason] if finding else []), *shared, *effect.notes]

    def _open(self) -> None:
        if (item := self._rows.outline.items.get(self._shown)) and item.path:
            open_outside(item.path)
