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


def prospect_of(bench: Workbench, history: History, workload: Workload, progress: Progress | None = None) -> Prospect:
    advice = advise(bench, history, workload, progress, fixes=False)
    weekly: Weekly | None
    if advice.safe:
        facts, weekly = Prospect(len(advice.safe), None, advice.safe_plan.tokens_saved), advice.safe_weekly
    elif best := next(iter(advise(bench, history, workload, progress).suggestions), None):
        facts, weekly = Prospect(0, best.title, best.tokens_saved), best.weekly
    else:
        return Prospect()
    if weekly is None:
        return facts
    return facts._replace(weekly_tokens=weekly.all_tokens, weekly_dollars=weekly.dollars, more_work=weekly.more_work)


def worth_doing(prospect: Prospect, status: Status | None, lead: str = "money", write: Notation = _ENGLISH) -> Answer:
    if not (prospect.safe or prospect.title):
        return Answer("Nothing to do now", "Tare has no advice for this setup")
    subject = plural(prospect.safe, "safe change") if prospect.safe else "One change"
    gains = []
    if (prospect.weekly_dollars or 0) > 0:
        gains.append(("save", f"{write.money(prospect.weekly_dollars)} a week"))
    if (share := status and status.share_of_limit(prospect.weekly_dollars)) and share > 0:
        gains.insert(lead != "plan", ("free", f"{write.percent(share)} of your weekly limit"))
    elif (prospect.more_work or 0) > 0:
        gains.insert(lead != "plan", ("give", f"{write.percent(prospect.more_work)} more from your plan"))
    if prospect.weekly_tokens > 0:
        gains.append(("save", f"{write.compact(prospect.weekly_tokens)} tokens a week"))
    if not gains:
        head = f"{subject} to make" if prospect.safe else "Worth a look"
        return Answer(head, prospect.title or "To mend the setup", "info")
    detail = f"{write.count(prospect.tokens)} tokens off each request" if prospect.tokens > 0 else "In other projects"
    more = f"That is {', or '.join(gain for _, gain in gains[1:])}." if gains[1:] else ""
    return Answer(f"{subject} would {' '.join(gains[0])}", prospect.title or detail, "info", more)
