"""What is worth doing now, in a line."""

from typing import NamedTuple

from tare.core.advice.suggestions import advise
from tare.core.costs.figures import Notation, plural
from tare.core.costs.projection import Workload
from tare.core.history.history import History
from tare.core.model.progress import Progress
from tare.core.status.summary import Status
from tare.core.status.wording import Answer
from tare.core.week import Weekly
from tare.core.workbench import Workbench

_ENGLISH = Notation()


class Prospect(NamedTuple):
    """The figures are those of the `safe` suggestions together or, with none, of the best one, which `title` names."""

    safe: int = 0
    title: str | None = None
    tokens: int = 0
    weekly_tokens: int = 0
    weekly_dollars: float | None = None
    more_work: float | None = None
    dollars_at_stake: float | None = None
    """A week of what is to be trimmed by hand, of which the saving is some part."""


def prospect_of(bench: Workbench, history: History, workload: Workload, progress: Progress | None = None) -> Prospect:
    advice = advise(bench, history, workload, progress, fixes=False)
    weekly: Weekly | None
    if advice.safe:
        facts, weekly = Prospect(len(advice.safe), None, advice.safe_plan.tokens_saved), advice.safe_weekly
    elif best := next(iter(advise(bench, history, workload, progress).suggestions), None):
        at_stake = best.at_stake.dollars if best.at_stake else None
        facts, weekly = Prospect(0, best.title, best.tokens_saved, dollars_at_stake=at_stake), best.weekly
    else:
        return Prospect()
    if weekly is None:
        return facts
    return facts._replace(weekly_tokens=weekly.all_tokens, weekly_dollars=weekly.dollars, more_work=weekly.more_work)


def worth_doing(prospect: Prospect, status: Status | None, lead: str = "money", write: Notation = _ENGLISH) -> Answer:
    if not (prospect.safe or prospect.title):
        return Answer("Nothing to do now", "Tare has no advice for this setup")
    subject = plural(prospect.safe, "safe change")
    gains = []
    if (prospect.weekly_dollars or 0) > 0:
        gains.append(("Save", f"{write.money(prospect.weekly_dollars)} a week"))
    if (share := status and status.share_of_limit(prospect.weekly_dollars)) and share > 0:
        gains.insert(lead != "plan", ("Free", f"{write.percent(share)} of your weekly limit"))
    elif (prospect.more_work or 0) > 0:
        gains.insert(lead != "plan", ("Get", f"{write.percent(prospect.more_work)} more from your plan"))
    if prospect.weekly_tokens > 0:
        gains.append(("Save", f"{write.compact(prospect.weekly_tokens)} tokens a week"))
    if not gains:
        if prospect.title is None:
            return Answer(f"{subject} to make", "To mend the setup", "info")
        stake = prospect.dollars_at_stake
        return Answer(prospect.title, f"Saves up to {write.money(stake)} a week" if stake else "Worth a look", "info")
    detail = f"{subject}, {write.count(-prospect.tokens)} a request" if prospect.tokens > 0 else subject
    more = f"That is {', or '.join(gain for _, gain in gains[1:])}." if gains[1:] else ""
    return Answer(" ".join(gains[0]), prospect.title or detail, "info", more)
