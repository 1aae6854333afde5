"""A total that the user read in the host, kept as its distance from ours, so it holds while items come and go."""

from dataclasses import replace

from tare.core.model.baseline import Baseline
from tare.core.model.items import Basis, Item, Kind, Scope
from tare.core.model.machine import Mode

ANCHOR_ID = "system:builtin:anchor"
_MOST_ESTIMATED = 0.1


def anchor_key(baseline: Baseline, mode: Mode) -> str:
    return f"{baseline.host} {baseline.model} {mode}"


def distance_to(baseline: Baseline, total: int) -> int:
    return total - sum(item.tokens or 0 for item in baseline.items if item.id != ANCHOR_ID)


def is_approximate(baseline: Baseline) -> bool:
    """Whether so much of the total is estimated that it gets a ≈. One that the user has read in the host does not."""
    estimated = sum(item.tokens or 0 for item in baseline.items if item.basis is Basis.ESTIMATED)
    return estimated > _MOST_ESTIMATED * baseline.total_tokens and ANCHOR_ID not in baseline.by_id


def anchored(baseline: Baseline, distance: int) -> Baseline:
    item = Item(
        id=ANCHOR_ID,
        kind=Kind.SYSTEM,
        name="Adjustment to your total",
        scope=Scope.BUILTIN,
        lock="It brings the host's part in line with the total that you typed in. Clear that total to remove it.",
        basis=Basis.ESTIMATED,
        tokens=distance,
        chars=0,
    )
    return replace(baseline, items=(*baseline.items, item))
