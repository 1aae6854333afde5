"""API list prices, from the data that genai-prices bundles. It is slow to import, so that waits for the first use."""

import re
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Annotated, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

Dollars = Annotated[float, Meta(ge=0, le=1_000_000)]

# What hosts and clouds put around a model's id: `us.anthropic.`, `openai/`, `-v1:0`, `[1m]`.
_WRAPPING = re.compile(r"^.*/|^(?:[a-z]+\.)?anthropic\.|-v\d+:\d+$|\[\w+\]$")
_VERSION_FIRST = re.compile(r"^claude-([4-9](?:\.\d)?)-([a-z]+)")  # Cursor's `claude-4.5-sonnet`.
_PROVIDERS = ("anthropic", "openai", "google", "cursor")
_FAMILIES = {name: f"claude-{name}" for name in ("opus", "sonnet", "haiku", "fable", "mythos")}
_FAST_TERMS = {"speed": "fast", "service_tier": "priority"}  # As Anthropic and OpenAI call it.
# Claude Code bills these, and the list does not have them.
_FAST_PREMIUMS = {"claude-opus-4-6": 6.0, "claude-opus-4-7": 6.0}
FIVE_MINUTES, HOUR = 300, 3_600  # The lifetimes that a cache can have.
US_ONLY_PREMIUM = 1.1
SEARCH_DOLLARS = 0.01


class Weights(NamedTuple):
    """What each kind of token costs, in tokens of fresh input at the model's lowest tier."""

    read: float
    write_5m: float
    write_1h: float
    output: float
    assumed: bool = False
    input: float = 1.0

    def of_input(self, input: float = 0, write_5m: float = 0, write_1h: float = 0, cache_read: float = 0) -> float:
        return input * self.input + write_5m * self.write_5m + write_1h * self.write_1h + cache_read * self.read

    def __str__(self) -> str:
        return (
            f"cache reads {self.read:.3g}×, cache writes {self.write_5m:.3g}× "
            f"({self.write_1h:.3g}× when kept for an hour)"
        )


ASSUMED_WEIGHTS = Weights(0.1, 1.25, 2.0, 5.0, assumed=True)
"""Only for a model that has no price. Whatever rests on them says so."""


class Price(Struct, frozen=True, omit_defaults=True):
    """US dollars per million tokens. A call with more than `tier_above` input tokens is billed whole at `tier`.

    `assumed_from` names the model whose price stands in for one that is not listed.
    """

    input: Dollars
    cache_read: Dollars
    cache_write_5m: Dollars
    cache_write_1h: Dollars
    output: Dollars
    tier_above: int = 0
    tier: "Price | None" = None
    assumed_from: str = ""

    @property
    def weights(self) -> Weights:
        return self.weights_at(0)

    def weights_at(self, context_tokens: float) -> Weights:
        """A model whose input is free gives no ratios."""
        if not self.input:
            return ASSUMED_WEIGHTS
        rates = self.at(context_tokens)
        kinds = (rates.cache_read, rates.cache_write_5m, rates.cache_write_1h, rates.output, rates.input)
        read, write_5m, write_1h, output, fresh = (rate / self.input for rate in kinds)
        return Weights(read, write_5m, write_1h, output, input=fresh)

    def at(self, context_tokens: float) -> "Price":
        """The rates for a call whose input, cached or not, is this long."""
        return self.tier.at(context_tokens) if self.tier and context_tokens > self.tier_above else self

    def of_call(
        self,
        input: float = 0,
        cache_read: float = 0,
        cache_write_5m: float = 0,
        cache_write_1h: float = 0,
        output: float = 0,
    ) -> float:
        """Dollars for one call. `input` is the uncached part alone. Tiers mean that calls cannot be added up first."""
        rates = self.at(input + cache_read + cache_write_5m + cache_write_1h) if self.tier else self
        return (
            input * rates.input
            + cache_read * rates.cache_read
            + cache_write_5m * rates.cache_write_5m
            + cache_write_1h * rates.cache_write_1h
            + output * rates.output
        ) / 1e6


@cache
def price_of(model: str) -> Price | None:
    """Today's price, or None for a model that the list lacks. An alias such as `opus` names no one model."""
    info = _model_info(model)
    listed = info.get_prices(datetime.now(UTC)) if info else None
    if listed is None or listed.input_mtok is None:
        return None
    starts = {tier.start for rate in vars(listed).values() for tier in getattr(rate, "tiers", ())}
    price, above = None, 0
    for start in sorted({0, *starts}, reverse=True):
        price, above = Price(*_rates(listed, start), above, price), start
    return price


def nearest_listed(model: str) -> str | None:
    """The model itself, or else the newest of its family: the same name but for its numbers and last words."""
    if price_of(model):
        return model
    from genai_prices.data import providers

    name = _plain(model)
    family = _words(_FAMILIES.get(name, name))
    known = [each.id for provider in providers if provider.id in _PROVIDERS for each in provider.models]
    for length in range(len(family), 0, -1):
        if kin := [other for other in known if _words(other) == family[:length] != ["claude"] and price_of(other)]:
            return max(kin, key=lambda other: [int(part) for part in re.findall(r"(?<!\d)\d{1,2}(?!\d)", other)])
    return None


def likely_price_of(model: str) -> Price | None:
    """The listed price, or else that of the newest model of the family, marked as assumed."""
    listed = nearest_listed(model)
    price = price_of(listed) if listed else None
    return replace(price, assumed_from=listed) if price and listed and listed != model else price


def fast_premium_of(model: str) -> float:
    """How many times dearer a call is in fast mode."""
    info = _model_info(nearest_listed(model) or "")
    if info is None:
        return 1.0
    now = datetime.now(UTC)
    usual, fast = (_rates(info.get_prices(now, terms), 0)[0] for terms in (None, _FAST_TERMS))
    return _FAST_PREMIUMS.get(info.id) or (fast / usual if usual else 1.0)


def context_window_of(model: str) -> int | None:
    """The model's own limit. A host may allow less, so prefer `Baseline.context_window`."""
    info = _model_info(model)
    return info.context_window if info else None


@cache
def _model_info(model: str) -> "ModelInfo | None":
    from genai_prices import Usage, calc_price

    try:
        return calc_price(Usage(), _plain(model)).model
    except LookupError:
        return None


def _plain(model: str) -> str:
    name = _WRAPPING.sub("", model.strip().lower())
    return _VERSION_FIRST.sub(lambda found: f"claude-{found[2]}-{found[1].replace('.', '-')}", name)


def _words(name: str) -> list[str]:
    return [word for word in re.findall(r"[a-z]+", name) if word not in ("preview", "latest")]


def _rates(listed: "ModelPrice", start: int) -> tuple[float, float, float, float, float]:
    def rate(name: str, otherwise: float) -> float:
        value = getattr(listed, name)
        if not hasattr(value, "tiers"):
            return otherwise if value is None else float(value)
        return float([value.base, *(tier.price for tier in value.tiers if tier.start <= start)][-1])

    # A provider that lists no cache price bills those tokens as plain input.
    plain = rate("input_mtok", 0)
    write = rate("cache_write_mtok", plain)
    return plain, rate("cache_read_mtok", plain), write, rate("cache_write_1h_mtok", write), rate("output_mtok", 0)
