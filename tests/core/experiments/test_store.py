import shutil
from pathlib import Path

import pytest

from tare.core.experiments.model import Arm, Metric
from tare.core.experiments.reading import read_pasted
from tare.core.experiments.store import Store
from tare.core.model.errors import Unreadable
from tests.support.experiments import block, worked_case
from tests.support.files import lay_out

FIXTURES = Path(__file__).parents[2] / "fixtures" / "stored"


def test_what_is_saved_comes_back(machine):
    store = Store(machine)
    saved, reports = store.save(worked_case()), read_pasted(block()).reports
    store.save_reports(reports)
    assert (Store(machine).experiments(), Store(machine).reports()) == (([saved], []), reports)
    store.delete(saved)
    assert store.experiments() == ([], [])


def test_the_first_formats_still_open(machine):
    (machine.data_dir / "experiments").mkdir(parents=True)
    shutil.copy(FIXTURES / "experiment-1.json", machine.data_dir / "experiments")
    shutil.copy(FIXTURES / "self-reports-1.json", machine.data_dir / "self-reports.json")
    (experiment,), _ = Store(machine).experiments()
    assert experiment.arms == (Arm("Full"), Arm("Lean", "lean", "claude-opus-5-6"))
    assert [run.value(Metric.TOTAL) for run in experiment.runs] == [6150, 5000]
    finished, stopped = Store(machine).reports()
    assert (finished.figures["duration_total_ms"], finished.flags, stopped.status) == (30000, [], "Stopped by a quota")


def test_an_experiment_of_format_2_opens(machine):
    lay_out(machine.data_dir, {"experiments/two.json": (FIXTURES / "experiment-2.json").read_bytes()})
    (experiment,), _ = Store(machine).experiments()
    arm = experiment.arms[1]
    assert arm.description == "1 item switched, Run reviewer on haiku, low effort"
    assert arm.amendments[0].edits[0].target.path == Path("/code/shop/reviewer.md")
    assert (experiment.tasks[0].check, [run.passed for run in experiment.runs]) == ("npm test", [True, False])
    Store(machine).save(experiment)
    assert Store(machine).experiments() == ([experiment], [])


def test_a_newer_file_is_named_and_never_written_over(machine):
    lay_out(machine.data_dir, {"experiments/x.json": {"format": 9}, "self-reports.json": {"format": 9}})
    store = Store(machine)
    saved = store.save(worked_case())
    experiments, (problem,) = store.experiments()
    assert experiments == [saved]
    assert "newer Tare" in problem.message
    with pytest.raises(Unreadable, match="newer Tare"):
        store.save_reports([])
