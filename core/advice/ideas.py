"""A suggestion before it has been priced, and what every source of them works from."""

import zlib
from collections.abc import Collection, Iterator
from copy import copy
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from tare.core.advice.levers import Levers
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
    LARGE_FILE = "large_file"
    SUBAGENT = "subagent"
    COMPACTION = "compaction"
    CACHE = "cache"
    MODEL = "model"
    HABIT = "habit"


@dataclass(frozen=True)
class Example:
    """One of the user's own worst cases. `at` is in seconds since the epoch."""

    conversation: str
    at: float
    text: str


@dataclass(frozen=True)
class Idea:
    """`sound` means backed by evidence or free of loss. Without `intents`, it is something to do by hand.

    `trial` names an A/B run that would show what a replay cannot. `name` is the id of one that is about no item.
    `habits` are what the user would do differently, for the replay to price. One that `trims` asks for its items' text
    to be cut by hand, so their cost is the most that it can save.
    """

    topic: Topic
    title: str
    item_ids: tuple[str, ...]
    evidence: str
    gives_up: str
    intents: tuple[Intent, ...] = ()
    sound: bool = False
    name: str = ""
    examples: tuple[Example, ...] = ()
    trial: str | None = None
    comparison: str = ""
    trial_effort: str | None = None
    habits: Levers | None = None
    trims: bool = False

    @property
    def id(self) -> str:
        """The same from one day to the next, for as long as it is about the same things."""
        subject = "\n".join(sorted(self.item_ids) or (self.title, self.evidence))
        return self.name or f"{self.topic}-{zlib.crc32(subject.encode(errors='replace')):08x}"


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
            if not self.bench.host.comes_back(item.id)
        ]

    def sparing(self, item_ids: Collection[str]) -> "Situation":
        """As if these were pinned too."""
        spared = copy(self)
        spared.protected = self.protected | set(item_ids)
        spared.removable = [item for item in self.removable if item.id not in item_ids]
        return spared

    def has_hooks(self, item: Item) -> bool:
        return any(Trait.HAS_HOOKS in each.traits for each in self.lineage(item))

    def switch(self, item: Item, state: State = State.OFF) -> Switch:
        """A project's item was judged there alone, and a wider switch would reach its namesakes elsewhere."""
        local = any(each.scope in (Scope.PROJECT, Scope.LOCAL) for each in self.lineage(item))
        return Switch(item.id, state, Reach.PROJECT if local else None)


def label(item: Item) -> str:
    return f"the {item.kind.noun} {item.name}"
