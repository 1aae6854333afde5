"""Figures and dates as the user's locale writes them. None is unknown, and never shown as 0."""

from datetime import date, datetime

from PySide6.QtCore import QDate, QDateTime, QLocale

from tare.core.costs.figures import Notation


def notation() -> Notation:
    locale = QLocale()
    return Notation(locale.groupSeparator(), locale.decimalPoint())


def count(value: float | None, signed: bool = False) -> str:
    return notation().count(value, signed)


def number(value: float | None, signed: bool = False) -> str:
    return notation().number(value, signed)


def compact(value: float | None, signed: bool = False) -> str:
    return notation().compact(value, signed)


def percent(share: float | None, signed: bool = False) -> str:
    return notation().percent(share, signed)


def money(dollars: float | None, signed: bool = False) -> str:
    return notation().money(dollars, signed)


def plural(amount: int, noun: str, nouns: str = "") -> str:
    """1 change, 3 changes."""
    return f"{count(amount)} {noun if amount == 1 else nouns or noun + 's'}"


def day(when: date | float) -> str:
    """A date, or a moment in the user's time zone. A number is seconds since the epoch."""
    if isinstance(when, datetime):
        when = when.timestamp()
    if not isinstance(when, date):
        when = date.fromtimestamp(when)
    return QLocale().toString(QDate(when.year, when.month, when.day), "d MMM yyyy")


def moment(when: datetime | float) -> str:
    seconds = when.timestamp() if isinstance(when, datetime) else when
    time = QDateTime.fromSecsSinceEpoch(int(seconds)).time()
    locale = QLocale()
    style = "HH:mm" if locale.language() == QLocale.Language.C else locale.timeFormat(QLocale.FormatType.ShortFormat)
    return f"{day(seconds)}, {locale.toString(time, style)}"


def ago(when: datetime | float) -> str:
    seconds = when.timestamp() if isinstance(when, datetime) else when
    days = (date.today() - date.fromtimestamp(seconds)).days
    return "today" if days <= 0 else "yesterday" if days == 1 else f"{days} days ago" if days < 60 else day(seconds)
