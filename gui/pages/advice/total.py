"""The top of the Advice page: what the ticked suggestions save together, or what the safe ones would."""

from PySide6.QtWidgets import QWidget

from tare.core.advice.pricing import Choice
from tare.core.advice.suggestions import Advice
from tare.core.hosts.kit.anchor import is_approximate
from tare.gui.kit import numbers
from tare.gui.kit.cards import Card
from tare.gui.kit.layout import STRETCH, column, row
from tare.gui.kit.text import ElidedLabel, Label, tip
from tare.gui.pages.advice.listing import can_be_ticked

_TOGETHER = "They are priced together, on your own history. Savings that overlap count once."


class Total(Card):
    """It keeps its height, so that the list stays under the pointer from one tick to the next."""

    def __init__(self, *actions: QWidget) -> None:
        self.saving, self._other, self._summary = (
            Label("", "hero"),
            ElidedLabel("", "heading"),
            ElidedLabel("", "muted"),
        )
        words = column(self.saving, self._other, self._summary, gap=2)
        main, *others = actions
        super().__init__(row((words, 1), column(STRETCH, main, row(STRETCH, *others, gap=2), STRETCH, gap=6)))

    def say(self, title: str, subtitle: str, summary: str = "", tone: str = "") -> None:
        self.saving.set(title, tone)
        self.saving.setToolTip("")
        self._other.setText(subtitle)
        self._summary.setText(summary)

    def show_safe(self, advice: Advice, lead: str) -> None:
        if advice.safe_plan.actions:
            choice = Choice(advice.safe_plan, advice.safe_weekly, advice.safe_weekly_elsewhere)
            self.show_choice(choice, f"with {numbers.plural(len(advice.safe), 'safe suggestion')}", lead)
        elif advice.suggestions:
            none = "None is safe enough for one click: that takes proof from your history, or no loss at all."
            can_tick = any(map(can_be_ticked, advice.suggestions))
            step = "Tick those that you want." if can_tick else "Select one to see what you can do."
            self.say(numbers.plural(len(advice.suggestions), "suggestion"), step, none)
        else:
            self.show_nothing()

    def show_nothing(self) -> None:
        self.say("Advice", "What you could change", "Going by your setup and your history.", "muted")

    def show_choice(self, choice: Choice, of_what: str, lead: str) -> None:
        plan, weekly = choice.plan, choice.weekly
        first, *second = weekly.figures(lead)
        before, after = plan.before.total_tokens, plan.after.total_tokens
        facts = [f"Each request stays at {numbers.count(before)} tokens"]
        if before != after:
            change = f" ({numbers.percent(after / before - 1, signed=True)})" if before else ""
            facts = [f"{numbers.count(before)} → {numbers.count(after)} tokens a request{change}"]
        facts[0] = "≈" * (before != after and is_approximate(plan.before)) + facts[0]
        if choice.tokens_elsewhere > 0:
            facts.append(f"saves {numbers.compact(choice.tokens_elsewhere)} tokens a week in other projects")
        subtitle = f"or {second[0]}, {of_what}" if second else of_what
        if weekly.weighted > 0 and not (lead == "plan" and weekly.more_work):
            first = f"Save {first}"
        self.say(first, subtitle, "; ".join(facts) + ".", "good" if weekly.weighted > 0 else "")
        self.saving.setToolTip(tip(_TOGETHER))
