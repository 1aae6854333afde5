import json
import threading
import time
from contextlib import suppress

import psutil
import pytest
from msgspec.structs import replace

from tare.core.experiments import document
from tare.core.experiments.model import Experiment, Run
from tare.core.experiments.outcome import scores
from tare.core.experiments.running import task_check
from tare.core.experiments.starting import suggested
from tare.core.model.intents import State, Switch
from tare.core.model.progress import Progress
from tests.support.cli import tare
from tests.support.files import lay_out
from tests.support.systems import WINDOWS, needs_sh


def of(a, b, costs=(1.0, 0.5)):
    """Each arm's passes, as a string of 1 and 0."""
    runs = [
        Run("T", arm, total=round(1000 * cost), cost_usd=cost, passed=mark == "1")
        for arm, marks, cost in zip("AB", (a, b), costs, strict=True)
        for mark in marks
    ]
    return Experiment("E").with_runs(runs)


def test_a_pass_bears_the_cost_of_the_runs_that_did_not_pass():
    assert [(one.passed, one.dollars_a_pass) for one in scores(of("1110", "1000"))] == [(3, 4 / 3), (1, 2)]
    assert scores(of("1", "0"))[1].dollars_a_pass is None
    assert scores(of("1", "1").with_runs([Run("T", "B", total=1, passed=True)]))[1].dollars_a_pass is None


@pytest.mark.parametrize(
    ("experiment", "ending"),
    [
        (of("111", "111"), "Cost: B is 50.0% below A over 1 task."),
        (of("111", "110"), "below A over 1 task. But B passes less, so it is not better."),
        (of("110", "111"), "below A over 1 task. A passes less."),
        (of("110", "111", (0.5, 1.0)), "above A over 1 task. But A passes less, so it is not better."),
    ],
)
def test_no_arm_is_better_if_it_passes_less(experiment, ending):
    assert document.document(experiment).subtitle.endswith(ending)
    assert document.summary(experiment).blocks[0].text.endswith(ending)


def test_more_runs_of_an_easy_task_do_not_hide_a_loss_on_a_hard_one():
    cells = [("Easy", "A", "1"), ("Hard", "A", "10"), ("Easy", "B", "11111111"), ("Hard", "B", "00")]
    runs = tuple(Run(task, arm, total=1, passed=mark == "1") for task, arm, marks in cells for mark in marks)
    assert scores(Experiment("E", runs=runs))[1].behind


def test_compare_reads_passes_from_a_file(tmp_path):
    rows = (
        "task,arm,total,cost,Passed\nT,before,100,2,yes\nT,before,100,2,yes\nT,after,50,1.5,TRUE\nT,after,50,1.5,no\n"
    )
    lay_out(tmp_path, {"runs.csv": rows})
    arms = json.loads(tare("compare", tmp_path / "runs.csv", "--json").out)["arms"]
    assert [(arm["passed"], arm["cost_per_passed_task"], arm["passes_less"]) for arm in arms] == [
        (2, 2, False),
        (1, 3, True),
    ]
    printed = tare("compare", tmp_path / "runs.csv", "--out", tmp_path / "out.md").out
    for text in (printed, (tmp_path / "out.md").read_text()):
        assert all(part in text for part in ("so it is not better", "Cost per passed task", "$3.00"))


def test_new_arms_always_differ():
    pending = [Switch("skill:user:pdf", State.OFF)]
    for experiment in (suggested(pending, ["lean"]), suggested([], ["now", "lean"]), suggested([], [])):
        a, b = experiment.arms
        assert replace(a, name="") != replace(b, name="") and a.name.casefold() != b.name.casefold()
    assert suggested(pending, ["lean"]).arms[1].intents == tuple(pending)


def test_a_check_passes_by_its_exit_code_and_keeps_no_secret(setup):
    lay_out(setup.project, {"done.txt": ""})
    assert task_check.checked(
        Run("T", "A"), 'type "done.txt"' if WINDOWS else "test -f done.txt", setup, Progress()
    ) == Run("T", "A", passed=True)
    failed = task_check.checked(Run("T", "A"), "echo 2 failed sk-ant-abcdefabcdef1234 && exit 3", setup, Progress())
    assert failed.passed is False and "code 3. 2 failed" in failed.note and "abcdef1234" not in failed.note


@needs_sh
@pytest.mark.parametrize(("how", "passed"), [("limit", False), ("cancel", None), ("exit", True)])
def test_a_check_leaves_no_process(setup, monkeypatch, how, passed):
    progress, marker, patience = Progress(), setup.project / "pid", iter(range(1, 200))
    monkeypatch.setattr(task_check, "MINUTES_A_CHECK", 0.02 if how == "limit" else 1)
    if how == "cancel":
        threading.Timer(1, progress.cancel).start()
    command = "sleep 300 & echo $! > pid" + ("" if how == "exit" else "; wait")
    assert task_check.checked(Run("T", "A"), command, setup, progress).passed is passed
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(int(marker.read_text())).status() != psutil.STATUS_ZOMBIE:
            assert next(patience, None), "it is still running"
            time.sleep(0.05)  # A process that has been killed takes a moment to end.
