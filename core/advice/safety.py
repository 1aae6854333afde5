"""Why a change that has evidence may still not be made in the one click."""

from collections.abc import Collection

from tare.core.advice.ideas import Idea, Situation, Topic
from tare.core.changes.git import workspace_of
from tare.core.changes.plan import Plan
from tare.core.changes.review import GIT_IS_SILENT, Review
from tare.core.history.evidence import Verdict
from tare.core.model.items import Item, Trait

_WORKS_DIFFERENTLY = "the agent works differently with you: in how it asks, plans, reports or hands work to subagents."


def risk(situation: Situation, idea: Idea, plan: Plan, review: Review) -> str | None:
    if any(Trait.NEEDS_COPY in situation.baseline.by_id[item_id].traits for item_id in idea.item_ids):
        return "A trimmed copy will stand in for its plugin, and must be renewed when that is updated."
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
    return loss(situation, idea.item_ids, plan)


def loss(situation: Situation, item_ids: Collection[str], plan: Plan) -> str | None:
    """What the plan takes away that may be wanted, though it is only meant to take these items."""
    gone = [item for item in situation.baseline.items if item.tokens and not _sent(plan, item)]
    # That the agent has not asked or planned so far does not show that its user would like it never to.
    shaping = [item for item in gone if Trait.SHAPES_WORK in item.traits]
    if any(item.id in item_ids for item in shaping):
        return f"Without it, {_WORKS_DIFFERENTLY}"
    if shaping:
        return f"{shaping[0].name} would go with it, and without that {_WORKS_DIFFERENTLY}"
    unasked = (item for item in gone if not any(each.id in item_ids for each in situation.lineage(item)))
    return next((f"{item.name} would go with it." for item in unasked if _may_be_wanted(situation, item)), None)


def _sent(plan: Plan, item: Item) -> bool:
    after = plan.after.by_id.get(item.id)
    return bool(after and after.tokens)


def _may_be_wanted(situation: Situation, item: Item) -> bool:
    verdict = situation.findings[item.id].verdict
    return (
        item.id in situation.protected or verdict is Verdict.USED or (verdict is Verdict.NO_EVIDENCE and not item.fixed)
    )
