"""A/B runs as rows of a CSV or JSON file."""

from msgspec.structs import replace

from tare.core.experiments.model import Run
from tare.core.formats.tables import Row

COLUMNS = {
    "task": ("task", "task_id", "task_name"),
    "arm": ("arm", "profile", "variant", "condition", "group"),
    "model": ("model",),
    "input": ("input", "input_tokens", "tokens_input", "tokens_in"),
    "cache_write": ("cache_write", "cache_write_tokens", "cache_creation_input_tokens"),
    "cache_write_1h": ("cache_write_1h",),
    "cache_read": ("cache_read", "cache_read_tokens", "cache_read_input_tokens"),
    "output": ("output", "output_tokens", "tokens_output", "tokens_out"),
    "total": ("total", "total_tokens", "tokens_total", "tokens"),
    "turns": ("turns", "num_turns", "calls"),
    "duration_ms": ("duration_ms", "duration_total_ms"),
    "cost_usd": ("cost_usd", "total_cost_usd", "cost"),
    "warm": ("warm",),
    "ok": ("ok", "result_ok", "success"),
    "note": ("note", "notes"),
    "passed": ("passed", "check_passed"),
}
COUNTS = ("input", "cache_write", "cache_write_1h", "cache_read", "output", "total", "turns", "duration_ms")
_SIDE_BY_SIDE = (("before", "after"), ("A", "B"))
KNOWN = (*(name for names in COLUMNS.values() for name in names), *(name for pair in _SIDE_BY_SIDE for name in pair))
_SUMS = ("total", "totals", "grand total", "sum", "mean", "average")


def spellings(row: Row) -> dict[str, str]:
    """The name that this row uses for each field that it has."""
    return {field: name for field, names in COLUMNS.items() for name in reversed(names) if row.has(name)}


def refuse_sums(row: Row, task: str) -> None:
    if task.casefold().rstrip(":") in _SUMS:
        raise row.bad("it is a row of totals, not a run")


def runs_of(row: Row, source: str) -> list[Run]:
    """Two where the row has both arms' totals side by side. The arm is "" where none is named. Raises `BadRow`."""
    column = {field: field for field in COLUMNS} | spellings(row)
    task, model, arm = (row.text(column[field]) for field in ("task", "model", "arm"))
    if not task:
        raise row.bad("it names no task")
    if not arm:
        refuse_sums(row, task)
        if row.has(column["arm"]):
            raise row.bad("it names no arm")
        for pair in _SIDE_BY_SIDE:
            if totals := {name: total for name in pair if (total := row.count(name)) is not None}:
                return [Run(task, name, model, total=total, source=source) for name, total in totals.items()]
    counts = {field: row.count(column[field]) for field in COUNTS}
    if counts["duration_ms"] is None and (seconds := row.number("duration_s")) is not None:
        if not 0 <= seconds < 1e9:
            raise row.bad("duration_s is out of range")
        counts["duration_ms"] = round(seconds * 1000)
    ok = row.truth(column["ok"]) is not False and not row.truth("is_error")
    if ok and all(count is None for count in counts.values()):
        raise row.bad("it has no figures")
    if (counts["cache_write_1h"] or 0) > (counts["cache_write"] or 0):
        raise row.bad("cache_write_1h is a part of cache_write, so it cannot be larger")
    cost, warm, note = row.number(column["cost_usd"]), row.truth("warm"), row.text(column["note"])
    run = Run(task, arm, model, cost_usd=cost, warm=warm, ok=ok, note=note, source=source)
    return [replace(run, **counts, passed=row.truth(column["passed"]))]
