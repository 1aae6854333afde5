import json

import pytest
from PySide6.QtGui import QGuiApplication

from tare.core.experiments.model import Arm, Metric, Task
from tare.core.experiments.self_reports.model import PROMPT
from tare.core.experiments.store import Store
from tare.core.model.edits import SetValue, Target
from tare.core.model.intents import Amendment, State, Switch
from tare.gui.kit.text import Label
from tare.gui.pages.experiments.opening import try_in_experiment
from tests.core.experiments.test_outcome import of
from tests.support.experiments import block, worked_case
from tests.support.files import lay_out
from tests.support.gui import choose_file, click, dialog, open_page, open_window, settle, texts
from tests.support.transcripts import Session


@pytest.fixture
def open_experiments(qtbot, home, project):
    (home / ".claude").mkdir(exist_ok=True)
    return lambda: open_page(open_window(project, "claude-code", qtbot=qtbot), "experiments")


def test_a_new_experiment_is_checked_saved_and_deleted(open_experiments, machine):
    page = open_experiments()
    click(page, "New experiment")
    editor = dialog()
    click(editor, "Save")
    assert "a name" in texts(editor)
    editor.name.setText("<b>Lean</b>")
    editor.arms[1].model.setCurrentText("sonnet")
    editor.tasks[0].name.setText("Explain")
    editor.tasks[0].prompt.setPlainText("Explain the cart.")
    editor.tasks[0].check.setText("npm test")
    click(editor, "Add a task")
    click(editor, "Save")
    (saved,), _ = Store(machine).experiments()
    assert saved.arms == (Arm("Now"), Arm("Low effort", model="sonnet", effort="low"))
    assert saved.tasks == (Task("Explain", "Explain the cart.", "npm test"),)
    assert "<b>Lean</b> has no runs yet" in texts(page)
    page.experiments.ask_to_delete()
    click(dialog(), "Delete")
    assert Store(machine).experiments() == ([], [])
    assert "Did the change really save tokens?" in texts(page)


def test_the_arms_start_as_now_and_the_pending_plan(open_experiments, home, machine):
    lay_out(home, {".claude/skills/pdf/SKILL.md": "---\ndescription: Reads PDFs.\n---\n"})
    page = open_experiments()
    page.session.switch(["skill:user:pdf"], State.OFF)
    settle()
    click(page, "New experiment")
    assert [arm.profile.currentText() for arm in dialog().arms] == ["As it is now", "With the 1 pending change"]
    dialog().name.setText("Mine")
    click(dialog(), "Save")
    assert Store(machine).experiments()[0][0].arms[1].intents == (Switch("skill:user:pdf", State.OFF),)


def test_another_page_opens_it_with_an_arm(qtbot, home, project, machine):
    (home / ".claude").mkdir(exist_ok=True)
    window = open_window(project, "claude-code", qtbot=qtbot)
    cheaper = Amendment("Run scout on haiku", (SetValue(Target(home / "settings.json"), ("a",), "haiku"),))
    try_in_experiment(window.workspace.session, "A cheaper scout", [cheaper], "low")
    settle()
    click(dialog(), "Save")
    (saved,), _ = Store(machine).experiments()
    assert (saved.name, saved.arms[1].intents, saved.arms[1].effort) == ("A cheaper scout", (cheaper,), "low")


def test_the_demo_has_a_finished_experiment_marked_as_a_sample(qtbot):
    shown = texts(open_page(open_window(demo=True, qtbot=qtbot), "experiments"))
    assert all(part in shown for part in ("Sample data", "8 of 9 passed", "Pruned is"))


def test_a_cheaper_arm_that_passes_less_is_not_shown_as_good(open_experiments, machine):
    Store(machine).save(of("111", "110"))
    page = open_experiments()
    assert all(part in texts(page) for part in ("so it is not better", "2 of 3 passed", "$0.75 per passed task"))
    assert not [label.text() for label in page.findChildren(Label) if label.property("tone") == "good"]


def test_the_worked_case_is_shown_and_exported(open_experiments, machine, tmp_path):
    Store(machine).save(worked_case())
    page = open_experiments()
    results = page.experiments.results
    assert "Lean is 7.0% below Full over 5 tasks." in texts(page)
    assert [line.cells[-1] for line in results.tasks.table.rows] == [
        "−8.7%",
        "−7.3%",
        "−6.2%",
        "−2.2%",
        "−10.4%",
        "−7.0%",
    ]
    assert results.medians.chart.series[1].values[0] == 170_110
    click(page, "Export…")
    choose_file(tmp_path / "out.json")
    assert len(json.loads((tmp_path / "out.json").read_text())["runs"]) == 30
    assert page.report_sections()[0].title == "Experiment: Lean profile"


def test_imported_runs_start_an_experiment_and_a_tile_picks_the_metric(open_experiments, tmp_path):
    lay_out(tmp_path, {"trial.csv": "task,arm,total,turns\nT,before,100,4\nT,after,90,6\nT,after,x,1\n"})
    page = open_experiments()
    click(page, "Import runs…")
    choose_file(tmp_path / "trial.csv")
    assert all(part in texts(page) for part in ("Added 2 runs.", "line 4: total 'x'", "fewer than 3 runs"))
    results = page.experiments.results
    results.tiles[Metric.TURNS].picked.emit()
    assert "Turns: after is 50.0% above before" in texts(page)
    results.runs.table.select(results.runs.table.rows[0])
    click(results.remove)
    click(dialog(), "Remove")
    assert [run.arm for run in page.experiments.current.runs] == ["after"]


def test_runs_are_picked_from_history_once_each(open_experiments, home, project, machine):
    for hours, size in ((0, 20_000), (1, 15_000)):
        Session(home, project).wait(hours=hours).prompt().call(write=size, output=0).save()
    Store(machine).save(worked_case().without_runs(range(30)))
    page = open_experiments()
    click(page, "From history…")
    picker = dialog()
    for arm in ("Lean", "Full"):
        picker.arm.setCurrentText(arm)
        picker.table.select(picker.table.rows[0])
        click(picker, "Add selected")
    assert picker.table.rows == []
    click(picker, "Close")
    assert "Lean is 25.0% below Full over 1 task" in texts(page)


def test_self_reports_are_pasted_found_and_kept(open_experiments, home, machine):
    row = {"role": "assistant", "message": {"content": block(task_id="T2", tokens_input_est=300_000)}}
    lay_out(home, {".cursor/projects/shop/agent-transcripts/c/subagents/s.jsonl": json.dumps(row)})
    page = open_experiments()
    page.tabs.setCurrentIndex(1)
    click(page, "Get the prompt")
    click(dialog(), "Copy")
    assert QGuiApplication.clipboard().text() == PROMPT
    click(dialog(), "Close")
    click(page, "Paste…")
    dialog().editor.setPlainText(PROMPT)
    click(dialog(), "Add")
    assert "The blank template is not a run." in texts(dialog())
    dialog().editor.setPlainText(block())
    click(dialog(), "Add")
    for _ in range(2):
        page.reports.search()
        settle()
    assert all(part in texts(page) for part in ("304,000", "100× the characters", "not a bill", "no new runs"))
    assert [run.task_id for run in Store(machine).reports()] == ["T1", "T2"]
    runs = page.reports.results.sheets["Runs"].table
    runs.select(runs.rows[0])
    click(page.reports.results.remove)
    assert [run.task_id for run in Store(machine).reports()] == ["T2"]
    click(page, "Remove all…")
    click(dialog(), "Remove")
    assert Store(machine).reports() == []


def test_stored_files_that_cannot_be_read_are_named(open_experiments, machine):
    lay_out(machine.data_dir, {"experiments/broken.json": "{", "self-reports.json": {"format": 9}})
    page = open_experiments()
    assert "broken.json" in texts(page)
    page.tabs.setCurrentIndex(1)
    assert "newer Tare" in texts(page)


def test_what_is_made_after_leaving_the_demo_is_kept_in_the_real_home(qtbot, machine):
    window = open_window(demo=True, qtbot=qtbot)
    page = open_page(window, "experiments")
    page.experiments._keep(worked_case())
    click(window, "Leave the demo")
    click(page, "New experiment")
    dialog().name.setText("Mine")
    click(dialog(), "Save")
    assert [each.name for each in Store(machine).experiments()[0]] == ["Mine"]
    assert page.experiments.chooser.count() == 1


def test_a_refusal_to_run_cuts_off_no_text(open_experiments, machine):
    Store(machine).save(worked_case())
    click(open_experiments(), "Run tasks…")
    dialog().said.set("A long reason. " * 40, "danger")
    settle()
    wrapped = [label for label in dialog().findChildren(Label) if label.isVisible() and label.wordWrap()]
    assert wrapped and all(label.height() >= label.heightForWidth(label.width()) for label in wrapped)
    dialog().reject()
