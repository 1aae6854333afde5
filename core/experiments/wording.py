"""Changes and lists as the page, the exports and the command all write them."""

from collections.abc import Sequence

from tare.core.costs import figures
from tare.core.formats.secrets import mask

NOTHING = "–"
_NAMED = 5


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def percent(change: float | None) -> str:
    """Always with a decimal, as the changes that matter here are small."""
    if change is None:
        return NOTHING
    return f"{change:+,.1%}".replace("-", figures.MINUS) if round(change, 3) else "0.0%"


def short(output: str) -> str:
    """The end of what a program printed, on one line and without secrets."""
    return mask(" ".join(output.split()))[-200:]


def times(ratio: float | None) -> str:
    return NOTHING if ratio is None else f"{ratio:,.2f}×"
