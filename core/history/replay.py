"""Plays one thread's growth again: under another compaction window, with a lighter baseline, or with other habits."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from tare.core.costs.prices import ASSUMED_WEIGHTS, Price

HEADROOM = 33_000  # Claude Code compacts this far below the window, to leave room for the summary.
OUTPUT_WEIGHT = ASSUMED_WEIGHTS.output
DEFAULT_SIZE_AFTER = 24_000
DEFAULT_SECONDS = 180.0
DEFAULT_SUMMARY = 4_000
FRESH_START = 20_000  # What a fresh conversation is taken to need, beside its baseline, to pick up the work.
WORTH_LEAVING = 50_000  # How much smaller than the old one it must then be.
_LEAST_GAIN = 20_000  # A context that a compaction would barely shrink is left alone.


class Tariff(NamedTuple):
    """What each class of token weighs for one model. A weight of 1 costs `dollars`, which is 0 with no price.

    A call whose context is `above` so many tokens is billed whole at `long`.
    """

    input: float
    read: float
    write_5m: float
    write_1h: float
    output: float
    dollars: float = 0
    above: float = inf
    long: "Tariff | None" = None

    @classmethod
    def of(cls, price: Price | None, unit: float = 0, premium: float = 1) -> "Tariff":
        """A weight of 1 is the model's own plain input, or else a token that costs `unit` a million.

        A `premium`, as for fast mode, raises the money and not the weights.
        """
        if price is None or not (unit := unit or price.input):
            return ASSUMED_TARIFF
        rates = (price.input, price.cache_read, price.cache_write_5m, price.cache_write_1h, price.output)
        plain, read, write_5m, write_1h, output = (rate / unit for rate in rates)
        tier = (price.tier_above, cls.of(price.tier, unit, premium)) if price.tier else (inf, None)
        return cls(plain, read, write_5m, write_1h, output, unit * premium / 1e6, *tier)

    def at(self, context: float) -> "Tariff":
        return self.long.at(context) if self.long and context > self.above else self


ASSUMED_TARIFF = Tariff(
    1, ASSUMED_WEIGHTS.read, ASSUMED_WEIGHTS.write_5m, ASSUMED_WEIGHTS.write_1h, ASSUMED_WEIGHTS.output
)


class Step(NamedTuple):
    """One call, as far as it does not depend on the size of the context.

    `kept_weight` is what each token of the earlier context cost it: more than a cache read where the cache had lapsed.
    `new_weight` is the same for its `growth`. `reset` is the size that the user compacted to by hand, or 0.
    `long` is the same step at the tariff's next tier. A `cold` one resumed the conversation after a long break, and a
    `spare` one could have been made together with the one before.
    """

    growth: float
    kept_weight: float
    new_weight: float
    reset: int = 0
    tariff: Tariff = ASSUMED_TARIFF
    output: int = 0
    long: "Step | None" = None
    cold: bool = False
    spare: bool = False

    def at(self, context: float) -> "Step":
        return self.long.at(context) if self.long and context > self.tariff.above else self


class Played(NamedTuple):
    """`summaries` is a part of `weighted`, and `output`, the weight of the replies, is not. `dollars` pay for both.

    `compactions` are the automatic ones. `tokens` are all that were sent, cached or not.
    """

    weighted: float
    summaries: float
    compactions: int
    output: float = 0
    dollars: float = 0
    tokens: float = 0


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

    def summary_cost(self, context: float, tariff: Tariff = ASSUMED_TARIFF) -> float:
        """Of the call that writes the summary, which no transcript records."""
        return context * tariff.read + self.summary * tariff.output


def play(
    steps: Sequence[Step],
    baseline: int,
    window: int,
    aftermath: Aftermath,
    cut: int = 0,
    fresh: bool = False,
    batched: bool = False,
) -> Played:
    """`cut` tokens leave the baseline. `fresh` starts anew at large cold steps, and `batched` leaves out spare ones."""
    cut = min(cut, baseline - 1)
    restart, baseline = aftermath.size_for(baseline) - cut, baseline - cut
    trigger = max(window - HEADROOM, restart + aftermath.reread_tokens + _LEAST_GAIN)
    worth_leaving = baseline + FRESH_START + WORTH_LEAVING if fresh else inf
    size = total = summaries = replies = dollars = tokens = 0.0
    compactions, carried = 0, -float(cut)
    for step in steps:
        growth, kept_weight, new_weight, reset, tariff, output, long, cold, spare = step
        if carried:
            growth, carried = growth + carried, 0
        grown = size + growth
        if long and grown > tariff.above:
            _, kept_weight, new_weight, _, tariff, *_ = step.at(grown)
        if spare and batched:
            cost, carried = 0.0, growth
            tokens -= size
        elif cold and grown >= worth_leaving:
            size = baseline + FRESH_START
            _, _, new_weight, _, tariff, *_ = step.at(size)
            cost = size * new_weight
        elif reset or (size and grown > trigger):
            cost = aftermath.summary_cost(grown, tariff)
            summaries += cost
            tokens += grown
            size = max(reset - cut, 1) if reset else restart
            _, _, new_weight, _, tariff, *_ = step.at(size)
            cached = min(aftermath.cached, size)
            cost += cached * tariff.read + (size - cached) * new_weight
            if not reset:
                compactions += 1
                cost += aftermath.reread_calls * size * tariff.read + aftermath.reread_tokens * new_weight
                tokens += aftermath.reread_calls * size
                size += aftermath.reread_tokens
        elif growth >= 0:
            cost = size * kept_weight + growth * new_weight
            size = grown
        else:
            size = max(grown, min(size, baseline))
            cost = size * kept_weight
        reply = output * tariff.output
        total += cost
        replies += reply
        dollars += (cost + reply) * tariff.dollars
        tokens += size
    return Played(total, summaries, compactions, replies, dollars, tokens)
