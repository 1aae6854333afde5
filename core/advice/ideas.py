"""A suggestion before it has been priced, and what every source of them works from."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from tare.core.history.evidence import Evidence, Finding
from tare.core.history.history import History
from tare.core.model.intents import Intent, Reach, State, Switch
from tare.core.model.items import Item, Scope, Trait
from tare.core.workbench import Workbench


class Topic(StrEnum):
    UNUSED = "unused"
    ONE_PROJECT = "one_project"
    BY_NAME_ONLY = "by_name_only"
    DUPLICATE = "duplicate"
    DEFER = "defer"
    DESCRIPTION = "description"
    HOOK = "hook"
    MISTAKE = "mistake"


@dataclass(frozen=True)
class Idea:
    """`sound` means backed by evidence or free of loss. Without `intents`, it is something to do by hand."""

    topic: Topic
    title: str
    item_ids: tuple[str, ...]
    evidence: str
    gives_up: str
    intents: tuple[Intent, ...] = ()
    sound: bool = False


class Situation:
    """A baseline, and what history says of its items."""

    def __init__(self, bench: Workbench, history: History) -> None:
        self.bench = bench
        self.history = history
        self.baseline = bench.baseline
        self.evidence = Evidence(history)
        self.findings: dict[str, Finding] = self.evidence.of_all(self.baseline, bench.setup.project)

    def lineage(self, item: Item) -> Iterator[Item]:
        """The item, then its parents."""
        yield item
        if item.parent:
            yield from self.lineage(self.baseline.by_id[item.parent])

    @cached_property
    def protected(self) -> frozenset[str]:
        """Pinned items, with their parts and whatever holds them."""
        pinned = self.bench.pinned
        above = {each.id for item in self.baseline.items if item.id in pinned for each in self.lineage(item)}
        below = {item.id for item in self.baseline.items if any(each.id in pinned for each in self.lineage(item))}
        return frozenset(above | below)

    @cached_property
    def removable(self) -> list[Item]:
        """What is on, may be suggested, and could be done without."""
        return [
            item
            for item in self.baseline.items
            if item.enabled and item.switchable and item.id not in self.protected and Trait.ESSENTIAL not in item.traits
        ]

    def has_hooks(self, item: Item) -> bool:
        return any(Trait.HAS_HOOKS in each.traits for each in self.lineage(item))

    def switch(self, item: Item, state: State = State.OFF) -> Switch:
        """A project's item was judged there alone, and a wider switch would reach its namesakes elsewhere."""
        local = any(each.scope in (Scope.PROJECT, Scope.LOCAL) for each in self.lineage(item))
        return Switch(item.id, state, Reach.PROJECT if local else None)


def label(item: Item) -> str:
    return f"the {item.kind.noun} {item.name}"
