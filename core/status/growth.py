"""What has grown, item by item, since the last sitting or else since Tare first saw the project."""

import time
from dataclasses import dataclass

from tare.core.formats.secrets import mask
from tare.core.history.sittings import Sitting, Trail
from tare.core.model.baseline import Baseline
from tare.core.model.items import Basis, Kind, Scope
from tare.core.timeline import Snapshot

UNATTRIBUTED = "unattributed"
"""Stands for an item's id where only the total of that time was kept."""


@dataclass(frozen=True)
class Grown:
    """One line for the eye: an item with its children, or all that came with the host. `id` is None for no one item."""

    id: str | None
    name: str
    what: str
    tokens: int
    late: bool = False
    """It may have been there before, unweighed."""


@dataclass(frozen=True)
class Growth:
    """`by_id` has each item's own change, and adds up to `tokens`; so does `lines`. Both have the largest first."""

    since: float
    sitting: Sitting | None
    then: int
    now: int
    by_id: dict[str, int]
    lines: tuple[Grown, ...]
    host_tokens: int
    """The share of a new version of the host, or of another model."""

    @property
    def tokens(self) -> int:
        return self.now - self.then


def growth_of(trail: Trail, baseline: Baseline, host_title: str) -> Growth:
    now = Snapshot.of(baseline, time.time())
    sitting = next((each for each in reversed(trail.sittings) if each.stands), None)
    if (then := trail.left_by(sitting) if sitting else None) is None:
        sitting, then = None, trail.first_known() or now
    itemized = then
    if then.sizes is None:
        itemized = trail.timeline.snapshot(point) if (point := trail.timeline.after(then.at)) else now
    old, new = itemized.sizes or {}, now.sizes or {}
    changes = {key: (new.get(key) or 0) - (old.get(key) or 0) for key in (*new, *old)}
    changes[UNATTRIBUTED] = itemized.total - then.total
    by_id = {key: tokens for key, tokens in sorted(changes.items(), key=lambda pair: -pair[1]) if tokens}

    cause = _host_change(itemized, now)
    switched = {action.item_id for entry in trail.entries for action in entry.actions}
    sums: dict[str | None, int] = {}
    for key, tokens in by_id.items():
        is_hosts = cause and _parts(key)[1] == Scope.BUILTIN and (key in old or key not in switched)
        top = None if is_hosts else _top(baseline, key)
        sums[top] = sums.get(top, 0) + tokens
    known = {_top(baseline, key) for key in old}
    unweighed = {_top(baseline, key) for key, tokens in old.items() if tokens is None}

    def line(key: str | None, tokens: int) -> Grown:
        if key is None:
            return Grown(None, f"{host_title} itself", cause, tokens)
        if key == UNATTRIBUTED:
            return Grown(None, "Not known by item", "Only the total of that time was kept", tokens)
        item, (kind, _, name) = baseline.by_id.get(key), _parts(key)
        is_billed = bool(item and item.fixed and item.lock and item.basis is Basis.MEASURED and not item.chars)
        late = key in unweighed or (is_billed and key not in known)
        if tokens < 0:
            how = "smaller" if baseline.tokens_with_children.get(key) else "switched off" if item else "gone"
        elif late:
            how = "weighed for the first time"
        else:
            how = "larger" if key in known else "back on" if key in switched else "new"
        noun = Kind(kind).noun if kind in list(Kind) else "item"
        what = f"{noun[0].upper()}{noun[1:]}, {how}"
        return Grown(key if item else None, mask(item.name if item else name), what, tokens, late)

    lines = sorted((line(key, tokens) for key, tokens in sums.items() if tokens), key=lambda each: -each.tokens)
    since = sitting.end if sitting else then.at
    return Growth(since, sitting, then.total, now.total, by_id, tuple(lines), sums.get(None, 0))


def _host_change(then: Snapshot, now: Snapshot) -> str:
    pairs = (("Updated", then.version, now.version), ("Model changed", then.model, now.model))
    return "; ".join(f"{what} from {old} to {new}" for what, old, new in pairs if old and new and old != new)


def _parts(item_id: str) -> list[str]:
    """Its kind, scope and name."""
    return [*item_id.split(":", 2), "", ""][:3]


def _top(baseline: Baseline, item_id: str) -> str:
    while (item := baseline.by_id.get(item_id)) and item.parent:
        item_id = item.parent
    return item_id
