"""One suggestion: its evidence, what is given up, and its diff."""

from tare.core.advice.suggestions import Suggestion
from tare.core.formats.secrets import without_home
from tare.gui.kit.cards import Banner, Card
from tare.gui.kit.diff import DiffView
from tare.gui.kit.layout import STRETCH, add, column, row, scrolling
from tare.gui.kit.text import Label, button
from tare.gui.session import Session


class SuggestionDetail(Card):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._suggestion: Suggestion | None = None
        self._title, self._evidence, self._gives_up = (
            Label("", "heading", wrap=True),
            Label(wrap=True),
            Label(wrap=True),
        )
        self._caution, self._diff = Banner(), DiffView()
        self._diff.setMinimumHeight(140)
        self._take = button("Review and apply", self._review)
        self._pin = button(
            "Never suggest", self._pin_items, "link", icon="pin", hint="Pin it; unpin it on the Baseline page"
        )
        self._show = button("Show item", self._show_item, "link")
        facts = column(
            self._title,
            column(Label("Evidence", "caption"), self._evidence, gap=2),
            column(Label("You give up", "caption"), self._gives_up, gap=2),
            self._caution,
            (self._diff, 100),
            STRETCH,
            gap=10,
        )
        add(self.body, (scrolling(facts), 1), row(self._pin, self._show, STRETCH, self._take))

    def show_suggestion(self, suggestion: Suggestion | None) -> None:
        self._suggestion = suggestion
        if suggestion is None:
            return
        home = self._session.machine.home
        self._title.setText(suggestion.title)
        self._evidence.setText(without_home(suggestion.evidence, home))
        self._gives_up.setText(without_home(suggestion.gives_up, home))
        self._caution.set(without_home(" ".join(suggestion.warnings), home), "warning")
        self._diff.set_diff(without_home(suggestion.diff, home))
        self._diff.setVisible(bool(suggestion.diff))
        self._take.setVisible(bool(suggestion.intents))
        for about_items in (self._pin, self._show):
            about_items.setVisible(bool(suggestion.item_ids))

    def _review(self) -> None:
        if self._suggestion:
            self._session.add(self._suggestion.intents, review=True)

    def _pin_items(self) -> None:
        for item_id in self._suggestion.item_ids if self._suggestion else ():
            self._session.pin(item_id, True)

    def _show_item(self) -> None:
        if self._suggestion:
            self._session.show_page("baseline", self._suggestion.item_ids[0])
