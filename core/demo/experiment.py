"""A finished experiment, with made-up runs."""

from random import Random

from tare.core.demo.samples import MODEL
from tare.core.experiments.model import Experiment, Run, Task
from tare.core.experiments.starting import NOW, arm_with
from tare.core.experiments.store import Store
from tare.core.model.intents import State, Switch
from tare.core.model.machine import Machine

_OFF = (
    "plugin:user:design-kit@teahouse",
    "mcp_server:user:wiki",
    "mcp_server:user:monitoring",
    "tool:builtin:Workflow",
)
_BASELINES = (27_000, 20_500)
# Each task with its usual turns, and the run of each arm that does not pass.
_TASKS = (
    (Task("Fix the rounding", "Cart totals are a penny out with a discount. Fix that.", "pnpm test cart"), 9, None),
    (Task("Add gift wrap", "Add a gift wrap option to the checkout, with tests.", "pnpm test checkout"), 16, 1),
    (Task("Rename a column", "Rename orders.sum to orders.total everywhere.", "pnpm typecheck"), 12, None),
)


def write_experiment(machine: Machine) -> None:
    chance, arms = Random(3), (NOW, arm_with("Pruned", (Switch(item_id, State.OFF) for item_id in _OFF)))
    runs = []
    for repeat in range(3):
        for task, usual, failing in _TASKS:
            for arm, baseline in zip(arms, _BASELINES, strict=True):
                turns = usual + chance.choice((-1, 0, 0, 1))
                growth = chance.randint(900, 1000)
                run = Run(
                    task.name,
                    arm.name,
                    MODEL,
                    input=3 * turns,
                    cache_write=baseline + growth * turns,
                    cache_read=sum(baseline + growth * turn for turn in range(1, turns)),
                    output=turns * chance.randint(290, 330),
                    turns=turns,
                    duration_ms=turns * chance.randint(7000, 9000),
                    warm=False,
                    source="Sample data",
                    passed=repeat != failing,
                )
                runs.append(run)
    tasks = tuple(task for task, _, _ in _TASKS)
    Store(machine).save(Experiment("Does pruning pay?", arms, tasks, tuple(runs), sample=True))
