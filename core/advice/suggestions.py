"""Ideas priced by the real scan, ranked, and sorted into the safe and the rest."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, field, replace

from tare.core.advice import by_history, by_text, habits, settings, subagents
from tare.core.advice.ideas import Example, Idea, Situation, Topic
from tare.core.advice.levers import Levers
from tare.core.advice.pricing import Choice, Pricer, once_each
from tare.core.advice.safety import loss, risk
from tare.core.changes.plan import Plan
from tare.core.costs.projection import Workload
from tare.core.formats.secrets import mask
from tare.core.history.history import History, reader_of
from tare.core.model.errors import TareError
from tare.core.model.intents import Intent
from tare.core.model.progress import Progress
from tare.core.week import Weekly
from tare.core.workbench import Workbench

WORTH_A_FIX = 0.005  # Of the week's bill.
_SOURCES = (
    by_history.unused,
    by_history.one_project,
    by_history.by_name_only,
    by_text.repeated_rules,
    by_text.repeated_skills,
    by_text.servers_in_full,
    by_text.loud_hooks,
    by_text.mistakes,
    by_text.large_files,
    subagents.slimming,
)
_FIXES = (
    settings.compaction_window,
    settings.cache_lifetimes,
    settings.cheaper_models,
    settings.lower_effort,
    habits.cold_resumes,
    habits.single_looks,
    habits.large_outputs,
)


@dataclass(frozen=True)
class Suggestion:
    """`tokens_saved` is for a request in this project; `weekly_tokens_saved` counts every project that it reaches.

    Both are the main conversation's. `weekly` and `weekly_dollars_saved` include subagents. Without `intents` it is
    something to do by hand. `held_back` says why one that has evidence is still not `safe`.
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
    weekly: Weekly | None = None
    """None where nothing could be priced."""
    at_stake: Weekly | None = None
    """What the whole of a text costs, where only its author can tell how much of it may go."""
    trial_effort: str | None = None
    """The effort that the A/B run tries."""
    habits: Levers | None = None

    @property
    def saves(self) -> bool:
        return self.weekly is not None and self.weekly.weighted > 0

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
    safe_weekly: Weekly = field(default_factory=Weekly)

    def together(self, chosen: Iterable[Suggestion]) -> Choice:
        """Any of the suggestions as one plan, with what it saves in a week. It scans, so keep it off the GUI thread."""
        if self.pricer is None:
            raise TareError("This advice was not made from a setup, so it cannot be priced.")
        chosen = list(chosen)
        intents = (intent for suggestion in chosen for intent in suggestion.intents)
        return self.pricer.price(intents, filter(None, (suggestion.habits for suggestion in chosen)))

    @property
    def safe(self) -> list[Suggestion]:
        return [suggestion for suggestion in self.suggestions if suggestion.safe]

    @property
    def safe_weekly_tokens(self) -> int:
        return round(self.safe_plan.tokens_saved * self.workload.requests)


def advise(
    bench: Workbench, history: History, workload: Workload, progress: Progress | None = None, fixes: bool = True
) -> Advice:
    """Without `fixes` no history is replayed, which is quicker, and leaves the safe ones as they are."""
    progress = progress or Progress()
    situation, pricer = Situation(bench, history), Pricer(bench, history, workload, progress)
    ideas = [idea for source in _SOURCES for idea in source(situation)]
    suggestions, costly = [], []
    for done, idea in enumerate(ideas):
        progress.check()
        progress.report(done, len(ideas), "Pricing suggestions")
        suggestion = _priced(situation, pricer, idea)
        if suggestion and (suggestion.tokens_saved >= 0 or suggestion.saves or idea.topic is Topic.MISTAKE):
            suggestions.append(suggestion)
        elif suggestion and suggestion.safe:
            costly.append(suggestion)
    suggestions = _safe_together(situation, _one_an_item(suggestions))
    safe = pricer.price(intent for found in suggestions if found.safe for intent in found.intents)
    # What costs tokens alone can save some beside the others, once they have paid for the text that it brings in.
    for suggestion in costly:
        progress.check()
        taken = {item_id for found in suggestions if found.safe for item_id in found.item_ids}
        together = pricer.price((*safe.plan.intents, *suggestion.intents))
        saved = together.plan.tokens_saved - safe.plan.tokens_saved
        if saved > 0 and not loss(situation, {*taken, *suggestion.item_ids}, together.plan):
            cautions = ("It saves this only beside the other safe ones; alone, it makes the request larger.",)
            suggestion = replace(suggestion, tokens_saved=saved, cautions=cautions)
            suggestions.append(_saving(suggestion, _less(together.weekly, safe.weekly)))
            safe = together
    # Descriptions come in bundles, which leave out what is in the list already.
    rest = situation.sparing({item_id for found in suggestions for item_id in found.item_ids})
    suggestions += filter(None, (_priced(situation, pricer, idea) for idea in by_text.descriptions(rest)))
    if fixes and history.totals.counted:
        suggestions += _fixes(situation, pricer, progress)
    ranked, caveat = tuple(sorted(_one_an_item(suggestions), key=_rank)), _caveat(situation)
    return Advice(ranked, safe.plan, workload, caveat, safe.tokens_elsewhere, safe.dollars, pricer, safe.weekly)


def _fixes(situation: Situation, pricer: Pricer, progress: Progress) -> Iterator[Suggestion]:
    for done, source in enumerate(_FIXES):
        for idea in source(situation, pricer):
            progress.check()
            progress.report(done, len(_FIXES), "Replaying your history with each fix")
            found = _priced(situation, pricer, idea)
            if found and (idea.trial_effort or (found.weekly and (found.weekly.share or 0) >= WORTH_A_FIX)):
                yield found


def _rank(suggestion: Suggestion) -> tuple[float, bool]:
    """By the share of the bill. Of a large file, half is taken to be spare."""
    weekly = suggestion.weekly or suggestion.at_stake or Weekly()
    worth = weekly.weighted if weekly.share is None else weekly.share
    return -worth / (1 if suggestion.weekly else 2), not suggestion.intents


def _one_an_item(suggestions: list[Suggestion]) -> list[Suggestion]:
    """Of those that name the same item, a safe one stays, or else the one that saves most."""
    named: set[str] = set()
    kept = set()
    for suggestion in sorted(suggestions, key=lambda found: (not found.safe, _rank(found))):
        if named.isdisjoint(suggestion.item_ids):
            named.update(suggestion.item_ids)
            kept.add(id(suggestion))
    return [suggestion for suggestion in suggestions if id(suggestion) in kept]


def _safe_together(situation: Situation, suggestions: list[Suggestion]) -> list[Suggestion]:
    """Each alone may be safe and all of them not, as where a tool goes with the last of its subagents."""

    def lost(chosen: list[Suggestion]) -> str | None:
        plan = situation.bench.preview(once_each(intent for each in chosen for intent in each.intents))
        return loss(situation, {item_id for each in chosen for item_id in each.item_ids}, plan)

    if not lost([each for each in suggestions if each.safe]):
        return suggestions
    checked: list[Suggestion] = []
    for each in sorted(suggestions, key=_rank):
        reason = each.safe and lost([other for other in (*checked, each) if other.safe])
        checked.append(replace(each, safe=False, held_back=f"Beside the safe ones: {reason}") if reason else each)
    return checked


def _caveat(situation: Situation) -> str | None:
    host = situation.bench.host
    if reader_of(host.id) is None:
        return f"{host.title} keeps no history, so Tare cannot tell what is unused."
    gap = situation.evidence.gap()
    return gap and f"Nothing is called unused. {gap}"


def _priced(situation: Situation, pricer: Pricer, idea: Idea) -> Suggestion | None:
    unpriced = Suggestion(
        *(idea.topic, mask(idea.title), idea.item_ids, mask(idea.evidence), mask(idea.gives_up)),
        id=idea.id,
        examples=idea.examples,
        trial=idea.trial,
        comparison=mask(idea.comparison),
        trial_effort=idea.trial_effort,
        habits=idea.habits,
    )
    if idea.trims or idea.topic is Topic.LARGE_FILE:
        unpriced = replace(unpriced, at_stake=pricer.week.of_items(idea.item_ids))
    if not (idea.intents or idea.habits):
        return unpriced
    choice = pricer.price(idea.intents, filter(None, [idea.habits]), quick=True)
    if not idea.intents:
        return _saving(unpriced, choice.weekly)
    plan = choice.plan
    try:
        review = situation.bench.review(plan)
    except TareError as error:
        return replace(unpriced, held_back=str(error))
    if not plan.actions:
        return replace(unpriced, held_back=plan.refusals[0].reason) if plan.refusals else None
    if idea.topic is Topic.ONE_PROJECT and any(action.everywhere for action in plan.actions):
        return None
    held_back = risk(situation, idea, plan, review) if idea.sound else None
    return replace(
        _saving(unpriced, choice.weekly),
        intents=plan.intents,
        tokens_saved=plan.tokens_saved,
        diff="".join(file.diff for file in review.files),
        cautions=review.cautions,
        safe=idea.sound and held_back is None,
        held_back=held_back,
    )


def _saving(suggestion: Suggestion, weekly: Weekly) -> Suggestion:
    return replace(suggestion, weekly=weekly, weekly_tokens_saved=weekly.tokens, weekly_dollars_saved=weekly.dollars)


def _less(weekly: Weekly, other: Weekly) -> Weekly:
    return weekly + Weekly(*(figure and -figure for figure in astuple(other)))
