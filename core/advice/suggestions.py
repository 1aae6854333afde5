"""Ideas priced by the real scan, ranked, and sorted into the safe and the rest."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tare.core.advice import by_history, by_text
from tare.core.advice.ideas import Example, Idea, Situation, Topic
from tare.core.advice.pricing import Choice, Pricer
from tare.core.changes.git import workspace_of
from tare.core.changes.plan import Plan
from tare.core.changes.review import GIT_IS_SILENT, Review
from tare.core.costs.projection import Workload
from tare.core.formats.secrets import mask
from tare.core.history.evidence import ENOUGH_DAYS, ENOUGH_PROMPTS, Verdict
from tare.core.history.history import History, reader_of
from tare.core.model.errors import TareError
from tare.core.model.intents import Intent
from tare.core.model.items import Item, Trait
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
    id: str = ""
    weekly_dollars_saved: float | None = None
    examples: tuple[Example, ...] = ()
    trial: str | None = None
    """The title of an A/B run to offer: the setup as it is against `intents`."""
    comparison: str = ""
    """A diff of the lines in which two near copies differ."""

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
    safe_weekly_dollars: float | None = None
    pricer: Pricer | None = field(default=None, compare=False, repr=False)

    def together(self, chosen: Iterable[Suggestion]) -> Choice:
        """Any of the suggestions as one plan, with what it saves in a week. It scans, so keep it off the GUI thread."""
        if self.pricer is None:
            raise TareError("This advice was not made from a setup, so it cannot be priced.")
        return self.pricer.price(intent for suggestion in chosen for intent in suggestion.intents)

    @property
    def safe(self) -> list[Suggestion]:
        return [suggestion for suggestion in self.suggestions if suggestion.safe]

    @property
    def safe_weekly_tokens(self) -> int:
        return round(self.safe_plan.tokens_saved * self.workload.requests)


def advise(bench: Workbench, history: History, workload: Workload, progress: Progress | None = None) -> Advice:
    progress = progress or Progress()
    situation, pricer = Situation(bench, history), Pricer(bench, history, workload)
    ideas = [idea for source in _SOURCES for idea in source(situation)]
    suggestions, costly = [], []
    for done, idea in enumerate(ideas):
        progress.check()
        progress.report(done, len(ideas), "Pricing suggestions")
        suggestion = _priced(situation, pricer, idea)
        if suggestion and (suggestion.tokens_saved >= 0 or idea.topic is Topic.MISTAKE):
            suggestions.append(suggestion)
        elif suggestion and suggestion.safe:
            costly.append(suggestion)
    safe = pricer.price(intent for found in _one_an_item(suggestions) if found.safe for intent in found.intents)
    # What costs tokens alone can save some beside the others, once they have paid for the text that it brings in.
    for suggestion in costly:
        progress.check()
        together = pricer.price((*safe.plan.intents, *suggestion.intents))
        if (saved := together.plan.tokens_saved - safe.plan.tokens_saved) > 0:
            cautions = ("It saves this only beside the other safe ones; alone, it makes the request larger.",)
            dollars = None if together.dollars is None else together.dollars - (safe.dollars or 0)
            weekly = {"weekly_tokens_saved": together.tokens - safe.tokens, "weekly_dollars_saved": dollars}
            suggestions.append(replace(suggestion, tokens_saved=saved, cautions=cautions, **weekly))  # type: ignore[arg-type]
            safe = together
    # Descriptions come in bundles, which leave out what is in the list already.
    rest = situation.sparing({item_id for found in _one_an_item(suggestions) for item_id in found.item_ids})
    suggestions += filter(None, (_priced(situation, pricer, idea) for idea in by_text.descriptions(rest)))
    ranked = tuple(sorted(_one_an_item(suggestions), key=_rank))
    return Advice(ranked, safe.plan, workload, _caveat(situation), safe.tokens_elsewhere, safe.dollars, pricer)


def _rank(suggestion: Suggestion) -> tuple[float, bool]:
    return -suggestion.weekly_tokens_saved, not suggestion.intents


def _one_an_item(suggestions: list[Suggestion]) -> list[Suggestion]:
    """Of those that name the same item, a safe one stays, or else the one that saves most."""
    named: set[str] = set()
    kept = []
    for suggestion in sorted(suggestions, key=lambda found: (not found.safe, not found.intents, _rank(found))):
        if named.isdisjoint(suggestion.item_ids):
            named.update(suggestion.item_ids)
            kept.append(suggestion)
    return kept


def _caveat(situation: Situation) -> str | None:
    host = situation.bench.host
    if reader_of(host.id) is None:
        return f"{host.title} keeps no history, so Tare cannot tell what is unused."
    return None if situation.evidence.covers() else _LITTLE_HISTORY


def _priced(situation: Situation, pricer: Pricer, idea: Idea) -> Suggestion | None:
    wording = (idea.topic, mask(idea.title), idea.item_ids, mask(idea.evidence), mask(idea.gives_up))
    unpriced = Suggestion(
        *wording, id=idea.id, examples=idea.examples, trial=idea.trial, comparison=mask(idea.comparison)
    )
    if not idea.intents:
        return unpriced
    choice = pricer.price(idea.intents)
    plan = choice.plan
    try:
        review = situation.bench.review(plan)
    except TareError as error:
        return replace(unpriced, held_back=str(error))
    if not plan.actions:
        return replace(unpriced, held_back=plan.refusals[0].reason) if plan.refusals else None
    if idea.topic is Topic.ONE_PROJECT and any(action.everywhere for action in plan.actions):
        return None
    held_back = _risk(situation, idea, plan, review) if idea.sound else None
    return replace(
        unpriced,
        intents=plan.intents,
        tokens_saved=plan.tokens_saved,
        weekly_tokens_saved=choice.tokens,
        weekly_dollars_saved=choice.dollars,
        diff="".join(file.diff for file in review.files),
        cautions=review.cautions,
        safe=idea.sound and held_back is None,
        held_back=held_back,
    )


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
    if shaping := next(
        filter(None, (_shapes_work(situation, idea, plan, item) for item in situation.baseline.items)), None
    ):
        return shaping
    return None


def _shapes_work(situation: Situation, idea: Idea, plan: Plan, item: Item) -> str | None:
    """That the agent has not asked or planned so far does not show that its user would like it never to."""
    after = plan.after.by_id.get(item.id)
    if (
        Trait.SHAPES_WORK not in item.traits
        or not item.enabled
        or (after and after.enabled and (after.tokens or not item.tokens))
    ):
        return None
    how = "the agent works differently with you: how it asks, plans or hands work to subagents."
    return f"Without it, {how}" if item.id in idea.item_ids else f"{item.name} would go with it, and without that {how}"


def _lost_with(situation: Situation, idea: Idea, plan: Plan, item: Item) -> bool:
    """Whether an item that may be wanted goes too, as a new subagent does with the tool that starts it."""
    after = plan.after.by_id.get(item.id)
    if not item.tokens or (after and after.tokens) or any(each.id in idea.item_ids for each in situation.lineage(item)):
        return False
    verdict = situation.findings[item.id].verdict
    return (
        item.id in situation.protected or verdict is Verdict.USED or (verdict is Verdict.NO_EVIDENCE and not item.fixed)
    )
