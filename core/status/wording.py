"""The status in words, the same on the command line and in the window."""

from datetime import date
from typing import NamedTuple

from tare.core.costs.figures import Notation, plural
from tare.core.status.growth import Growth
from tare.core.status.savings import Amount, Outcome, is_blurred
from tare.core.status.summary import Status

_ENGLISH = Notation()
_NOTABLE = 0.01
"""Growth below this share of the baseline is said, but is no warning."""


class Answer(NamedTuple):
    """`more` is for where there is room."""

    head: str
    detail: str = ""
    tone: str = ""
    more: str = ""


def day(at: float) -> str:
    when, today = date.fromtimestamp(at), date.today()
    return "today" if when == today else f"on {when.day} {when:%b}" + f" {when.year}" * (when.year != today.year)


def amount(saved: Amount, write: Notation = _ENGLISH) -> str:
    money = "" if saved.dollars is None else f", {write.money(abs(saved.dollars))}"
    return f"{write.compact(abs(saved.tokens))} tokens{money}"


def grown(growth: Growth, write: Notation = _ENGLISH) -> Answer:
    occasion = "Tare first looked"
    if growth.sitting:
        occasion = "you pruned" if growth.sitting.promised > 0 else "your changes"
    since = f"since {occasion} {day(growth.since)}"
    if not growth.lines:
        return Answer("Nothing has grown", f"S{since[1:]}")
    top = growth.lines[0 if growth.tokens >= 0 else -1]
    rest = f" and {len(growth.lines) - 1} more" if growth.lines[1:] else ""
    size = write.count(abs(growth.tokens))
    head = f"Up {size}" if growth.tokens > 0 else f"Down {size}" if growth.tokens else "No larger"
    tone = "warning" if growth.tokens > _NOTABLE * growth.then else ""
    if all(each.late and each.tokens > 0 for each in growth.lines):
        head, tone = f"{size} more weighed", ""
    return Answer(f"{head} {since}", f"{top.name} {write.count(top.tokens, True)}{rest}", tone)


def saved(status: Status, write: Notation = _ENGLISH) -> Answer:
    answer = _lasting(status, write)
    if not status.passing_tokens:
        return answer
    tokens = write.count(status.passing_tokens)
    if not status.latest:
        return Answer(f"{tokens} tokens off for now", "Not promised: they will come back")
    more = f"Another {tokens} tokens a request are off for now. They will come back, so they are not promised."
    return answer._replace(more=f"{answer.more} {more}".strip())


def _lasting(status: Status, write: Notation) -> Answer:
    latest, total = status.latest, status.saved
    detail = promise(latest, write, status.has_history) if latest else "No change is in force now"
    if round(total.tokens):
        is_sure = all(each.told is not None for each in status.outcomes if each.saved.tokens and each.sitting.levels)
        head = f"{'Saved' if total.tokens > 0 else 'Your changes added'} {'' if is_sure else '≈'}{amount(total, write)}"
        if is_sure and status.promised.tokens > 0:
            tokens, dollars = status.promised.tokens, status.promised.dollars
            head += f" (promised {write.compact(tokens) if dollars is None else write.money(dollars)})"
        more = [] if is_sure else ["Until a saving has been seen, it counts as promised."]
        if delegated := sum(each.subagent_tokens for each in status.outcomes):
            more.append(f"Subagents' part is {write.compact(delegated)} tokens.")
        if share := status.saved_share:
            more.append(f"The last seven days' saving is about {write.percent(share)} of your plan's weekly limit.")
        return Answer(head, detail, "good" if total.tokens > 0 else "", " ".join(more))
    if latest and latest.told is None:
        verb = "save" if status.in_force >= 0 else "add"
        waiting = wait(latest, status.has_history)
        return Answer(f"Your changes {verb} {write.count(abs(status.in_force))} a request", waiting.capitalize())
    if status.outcomes:
        return Answer("Nothing saved yet", detail)
    return Answer("Nothing changed yet", "What you save will add up here")


def promise(outcome: Outcome, write: Notation = _ENGLISH, has_history: bool = True) -> str:
    promised = f"Promised {write.count(outcome.sitting.promised)} a request"
    if outcome.told is None:
        return f"{promised}; {wait(outcome, has_history)}"
    if is_blurred(outcome.sitting, outcome.seen):
        return f"{promised}; too small to see"
    return f"{promised}, seen {write.count(outcome.told)}"


def wait(outcome: Outcome, has_history: bool = True) -> str:
    """Why nothing has been seen."""
    if needed := outcome.seen.needed:
        return f"{plural(needed, 'more conversation')} to check"
    return "no earlier calls to compare" if has_history else "no history to check it by"
