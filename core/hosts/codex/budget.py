"""How Codex fits descriptions into a list of limited size."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

# A token is four bytes to Codex, so what is left of the budget after an even cut lasts no more rounds than that.
_ROUNDS = 4


def share_out(lengths: Sequence[int], cost: Callable[[int, int], int], budget: int) -> list[int]:
    """How many characters each description keeps when they take turns. `cost` is given an index and a length."""

    def total(cap: int) -> int:
        return sum(cost(index, min(length, cap)) for index, length in enumerate(lengths))

    longest = max(lengths, default=0)
    if total(longest) <= budget:
        return list(lengths)
    cap = max(0, bisect_right(range(longest), budget, key=total) - 1)
    kept, left = [min(length, cap) for length in lengths], budget - total(cap)
    for index, length in list(enumerate(lengths)) * _ROUNDS:
        if kept[index] < length and (more := cost(index, kept[index] + 1) - cost(index, kept[index])) <= left:
            kept[index] += 1
            left -= more
    return kept


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: max(0, length - 3)] + "..."[:length]
