"""Checks both arms for free, and then does the runs, until they are done, cancelled or out of money."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tare.core.costs import figures
from tare.core.experiments.conversations import run_of
from tare.core.experiments.model import Experiment, Run, Task
from tare.core.experiments.running.check import check_arm
from tare.core.experiments.running.proposal import HOST_ID, ArmPlan, Proposal, propose, trial
from tare.core.experiments.running.task_check import checked
from tare.core.experiments.store import Store
from tare.core.experiments.wording import short
from tare.core.history.history import History
from tare.core.history.models import baseline_price
from tare.core.model.errors import TareError
from tare.core.model.progress import Progress
from tare.core.preferences import update_preferences
from tare.core.probe import process
from tare.core.probe.mirror import temporary_folder
from tare.core.probe.trial import Staging

MINUTES_A_RUN = 30
MOST_REPEATS = 20


@dataclass(frozen=True)
class Approval:
    """The user's yes to a proposal: to its servers and hooks, and to spending `dollars`."""

    proposal: Proposal
    repeats: int
    dollars: float


class Tally(NamedTuple):
    """`stopped` says why the remaining runs were not made."""

    experiment: Experiment
    done: int = 0
    spent: float = 0
    stopped: str = ""

    @property
    def sentence(self) -> str:
        return f"{self.stopped} {figures.plural(self.done, 'run')} cost {figures.money(self.spent)}.".strip()


def run(approval: Approval, progress: Progress, tell: Callable[[Tally], object] = lambda _: None) -> Tally:
    """Each run is saved and told of as it ends, so nothing that was paid for is lost to a cancel or a crash.

    Raises `TareError` where it refuses to start, and `Cancelled` between runs.
    """
    if not (0 < approval.dollars < math.inf and 1 <= approval.repeats <= MOST_REPEATS):
        raise TareError(f"Give a maximum above $0, and from 1 to {MOST_REPEATS} runs of each task.")
    proposal = propose(approval.proposal.setup, approval.proposal.experiment)
    if proposal.fingerprint != approval.proposal.fingerprint:
        raise TareError("The settings, servers or hooks have changed since you confirmed them. Nothing was run.")
    schedule, store = proposal.schedule(approval.repeats), Store(proposal.setup.machine)
    tally = Tally(store.save(proposal.experiment))
    with temporary_folder() as scratch:
        progress.report(0, 0, "Copying the project…")
        stage = trial().stage(proposal, scratch, progress)
        for plan in proposal.arms:
            progress.report(0, 0, f"Checking {plan.arm.name} against the free recorder…")
            check_arm(stage, plan, progress)
        for number, (task, plan) in enumerate(schedule):
            left = approval.dollars - tally.spent
            if left <= _first_call(plan):
                return tally._replace(stopped="The maximum leaves too little for another run.")
            message = f"Run {number + 1} of {len(schedule)}: {task.name}, {plan.arm.name}."
            progress.report(number, len(schedule), f"{message} {figures.money(tally.spent)} spent.")
            made, stopped = _run_once(proposal.program, stage, plan, task, left, progress)
            experiment = store.save(replace(tally.experiment, runs=(*tally.experiment.runs, made)))
            tally = Tally(experiment, number + 1, tally.spent + (made.cost_usd or 0), stopped)
            tell(tally)
            if stopped:
                break
    return tally


def _first_call(plan: ArmPlan) -> float:
    """What a run may cost before Claude Code first looks at its limit."""
    price = baseline_price(plan.setup.machine, plan.baseline.model)
    return max(price.of_call(cache_write_1h=plan.baseline.total_tokens) if price else 0, 0.01)


def _run_once(
    program: Path, stage: Staging, plan: ArmPlan, task: Task, dollars: float, progress: Progress
) -> tuple[Run, str]:
    """The run, and any reason not to go on."""
    arguments = trial().arguments(task.prompt, dollars, [*plan.flags, *stage.flags])
    with stage.fresh(plan) as setup:
        source = f"Run by Tare, {datetime.now():%Y-%m-%d %H:%M:%S}"
        finished = process.run(
            [program, *arguments],
            setup.project,
            setup.machine.env,
            seconds=MINUTES_A_RUN * 60,
            until=lambda: progress.cancelled,
        )
        # The index of this throwaway home goes with the copy, so the user's history gains nothing.
        throwaway = stage.machine
        update_preferences(throwaway, prices=plan.prices)
        history = History.load(throwaway, HOST_ID)
        longest = max(history.conversations, key=lambda each: each.totals.calls, default=None)
        made = run_of(history, longest, task.name, plan.arm.name) if longest else Run(task.name, plan.arm.name)
        made, stopped = _judged(replace(made, source=source), finished, progress)
        if task.check and made.ok:
            made = checked(made, stage.in_copy(task.check), setup, progress)
        elif task.check and (finished.timed_out or not stopped):
            made = replace(made, passed=False)  # The agent gave out; a cancel or the maximum is not its fault.
    return made, stopped


def _judged(made: Run, finished: process.Finished, progress: Progress) -> tuple[Run, str]:
    result = trial().result(finished.output)
    if result is None:
        if progress.cancelled:
            note = "It was cancelled."
        elif finished.timed_out:
            note = f"It was still going after {MINUTES_A_RUN} minutes."
        else:
            note = f"Claude Code ended with code {finished.code} and no result. {short(finished.output)}".strip()
        # What it spent is known only up to its last whole call, so the maximum could no longer be kept.
        return replace(made, ok=False, note=note), f"Stopped during a run. {note} Its last call is not counted."
    denied = result.denied
    made = replace(made, cost_usd=result.dollars, duration_ms=result.duration_ms, denied=denied)
    if result.over_budget:
        return replace(made, ok=False, note="It reached the maximum."), "The maximum was reached."
    if result.error is not None:
        note = short(result.error)
        # With no answer at all, as when signed out, the next run would fare no better.
        return replace(made, ok=False, note=note), "" if made.output else f"Claude Code got no answer: {note}"
    if not made.cost_usd:
        return made, "Claude Code gives no price for this model, so the maximum cannot be kept."
    return replace(made, note=f"{figures.plural(denied, 'tool call')} denied." if denied else ""), ""
