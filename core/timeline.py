"""The baseline's size over time, item by item: one private file for each setup. docs/formats.md describes it."""

import hashlib
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from contextvars import Context
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from tare.core.formats import stored
from tare.core.hosts.registry import get_host
from tare.core.model.baseline import Baseline
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Setup

FORMAT = 1
KEPT_POINTS = 200
KEPT_SETUPS = 500

Sizes = Mapping[str, int | None]
"""Each item's own tokens, or None where they are unknown. Items that send nothing are left out."""


class Snapshot(NamedTuple):
    """`sizes` is None where only the total was kept."""

    at: float
    total: int
    sizes: Sizes | None
    model: str | None = None
    version: str | None = None

    @classmethod
    def of(cls, baseline: Baseline, at: float) -> "Snapshot":
        sizes = {item.id: item.tokens for item in baseline.items if item.tokens != 0}
        return cls(at, baseline.total_tokens, sizes, baseline.model, baseline.version)


class Point(Struct, frozen=True, omit_defaults=True):
    """`changed` has the sizes that differ from the last point's, with 0 for an item that has gone."""

    at: float
    total: int
    changed: dict[str, int | None]
    model: str | None = None
    version: str | None = None


class Timeline(Struct, frozen=True):
    """A point for each time that Tare found the baseline changed, oldest first."""

    points: tuple[Point, ...] = ()

    def walk(self) -> Iterator[tuple[Point, Sizes]]:
        """The sizes are one mapping, which changes at each step."""
        sizes: dict[str, int | None] = {}
        for point in self.points:
            for item_id, tokens in point.changed.items():
                if tokens == 0:
                    sizes.pop(item_id, None)
                else:
                    sizes[item_id] = tokens
            yield point, sizes

    def snapshot(self, wanted: Point) -> Snapshot:
        sizes = next(sizes for point, sizes in self.walk() if point is wanted)
        return Snapshot(wanted.at, wanted.total, sizes, wanted.model, wanted.version)

    def before(self, at: float) -> Point | None:
        return next((point for point in reversed(self.points) if point.at <= at), None)

    def after(self, at: float) -> Point | None:
        return next((point for point in self.points if point.at > at), None)

    def extended(self, now: Snapshot) -> "Timeline":
        """Itself, where nothing has changed."""
        last = self.snapshot(self.points[-1]) if self.points else None
        if last and last[1:] == now[1:]:
            return self
        old, new = (last and last.sizes) or {}, now.sizes or {}
        changed = {key: new.get(key, 0) for key in (*new, *old) if new.get(key, 0) != old.get(key, 0)}
        points = [*self.points, Point(max(now.at, last.at if last else 0), now.total, changed, now.model, now.version)]
        while len(points) > KEPT_POINTS:
            # The state that lasted least goes, but never the first.
            brief = min(range(1, len(points) - 1), key=lambda place: points[place + 1].at - points[place].at)
            dropped = points.pop(brief)
            points[brief] = replace(points[brief], changed=dropped.changed | points[brief].changed)
        return Timeline(tuple(points))


def timeline_path(host_id: str, setup: Setup) -> Path:
    project = str(setup.project) if get_host(host_id).has_projects else ""
    key = (host_id, project, setup.mode.value, setup.model, *map(str, setup.added_folders))
    name = hashlib.sha256(ascii(key).encode()).hexdigest()[:32]
    return setup.machine.data_dir / "baselines" / f"{name}.json"


def load_timeline(host_id: str, setup: Setup) -> Timeline:
    """Raises `Unreadable` for a damaged or newer file."""
    return stored.load(timeline_path(host_id, setup), Timeline, FORMAT) or Timeline()


def note_baseline(baseline: Baseline, setup: Setup) -> None:
    """A scan does not depend on it, so it never fails, and stays out of the scan's ledger."""
    if setup.agent is None:
        with suppress(Unreadable, OSError):
            Context().run(_note, baseline, setup)


def _note(baseline: Baseline, setup: Setup) -> None:
    path, old = timeline_path(baseline.host, setup), load_timeline(baseline.host, setup)
    if (new := old.extended(Snapshot.of(baseline, time.time()))) is not old:
        stored.save(path, new, FORMAT)
    if not old.points:
        for stale in sorted(path.parent.glob("*.json"), key=lambda kept: -kept.stat().st_mtime_ns)[KEPT_SETUPS:]:
            stale.unlink()
