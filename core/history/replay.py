"""Plays one thread's growth again under another compaction window."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tare.core.history.totals import READ_WEIGHT

HEADROOM = 33_000  # Claude Code compacts this far below the window, to leave room for the summary.
OUTPUT_WEIGHT = 5.0  # What a token of the summary costs, in tokens of input.
DEFAULT_SIZE_AFTER = 24_000
DEFAULT_SECONDS = 180.0
DEFAULT_SUMMARY = 4_000
_LEAST_GAIN = 20_000  # A context that a compaction would barely shrink is left alone.


class Step(NamedTuple):
    """One call, as far as it does not depend on the window.

    `kept_weight` is what each token of the earlier context cost it: more than a cache read where the cache had lapsed.
    `new_weight` is the same for its `growth`. `reset` is the size that the user compacted to by hand, or 0.
    """

    growth: float
    kept_weight: float
    new_weight: float
    reset: int = 0


class Played(NamedTuple):
    """`summaries` is a part of `weighted`. `compactions` are the automatic ones."""

    weighted: float
    summaries: float
    compactions: int


@dataclass(frozen=True)
class Aftermath:
    """What a compaction leaves behind and costs. It was taken from `observed` compactions, or else is assumed.

    `added` is what the context then holds beside the baseline, and `cached` how much of it is still read from cache.
    `reread_rise` is the rise in the share of reads that repeat an earlier one; it comes to `reread_calls` more calls
    and `reread_tokens` more context.
    """

    observed: int = 0
    size_after: float = DEFAULT_SIZE_AFTER
    added: float | None = None
    cached: float = 0
    summary: float = DEFAULT_SUMMARY
    seconds: float = DEFAULT_SECONDS
    reread_rise: float = 0
    reread_calls: float = 0
    reread_tokens: float = 0

    def size_for(self, baseline: int) -> float:
        return max(self.size_after, baseline + self.summary) if self.added is None else baseline + self.added

    def summary_cost(self, context: float) -> float:
        """Of the call that writes the summary, which no transcript records."""
        return context * READ_WEIGHT + self.summary * OUTPUT_WEIGHT


def play(steps: Sequence[Step], baseline: int, window: int, aftermath: Aftermath) -> Played:
    restart = aftermath.size_for(baseline)
    trigger = max(window - HEADROOM, restart + aftermath.reread_tokens + _LEAST_GAIN)
    size = total = summaries = 0.0
    compactions = 0
    for growth, kept_weight, new_weight, reset in steps:
        if reset or (size and size + growth > trigger):
            summaries += aftermath.summary_cost(size + growth)
            size = reset or restart
            cached = min(aftermath.cached, size)
            total += cached * READ_WEIGHT + (size - cached) * new_weight
            if not reset:
                compactions += 1
                total += aftermath.reread_calls * size * READ_WEIGHT + aftermath.reread_tokens * new_weight
                size += aftermath.reread_tokens
        elif growth >= 0:
            total += size * kept_weight + growth * new_weight
            size += growth
        else:
            size = max(size + growth, min(size, baseline))
            total += size * kept_weight
    return Played(total + summaries, summaries, compactions)
