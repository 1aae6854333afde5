"""A kill or a failed write at every step of a plan leaves all of it or none."""

import itertools
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.cli import tare
from tests.support.setups import CURSOR_RULE, NOTES, PDF, claude_setup, cursor_setup, state_of

FAULTY = Path(__file__).parents[2] / "support" / "faulty_tare.py"


def run_faulty(fault, step, *arguments):
    return subprocess.run(
        [sys.executable, FAULTY, fault, str(step), *map(str, arguments)], capture_output=True, text=True
    )


@pytest.fixture(params=["cursor", "claude-code"])
def change(request, machine, project):
    """For Cursor a rename, a text edit and two databases; for Claude Code a new folder, a new file and git's list."""
    where = ["--host", request.param, "--project", project]
    if request.param == "cursor":
        cursor_setup(machine, project)
        return ["off", CURSOR_RULE, PDF, NOTES, *where], where
    claude_setup(machine.home, project)
    return ["off", PDF, NOTES, *where], where


@pytest.mark.parametrize("fault", ["kill", "full", "denied"])
def test_a_fault_at_any_step_leaves_all_or_nothing(home, change, fault):
    command, where = change
    before = state_of(home)
    assert tare(*command).code == 0
    after = state_of(home)
    assert tare(*command, "--json").json["files"] == []
    assert tare("undo").code == 0
    outcomes = set()

    for step in itertools.count():
        run = run_faulty(fault, step, *command)
        if run.returncode == 77:
            break
        assert "Traceback" not in run.stderr
        said = tare("scan", *where).err if run.returncode == 99 else run.stderr
        assert not list(home.rglob("*.tare-tmp")), f"left over after step {step}"
        applied = state_of(home) == after
        assert applied or state_of(home) == before, f"half a change after step {step}"
        outcomes |= {word for word in ("rolled back", "now finished", "Nothing was changed") if word in said}
        assert ("now finished" not in said) or applied
        assert not applied or ("rolled back" not in said and "Nothing was changed" not in said)
        if applied:
            assert tare("undo").code == 0 and state_of(home) == before

    assert outcomes == ({"rolled back", "now finished"} if fault == "kill" else {"Nothing was changed"})


def test_a_kill_at_any_step_of_an_undo_leaves_all_or_nothing(home, change):
    command, where = change
    before = state_of(home)
    for step in itertools.count():
        assert tare(*command).code == 0
        after = state_of(home)
        run = run_faulty("kill", step, "undo")
        tare("scan", *where)
        assert state_of(home) in (before, after), f"half an undo after step {step}"
        if run.returncode == 77:
            break
    assert step > 3 and state_of(home) == before, run.stderr


def test_an_edit_made_after_a_crash_survives_the_roll_back(home, project):
    claude_setup(home, project)
    local, command = project / ".claude/settings.local.json", ["off", PDF, "--project", project]
    next(step for step in itertools.count() if run_faulty("kill", step, *command) and local.exists())
    local.write_text(json.dumps(json.loads(local.read_text()) | {"theirs": 1}))

    assert "rolled back" in tare("scan", "--project", project).err
    assert json.loads(local.read_text()) == {"theirs": 1}


def test_a_locked_database_is_named_and_nothing_is_changed(machine, project):
    databases = cursor_setup(machine, project)
    before = state_of(machine.home)
    with closing(sqlite3.connect(databases[0])) as holder:
        holder.execute("BEGIN IMMEDIATE")
        result = tare("off", CURSOR_RULE, NOTES, "--host", "cursor", "--project", project)
    assert result.code == 1 and "locked" in result.err
    assert state_of(machine.home) == before


def test_tares_that_run_at_once_keep_each_others_changes(home, project):
    claude_setup(home, project)
    ids = [PDF, NOTES, "skill:user:slides", "agent:user:reviewer"]
    runs = [subprocess.Popen([sys.executable, "-m", "tare.gui", "off", each, "--project", project]) for each in ids]
    assert [run.wait() for run in runs] == [0] * len(ids)
    items = tare("scan", "--project", project, "--json").json["items"]
    assert {item["id"] for item in items if not item["enabled"]} >= set(ids)
