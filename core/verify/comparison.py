"""Shares out a recorded request among a baseline's items."""

from collections import Counter

from msgspec import Struct

from tare.core.formats.secrets import mask
from tare.core.model.baseline import Baseline
from tare.core.model.items import Item
from tare.core.probe.protocol import Recording

# Where one section ends and the next begins, a blank line can fall to either.
_SEPARATOR_CHARS = 2


class Difference(Struct, frozen=True):
    """`id` is None for text that the baseline does not list, and `predicted_chars` for an item of unknown size."""

    id: str | None
    name: str
    predicted_chars: int | None
    recorded_chars: int
    message: str


class Unchecked(Struct, frozen=True):
    id: str
    name: str
    reason: str


class Verification(Struct, frozen=True):
    """Both totals leave out what is `unchecked`. `matched` counts the items that are sent as predicted."""

    predicted_chars: int
    recorded_chars: int
    matched: int
    differences: tuple[Difference, ...]
    unchecked: tuple[Unchecked, ...]
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        gap = abs(self.predicted_chars - self.recorded_chars) / max(self.recorded_chars, 1)
        return (
            f"Predicted {self.predicted_chars:,} characters, recorded {self.recorded_chars:,} ({gap:.1%} apart). "
            f"Items that match: {self.matched:,}. Differences: {len(self.differences):,}."
        )


def compare(baseline: Baseline, recording: Recording) -> Verification:
    skipped = set(recording.unchecked)
    for item in baseline.items:
        if item.parent in skipped:
            skipped.add(item.id)
    items = [item for item in baseline.items if item.id not in skipped]
    recorded, unlisted = _share_out(items, recording)
    predicted = {item.id: item.chars for item in items}
    for item in reversed(items):
        # Wording of the host's that goes with one item, and is known only by its size, cannot be told from that item.
        if item.text is None and item.chars and item.parent and item.id not in recorded and item.parent in recorded:
            predicted[item.parent] = (predicted[item.parent] or 0) + (predicted.pop(item.id) or 0)
    differences = [
        Difference(item.id, item.name, predicted[item.id], recorded[item.id], message)
        for item in items
        if item.id in predicted and (message := _verdict(item, predicted[item.id], recorded[item.id]))
    ]
    differing = {difference.id for difference in differences}
    differences += [
        Difference(None, mask(name), 0, chars, "It is sent, and Tare does not list it.")
        for name, chars in unlisted.items()
        if chars > _SEPARATOR_CHARS
    ]
    differences.sort(key=lambda found: -abs(found.recorded_chars - (found.predicted_chars or 0)))
    return Verification(
        predicted_chars=sum(item.chars or 0 for item in items),
        recorded_chars=sum(recorded[item.id] for item in items) + unlisted.total(),
        matched=sum(1 for item_id, chars in predicted.items() if chars and item_id not in differing),
        differences=tuple(differences),
        unchecked=tuple(Unchecked(key, baseline.by_id[key].name, why) for key, why in recording.unchecked.items()),
        notes=recording.notes,
    )


def _share_out(items: list[Item], recording: Recording) -> tuple[Counter[str], Counter[str]]:
    """Characters by item, and by the name of what is no item's."""
    recorded: Counter[str] = Counter()
    unlisted: Counter[str] = Counter()
    # Text that belongs to no item is searched first: a short name may also occur in another item's text.
    parts = sorted(recording.parts, key=lambda part: part.item_id is not None)
    left, named, texts = [part.text for part in parts], {part.item_id for part in parts}, {i.text for i in items}
    open_parts = [index for index, text in enumerate(left) if text not in texts or parts[index].item_id is None]
    for item in sorted(items, key=lambda item: -len(item.text or "")):
        if item.enabled and item.text and item.id not in named:
            for index in open_parts:
                if place := item.find_in(left[index]):
                    left[index] = left[index][: place.start] + left[index][place.stop :]
                    recorded[item.id] += place.stop - place.start
                    break
    for part, text in zip(parts, left, strict=True):
        if part.item_id:
            recorded[part.item_id] += len(text)
        else:
            unlisted[part.name] += len(text)
    return recorded, unlisted


def _verdict(item: Item, predicted: int | None, recorded: int) -> str | None:
    if predicted is None:
        return "Its size was not known before." if recorded else None
    if abs(predicted - recorded) <= _SEPARATOR_CHARS:
        return None
    if not recorded:
        return "It is not in the request."
    if not item.enabled:
        return "It is still sent, although it is off."
    return f"It is {'longer' if recorded > predicted else 'shorter'} than predicted."
