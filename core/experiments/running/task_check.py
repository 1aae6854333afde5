"""Runs a task's check command on what the agent left in the copy."""

from msgspec.structs import replace

from tare.core.experiments.model import Run
from tare.core.experiments.wording import short
from tare.core.model.errors import TareError
from tare.core.model.machine import Setup
from tare.core.model.progress import Progress
from tare.core.probe import process

MINUTES_A_CHECK = 10


def checked(run: Run, command: str, setup: Setup, progress: Progress) -> Run:
    """It passes where the command ends with code 0. A check that is cancelled, or cannot start, says nothing."""
    env = setup.machine.env
    try:
        ended = process.run(command, setup.project, env, seconds=MINUTES_A_CHECK * 60, until=lambda: progress.cancelled)
    except TareError as error:
        return _noted(run, None, f"The check did not run: {short(str(error))}")
    if ended.code == 0:
        return _noted(run, True, "")
    if ended.timed_out:
        return _noted(run, False, f"The check was still going after {MINUTES_A_CHECK} minutes.")
    if ended.code is None:
        return _noted(run, None, "The check was cancelled.")
    return _noted(run, False, f"The check ended with code {ended.code}. {short(ended.output)}")


def _noted(run: Run, passed: bool | None, note: str) -> Run:
    return replace(run, passed=passed, note=f"{run.note} {note}".strip())
