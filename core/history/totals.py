"""Sums of prompts, calls, tokens and money."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple, force_setattr

from tare.core.costs.prices import ASSUMED_WEIGHTS

READ_WEIGHT, WRITE_5M_WEIGHT, WRITE_1H_WEIGHT = ASSUMED_WEIGHTS[:3]


def weighted_input(input: float = 0, write_5m: float = 0, write_1h: float = 0, cache_read: float = 0) -> float:
    """For a model with no price. One that has a price has `Price.weights`."""
    return ASSUMED_WEIGHTS.of_input(input, write_5m, write_1h, cache_read)


class Totals(Struct, frozen=True, gc=False):
    """`counted` calls have token counts, and `priced` ones are in `spent`. A figure that is not known is None.

    `weighted` is the input as the number of fresh tokens that would cost the same, by each call's own model.
    `baseline` is the part of it that went on resending what each thread's first call held.
    """

    prompts: int = 0
    calls: int = 0
    counted: int = 0
    priced: int = 0
    input: int = 0
    write_5m: int = 0
    write_1h: int = 0
    cache_read: int = 0
    output: int = 0
    spent: float = 0
    baseline: float = 0
    weighted: float | None = None
    weighted_output: float = 0

    def __post_init__(self) -> None:
        if self.weighted is None:
            force_setattr(self, "weighted", weighted_input(self.input, self.write_5m, self.write_1h, self.cache_read))

    @classmethod
    def of(cls, parts: Iterable["Totals"]) -> "Totals":
        return cls(*map(sum, zip(*map(astuple, parts), strict=True)))

    @property
    def recorded(self) -> bool:
        """False where there was activity, but the host kept no token counts."""
        return bool(self.counted or not self.calls)

    @property
    def cache_write(self) -> int:
        return self.write_5m + self.write_1h

    @property
    def weighted_input(self) -> float:
        return self.weighted or 0.0

    @property
    def tokens(self) -> int:
        return self.input + self.cache_write + self.cache_read + self.output

    @property
    def dollars(self) -> float | None:
        return self.spent if self.priced or not self.calls else None

    @property
    def per_call(self) -> float | None:
        return self.weighted_input / self.counted if self.counted else None

    @property
    def per_prompt(self) -> float | None:
        return self.weighted_input / self.prompts if self.counted and self.prompts else None

    @property
    def turns(self) -> float | None:
        return self.calls / self.prompts if self.prompts else None

    @property
    def baseline_share(self) -> float | None:
        return self.baseline / self.weighted_input if self.baseline else None

    def as_json(self) -> dict[str, Any]:
        tokens = {
            "input": self.input,
            "cache_write": self.cache_write,
            "cache_read": self.cache_read,
            "output": self.output,
            "weighted_input": round(self.weighted_input, 2),
        }
        return {
            "prompts": self.prompts,
            "calls": self.calls,
            **(tokens if self.recorded else dict.fromkeys(tokens)),
            "dollars": None if self.dollars is None else round(self.dollars, 6),
            "baseline_share": self.baseline_share and round(self.baseline_share, 4),
        }
