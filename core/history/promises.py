"""Whether a sitting's promise shows in the bill: the first calls of the conversations on each side of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from tare.core.history.sittings import Sitting, Trail

ENOUGH = 3
"""Conversations after a sitting. Fewer could not outvote one long prompt."""
_NEIGHBOURS = 5
_LONG_PROMPT = 500


class Opening(NamedTuple):
    """The first call of a conversation."""

    at: float
    tokens: int
    model: str = ""


@dataclass(frozen=True)
class Seen:
    """`tokens` came off each request, going by so many conversations, whose first calls vary by about `spread`."""

    tokens: float | None = None
    before: int = 0
    after: int = 0
    spread: float = 0

    @property
    def needed(self) -> int | None:
        """How many more conversations would tell. None where none would, as there is none from before."""
        return max(ENOUGH - self.after, 0) if self.before else None


def seen_of(trail: Trail, sitting: Sitting, openings: Sequence[Opening]) -> Seen:
    """`openings` are those of the trail's project and mode, oldest first."""
    place = trail.sittings.index(sitting)
    last = trail.sittings[place - 1].end if place else 0
    following = next(iter(trail.sittings[place + 1 :]), None)
    limit = following.start if following else float("inf")
    earlier, later = _of_one_model(
        [each for each in reversed(openings) if each.at < sitting.start],
        [each for each in openings if each.at >= sitting.end],
    )
    # With too few between two sittings, those beyond count too, and the other's promise is taken at its word.
    earlier = ([each for each in earlier if each.at > last] or earlier)[:_NEIGHBOURS]
    later = later[: max(min(sum(each.at < limit for each in later), _NEIGHBOURS), ENOUGH)]
    if not earlier or not later:
        return Seen(None, len(earlier), len(later))
    level = trail.level(sitting.end)
    before = [each.tokens + (trail.level(each.at) - level + sitting.promised) * (each.at < last) for each in earlier]
    growth = _growth_after(trail, sitting, following)
    sizes = [(each.at, each.tokens + (trail.level(each.at) - level) * (each.at >= limit)) for each in later]
    if any(tokens > _LONG_PROMPT for _, tokens in growth):
        # It may have come bit by bit, and the smallest carried the least of it.
        least = min(size for _, size in sizes)
        sizes = [(at, size) for at, size in sizes if size <= least + _LONG_PROMPT]

    def reading(start: float) -> Seen:
        after = []
        for began, size in sizes:
            # Tare knows what had grown when it looked, but not when it grew, nor whether it was only weighed late.
            known = [tokens for at, tokens in growth if at <= began][-1:]
            known += [tokens for at, tokens in growth if at > began][:1]
            readings = (size - grown for grown in (0, *known))
            after.append(min(readings, key=lambda left: abs(start - left - sitting.promised)))
        return Seen(start - median(after), len(earlier), len(later), _spread(before) + _spread(after))

    readings = (reading(median(before) + grown) for grown in (0, *_growth_before(trail, sitting, earlier[0].at)))
    return min(readings, key=lambda seen: abs((seen.tokens or 0) - sitting.promised))


def _of_one_model(earlier: list[Opening], later: list[Opening]) -> tuple[list[Opening], list[Opening]]:
    """Models count differently, so the usual one is compared with itself where it can be."""
    for model, _ in Counter(each.model for each in later[: 2 * _NEIGHBOURS]).most_common(1):
        if alike := [each for each in earlier if each.model == model]:
            return alike, [each for each in later if each.model == model]
    return earlier, later


def _growth_after(trail: Trail, sitting: Sitting, following: Sitting | None) -> list[tuple[float, int]]:
    """How much more there was each time that Tare looked. What the sitting removed is no growth when it comes back."""
    if (left := trail.left_by(sitting)) is None:
        return []
    gone, limit = trail.switched_off(sitting), following.start if following else float("inf")
    found = [
        (point.at, point.total - left.total)
        for point, sizes in trail.timeline.walk()
        if sitting.end < point.at <= limit and not any(sizes.get(key) for key in gone)
    ]
    entry = following.entries[0] if following else None
    if entry and not entry.reverts and trail.is_own(entry) and entry.before_tokens is not None:
        found.append((limit, entry.before_tokens - left.total))
    return found


def _growth_before(trail: Trail, sitting: Sitting, last_conversation: float) -> list[int]:
    """What the last conversations before it may not have carried yet."""
    then, now = trail.timeline.before(last_conversation), trail.timeline.before(sitting.start)
    if then is None or now is None:
        return []
    return [round(now.total - then.total + trail.level(now.at) - trail.level(then.at))]


def _spread(sizes: Sequence[float]) -> float:
    middle = median(sizes)
    return median(abs(size - middle) for size in sizes)
