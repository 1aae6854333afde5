import random

import pytest
from msgspec.structs import replace

from tare.core.experiments.cautions import cautions
from tare.core.experiments.model import Arm, Experiment, Metric, Run, Task
from tare.core.experiments.statistics import compare, leading
from tare.core.experiments.wording import percent
from tare.core.model.errors import TareError
from tests.support.experiments import worked_case


def kinds(experiment):
    return [caution.kind for caution in cautions(experiment, leading(compare(experiment)))]


def of(a, b, **in_b):
    runs = [Run("T", "A", "m", total=total) for total in a] + [Run("T", "B", "m", total=total) for total in b]
    return Experiment("E").with_runs([replace(run, **in_b) if run.arm == "B" else run for run in runs])


def test_the_worked_case():
    comparison = compare(worked_case())[Metric.TOTAL]
    assert [percent(task.change) for task in comparison.tasks] == ["−8.7%", "−7.3%", "−6.2%", "−2.2%", "−10.4%"]
    assert percent(comparison.mean_change) == "−7.0%"
    first = comparison.tasks[0]
    assert (first.a.spread, first.difference, round(first.ratio, 4)) == ((185_520, 187_820), -16_310, 0.9125)
    assert kinds(worked_case()) == []


def test_the_metrics_of_a_run():
    run = Run("T", "A", input=100, cache_write=1000, cache_write_1h=200, cache_read=5000, output=50, turns=3)
    assert [run.value(metric) for metric in Metric] == [6150, 6100, 50, 2000, 3, None]
    assert Run("T", "A", input=100).value(Metric.WEIGHTED) is None


@pytest.mark.parametrize(
    ("experiment", "expected"),
    [
        (of([100, 101, 102], [80, 81, 82]), []),
        (of([100, 101], [80, 81, 82]), ["few_runs"]),
        (of([100, 120, 140], [95, 115, 135]), ["noise"]),
        (of([100, 101, 102], [80, 81, 82], model="other"), ["mixed_models"]),
        (of([100, 101, 102], [80], ok=False), ["unpaired", "failed"]),
    ],
)
def test_cautions(experiment, expected):
    assert kinds(experiment) == expected


def test_cold_against_warm_by_flag_or_by_share():
    flagged = [Run("T", arm, total=1, warm=arm == "B") for arm in "AB"]
    shares = [Run("T", "A", input=900, cache_read=100), Run("T", "B", input=100, cache_read=900)]
    for runs in (flagged, shares):
        assert "cache" in kinds(Experiment("E").with_runs(runs))


@pytest.mark.parametrize(("tasks", "repeats"), [(1, 3), (5, 3), (5, 1), (3, 6)])
def test_equal_arms_are_seldom_called_different(tasks, repeats):
    chance = random.Random(6)

    def called_different():
        runs = [
            Run(f"T{task}", arm, total=round(100_000 * chance.lognormvariate(0, 0.15)))
            for task in range(tasks)
            for arm in "AB" * repeats
        ]
        return not compare(Experiment("E", runs=tuple(runs)))[Metric.TOTAL].within_noise

    assert sum(called_different() for _ in range(400)) <= 28


def test_a_zero_in_arm_a_has_no_ratio():
    comparison = compare(of([0], [5]))[Metric.TOTAL]
    assert (comparison.tasks[0].difference, comparison.mean_change, comparison.within_noise) == (5, None, None)


def test_adding_the_same_runs_again_changes_nothing():
    experiment = of([100, 100], [80])
    assert len(experiment.runs) == 3
    assert experiment.with_runs(experiment.runs) == experiment


def test_runs_follow_a_renamed_arm_and_task():
    experiment = of([100], [80]).revised("E", (Arm("B"), Arm("Lean")), [("T", Task("Bug"))])
    assert [(run.task, run.arm) for run in experiment.runs] == [("Bug", "B"), ("Bug", "Lean")]
    with pytest.raises(TareError, match="Bug has runs"):
        experiment.revised("E", experiment.arms, [])
    with pytest.raises(TareError, match="this experiment has B and Lean"):
        experiment.with_runs([Run("Bug", "Other")])
