"""Prices and windows of the models in a history. Loading the price list takes longer than all the rest of a reading."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from msgspec import Struct

from tare.core.costs.prices import Price, context_window_of, price_of
from tare.core.formats import stored
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine
from tare.core.preferences import load_preferences

_FORMAT = 1


class Model(Struct, frozen=True):
    price: Price | None = None
    window: int | None = None


class _Remembered(Struct):
    day: date
    models: dict[str, Model]


def listed(machine: Machine, names: Iterable[str]) -> dict[str, Model]:
    """Remembered for the day."""
    path = machine.cache_dir / "history-models.json"
    models = {"": Model()}
    with suppress(Unreadable):
        if (kept := stored.load(path, _Remembered, _FORMAT)) and kept.day == date.today():
            models |= kept.models
    if missing := set(names) - set(models):
        models |= {name: Model(price_of(name), context_window_of(name)) for name in missing}
        with suppress(OSError):
            stored.save(path, _Remembered(date.today(), models), _FORMAT)
    return models


def look_up(machine: Machine, names: Iterable[str]) -> dict[str, Model]:
    """A price that the user has entered comes first."""
    models = listed(machine, names)
    with suppress(Unreadable):
        for name, price in load_preferences(machine).prices.items():
            models[name] = Model(price, models.get(name, Model()).window)
    return models
