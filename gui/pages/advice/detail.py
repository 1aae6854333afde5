"""One suggestion: what it saves, why, what is given up, and what would change."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from tare.core.advice.editing import editable
from tare.core.advice.ideas import Topic
from tare.core.advice.suggestions import Suggestion
from tare.core.formats.secrets import mask, without_home
from tare.core.model.items import Item
from tare.gui.kit import numbers
from tare.gui.kit.cards import Banner, Card
from tare.gui.kit.diff import DiffView
from tare.gui.kit.layout import STRETCH, add, clear, column, holding, row, scrolling, tab_in_order
from tare.gui.kit.text import Label, button, tip
from tare.gui.pages.advice.editor import open_editor
from tare.gui.pages.advice.listing import can_be_ticked, handling
from tare.gui.pages.experiments.opening import try_in_experiment
from tare.gui.session import Session

_EDITED_TOPICS = (Topic.LARGE_FILE, Topic.DESCRIPTION, Topic.DUPLICATE, Topic.MISTAKE)
_MOST_FILES = 12
_OLD_NAME = re.compile(r"^--- (?:/dev/null\n|(.*)\n(?=\+\+\+ \1\n))", re.M)  # The next line names the file again.


def _part(title: str, *widgets: QWidget) -> QWidget:
    return holding(column(Label(title, "caption"), *widgets, gap=3))


class SuggestionDetail(Card):
    """`toggle` ticks a suggestion or unticks it."""

    def __init__(self, session: Session, toggle: Callable[[Suggestion], object] | None = None) -> None:
        super().__init__()
        self._session = session
        self._suggestion: Suggestion | None = None
        self._toggle = toggle or (lambda found: session.add(found.intents))
        self._title, self._handling = Label("", "heading", wrap=True), Label("", "pill")
        self._saving, self._tokens = Label("", "strong", wrap=True), Label("", "caption", wrap=True)
        self._evidence, self._gives_up, self._examples = Label(wrap=True), Label(wrap=True), Label(wrap=True)
        self._caution, self._files = Banner(), column(gap=2)
        self._comparison, self._diff = DiffView("", "The lines that differ", fit=True), DiffView(fit=True)
        self._trial = button(
            "Compare it on real tasks…", self._try, "inline", hint="Opens an A/B run. It starts nothing"
        )
        self._parts = {
            "examples": _part("Your costliest cases", self._examples),
            "comparison": _part("The lines that differ", self._comparison),
            "diff": _part("What is written", self._diff),
        }
        self.take = button("", lambda: self._suggestion and self._toggle(self._suggestion))
        self._edit = button("Edit the file…", lambda: open_editor(self, session, self._editable[0].id))
        self._pin = button(
            "Never suggest", self._pin_items, "link", icon="pin", hint="Pin it; unpin it on the Baseline page"
        )
        self._show = button("Show item", self._show_item, "link", hint="On the Baseline page")
        facts = column(
            column(row((self._title, 1), column(self._handling, STRETCH)), self._saving, self._tokens, gap=3),
            _part("Why", self._evidence),
            self._parts["examples"],
            self._files,
            _part("You give up", self._gives_up),
            row(self._trial, STRETCH),
            self._caution,
            self._parts["comparison"],
            self._parts["diff"],
            STRETCH,
            gap=10,
            margins=(0, 0, 2, 0),
        )
        self._scrolled = scrolling(facts)
        add(self.body, (self._scrolled, 1), row(self._pin, self._show, STRETCH, self._edit, self.take, gap=4))

    def show_suggestion(self, suggestion: Suggestion | None) -> None:
        self._suggestion = suggestion
        if suggestion is None:
            return
        home, how = self._session.machine.home, handling(suggestion)
        self._title.setText(suggestion.title)
        self._handling.set(how.word, how.tone)
        self._handling.setToolTip(tip(how.meaning))
        self._show_saving(suggestion)
        self._evidence.setText(without_home(suggestion.evidence, home))
        self._gives_up.setText(without_home(suggestion.gives_up, home))
        self._caution.set(without_home(" ".join(suggestion.warnings), home), "warning")
        cases = "\n".join(f"• {mask(each.text)}" for each in suggestion.examples)
        self._examples.setText(without_home(cases, home))
        self._comparison.set_diff(without_home(suggestion.comparison, home))
        self._diff.set_diff(without_home(_OLD_NAME.sub("", suggestion.diff), home))
        for name, part in self._parts.items():
            part.setVisible(bool(getattr(suggestion, name)))
        self._trial.setVisible(suggestion.trial is not None)
        self.take.setVisible(can_be_ticked(suggestion))
        for about_items in (self._pin, self._show):
            about_items.setVisible(bool(suggestion.item_ids))
        self._offer_files()
        self._scrolled.verticalScrollBar().setValue(0)

    def show_ticked(self, is_ticked: bool) -> None:
        is_habit = self._suggestion and not self._suggestion.intents
        self.take.setText("Untick" if is_ticked else "Count it in" if is_habit else "Tick this fix")
        self.take.setAccessibleName(self.take.text())

    def _show_saving(self, found: Suggestion) -> None:
        weekly, tokens = found.weekly or found.at_stake, []
        if weekly is None or not (weekly.all_tokens or weekly.dollars):
            self._saving.set("")
        elif found.weekly:
            self._saving.set(weekly.words(self._session.lead), "good" if found.saves else "warning")
        else:
            self._saving.set(f"Up to {weekly.words(self._session.lead)}")
        if found.tokens_saved > 0:
            tokens.append(f"{numbers.count(found.tokens_saved)} tokens less in each request")
        if found.weekly and found.weekly.all_tokens > 0:
            tokens.append(f"{numbers.compact(found.weekly.all_tokens)}{' tokens' * (not tokens)} less a week")
        self._tokens.set(", ".join(tokens))

    @property
    def _editable(self) -> list[Item]:
        found, baseline = self._suggestion, self._session.baseline
        if not (found and baseline and found.topic in _EDITED_TOPICS):
            return []
        return [item for item in map(baseline.by_id.get, found.item_ids) if item and editable(item)]

    def _offer_files(self) -> None:
        """The foot has room for one button, so beside a tick, or for several files, they are links."""
        items, found = self._editable, self._suggestion
        is_alone = found and len(found.item_ids) == 1 and not can_be_ticked(found)
        self._edit.setVisible(bool(items and is_alone))
        clear(self._files)
        for item in () if is_alone else items[:_MOST_FILES]:
            edit = partial(open_editor, self, self._session, item.id)
            add(self._files, row(button(f"Edit {mask(item.name)}…", edit, "inline"), STRETCH))
        tab_in_order(self.body)

    def _try(self) -> None:
        if (found := self._suggestion) and found.trial:
            try_in_experiment(self._session, found.trial, found.intents, found.trial_effort)

    def _pin_items(self) -> None:
        if found := self._suggestion:
            self._session.change(lambda bench: bench.remove(found.intents))
            for item_id in found.item_ids:
                self._session.pin(item_id, True)

    def _show_item(self) -> None:
        if self._suggestion:
            self._session.show_page("baseline", self._suggestion.item_ids[0])
