"""What the baseline costs in a week, or what the plan saves of that."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QDoubleSpinBox

from tare.core.costs.projection import MOST_PROMPTS, MOST_TURNS, WEEKS_A_MONTH, Workload
from tare.core.history.pace import Pace
from tare.core.presenting.bill import Bill
from tare.core.presenting.outline import known
from tare.core.week import Weekly
from tare.gui.kit import numbers
from tare.gui.kit.cards import Card
from tare.gui.kit.layout import STRETCH, holding, row
from tare.gui.kit.text import ElidedLabel, Label, button, tip
from tare.gui.pages.baseline.prices import PriceDialog
from tare.gui.session import Session

_COSTS, _NO_PRICE = "It costs you", "Tare has no price for this model."
_NO_SHARE = {"money": "at API prices, with caching", "plan": "Too little history to give it as a share."}
_LEADS = (
    ("money", "Money", "Give savings in dollars first, at API prices"),
    ("plan", "Plan", "Give savings first as a share of all that you use in a week, as suits a subscription"),
)
_HOW = (
    "Money is at API prices, with caching. The share is of all that your history shows in a week, in every project: "
    "on a subscription, that is what counts towards your limits."
)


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
    """It shows no figure until history is read, so that none jumps."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.heading, self.week = ElidedLabel("", "muted"), Label("", "figure")
        self.month, self.other = ElidedLabel("", "caption"), ElidedLabel()
        self.money, self.source = ElidedLabel("", "caption"), ElidedLabel("", "caption")
        self.leads = {
            lead: button(text, partial(session.set_lead, lead), "choice", hint=hint) for lead, text, hint in _LEADS
        }
        for choice in self.leads.values():
            choice.setCheckable(True)
            choice.setAutoExclusive(True)
        self.prompts = _Amount("Prompts a week", MOST_PROMPTS, "0000")
        self.turns = _Amount("Turns a prompt", MOST_TURNS, "00.00")
        self.reset = button(
            "Reset", lambda: session.set_workload(None), "link", hint="Go back to your history's figures"
        )
        self.prices = button("Price…", self._edit_price, "link", hint="The price and the assumptions behind the money")
        self._work = holding(row(self.prompts, Label("prompts a week  ×"), self.turns, Label("turns"), STRETCH, gap=6))
        policy = self._work.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self._work.setSizePolicy(policy)
        self.source.setFixedHeight(self.source.fontMetrics().height() + 7)  # With or without Reset beside it.
        self.month.setContentsMargins(0, 6, 0, 0)
        super().__init__(
            row((self.heading, 1), *self.leads.values(), self.prices, gap=1),
            row(self.week, (self.month, 1)),
            1,
            self.other,
            3,
            self.money,
            STRETCH,
            5,
            self._work,
            row((self.source, 1), self.reset),
            gap=0,
            margins=(16, 8, 10, 5),
        )
        self.setAccessibleName("Weekly projection")
        for amount in (self.prompts, self.turns):
            amount.valueChanged.connect(self._typed)
        session.priced.connect(self.refresh)
        session.projected.connect(self._show_pace)
        self.refresh()

    def refresh(self) -> None:
        self._show_pace()
        bill = self._session.bill
        self._work.setVisible(bill is not None)
        self.prices.setEnabled(bill is not None)
        if bill is None:
            self._say(_COSTS, "Reading history…", "muted", "Your week's figure comes from it.")
        elif known(bill.plan.before.total_tokens, bill.plan.before.unknown) is None:
            self._say(_COSTS, numbers.count(None), "", "Nothing has been weighed yet.")
        else:
            self._show_bill(bill)

    def _say(self, heading: str, figure: str, tone: str, other: str, month: str = "", money: str = " ") -> None:
        self.heading.setText(heading)
        self.week.set(figure, tone)
        self.week.setToolTip("")
        self.other.setText(other)
        self.month.set(month or " ")
        self.money.setText(money)

    def _show_bill(self, bill: Bill) -> None:
        pending, price = bool(bill.plan.actions), bill.week.price
        weekly = bill.saving if pending else bill.whole
        adds = (weekly.dollars or weekly.all_tokens) < 0
        heading, tone = (
            (_COSTS, "") if not pending else ("The changes add", "danger") if adds else ("The changes save", "good")
        )
        share, dollars = _share(weekly, pending), weekly.dollars
        money = "" if dollars is None else f"{numbers.money(abs(dollars))} a week"
        if share and (self._session.lead == "plan" or not money):
            other = f"{money} at API prices" if money else _NO_PRICE
            self._say(heading, share, tone, other, "from the same plan" * pending, _tokens_line(bill, weekly))
        elif dollars is None:
            self._say(heading, _tokens(weekly), tone, _NO_PRICE)
        else:
            month = f"{numbers.money(abs(dollars) * WEEKS_A_MONTH)} a month"
            other = f"or {share}{' from the same plan' * pending}" if share else _NO_SHARE[self._session.lead]
            self._say(heading, money, tone, other, month, _tokens_line(bill, weekly))
        if price and price.assumed_from:
            self.month.set("assumed price", "warning")
            self.month.setToolTip(tip(f"Tare has no price for this model, and uses that of {price.assumed_from}."))
        self.week.setToolTip(f"{numbers.count(abs(weekly.all_tokens))} tokens")
        self.other.setToolTip(tip(_HOW))
        self.money.setToolTip(tip("\n\n".join([self.money.text(), *bill.week.notes])))

    def _show_pace(self) -> None:
        session, outlook = self._session, self._session.outlook
        self.leads[session.lead].setChecked(True)
        self.prompts.show_value(outlook.workload.prompts)
        self.turns.show_value(outlook.workload.turns)
        failure = "" if outlook.typed_workload else session.history.error
        self.source.setText((failure or _source(outlook)) if session.week else " ")
        self.source.setToolTip(tip(failure or outlook.source))
        self.reset.setVisible(bool(session.week and outlook.typed_workload))

    def _typed(self) -> None:
        self._session.set_workload(Workload(self.prompts.value(), self.turns.value()))

    def _edit_price(self) -> None:
        PriceDialog(self, self._session).open()


def _tokens(weekly: Weekly) -> str:
    return f"{numbers.compact(abs(weekly.all_tokens))} tokens a week"


def _tokens_line(bill: Bill, weekly: Weekly) -> str:
    if weekly.subagent_tokens:
        return f"{_tokens(weekly)}, {numbers.compact(abs(weekly.subagent_tokens))} of them in subagents"
    uncached = (
        abs(weekly.tokens) * price.at(bill.plan.before.total_tokens).input / 1e6 if (price := bill.week.price) else 0
    )
    return _tokens(weekly) + f"  ·  {numbers.money(uncached)} without caching" * bool(uncached)


def _source(pace: Pace) -> str:
    """`Pace.source`, cut to one line."""
    if pace.typed_workload or (habits := pace.habits) is None:
        return pace.source
    prompts, days = numbers.plural(habits.totals.prompts, "prompt"), numbers.plural(habits.span.days, "day")
    return f"From {prompts} {'here' if habits.project else 'in all projects'} over {days}."


def _share(weekly: Weekly, pending: bool) -> str:
    """Nothing where there is no history to compare with, or a typed workload far outruns it."""
    if (gain := weekly.more_work) is None:
        return ""
    if pending:
        return f"{numbers.percent(abs(gain))} {'less' if gain < 0 else 'more'} work"
    return f"{numbers.percent(weekly.share)} of your week"
