"""The usage export of Cursor's dashboard, which is the only record of Cursor's tokens."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from tare.core.formats.tables import BadRow, Row, read_table
from tare.core.history.history import History
from tare.core.history.models import Model, look_up
from tare.core.history.slices import Slice, ThreadFacts
from tare.core.history.totals import Totals
from tare.core.model.activity import Origin
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine

_TOKENS = ("Input (w/o Cache Write)", "Input (w/ Cache Write)", "Cache Read", "Output Tokens")
_TOTAL = "Total Tokens"
_UNATTENDED = ("Cloud Agent ID", "Automation ID")
_COLUMNS = ("Date", *_TOKENS, _TOTAL, "Model", "Kind", "User", "Max Mode", "Cost", "Requests", *_UNATTENDED)
_ROWS_NAMED = 10
_NOTE = (
    "Each row of the export counts as one prompt and one call, though it may cover several calls. Money is the row's "
    "Cost, or else the API price."
)


def load_cursor_csv(machine: Machine, path: Path) -> History:
    """A bad row is named with its line, and the rest loads. The file is not added to the index."""
    table = read_table(path, _COLUMNS)
    if missing := [column for column in ("Date", *_TOKENS) if not table.has(column)]:
        raise Unreadable(path, f"it has no column {missing[0]!r}. Export it again from Cursor's dashboard, under Usage")
    models = look_up(machine, {row.text("Model") for row in table.rows})
    slices, skipped = [], list(table.skipped)
    for row in table.rows:
        try:
            slices.append(_slice(row, models))
        except BadRow as error:
            skipped.append(str(error))
    if skipped and not slices:
        raise Unreadable(path, f"no row can be read; {skipped[0].removesuffix('.')}")
    problems = [f"Skipped {message}" for message in skipped[:_ROWS_NAMED]]
    if len(skipped) > _ROWS_NAMED:
        problems.append(f"Skipped {len(skipped) - _ROWS_NAMED:,} more.")
    return History("cursor", slices, models=models, skipped_rows=len(skipped), problems=(*problems, _NOTE))


def _slice(row: Row, models: Mapping[str, Model]) -> Slice:
    moment = row.moment("Date")
    if moment is None or not 2000 <= moment.year < 3000:
        raise row.bad("it has no date")
    fresh, write, read, output = tokens = [row.count(column) or 0 for column in _TOKENS]
    total = row.count(_TOTAL)
    if total and not any(tokens):
        raise row.bad(f"it has {_TOTAL} but none of their parts")
    model, cost = row.text("Model"), _cost(row)
    if cost is None and (price := models[model].price) and not price.assumed_from:
        cost = replace(price, tier=None).of_call(fresh, read, write, 0, output)  # No one call's size is known.
    counted = int(any(tokens))
    weights, priced = models[model].weights, int(cost is not None and counted)
    weighted = weights.of_input(fresh, write, 0, read), output * weights.output
    totals = Totals(1, 1, counted, priced, fresh, write, 0, read, output, cost or 0, 0, *weighted)
    origin = Origin.HEADLESS if any(map(row.text, _UNATTENDED)) else Origin.INTERACTIVE
    at = moment.timestamp()
    return Slice(ThreadFacts(0, "", origin), moment.astimezone().date(), at, at, model, 0, totals)


def _cost(row: Row) -> float | None:
    text = row.text("Cost")
    if text.casefold() in ("free", "no charge"):
        return 0
    # A word such as "Included" says who pays, not how much.
    return row.number("Cost") if any(map(str.isdigit, text)) else None
