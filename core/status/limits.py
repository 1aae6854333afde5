"""The plan's limits, as the host last gave them to its status line. That line is in a hurry, so this imports little."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from tare.core.formats.files import read_file, write_private
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine

FORMAT = 1
WEEK = "seven_day"


class Limit(NamedTuple):
    """`used` is a share of the whole, read `at` that time."""

    used: float
    resets_at: float
    at: float


def load_limits(machine: Machine, host_id: str) -> dict[str, Limit] | None:
    """By window. None for a file that is damaged or newer."""
    with suppress(Unreadable, ValueError, TypeError, KeyError, AttributeError):
        if (raw := read_file(machine.data_dir / "limits" / f"{host_id}.json")) is None:
            return {}
        if (kept := json.loads(raw))["format"] == FORMAT:
            return {name: Limit(*(float(row[key]) for key in Limit._fields)) for name, row in kept["windows"].items()}
    return None


def keep_limits(machine: Machine, host_id: str, readings: Mapping[str, tuple[float, float]]) -> None:
    """Each reading is the share used and the time of its reset. An idle conversation repeats an old one."""
    if not readings or (kept := load_limits(machine, host_id)) is None:
        return
    newer = {
        name: Limit(used, resets_at, time.time())
        for name, (used, resets_at) in readings.items()
        if name not in kept or (resets_at, used) > (kept[name].resets_at, kept[name].used)
    }
    if newer:
        content = {"format": FORMAT, "windows": {name: limit._asdict() for name, limit in (kept | newer).items()}}
        with suppress(OSError):
            write_private(machine.data_dir / "limits" / f"{host_id}.json", json.dumps(content).encode())
