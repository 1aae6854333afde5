"""The ranked list of suggestions, to tick."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tare.core.advice.suggestions import Suggestion
from tare.core.week import Weekly
from tare.gui.kit import numbers
from tare.gui.kit.table import Column, Table


class Handling(NamedTuple):
    word: str
    tone: str
    meaning: str


_SAFE = Handling("Safe", "good", "Your history shows that you do not use it, or nothing is lost.")
_YOUR_CALL = Handling("Your call", "muted", "Tare can make this change. See first what you give up.")
_HABIT = Handling("Habit", "muted", "Nothing is written. Tick it to count it in the total.")
_TRIAL = Handling("To try", "muted", "Only running the same tasks both ways can show what it saves.")
_BY_HAND = Handling("By hand", "muted", "It needs your own words, or a change that Tare cannot make.")
_MONEY, _PLAN, _TOKENS = 2, 3, 4


def handling(found: Suggestion) -> Handling:
    if found.intents:
        return _SAFE if found.safe else _YOUR_CALL
    return _HABIT if found.habits else _TRIAL if found.trial else _BY_HAND


def can_be_ticked(found: Suggestion) -> bool:
    return bool(found.intents or found.habits)


class _Figure(float):
    """Sorts by its value. An `is_limit` is the most that a change by hand could save."""

    is_limit = False


def _figures(title: str, of: Callable[[Weekly], float | None], show: Callable[[float], str], hint: str) -> Column:
    def value(found: Suggestion) -> _Figure | None:
        weekly = found.weekly or found.at_stake
        if not (amount := weekly and of(weekly)):
            return None
        figure = _Figure(amount)
        figure.is_limit = found.weekly is None
        return figure

    return Column(title, value, lambda figure: "up to " * figure.is_limit + show(figure), hint=hint)


class SuggestionList(Table):
    def __init__(self, ticked_share: Callable[[Suggestion], float]) -> None:
        ways = "\n".join(f"{each.word}: {each.meaning}" for each in (_SAFE, _YOUR_CALL, _HABIT, _TRIAL, _BY_HAND))
        further = "How much further your plan then goes, by your own week"
        columns = (
            Column("", lambda found: ticked_share(found) if can_be_ticked(found) else None, ticks=True),
            Column("Suggestion", lambda found: found.title, stretch=True),
            _figures("A week", lambda weekly: weekly.dollars, numbers.money, "Saved, at the model's API prices"),
            _figures("More work", lambda weekly: weekly.more_work, numbers.percent, further),
            _figures("Tokens a week", lambda weekly: weekly.all_tokens, numbers.compact, "Saved"),
            Column("How", lambda found: handling(found).word, tone=lambda found: handling(found).tone, hint=ways),
        )
        super().__init__("Suggestions", columns)

    def fill(self, suggestions: Sequence[Suggestion], lead: str) -> None:
        """Tokens stand in where money or the share of the plan is not known."""
        previous: Suggestion | None = self.current
        weeks = [weekly for found in suggestions if (weekly := found.weekly or found.at_stake)]
        has_money, has_share = any(each.dollars for each in weeks), any(each.share for each in weeks)
        for section, shown in ((_MONEY, has_money), (_PLAN, has_share), (_TOKENS, not (has_money and has_share))):
            self.setColumnHidden(section, not shown)
        self.header().moveSection(self.header().visualIndex(_PLAN if lead == "plan" else _MONEY), _MONEY)
        self.set_rows(suggestions)
        same = [found for found in self.rows if previous and found.id == previous.id]
        self.select(next(iter(same + self.rows), None))
