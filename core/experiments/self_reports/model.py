"""One run as its agent reported it, and the reasons to doubt it."""

import re
from datetime import datetime
from enum import StrEnum
from typing import Literal, NamedTuple

from msgspec import Struct

from tare.core.experiments.run_rows import refuse_sums
from tare.core.formats.tables import Row

HEADING = "LLM_STATS_V1"
TIME_PARTS = {"duration_reflection_ms": "Thinking", "duration_tools_ms": "Tools", "duration_output_ms": "Writing"}
FIGURES = {
    "duration_total_ms": "Time",
    **TIME_PARTS,
    "tokens_input_est": "Input",
    "tokens_output_est": "Output",
    "context_chars_read": "Characters",
    "tools_called_count": "Calls",
}
FIELDS = ("task_id", "model_requested", "model_effective", "started_at_iso", "ended_at_iso", *FIGURES, "result_ok")
QUOTA = re.compile(r"usage[ _]limit[ _](?:reached|exceeded)|(?:hit|reached) your usage limit|stopped by a quota", re.I)

PROMPT = f"""\
Note the time before you start and when you finish. End your answer with the block below, filled in. Write whole
numbers without units, and write unknown for anything that you cannot measure or estimate.

```
{HEADING}
task_id: <the task's name, the same for every model>
model_requested: <the model that was asked for>
model_effective: <the model that is answering>
started_at_iso: <ISO 8601, with the time zone>
ended_at_iso: <ISO 8601, with the time zone>
duration_total_ms: <the sum of the next three>
duration_reflection_ms: <time spent thinking>
duration_tools_ms: <time spent in tools>
duration_output_ms: <time spent writing>
tokens_input_est: <tokens read>
tokens_output_est: <tokens written>
context_chars_read: <characters of files and tool results read>
tools_called_count: <tool calls made>
result_ok: <true or false>
```
"""

_FAMILIES = {"opus": "claude", "sonnet": "claude", "haiku": "claude", "chatgpt": "gpt", "codex": "gpt"}
_VENDORS = {"cursor", "anthropic", "openai", "google", "xai", "x", "ai"}
_SETTINGS = {"claude", "thinking", "low", "medium", "high", "xhigh", "max", "fast", "latest"}
_ANY_MODEL = {"", "inherit", "auto", "default"}
_NOT_SAID = {"", "-", "n/a", "null", "none", "unknown", "unavailable", "not available"}


class Outcome(StrEnum):
    OK = "ok"
    FAILED = "failed"
    QUOTA = "quota"


class Flag(NamedTuple):
    kind: Literal["ratio", "parts", "clock"]
    message: str


class SelfReport(Struct, frozen=True, omit_defaults=True):
    """`figures` has those of `FIGURES` that the agent gave. It is stored, so its field names are a format."""

    task_id: str
    model_requested: str = ""
    model_effective: str = ""
    started_at_iso: datetime | None = None
    ended_at_iso: datetime | None = None
    figures: dict[str, int] = {}
    outcome: Outcome = Outcome.OK
    source: str = ""

    @property
    def ok(self) -> bool:
        return self.outcome is Outcome.OK

    @property
    def model(self) -> str:
        """An agent that answers `inherit` knows no more than what was asked for."""
        vague = self.model_effective.casefold() in _ANY_MODEL
        return (self.model_requested if vague else "") or self.model_effective or "unknown"

    @property
    def family(self) -> str:
        first = next(iter(_words(self.model)), "unknown")
        return _FAMILIES.get(first, first)

    @property
    def fell_back(self) -> bool:
        if self.model_requested.casefold() in _ANY_MODEL:
            return False
        return set(_words(self.model_requested)) - _SETTINGS != set(_words(self.model)) - _SETTINGS

    @property
    def status(self) -> str:
        if not self.ok:
            return "Stopped by a quota" if self.outcome is Outcome.QUOTA else "Failed"
        return f"Fallback from {self.model_requested}" if self.fell_back else "Done"

    @property
    def input_ratio(self) -> float | None:
        """Reported input tokens over the characters read ÷ 4."""
        tokens, characters = self.figures.get("tokens_input_est"), self.figures.get("context_chars_read")
        return tokens / (characters / 4) if tokens is not None and characters else None

    @property
    def flags(self) -> list[Flag]:
        found = []
        if (ratio := self.input_ratio) is not None and not 0.5 <= ratio <= 5:
            found.append(Flag("ratio", f"Its input tokens are {round(ratio, 2):,g}× the characters read ÷ 4."))
        if (total := self.figures.get("duration_total_ms")) is None:
            return found
        parts = [self.figures[name] for name in TIME_PARTS if name in self.figures]
        gap = sum(parts) - total
        if (abs(gap) if len(parts) == len(TIME_PARTS) else gap) > len(TIME_PARTS):  # Each part may be rounded.
            found.append(Flag("parts", f"Its parts sum to {sum(parts):,} ms, but its total is {total:,} ms."))
        start, end = self.started_at_iso, self.ended_at_iso
        if start and end and (start.tzinfo is None) != (end.tzinfo is None):
            found.append(Flag("clock", "Only one of its timestamps has a time zone, so they cannot be checked."))
        elif start and end:
            elapsed = round((end - start).total_seconds() * 1000)
            if abs(elapsed - total) > max(1000, total / 50):  # Timestamps are mostly cut to whole seconds.
                found.append(Flag("clock", f"Its timestamps span {elapsed:,} ms, but its total is {total:,} ms."))
        return found


def from_row(row: Row, source: str, context: str = "") -> SelfReport:
    """`context` is the text around a block, which may tell of a quota. Raises `BadRow`."""

    def said(field: str) -> str:
        return "" if QUOTA.search(row.text(field)) or row.text(field).casefold() in _NOT_SAID else row.text(field)

    if not said("task_id"):
        raise row.bad("it has no task_id")
    figures = {name: value for name in FIGURES if said(name) and (value := row.count(name)) is not None}
    ok = row.truth("result_ok") if said("result_ok") else None
    if QUOTA.search(" ".join(row.cells.values())) and not (ok and figures):
        outcome = Outcome.QUOTA
    elif figures and ok is not False:
        outcome = Outcome.OK
    elif QUOTA.search(context):
        outcome = Outcome.QUOTA
    elif ok is False:
        outcome = Outcome.FAILED
    else:
        raise row.bad("it has no figures")
    times = [row.moment(name) if said(name) else None for name in ("started_at_iso", "ended_at_iso")]
    models = said("model_requested"), said("model_effective")
    if not any(models):
        refuse_sums(row, said("task_id"))
    return SelfReport(said("task_id"), *models, times[0], times[1], figures, outcome, source)


def _words(model: str) -> list[str]:
    """`cursor-grok-4.6` and `Grok 4.6` have the same ones. Release dates are left out."""
    return [word for word in re.findall(r"[^\W\d_]+|(?<!\d)\d{1,4}(?!\d)", model.casefold()) if word not in _VENDORS]
