"""Runs and self-reports for tests."""

from tare.core.experiments.model import Experiment, Run

WORKED_CASE = {
    "Fix a bug": (186_420, 170_110),
    "Add a feature": (322_580, 299_170),
    "Refactor": (268_940, 252_300),
    "Explain": (145_270, 142_010),
    "Write tests": (209_350, 187_640),
}
FIELDS = {
    "task_id": "T1",
    "model_requested": "gpt-5.4-medium",
    "model_effective": "gpt-5.4-medium",
    "started_at_iso": "2026-09-15T10:00:00Z",
    "ended_at_iso": "2026-09-15T12:00:30+02:00",
    "duration_total_ms": 30000,
    "duration_reflection_ms": 9000,
    "duration_tools_ms": 18000,
    "duration_output_ms": 3000,
    "tokens_input_est": 4000,
    "tokens_output_est": 300,
    "context_chars_read": 12000,
    "tools_called_count": 6,
    "result_ok": "true",
}


def block(line="{}: {}", **changes):
    return "\n".join(["LLM_STATS_V1", *(line.format(*pair) for pair in (FIELDS | changes).items()), ""])


def worked_case():
    """Three runs a cell, of which the middle one is the case's figure."""
    runs = [
        Run(task, arm, "claude-opus-5-6", total=total + offset)
        for task, totals in WORKED_CASE.items()
        for offset in (-900, 0, 1400)
        for arm, total in zip(("Full", "Lean"), totals, strict=True)
    ]
    return Experiment("Lean profile").with_runs(runs)
