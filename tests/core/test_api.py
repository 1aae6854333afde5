import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tare.core import api
from tests.support.cli import tare
from tests.support.files import git, lay_out, snapshot
from tests.support.setups import PDF, REVIEWER, claude_setup, skill

MANUAL = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")


@pytest.fixture
def opened(home, project):
    claude_setup(home, project)
    return api.open_project(project)


@pytest.mark.parametrize("has_setup", [True, False])
def test_the_manuals_example_runs_in_the_current_folder_and_writes_nothing(home, project, has_setup):
    if has_setup:
        claude_setup(home, project)
    files, example = snapshot(home), re.search(r"```python\n(.*?)```", MANUAL, re.S)[1]

    run = subprocess.run([sys.executable, "-c", example], cwd=project, capture_output=True, text=True)

    assert (run.returncode, run.stderr) == (0, "")
    assert f"sends {api.scan(api.open_project(project)).total_tokens:,} tokens" in run.stdout
    assert ("claudeMdExcludes" in run.stdout) == has_setup
    assert snapshot(home) == files


def test_the_manual_names_all_that_is_declared():
    own = {name for name, value in vars(api).items() if getattr(value, "__module__", "") == api.__name__}
    assert {name for name in own if not name.startswith("_")} <= set(api.__all__)
    for name in api.__all__:
        assert f"`{name}{'(' if inspect.isfunction(getattr(api, name)) else '`'}" in MANUAL


def test_switch_apply_report_and_undo(opened, home, tmp_path):
    files, plan = snapshot(home), api.switch(opened, PDF)
    assert snapshot(home) == files

    change = api.apply(opened, plan)
    assert api.scan(opened).total_tokens == plan.after.total_tokens < plan.before.total_tokens
    assert api.apply(opened, plan) is None
    assert api.review(opened, plan).files == ()
    data = api.report(opened, change, tmp_path / "saving.md", prompts=10, turns=2).data
    assert data["weekly_tokens_saved"] == 20 * plan.tokens_saved
    assert "pdf" in (tmp_path / "saving.md").read_text()

    assert api.undo(opened).id == change.id
    assert snapshot(home) == files
    assert api.scan(opened).by_id[PDF].enabled


def test_any_function_may_come_first_and_agrees_with_its_command(opened, project):
    def command(*words):
        return tare(*words, "--project", project, "--json").json

    def fresh():
        return api.open_project(str(project), "claude-code", mode="interactive")

    assert api.scan(fresh(), "reviewer").total_tokens == command("scan", "--agent", "reviewer")["total_tokens"]
    assert api.status(fresh()).as_json()["total_tokens"] == command("status")["total_tokens"]
    assert api.usage(fresh()).as_json()["totals"] == command("usage")["totals"]
    assert [each.id for each in api.advice(fresh()).suggestions] == [s["id"] for s in command("advise")["suggestions"]]
    assert api.review(fresh(), api.switch(opened, PDF)).files[0].diff in command("off", PDF, "--dry-run")["diff"]
    with pytest.raises(api.TareError, match="nothing to undo"):
        api.undo(fresh())


def test_each_call_sees_the_files_as_they_are(opened, home, project):
    plan = api.switch(opened, [PDF])
    lay_out(home, {".claude/skills/maps/SKILL.md": skill("maps")})
    assert "skill:user:maps" in api.scan(opened).by_id

    lay_out(project, {".claude/settings.local.json": {"model": "opus"}})
    api.apply(opened, plan)
    assert "opus" in (project / ".claude/settings.local.json").read_text()


def test_a_refused_plan_leaves_nothing_behind_for_the_next(opened, project):
    lay_out(project, {".claude/settings.local.json": {}})
    git(project, "add", "-f", ".claude")
    with pytest.raises(api.TareError, match="git tracks"):
        api.apply(opened, api.switch(opened, PDF))

    api.apply(opened, api.switch(opened, REVIEWER, "off", "user"))

    assert [api.scan(opened).by_id[key].enabled for key in (PDF, REVIEWER)] == [True, False]


def test_bad_input_is_named(opened, project):
    with pytest.raises(api.TareError, match="no folder"):
        api.open_project(project / "missing")
    with pytest.raises(api.TareError, match="clod"):
        api.open_project(project, "clod")
    with pytest.raises(api.TareError, match="skill:user:none"):
        api.switch(opened, [PDF, "skill:user:none"])
