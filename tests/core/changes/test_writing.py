import json
import os
import stat

import pytest

from tare.core.changes import journal
from tare.core.changes.journal import Journal
from tare.core.model.intents import State
from tests.support import cursor
from tests.support.cli import tare
from tests.support.files import git, lay_out, snapshot
from tests.support.setups import CURSOR_RULE, NOTES, PDF, REVIEWER, SECRET, claude_setup, cursor_setup, opened
from tests.support.systems import is_private, process_named

SLIDES = "skill:user:slides"


@pytest.fixture(autouse=True)
def in_project(home, project, monkeypatch):
    claude_setup(home, project)
    monkeypatch.chdir(project)


@pytest.fixture
def local(project):
    return project / ".claude/settings.local.json"


@pytest.fixture
def user_settings(home):
    return home / ".claude/settings.json"


def enabled(item_id, *options):
    return next(item["enabled"] for item in tare("scan", "--json", *options).json["items"] if item["id"] == item_id)


def test_a_new_local_file_stays_out_of_git_and_undo_removes_every_trace(home, project, local):
    before = snapshot(home)
    promised = tare("off", PDF, SLIDES, "--json").json

    assert promised["files"] == [str(local), str(project / ".git/info/exclude")]
    assert tare("scan", "--json").json["total_tokens"] == promised["after_tokens"] < promised["before_tokens"]
    assert ".claude" not in git(project, "status", "--porcelain")
    assert tare("off", PDF, "--json").json["files"] == []
    assert tare("undo").code == 0
    assert snapshot(home) == before
    assert tare("undo").code == 1


def test_a_worktree_is_kept_clean_through_its_main_repository(home, project):
    git(project, "commit", "--allow-empty", "-m", "Start")
    git(project, "worktree", "add", home / "other")
    assert tare("off", PDF, "--project", home / "other").code == 0
    assert git(home / "other", "status", "--porcelain") == ""


def test_a_dry_run_shows_the_diff_and_writes_nothing(home):
    before = snapshot(home)
    assert '+    "pdf": "off"' in tare("off", PDF, "--dry-run").out
    assert snapshot(home) == before


def test_one_bad_id_refuses_the_whole_command(home):
    before = snapshot(home)
    result = tare("off", PDF, "skill:user:nope")
    assert result.code == 1 and "skill:user:nope" in result.err and snapshot(home) == before


@pytest.mark.parametrize("order", [(PDF, REVIEWER), (REVIEWER, PDF)])
def test_switching_back_on_in_any_order_restores_the_bytes(home, order):
    before = snapshot(home)
    for item_id in (PDF, REVIEWER):
        tare("off", item_id)
    for item_id in order:
        assert tare("on", item_id).code == 0
    assert snapshot(home) == before
    assert tare("undo").code == 0 and not enabled(order[1])


def test_an_earlier_change_can_be_reverted_alone(home, project, setup):
    before = snapshot(home)
    tare("off", PDF)
    tare("off", REVIEWER)
    bench = opened(setup)
    second, first = bench.changes()

    bench.revert(first)
    assert enabled(PDF) and not enabled(REVIEWER)
    assert ".claude" not in git(project, "status", "--porcelain")
    assert [bench.journal.can_revert(entry) for entry in (first, second)] == [False, True]
    bench.revert(second)
    assert snapshot(home) == before


def test_what_another_program_adds_between_scan_apply_and_undo_survives(setup, local):
    lay_out(local.parent, {local.name: '{\n\t"z": 1.0,\n\t"a": 2\n}\n'})
    bench = opened(setup)
    bench.switch([PDF], State.OFF)
    local.write_text('{\n\t"z": 1.0,\n\t"hooks": {},\n\t"a": 2\n}\n')

    entry = bench.apply()
    assert (
        local.read_text()
        == '{\n\t"z": 1.0,\n\t"hooks": {},\n\t"a": 2,\n\t"skillOverrides": {\n\t\t"pdf": "off"\n\t}\n}\n'
    )
    local.write_text(local.read_text().replace('"z"', '"later": true,\n\t"z"'))
    bench.revert(entry)
    assert local.read_text() == '{\n\t"later": true,\n\t"z": 1.0,\n\t"hooks": {},\n\t"a": 2\n}\n'


def test_undo_refuses_to_overwrite_a_value_that_someone_has_changed(local):
    tare("off", PDF)
    local.write_text(theirs := local.read_text().replace('"off"', '"name-only"'))
    result = tare("undo")
    assert result.code == 1 and "another value" in result.err and local.read_text() == theirs


def test_a_switch_that_the_host_has_turned_back_shows_as_on_and_can_be_set_again(local):
    tare("off", NOTES)
    local.write_text("{}")
    assert enabled(NOTES)
    assert tare("off", NOTES).code == 0 and not enabled(NOTES)


def test_a_link_into_dotfiles_keeps_its_link_mode_bom_and_line_ends(home, user_settings):
    target = lay_out(home, {"dotfiles/claude.json": b'\xef\xbb\xbf{\r\n  "a": 1\r\n}\r\n'}) / "dotfiles/claude.json"
    target.chmod(0o640)
    user_settings.symlink_to(target)

    assert tare("off", PDF, "--scope", "user").code == 0
    assert user_settings.is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o640
    assert (
        target.read_bytes()
        == b'\xef\xbb\xbf{\r\n  "a": 1,\r\n  "skillOverrides": {\r\n    "pdf": "off"\r\n  }\r\n}\r\n'
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.symlink_to("gone.json"), "link to something that does not exist"),
        (lambda path: (path.write_text("{}"), path.chmod(0o444)), "read-only"),
        (lambda path: (path.write_text("{}"), os.link(path, path.with_name("twin"))), "hard link"),
        (lambda path: path.write_text(""), "empty"),
        (lambda path: path.write_text('{"mcpServers":{"a":'), "not valid JSON"),
    ],
)
def test_a_file_that_cannot_be_written_safely_is_named_and_left(home, user_settings, spoil, cause):
    spoil(user_settings)
    before = snapshot(home)
    result = tare("off", PDF, "--scope", "user")
    assert result.code == 1 and cause in result.err and "settings.json" in result.err
    assert snapshot(home) == before


def test_a_tracked_file_needs_a_yes(project, local):
    lay_out(local.parent, {local.name: {}})
    git(project, "add", local)
    refused = tare("off", PDF)
    assert refused.code == 1 and "--tracked" in refused.err and local.read_text() == "{}\n"
    assert tare("off", PDF, "--tracked").code == 0 and not enabled(PDF)


def test_a_deny_that_the_user_wrote_goes_only_when_that_very_entry_is_confirmed(local):
    lay_out(local.parent, {local.name: {"permissions": {"deny": ["Read(.env)", "WebFetch"]}}})
    tare("off", REVIEWER)
    assert tare("on", REVIEWER).code == 0
    for options in ([], ["--remove-deny", "Read(.env)"]):
        assert tare("on", "tool:builtin:WebFetch", *options).code == 1
    assert json.loads(local.read_text())["permissions"]["deny"] == ["Read(.env)", "WebFetch"]
    assert tare("on", "tool:builtin:WebFetch", "--remove-deny", "WebFetch").code == 0
    assert json.loads(local.read_text())["permissions"]["deny"] == ["Read(.env)"]


def test_a_switch_for_everywhere_is_not_lifted_from_one_project(home):
    tare("off", REVIEWER)
    assert tare("off", REVIEWER, "--scope", "user").code == 0
    (home / "elsewhere").mkdir()
    assert not enabled(REVIEWER, "--project", home / "elsewhere")
    assert tare("on", REVIEWER).code == 1
    assert tare("on", REVIEWER, "--scope", "user").code == 0 and enabled(REVIEWER)


@pytest.mark.parametrize("link", [".claude", ".claude/settings.local.json"])
def test_a_repositorys_links_cannot_lead_a_write_outside_it(home, project, link):
    lay_out(home, {"private/settings.local.json": {}})
    (project / link).parent.mkdir(exist_ok=True)
    (project / link).symlink_to(home / link.replace(".claude", "private"))
    before = snapshot(home)
    result = tare("off", PDF, "--tracked")
    assert result.code == 1 and "outside this project" in result.err and snapshot(home) == before


def test_asking_git_runs_nothing_that_the_repository_names(home, project, local):
    lay_out(project, {"monitor": f"#!/bin/sh\n: > {home}/ran\n", ".claude/settings.local.json": {}})
    (project / "monitor").chmod(0o755)
    git(project, "add", "monitor")
    git(project, "config", "core.fsmonitor", str(project / "monitor"))
    assert tare("off", PDF).code == 0
    assert not (home / "ran").exists()


def test_no_secret_reaches_a_diff_or_the_journal_which_is_private(machine, project, local):
    lay_out(local.parent, {local.name: {"env": {"SHOP": SECRET}}})
    cursor_setup(machine, project)
    results = [tare("off", PDF), tare("off", "tool:builtin:web-search", NOTES, "--host", "cursor")]
    assert all(result.code == 0 and "+" in result.out and SECRET not in result.out for result in results)
    kept = [machine.data_dir, *machine.data_dir.rglob("*")]
    assert not any(path.is_file() and SECRET.encode() in path.read_bytes() for path in kept)
    assert all(map(is_private, kept))


def test_the_review_names_another_host_that_the_change_reaches(machine, project, setup):
    cursor_setup(machine, project)
    bench = opened(setup, "cursor")
    bench.switch(["rule:project:CLAUDE.md", CURSOR_RULE], State.OFF)
    assert [file.other_hosts for file in bench.review().files] == [("Claude Code",), ()]
    assert bench.other_hosts.reading(bench.baseline.by_id["rule:project:CLAUDE.md"]) == ("Claude Code",)


def test_a_database_change_waits_for_cursor_to_close(machine, project, tmp_path):
    database = cursor_setup(machine, project)[0]
    before = cursor.rows_of(database)
    editor = process_named(tmp_path / "cursor")
    try:
        result = tare("off", NOTES, "--host", "cursor", "--json")
        assert result.json["waiting"] and "waits" in result.err
        assert enabled(NOTES, "--host", "cursor") and cursor.rows_of(database) == before
    finally:
        editor.kill()
        editor.communicate()
    assert "now applied" in tare("scan", "--host", "cursor").err
    assert not enabled(NOTES, "--host", "cursor")
    assert tare("undo").code == 0 and cursor.rows_of(database) == before


def test_the_journal_is_bounded_but_keeps_a_switch_that_is_still_off(home, machine, monkeypatch):
    monkeypatch.setattr(journal, "KEPT_ENTRIES", 3)
    before = snapshot(home)
    tare("off", REVIEWER, SLIDES)
    tare("on", SLIDES)
    for _ in range(5):
        tare("off", PDF)
        tare("on", PDF)

    assert len(Journal(machine).entries) == 2 + 3
    assert [action.item_id for action in Journal(machine).switched("claude-code")] == [REVIEWER]
    assert tare("profile", "restore").code == 0
    assert snapshot(home) == before
