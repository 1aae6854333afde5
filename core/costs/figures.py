"""How figures are written. None is always "unknown", never 0."""

from collections.abc import Iterable
from dataclasses import dataclass

UNKNOWN = "unknown"
MINUS = "−"


@dataclass(frozen=True)
class Notation:
    """The marks of a locale. The functions at the foot of this module write English ones."""

    thousands: str = ","
    point: str = "."

    def count(self, value: float | None, signed: bool = False) -> str:
        """28,358; signed, −7,658 or +120."""
        return UNKNOWN if value is None else self._written(value, 0, signed)

    def number(self, value: float | None, signed: bool = False) -> str:
        """343, 5.2 or 0.25: decimals only where they tell something."""
        if value is None:
            return UNKNOWN
        places = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2
        text = self._written(value, places, signed)
        return text.rstrip("0").rstrip(self.point) if places else text

    def compact(self, value: float | None, signed: bool = False) -> str:
        """950, 28.4 k, 13.1 M, 131 M or 2.4 B."""
        if value is None:
            return UNKNOWN
        for size, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
            if abs(value) >= size * 0.9995:
                places = int(abs(value) < size * 99.95)
                return f"{self._written(value / size, places, signed).removesuffix(self.point + '0')} {unit}"
        return self._written(value, 0, signed)

    def percent(self, share: float | None, signed: bool = False) -> str:
        """Of a share in which 1 is the whole: 27%, 3.8% or <0.1%."""
        if share is None:
            return UNKNOWN
        if 0 < abs(share) < 0.0005:
            return f"{_sign(share, signed)}<0{self.point}1%"
        places = int(abs(share) < 0.0995 or 0.995 <= abs(share) < 1)
        return self._written(share * 100, places, signed).removesuffix(self.point + "0") + "%"

    def money(self, dollars: float | None, signed: bool = False) -> str:
        """$12.40, $1,240 or <$0.01."""
        if dollars is None:
            return UNKNOWN
        if 0 < abs(dollars) < 0.005:
            return f"{_sign(dollars, signed)}<$0{self.point}01"
        return f"{_sign(dollars, signed)}${self._written(abs(dollars), 2 * (abs(dollars) < 999.995), False)}"

    def _written(self, value: float, places: int, signed: bool) -> str:
        digits = f"{abs(value):,.{places}f}".translate({ord(","): self.thousands, ord("."): self.point})
        return _sign(round(value, places), signed) + digits


def plural(amount: float, noun: str, nouns: str = "") -> str:
    """1 prompt, 343 prompts."""
    written = number(amount)
    return f"{written} {noun if written == '1' else nouns or noun + 's'}"


def series(names: Iterable[str]) -> str:
    """A, B and C."""
    every = list(names)
    return " and ".join(filter(None, (", ".join(every[:-1]), *every[-1:])))


def _sign(value: float, signed: bool) -> str:
    return MINUS if value < 0 else "+" if signed and value > 0 else ""


_ENGLISH = Notation()
count = _ENGLISH.count
number = _ENGLISH.number
compact = _ENGLISH.compact
percent = _ENGLISH.percent
money = _ENGLISH.money
