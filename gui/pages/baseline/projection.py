"""What the baseline costs in a week, or what the plan saves of that."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QDoubleSpinBox

from tare.core.costs.projection import MOST_PROMPTS, MOST_TURNS, Workload
from tare.core.presenting.outline import known
from tare.gui.kit import numbers, theme
from tare.gui.kit.cards import Card
from tare.gui.kit.layout import STRETCH, row
from tare.gui.kit.text import ElidedLabel, Label, button, tip
from tare.gui.pages.baseline.prices import PriceDialog
from tare.gui.session import Session


class _Amount(QDoubleSpinBox):
    def __init__(self, name: str, most: int, sample: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setRange(0, most)
        self.setDecimals(2)
        self.setKeyboardTracking(False)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setProperty("role", "inline")
        self.setFixedWidth(self.fontMetrics().horizontalAdvance(sample) + 18)

    def textFromValue(self, value: float) -> str:
        return numbers.number(value).replace(self.locale().groupSeparator(), "")

    def show_value(self, value: float) -> None:
        if self.value() != round(value, 2):
            with QSignalBlocker(self):
                self.setValue(value)


class ProjectionCard(Card):
    def __init__(self, session: Session) -> None:
        self._session = session
        self.heading, self.week = ElidedLabel("", "muted"), Label("", "figure")
        self.month, self.money, self.source = ElidedLabel("", "caption"), ElidedLabel(), Label("", "caption", wrap=True)
        self.prompts = _Amount("Prompts a week", MOST_PROMPTS, "00000")
        self.turns = _Amount("Turns a prompt", MOST_TURNS, "00.00")
        self.reset = button(
            "Reset", lambda: session.set_workload(None), "link", hint="Go back to your history's figures"
        )
        self.prices = button("Price…", self._edit_price, "link", hint="The price and the assumptions behind the money")
        work = row(self.prompts, Label("prompts a week  ×"), self.turns, Label("turns"), STRETCH, gap=6)
        super().__init__(
            row((self.heading, 1), self.prices),
            self.week,
            1,
            self.month,
            4,
            self.money,
            STRETCH,
            6,
            work,
            3,
            row((self.source, 1), self.reset),
            gap=0,
            margins=(16, 10, 12, 8),
        )
        # One that can be selected is laid out and painted again at every tick.
        self.source.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self.source.setFixedHeight(2 * QFontMetrics(theme.font("small")).lineSpacing() + 2)
        self.setAccessibleName("Weekly projection")
        for amount in (self.prompts, self.turns):
            amount.valueChanged.connect(self._typed)

    def refresh(self) -> None:
        if (plan := self._session.plan) is None:
            return
        outlook, pending = self._session.outlook, bool(plan.actions)
        ends = (plan.before.total_tokens, plan.after.total_tokens if pending else 0)
        costs = ends[1] > ends[0]
        projection = outlook.projection(max(ends), min(ends))
        week, window = projection.week, projection.share_of_window
        self.heading.setText("Resent each week" if not pending else "Added each week" if costs else "Saved each week")
        self.week.set(f"{numbers.compact(week.tokens)} tokens", "" if not pending else "danger" if costs else "good")
        self.week.setToolTip(f"{numbers.count(week.tokens)} tokens")
        share = f"  ·  {numbers.percent(window)} of the context window" if window is not None else ""
        self.month.setText(f"{numbers.compact(projection.month.tokens)} a month{share}")
        if week.dollars_cached is not None:
            cached, uncached = numbers.money(week.dollars_cached), numbers.money(week.dollars_uncached)
            self.money.setText(f"API price: {cached} with caching, {uncached} without")
            self.money.setToolTip(tip("\n\n".join(projection.assumptions[1:])))
        else:
            self.money.setText("Tare has no price for this model." if outlook.loaded else " ")
        if known(plan.before.total_tokens, plan.before.unknown) is None:
            self.week.set(numbers.count(None))
            self.month.setText("Nothing has been weighed yet.")
            self.money.setText(" ")
        self.prompts.show_value(outlook.workload.prompts)
        self.turns.show_value(outlook.workload.turns)
        feed = self._session.history
        is_due = feed.history is None and not outlook.typed_workload
        self.source.setText((feed.error or "A guess, until your history has been read.") if is_due else outlook.source)
        self.source.setToolTip(tip(self.source.text()))
        self.reset.setVisible(outlook.typed_workload is not None)

    def _typed(self) -> None:
        self._session.set_workload(Workload(self.prompts.value(), self.turns.value()))

    def _edit_price(self) -> None:
        PriceDialog(self, self._session).open()
