"""What has been added to a setup since Tare last looked at it."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from tare.core.formats.files import write_private
from tare.core.model.baseline import Baseline
from tare.core.model.items import Item
from tare.core.model.machine import Setup


@dataclass(frozen=True)
class Arrivals:
    """`tokens` includes the items' children."""

    items: tuple[Item, ...] = ()
    tokens: int = 0


def take_arrivals(baseline: Baseline, setup: Setup) -> Arrivals:
    """Heaviest first; none on a first look. The baseline becomes what was last seen."""
    name = hashlib.sha256(repr((baseline.host, str(setup.project), setup.mode.value)).encode()).hexdigest()[:32]
    path = setup.machine.cache_dir / "seen" / f"{name}.json"
    seen = set(baseline.by_id)
    with suppress(OSError, msgspec.DecodeError):
        seen = msgspec.json.decode(path.read_bytes(), type=set[str])
    with suppress(OSError, UnicodeEncodeError):
        write_private(path, msgspec.json.encode(list(baseline.by_id)))
    weights = baseline.tokens_with_children
    new = [
        item
        for item in baseline.items
        if item.id not in seen and item.enabled and not item.fixed and (item.parent is None or item.parent in seen)
    ]
    return Arrivals(tuple(sorted(new, key=lambda item: -weights[item.id])), sum(weights[item.id] for item in new))
