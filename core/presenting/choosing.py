"""Suggestions and pending changes as rows to tick. A ticked one is part of the pending plan."""

from collections.abc import Hashable, Iterable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from tare.core.changes.plan import Plan, Refusal
from tare.core.costs.figures import count, series
from tare.core.formats.secrets import mask
from tare.core.model.intents import Intent, Switch
from tare.core.workbench import Workbench

if TYPE_CHECKING:
    from tare.core.advice.suggestions import Suggestion
    from tare.core.week import Weekly

SAFE = "safe"
"""As a subject of the Advice page, it ticks the safe suggestions."""
_MUCH_GROWTH = 500
_ASKS = ("topic", "item", "title", "id")


def key_of(intent: Intent) -> Hashable:
    """The same whichever page asked for it, and however far it reaches."""
    return (intent.item_id, intent.project, intent.state) if isinstance(intent, Switch) else intent.title


def pending_keys(plan: Plan | None) -> frozenset[Hashable]:
    return frozenset(map(key_of, plan.intents if plan else ()))


def toggle(bench: Workbench, intents: Iterable[Intent]) -> tuple[Refusal, ...]:
    """Takes them out of the pending plan if any is in it, and else puts them in."""
    keyed = {key_of(intent): intent for intent in intents}
    pending = [intent for intent in bench.plan.intents if key_of(intent) in keyed]
    return bench.remove(pending) if pending else bench.add(keyed.values())


def titled(plan: Plan) -> dict[Hashable, tuple[str, Intent]]:
    """Each intent of the plan, by its key, with the words for it."""
    titles = {
        (action.item_id, action.project if action.project in plan.after_elsewhere else None): action.title
        for action in plan.switched
    }

    def title(intent: Intent) -> str:
        if not isinstance(intent, Switch):
            return intent.title
        return titles.get((intent.item_id, intent.project)) or titles.get((intent.item_id, None), intent.item_id)

    return {key_of(intent): (mask(title(intent)), intent) for intent in plan.intents}


def saving_words(weekly: "Weekly | None", lead: str) -> str:
    """Empty where the week stays as it is."""
    if weekly is None or not weekly.weighted:
        return ""
    verb = "saves" if weekly.weighted > 0 else "costs"
    words = ", or ".join(f"{'gives' if way.endswith('plan') else verb} {way}" for way in weekly.figures(lead))
    return words[0].upper() + words[1:]


def growth_note(plan: Plan) -> str:
    """One switch can undo the saving of the others, as where a tool takes in the guide that was a skill."""
    grown = [
        f"{mask(item.name)} grows by {count(more)} tokens"
        for item in (plan.grown if plan.tokens_saved >= 0 else ())  # The review has its own caution for the rest.
        if (old := plan.before.by_id.get(item.id)) and (more := (item.tokens or 0) - (old.tokens or 0)) >= _MUCH_GROWTH
    ]
    return f"With this choice, {series(grown)}. The total includes that." if grown else ""


def is_query(subject: str) -> bool:
    """Whether it is `topic:A,B`, `item:ID`, `title:TITLE`, or `id:A,B*` with the best first."""
    return subject.partition(":")[0] in _ASKS


def first_match(suggestions: "Iterable[Suggestion]", query: str) -> "Suggestion | None":
    ask, _, wanted = query.partition(":")
    if ask == "id":
        listed = list(suggestions)
        return next((found for each in wanted.split(",") for found in listed if fnmatchcase(found.id, each)), None)
    for found in suggestions:
        answers = {"topic": found.topic in wanted.split(","), "item": wanted in found.item_ids}
        if answers.get(ask, found.title == wanted):
            return found
    return None
