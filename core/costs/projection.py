"""What a lighter baseline saves in a week and a month. A heavier one gives negative figures."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Struct

from tare.core.costs.figures import percent, plural
from tare.core.costs.prices import ASSUMED_WEIGHTS, Price
from tare.core.model.errors import TareError

WEEKS_A_MONTH = 365.25 / 12 / 7
MOST_PROMPTS = 1_000_000
MOST_TURNS = 10_000


class Workload(Struct, frozen=True):
    """Prompts a week, and the requests that the agent makes for each."""

    prompts: Annotated[float, Meta(ge=0, le=MOST_PROMPTS)] = 200
    turns: Annotated[float, Meta(ge=0, le=MOST_TURNS)] = 5

    def __post_init__(self) -> None:
        if not (0 <= self.prompts <= MOST_PROMPTS and 0 <= self.turns <= MOST_TURNS):
            raise TareError(f"Give 0 to {MOST_PROMPTS:,} prompts a week, and 0 to {MOST_TURNS:,} turns a prompt.")

    @property
    def requests(self) -> float:
        return self.prompts * self.turns


class CacheMix(Struct, frozen=True):
    """The shares in which baseline tokens are billed. They add up to 1. `observed` ones come from history.

    `sizes` are the contexts of the calls that carried them, each with its share, which decides a price's tier.
    `premium` is how many times the list price they were billed, as in fast mode.
    """

    read: float = 0.9
    write_5m: float = 0.1
    write_1h: float = 0.0
    uncached: float = 0.0
    observed: bool = False
    sizes: tuple[tuple[int, float], ...] = ()
    premium: float = 1.0

    @classmethod
    def of_tokens(cls, input: float, cache_read: float, cache_write_5m: float, cache_write_1h: float) -> "CacheMix":
        """The mix of these totals, or the assumed one where there are none."""
        total = input + cache_read + cache_write_5m + cache_write_1h
        if total <= 0:
            return cls()
        return cls(cache_read / total, cache_write_5m / total, cache_write_1h / total, input / total, observed=True)

    def rate(self, price: Price) -> float:
        """Dollars per million input tokens."""
        return self.premium * sum(share * self._rate(price.at(size)) for size, share in self.sizes or ((0, 1),))

    def weight(self, price: Price | None) -> float:
        """Of one token, in tokens of fresh input."""
        if price and price.input:
            return self.rate(price) / self.premium / price.input
        return ASSUMED_WEIGHTS.of_input(self.uncached, self.write_5m, self.write_1h, self.read)

    def _rate(self, price: Price) -> float:
        return (
            self.read * price.cache_read
            + self.write_5m * price.cache_write_5m
            + self.write_1h * price.cache_write_1h
            + self.uncached * price.input
        )

    @property
    def sentence(self) -> str:
        shares = (
            (self.read, "cache reads"),
            (self.write_5m + self.write_1h, "cache writes"),
            (self.uncached, "plain input"),
        )
        parts = ", ".join(f"{percent(share)} as {name}" for share, name in shares if share)
        if self.observed:
            return f"With caching, the baseline is billed as it was in your history: {parts}."
        return f"With caching, most of a baseline is billed as cache reads. The assumed mix is {parts}."


ASSUMED_MIX = CacheMix()


@dataclass(frozen=True)
class Saving:
    """Over one period. The dollars are None where the model has no price."""

    tokens: int
    dollars_cached: float | None
    dollars_uncached: float | None


@dataclass(frozen=True)
class Projection:
    before_tokens: int
    after_tokens: int
    workload: Workload
    context_window: int | None
    price: Price | None
    mix: CacheMix

    @property
    def saved_tokens(self) -> int:
        """In each request."""
        return self.before_tokens - self.after_tokens

    @property
    def share_of_baseline(self) -> float | None:
        return self.saved_tokens / self.before_tokens if self.before_tokens else None

    @property
    def change(self) -> float | None:
        """As a headline shows it: a saving is negative."""
        return -self.saved_tokens / self.before_tokens if self.before_tokens else None

    @property
    def share_of_window(self) -> float | None:
        return self.saved_tokens / self.context_window if self.context_window else None

    @property
    def week(self) -> Saving:
        return self._over(1)

    @property
    def month(self) -> Saving:
        return self._over(WEEKS_A_MONTH)

    @property
    def assumptions(self) -> tuple[str, ...]:
        work = (
            f"A week has {plural(self.workload.prompts, 'prompt')} of {plural(self.workload.turns, 'turn')} each, "
            f"and every turn resends the baseline. A month is {WEEKS_A_MONTH:.2f} weeks."
        )
        if self.price is None:
            return work, "Tare has no price for this model, so money is unknown. Enter a price to see it."
        rates = self.price.at(self.before_tokens)
        money = (
            f"Money is at the API price: {_rate(rates.input)} per million input tokens, "
            f"{_rate(rates.cache_read)} for cache reads and {_rate(rates.cache_write_5m)} for cache writes "
            f"({_rate(rates.cache_write_1h)} for an hour). Subscribers pay in usage limits instead."
        )
        tier = f"Requests of over {rates.tier_above:,} tokens are billed at a higher rate, which is left out here."
        notes = (
            (rates.tier and not self.mix.sizes, tier),
            (self.price.assumed_from, f"That price is assumed: it is that of {self.price.assumed_from}."),
        )
        return work, money, self.mix.sentence, *(note for applies, note in notes if applies)

    def _over(self, weeks: float) -> Saving:
        tokens = self.saved_tokens * self.workload.requests * weeks
        if self.price is None:
            return Saving(round(tokens), None, None)
        rates = self.price.at(self.before_tokens)
        return Saving(round(tokens), tokens * self.mix.rate(rates) / 1e6, tokens * rates.input / 1e6)


def _rate(dollars: float) -> str:
    return f"${dollars:.2f}" if round(dollars, 2) == dollars else f"${dollars:g}"


def project(
    before_tokens: int,
    after_tokens: int,
    workload: Workload,
    context_window: int | None = None,
    price: Price | None = None,
    mix: CacheMix = ASSUMED_MIX,
) -> Projection:
    """With `after_tokens` 0, the saving is what the whole baseline costs."""
    return Projection(before_tokens, after_tokens, workload, context_window, price, mix)
