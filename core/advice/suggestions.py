"""Ideas priced by the real scan, ranked, and sorted into the safe and the rest."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from tare.core.advice import by_history, by_text
from tare.core.advice.ideas import Idea, Situation, Topic
from tare.core.changes.git import workspace_of
from tare.core.changes.plan import Plan
from tare.core.changes.review import GIT_IS_SILENT, Review
from tare.core.costs.projection import Workload
from tare.core.formats.secrets import mask
from tare.core.history.evidence import ENOUGH_DAYS, ENOUGH_PROMPTS, Verdict
from tare.core.history.history import History, reader_of
from tare.core.model.errors import TareError
from tare.core.model.intents import Intent, Switch
from tare.core.model.items import Item
from tare.core.model.progress import Progress
from tare.core.workbench import Workbench

_LITTLE_HISTORY = f"Nothing is called unused until history has {ENOUGH_PROMPTS} prompts over {ENOUGH_DAYS} days."
_SOURCES = (
    by_history.unused,
    by_history.one_project,
    by_history.by_name_only,
    by_text.repeated_rules,
    by_text.repeated_skills,
    by_text.servers_in_full,
    by_text.descriptions,
    by_text.loud_hooks,
    by_text.mistakes,
)


@dataclass(frozen=True)
class Suggestion:
    """`tokens_saved` is for a request in this project; `weekly_tokens_saved` counts every project that it reaches.

    Without `intents` it is something to do by hand. `held_back` says why one that has evidence is still not `safe`.
    """

    topic: Topic
    title: str
    item_ids: tuple[str, ...]
    evidence: str
    gives_up: str
    intents: tuple[Intent, ...] = ()
    tokens_saved: int = 0
    weekly_tokens_saved: int = 0
    diff: str = ""
    cautions: tuple[str, ...] = ()
    safe: bool = False
    held_back: str | None = None

    @property
    def warnings(self) -> list[str]:
        return [text for text in dict.fromkeys((self.held_back, *self.cautions)) if text and text not in self.gives_up]

    @property
    def handling(self) -> str:
        return "safe" if self.safe else "your call" if self.intents else "by hand"


@dataclass(frozen=True)
class Advice:
    """`safe_plan` is all the safe suggestions as one plan: their savings do not add up."""

    suggestions: tuple[Suggestion, ...]
    safe_plan: Plan
    workload: Workload
    caveat: str | None
    safe_weekly_elsewhere: int = 0
    """The tokens that the safe ones save in other projects."""

    @property
    def safe(self) -> list[Suggestion]:
        return [suggestion for suggestion in self.suggestions if suggestion.safe]

    @property
    def safe_weekly_tokens(self) -> int:
        return round(self.safe_plan.tokens_saved * self.workload.requests)


def advise(bench: Workbench, history: History, workload: Workload, progress: Progress | None = None) -> Advice:
    progress = progress or Progress()
    situation = Situation(bench, history)
    ideas = [idea for source in _SOURCES for idea in source(situation)]
    suggestions, costly = [], []
    for done, idea in enumerate(ideas):
        progress.check()
        progress.report(done, len(ideas), "Pricing suggestions")
        suggestion = _priced(situation, idea, workload)
        if suggestion and (suggestion.tokens_saved >= 0 or idea.topic is Topic.MISTAKE):
            suggestions.append(suggestion)
        elif suggestion and suggestion.safe:
            costly.append(suggestion)
    safe_plan = bench.preview(_once_each(intent for found in suggestions if found.safe for intent in found.intents))
    # What costs tokens alone can save some beside the others, once they have paid for the text that it brings in.
    for suggestion in costly:
        progress.check()
        together = bench.preview(_once_each((*safe_plan.intents, *suggestion.intents)))
        if (saved := together.tokens_saved - safe_plan.tokens_saved) > 0:
            safe_plan, weekly = together, round(saved * workload.requests)
            cautions = ("It saves this only beside the other safe ones; alone, it makes the request larger.",)
            suggestions.append(replace(suggestion, tokens_saved=saved, weekly_tokens_saved=weekly, cautions=cautions))
    suggestions.sort(key=lambda suggestion: (-suggestion.weekly_tokens_saved, not suggestion.intents))
    return Advice(
        tuple(suggestions), safe_plan, workload, _caveat(situation), round(_saved_elsewhere(situation, safe_plan))
    )


def _caveat(situation: Situation) -> str | None:
    host = situation.bench.host
    if reader_of(host.id) is None:
        return f"{host.title} keeps no history, so Tare cannot tell what is unused."
    return None if situation.evidence.covers() else _LITTLE_HISTORY


def _once_each(intents: Iterable[Intent]) -> list[Intent]:
    return list(
        {(each.item_id, each.project) if isinstance(each, Switch) else each.title: each for each in intents}.values()
    )


def _priced(situation: Situation, idea: Idea, workload: Workload) -> Suggestion | None:
    wording = (idea.topic, mask(idea.title), idea.item_ids, mask(idea.evidence), mask(idea.gives_up))
    if not idea.intents:
        return Suggestion(*wording)
    plan = situation.bench.preview(idea.intents)
    try:
        review = situation.bench.review(plan)
    except TareError as error:
        return Suggestion(*wording, held_back=str(error))
    if not plan.actions:
        return Suggestion(*wording, held_back=plan.refusals[0].reason) if plan.refusals else None
    if idea.topic is Topic.ONE_PROJECT and any(action.everywhere for action in plan.actions):
        return None
    held_back = _risk(situation, idea, plan, review) if idea.sound else None
    weekly = plan.tokens_saved * workload.requests + _saved_elsewhere(situation, plan)
    return Suggestion(
        *wording,
        intents=plan.intents,
        tokens_saved=plan.tokens_saved,
        weekly_tokens_saved=round(weekly),
        diff="".join(file.diff for file in review.files),
        cautions=review.cautions,
        safe=idea.sound and held_back is None,
        held_back=held_back,
    )


def _saved_elsewhere(situation: Situation, plan: Plan) -> float:
    bench, weekly = situation.bench, 0.0
    for project, after in plan.after_elsewhere.items():
        if habits := situation.history.habits(project, bench.setup.mode):
            weekly += (bench.baseline_of(project).total_tokens - after.total_tokens) * habits.workload.requests
    return weekly


def _risk(situation: Situation, idea: Idea, plan: Plan, review: Review) -> str | None:
    if any(situation.has_hooks(situation.baseline.by_id[item_id]) for item_id in idea.item_ids):
        return "It touches a plugin that has hooks."
    if review.tracked:
        return GIT_IS_SILENT if GIT_IS_SILENT in review.cautions else "It changes a file that git tracks."
    if others := [host for file in review.files for host in file.other_hosts]:
        return f"It also changes what {others[0]} sends."
    project = situation.bench.setup.project
    reaches_further = workspace_of(project) != project or any(action.everywhere for action in plan.actions)
    if idea.topic is Topic.DUPLICATE and reaches_further:
        return "It reaches other folders, where this may be the only copy."
    if lost := next((item for item in situation.baseline.items if _lost_with(situation, idea, plan, item)), None):
        return f"{lost.name} would go with it."
    return None


def _lost_with(situation: Situation, idea: Idea, plan: Plan, item: Item) -> bool:
    """Whether an item that may be wanted goes too, as a new subagent does with the tool that starts it."""
    after = plan.after.by_id.get(item.id)
    if not item.tokens or (after and after.tokens) or any(each.id in idea.item_ids for each in situation.lineage(item)):
        return False
    verdict = situation.findings[item.id].verdict
    return (
        item.id in situation.protected or verdict is Verdict.USED or (verdict is Verdict.NO_EVIDENCE and not item.fixed)
    )
