"""A scan that notes, beside each item, how it is switched, so that reading and writing a setting stand together."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.kit.findings import Findings, Reader
from tare.core.hosts.kit.items import free_id
from tare.core.model.baseline import Baseline, Problem, Record
from tare.core.model.edits import Syntax
from tare.core.model.errors import Unreadable
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Item, Kind
from tare.core.model.machine import Setup
from tare.core.model.servers import Server

Switcher = Callable[[State, Reach], Amendment]
Wins = Literal["first", "last", None]
"""Which of the items of one name the host sends. None where it sends them all."""


@dataclass
class Survey(Reader):
    view: View
    setup: Setup
    items: dict[str, Item] = field(default_factory=dict)
    switchers: dict[str, Switcher] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    servers: list[Server] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    record: Record | None = None
    _holders: dict[tuple[Kind, str], str] = field(default_factory=dict, init=False)

    def add(self, item: Item, switcher: Switcher | None = None, wins: Wins = None) -> str:
        """The item's id, which is numbered where it has been taken."""
        if item.id in self.items:
            item = replace(item, id=free_id(item.id, self.items))
        self.items[item.id] = item
        if switcher:
            self.switchers[item.id] = switcher
        if wins and item.enabled:
            self._contest(item, wins == "last")
        return item.id

    def take(self, found: Findings) -> None:
        """For items whose switch follows from the item alone."""
        problems = found.problems
        for item in found.items:
            if item.id not in self.items:
                self.items[item.id] = item
                continue
            about, numbered = (item.id, item.path), self.add(item)
            problems = [replace(one, item_id=numbered) if (one.item_id, one.path) == about else one for one in problems]
        self.problems += problems
        self.servers += found.servers

    def _contest(self, item: Item, displaces: bool) -> None:
        holder = self._holders.get(name := (item.kind, item.name))
        loser = holder and item.id
        if (displaces or not holder) and self.is_sent(item.id):
            loser, self._holders[name] = holder, item.id
        elif displaces:
            return
        if loser:
            self.change(loser, enabled=False, notes=(f"Another {item.kind.noun} of this name takes its place.",))

    def change(self, item_id: str, **fields: Any) -> None:
        self.items[item_id] = replace(self.items[item_id], **fields)

    def is_sent(self, item_id: str | None) -> bool:
        """True for None, which is the parent of an item that has none."""
        while item_id is not None:
            item = self.items.get(item_id)
            if not (item and item.enabled and item.state is State.ON):
                return False
            item_id = item.parent
        return True

    def document(self, path: Path, syntax: Syntax = Syntax.JSON) -> dict[str, Any]:
        """Empty where the file is missing or has become a problem."""
        with self.reading():
            data = self.view.document(path, syntax)
            if data is not None and not isinstance(data, dict):
                raise Unreadable(path, "it should hold an object with named settings")
            return data or {}
        return {}

    def baseline(self, host: str, model: str, context_window: int, version: str | None = None) -> Baseline:
        return Baseline(
            host=host,
            model=model,
            items=tuple(self.items.values()),
            context_window=context_window,
            version=version,
            problems=tuple({(problem.path, problem.message): problem for problem in self.problems}.values()),
            servers=tuple(self.servers),
            record=self.record,
            caveats=tuple(self.caveats),
        )
