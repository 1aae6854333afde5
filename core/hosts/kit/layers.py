"""Settings that come in layers, such as the system's, the user's and a project's, and the edits that change them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.hosts.kit.items import state_of
from tare.core.hosts.kit.survey import Survey, Switcher, Wins
from tare.core.hosts.kit.untyped import as_strings, dig
from tare.core.model.edits import AddToList, Edit, RemoveFromList, RemoveValue, SetValue, Syntax, Target
from tare.core.model.errors import TareError
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Item, Scope

Keys = tuple[str, ...]


@dataclass(frozen=True)
class Layer:
    """One file: TOML, or JSON that may have comments."""

    path: Path
    scope: Scope
    values: dict[str, Any]

    @classmethod
    def read(cls, survey: Survey, path: Path, scope: Scope) -> "Layer":
        return cls(path, scope, survey.document(path, _syntax_of(path)))

    def get(self, *keys: str) -> Any:
        return dig(self.values, *keys)

    def set(self, keys: Keys, value: object) -> SetValue:
        return SetValue(Target(self.path), keys, value, _syntax_of(self.path))

    def unset(self, keys: Keys) -> RemoveValue:
        return RemoveValue(Target(self.path), keys, _syntax_of(self.path))

    def add(self, keys: Keys, value: object) -> AddToList:
        return AddToList(Target(self.path), keys, value, _syntax_of(self.path))

    def remove(self, keys: Keys, value: object, guard: bool = False) -> RemoveFromList:
        return RemoveFromList(Target(self.path), keys, value, _syntax_of(self.path), guard)


class Layers(ABC):
    """`layers` are those in force, weakest first."""

    layers: tuple[Layer, ...]

    @abstractmethod
    def target(self, reach: Reach) -> Layer:
        """Where a switch of that reach is written."""

    def setting(self, *keys: str) -> list[Layer]:
        """The layers that give a value, weakest first."""
        return [layer for layer in self.layers if layer.get(*keys) is not None]

    def get(self, *keys: str) -> Any:
        return next((value for layer in reversed(self.layers) if (value := layer.get(*keys)) is not None), None)

    def is_on(self, *keys: str) -> bool:
        return self.get(*keys) is not False

    def entries(self, *keys: str) -> list[str]:
        """Of a list that adds up over the layers."""
        return [entry for layer in self.layers for entry in as_strings(layer.get(*keys))]

    def edits(self, keys: Keys, value: object, target: Layer) -> list[Edit]:
        """Sets the value in the target, and in each stronger layer that would overrule it."""
        stronger = self.layers[self.layers.index(target) + 1 :]
        overruling = [layer for layer in stronger if layer.get(*keys) not in (None, value)]
        return [layer.set(keys, value) for layer in (target, *overruling)]

    def removals(self, keys: Keys, matches: Callable[[str], bool], guard: bool = False) -> list[Edit]:
        found = ((layer, entry) for layer in self.layers for entry in as_strings(layer.get(*keys)))
        return [layer.remove(keys, entry, guard) for layer, entry in found if matches(entry)]

    def amendment(self, title: str, edits: list[Edit], *cautions: str) -> Amendment:
        paths = {edit.target.path for edit in edits}
        if managed := paths & {layer.path for layer in self.layers if layer.scope is Scope.MANAGED}:
            raise TareError(f"Your administrator decides this, in {managed.pop()}.")
        own = paths & {layer.path for layer in self._project_layers()}
        return Amendment(title, tuple(edits), cautions, everywhere=own != paths, personal=tuple(own))

    def _project_layers(self) -> Iterable[Layer]:
        return (layer for layer in self.layers if layer.scope in (Scope.PROJECT, Scope.LOCAL))

    def fix(self, title: str, edits: list[Edit]) -> Amendment | None:
        """What to offer for a problem, where the user may make it."""
        with suppress(TareError):
            return self.amendment(title, edits) if edits else None
        return None

    def assigned(self, keys: Keys, value: object, reach: Reach) -> Amendment:
        return self.amendment(f"Set {'.'.join(keys)}", self.edits(keys, value, self.target(reach)))

    def toggle(self, *keys: str, on: object = True, off: object = False) -> Switcher:
        """The switch of an item that has a setting to itself."""
        return lambda state, reach: self.assigned(keys, on if state is State.ON else off, reach)

    def feature(
        self, survey: Survey, item: Item, *keys: str, on: object = True, off: object = False, wins: Wins = None
    ) -> str:
        """Adds such an item, which is on unless its setting has the value `off`. Gives its id."""
        value = self.get(*keys)
        is_off = type(value) is type(off) and value == off
        return survey.add(replace(item, state=state_of(not is_off)), self.toggle(*keys, on=on, off=off), wins)

    def excludable(
        self, survey: Survey, item: Item, *keys: str, fold: Callable[[str], str] = str, wins: Wins = None
    ) -> str:
        """Adds an item that is off while a list names it, and gives its id. The host compares names after `fold`."""

        def switch(state: State, reach: Reach) -> Amendment:
            edits: list[Edit] = [self.target(reach).add(keys, item.name)]
            if state is State.ON:
                edits = self.removals(keys, lambda given: fold(given) == fold(item.name))
            return self.amendment(f"Switch {state} {item.name}", edits)

        if (keys, fold) not in self._lists:
            self._lists[keys, fold] = set(map(fold, self.entries(*keys)))
        is_off = fold(item.name) in self._lists[keys, fold]
        return survey.add(replace(item, state=State.OFF) if is_off else item, switch, wins)

    @cached_property
    def _lists(self) -> dict[object, set[str]]:
        """So that a list is read once, and not for each of thousands of items."""
        return {}

    def check(self, survey: Survey, shape: dict[str, Any]) -> None:
        """Names the values of the wrong type. `untyped.misfits` says what a shape is."""
        for layer in self.layers:
            survey.check_types(layer.path, layer.values, shape)


def merge(weaker: dict[str, Any], stronger: dict[str, Any]) -> dict[str, Any]:
    merged = dict(weaker)
    for key, value in stronger.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge(merged[key], value) if both_tables else value
    return merged


def _syntax_of(path: Path) -> Syntax:
    return Syntax.TOML if path.suffix == ".toml" else Syntax.JSONC
