"""All that one host sends with every request in one project."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from tare.core.model.intents import Intent
from tare.core.model.items import Item, Layer
from tare.core.model.servers import Server


class Problem(Struct, frozen=True):
    """A file that cannot be read, or that does not do what its author meant. `fix` is only ever offered."""

    path: Path | None
    message: str
    item_id: str | None = None
    fix: Intent | None = None


class Notice(Struct, frozen=True):
    """A change of Tare's that no longer holds as it was made. `intents` mend it, and `action` is their button."""

    text: str
    action: str
    intents: tuple[Intent, ...]


class Record(Struct, frozen=True):
    """The host's own figure for a past baseline. `outdated` lists why it is not the current one."""

    taken_at: datetime
    tokens: int
    model: str | None = None
    version: str | None = None
    outdated: tuple[str, ...] = ()


@dataclass(frozen=True)
class Baseline:
    """Parents come before their children in `items`. `caveats` qualify all the figures.

    `unmeasured` names what the host's own part has no sizes for, such as `Version 2.1.280`. Verifying measures it.
    """

    host: str
    model: str
    items: tuple[Item, ...]
    context_window: int | None = None
    version: str | None = None
    problems: tuple[Problem, ...] = ()
    servers: tuple[Server, ...] = ()
    record: Record | None = None
    caveats: tuple[str, ...] = ()
    unmeasured: str | None = None

    @cached_property
    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items}

    @cached_property
    def children(self) -> dict[str | None, list[Item]]:
        """Items by their parent's id; the top ones under None."""
        found: dict[str | None, list[Item]] = {}
        for item in self.items:
            found.setdefault(item.parent, []).append(item)
        return found

    @cached_property
    def layer_of(self) -> dict[str, Layer]:
        """A child counts in its parent's layer, so the chart and the tree agree."""
        layers: dict[str, Layer] = {}
        for item in self.items:
            layers[item.id] = layers[item.parent] if item.parent else item.own_layer
        return layers

    @cached_property
    def tokens_by_layer(self) -> dict[Layer, int]:
        totals = dict.fromkeys(Layer, 0)
        for item in self.items:
            totals[self.layer_of[item.id]] += item.tokens or 0
        return totals

    @cached_property
    def tokens_with_children(self) -> dict[str, int]:
        totals = {item.id: item.tokens or 0 for item in self.items}
        for item in reversed(self.items):
            if item.parent:
                totals[item.parent] += totals[item.id]
        return totals

    @cached_property
    def total_tokens(self) -> int:
        return sum(item.tokens or 0 for item in self.items)

    @cached_property
    def total_chars(self) -> int:
        return sum(item.chars or 0 for item in self.items)

    @cached_property
    def fixed_tokens(self) -> int:
        return sum(item.tokens or 0 for item in self.items if item.fixed)

    @property
    def configured_tokens(self) -> int:
        return self.total_tokens - self.fixed_tokens

    @property
    def unknown(self) -> list[Item]:
        """Items that are on, and missing from the totals."""
        return [item for item in self.items if item.tokens is None]
