"""Tare's own settings: one TOML file in the platform's folder."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from tare.core.costs.prices import Price
from tare.core.costs.projection import Workload
from tare.core.formats import stored
from tare.core.model.machine import Machine, Mode

FORMAT = 1


class Preferences(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """None means that Tare works it out: `workload` from history, the others from what is installed.

    `prices` are by model, `pinned` item ids by host, `anchors` by host, model and mode, and `active_profiles` by host
    and project. `lead` is what a saving is given in first: dollars, or more work from the same plan.
    """

    theme: Literal["system", "light", "dark"] = "system"
    geometry: str = ""
    host: str | None = None
    project: Path | None = None
    recent_projects: tuple[Path, ...] = ()
    mode: Mode = Mode.INTERACTIVE
    workload: Workload | None = None
    prices: dict[str, Price] = {}
    pinned: dict[str, tuple[str, ...]] = {}
    anchors: dict[str, int] = {}
    active_profiles: dict[str, str] = {}
    lead: Literal["money", "plan"] = "money"


def preferences_path(machine: Machine) -> Path:
    return machine.config_dir / "preferences.toml"


def load_preferences(machine: Machine) -> Preferences:
    """Raises `Unreadable` for a damaged or newer file."""
    return stored.load(preferences_path(machine), Preferences, FORMAT) or Preferences()


def update_preferences(machine: Machine, **changes: Any) -> Preferences:
    """Reads the file again first, so that another window's settings survive and a bad file is not written over."""
    preferences = replace(load_preferences(machine), **changes)
    stored.save(preferences_path(machine), preferences, FORMAT)
    return preferences


def set_entry(machine: Machine, table: str, key: str, value: object) -> Preferences:
    """Sets one key of a table such as `prices`. None removes it."""
    entries = {**getattr(load_preferences(machine), table), key: value}
    return update_preferences(machine, **{table: {name: kept for name, kept in entries.items() if kept is not None}})
