"""What this project's changes were promised to save, beside what its later conversations show."""

from collections.abc import Iterator
from datetime import date

from tare.core.changes.journal import Entry
from tare.core.changes.plan import Plan
from tare.core.costs.figures import plural
from tare.core.report.document import Cell, Column, Section, Table, Unit
from tare.core.status.savings import Outcome, is_blurred
from tare.core.status.summary import Status
from tare.core.status.wording import amount, wait

_MOST_ROWS = 3
_COLUMNS = (
    Column("When"),
    Column("Promised a request", Unit.COUNT),
    Column("Seen", Unit.COUNT),
    Column("Saved so far", Unit.COUNT),
)


def promised_against_seen(status: Status, subject: Plan | Entry) -> list[Section]:
    """The subject, and the latest sittings in force. Their titles may name other projects, so only days are given."""
    own = status.outcome_of(subject) if isinstance(subject, Entry) else None
    others = [each for each in reversed(status.outcomes) if each is not own and each.sitting.stands]
    rows: list[list[Cell]] = []
    if isinstance(subject, Plan) and subject.actions:
        rows.append(["This plan", subject.tokens_saved, "not applied yet", ""])
    for outcome in filter(None, (own, *others)):
        rows.append(list(_cells(outcome, outcome is own, status.has_history)))
    return [Section("Promised against seen", [Table(_COLUMNS, rows[:_MOST_ROWS])])] if rows else []


def _cells(outcome: Outcome, is_subject: bool, has_history: bool) -> Iterator[Cell]:
    sitting, saved = outcome.sitting, outcome.saved
    more = len(sitting.entries) - 1
    if is_subject:
        what = f"this change and {more:,} more in one sitting" if more else "this change"
    else:
        what = plural(more + 1, "change") + " in one sitting" * bool(more)
    yield f"{date.fromtimestamp(sitting.start)}, {what}"
    yield sitting.promised
    if outcome.told is None:
        yield wait(outcome, has_history)
    else:
        yield "too small to see" if is_blurred(sitting, outcome.seen) else round(outcome.told)
    yield (
        f"{'≈' * (outcome.told is None)}{amount(saved)}{' added' * (saved.tokens < 0)}"
        if round(saved.tokens)
        else "nothing yet"
    )
