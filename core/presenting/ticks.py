"""What a click on a checkbox asks of the workbench."""

from collections.abc import Iterable

from tare.core.changes.plan import Refusal
from tare.core.model.intents import State, Switch
from tare.core.model.items import Trait
from tare.core.workbench import Workbench


def toggle(bench: Workbench, item_id: str) -> tuple[Refusal, ...]:
    """A second click always undoes the first."""
    old, new = bench.plan.before.by_id.get(item_id), bench.plan.after.by_id.get(item_id)
    if old is None or new is None:
        return ()
    pending = _pending(bench, [item_id])
    if pending and not (old.enabled or new.enabled):
        return bench.remove(pending) if pending[0].state is State.ON else bench.switch([item_id], State.ON)
    if pending:
        return bench.remove(pending)
    parent = bench.plan.after.by_id.get(new.parent or "")
    if parent and not parent.enabled:
        return (Refusal(Switch(item_id, State.ON), f"{new.name} is off because {parent.name} is. Tick that first."),)
    return bench.switch([item_id], State.OFF if new.enabled else State.ON)


def toggle_together(bench: Workbench, item_ids: Iterable[str]) -> tuple[Refusal, ...]:
    """Off, except for what an agent cannot work without; then back as they were; and on where all were off."""
    items = bench.plan.after.by_id
    members = [items[key] for key in item_ids if key in items and items[key].switchable]
    if on := [item.id for item in members if item.enabled and Trait.ESSENTIAL not in item.traits]:
        return bench.switch(on, State.OFF)
    if pending := _pending(bench, [item.id for item in members]):
        return bench.remove(pending)
    return bench.switch([item.id for item in members if not item.enabled], State.ON)


def _pending(bench: Workbench, item_ids: list[str]) -> list[Switch]:
    wanted = set(item_ids)
    return [
        intent
        for intent in bench.plan.intents
        if isinstance(intent, Switch) and intent.item_id in wanted and intent.project is None
    ]
