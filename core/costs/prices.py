"""API list prices, from the data that genai-prices bundles. It is slow to import, so that waits for the first use."""

import re
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

Dollars = Annotated[float, Meta(ge=0, le=1_000_000)]

# What hosts and clouds put around a model's id: `us.anthropic.`, `openai/`, `-v1:0`, `[1m]`.
_WRAPPING = re.compile(r"^.*/|^(?:[a-z]+\.)?anthropic\.|-v\d+:\d+$|\[\w+\]$")
_VERSION_FIRST = re.compile(r"^claude-([4-9](?:\.\d)?)-([a-z]+)")  # Cursor's `claude-4.5-sonnet`.


class Price(Struct, frozen=True, omit_defaults=True):
    """US dollars per million tokens. A call with more than `tier_above` input tokens is billed whole at `tier`."""

    input: Dollars
    cache_read: Dollars
    cache_write_5m: Dollars
    cache_write_1h: Dollars
    output: Dollars
    tier_above: int = 0
    tier: "Price | None" = None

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


def context_window_of(model: str) -> int | None:
    """The model's own limit. A host may allow less, so prefer `Baseline.context_window`."""
    info = _model_info(model)
    return info.context_window if info else None


@cache
def _model_info(model: str) -> "ModelInfo | None":
    from genai_prices import Usage, calc_price

    name = _WRAPPING.sub("", model.strip().lower())
    name = _VERSION_FIRST.sub(lambda found: f"claude-{found[2]}-{found[1].replace('.', '-')}", name)
    try:
        return calc_price(Usage(), name).model
    except LookupError:
        return None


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
