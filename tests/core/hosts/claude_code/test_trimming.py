"""One skill of a plugin, by way of a copy."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tare.core.advice import profiles
from tare.core.formats import copies
from tare.core.model.intents import Reach, State, Switch
from tare.core.status.notices import mend, notices_of
from tests.support.claude_home import MANAGED, skill
from tests.support.claude_plugins import (
    COPIES,
    COUNT,
    FIND,
    INSTALLED,
    KEY,
    LEND,
    PAGES,
    PLUGIN,
    SORT,
    install_books,
    update_books,
)
from tests.support.cli import tare
from tests.support.files import snapshot

TESTS = Path(__file__).parents[3]


@pytest.fixture(params=["github", "directory"])
def source(request, user):
    install_books(user, request.param)
    return request.param


@pytest.fixture
def other(home):
    (home / "other").mkdir()
    return home / "other"


def listed(user, **changes):
    return [item.id for item in user.scan(**changes).items if item.id in PAGES and item.chars]


def state(user):
    return snapshot(user.path("~/")), user.path(COPIES).exists()


def figures(baseline):
    return [
        (item.id, item.parent, item.state, item.lock, item.traits, item.text, item.chars) for item in baseline.items
    ]


def applied(user, *switches, reach=Reach.PROJECT):
    bench = user.bench()
    bench.set_reach(reach)
    assert not bench.add(switches)
    planned, entry = bench.plan.after, bench.apply()
    assert figures(planned) == figures(bench.baseline)
    return entry


def off(user, *ids, reach=Reach.PROJECT):
    return applied(user, *(Switch(each, State.OFF) for each in ids), reach=reach)


def on(user, *ids, reach=Reach.PROJECT):
    return applied(user, *(Switch(each, State.ON) for each in ids), reach=reach)


@pytest.mark.parametrize("reach", Reach)
def test_a_skill_goes_and_the_undo_leaves_no_trace(user, source, other, reach):
    before, items = state(user), [(item.id, item.parent) for item in user.scan().items]
    off(user, LEND, COUNT, reach=reach)
    assert listed(user) == [FIND, SORT] and [(item.id, item.parent) for item in user.scan().items] == items
    assert (LEND in listed(user, project=other)) == (reach is Reach.PROJECT and source == "github")
    changed = [name for name, content in state(user)[0].items() if before[0].get(name) != content]
    assert changed == [f".claude/plugins/{'installed_plugins' if source == 'github' else 'known_marketplaces'}.json"]
    assert notices_of(user.bench()) == []
    assert tare("undo").code == 0 and state(user) == before


@pytest.mark.parametrize("by_undo", [True, False])
@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), (2, 0, 1)])
def test_they_come_back_in_any_order(user, source, order, by_undo):
    before, switches = state(user), [(FIND, Reach.USER), (LEND, Reach.PROJECT), (COUNT, Reach.USER)]
    entries, back = [off(user, each, reach=reach) for each, reach in switches], {SORT}
    for index in order:
        each, reach = switches[index]
        user.bench().revert(entries[index]) if by_undo else on(user, each, reach=reach)
        back.add(each)
        assert set(listed(user)) == back
    assert state(user) == before


def test_one_project_may_keep_what_is_off_everywhere(user, other):
    install_books(user)
    before = state(user)
    off(user, FIND, reach=Reach.USER)
    on(user, FIND)
    assert FIND in listed(user) and FIND not in listed(user, project=other)
    assert [tare("undo").code for _ in range(2)] == [0, 0] and state(user) == before


def test_the_whole_plugin_is_switched_apart_from_its_skills(user, source):
    before = state(user)
    off(user, FIND)
    off(user, PLUGIN)
    on(user, FIND)
    assert listed(user) == []
    on(user, PLUGIN)
    assert listed(user) == list(PAGES) and state(user) == before


@pytest.mark.parametrize("reach", Reach)
def test_an_update_is_noticed_and_renewed(user, source, reach):
    off(user, LEND, reach=reach)
    for version in ("2.0", "3.0"):
        root = update_books(user, source, version, {"skills/new/SKILL.md": skill("New.")})
        (notice,) = notices_of(bench := user.bench())
        assert "updated" in notice.text and ("are back" in notice.text) == (LEND in listed(user))
        mend(bench, notice)
        assert notices_of(bench) == [] and listed(user) == [COUNT, FIND, SORT]
        assert version in bench.baseline.by_id[FIND].text and bench.baseline.by_id["skill:plugin:books:new"].chars
    assert tare("undo").code == 0 and not user.path(COPIES).exists()
    assert len(user.read(INSTALLED)["plugins"][KEY]) == 1 and user.scan().by_id[PLUGIN].path == root


def test_a_copy_that_was_deleted_is_made_again(user, source, project):
    off(user, LEND)
    shutil.rmtree(next(path for path in user.path(COPIES).iterdir() if path.is_dir()))
    assert "is missing" in tare("status", "--project", project).out
    assert tare("status", "--mend", "--project", project).code == 0 and listed(user) == [COUNT, FIND, SORT]


def test_the_copy_of_an_uninstalled_plugin_is_offered_for_removal(user):
    install_books(user)
    off(user, LEND)
    user.write({INSTALLED: {"version": 2, "plugins": {KEY: user.read(INSTALLED)["plugins"][KEY][:1]}}})
    mend(bench := user.bench(), *notices_of(bench))
    assert PLUGIN not in bench.baseline.by_id and tare("undo").code == 0 and not user.path(COPIES).exists()


@pytest.mark.parametrize("target", ["../store/deep", "../../deep"])
def test_nothing_is_written_through_a_link(user, target):
    root = install_books(user)
    page = (root / "skills" / target / "SKILL.md").resolve()
    user.write({page: skill("Linked.")})
    (root / "skills/deep").symlink_to(target)
    off(user, "skill:plugin:books:deep")
    assert page.read_text() == skill("Linked.") and not user.scan().by_id["skill:plugin:books:deep"].chars


@pytest.mark.parametrize(
    "page",
    [
        "\ufeff---\r\ndescription: Odd.\r\n---\r\nBody\r\n",
        "---\n{description: Odd.}\n---\n",
        "---\ndisable-model-invocation: false\nuser-invocable: false\ndescription: Odd: one [two]\n---\n",
    ],
)
def test_headers_as_people_write_them(user, page):
    install_books(user, more={"skills/lend/SKILL.md": page})
    off(user, LEND)
    (written,) = user.path(COPIES).glob("*/skills/lend/SKILL.md")
    assert written.read_text().count("disable-model-invocation: true") == 1 and LEND not in listed(user)


def test_neither_the_diff_nor_the_journal_holds_the_plugins_files(user, source, machine):
    token = "correct-horse-battery"
    for path in user.path("~/").rglob("books*/**/lend/SKILL.md"):
        path.write_text(skill("Lends.", f"note: {token}\n", token))
    diff = "".join(file.diff for file in user.apply(LEND).files)
    assert "+off: " in diff and len(diff.splitlines()) < 50 and token not in diff
    assert all(token not in path.read_text() for path in (machine.data_dir / "journal").glob("*.json"))


def test_what_no_copy_may_change_is_locked(user):
    install_books(user, more={"skills/sort/SKILL.md": skill("Hidden.", "disable-model-invocation: true\n")})
    assert "would save nothing" in user.refusal(SORT)
    assert not user.write({MANAGED: {"enabledPlugins": {KEY: True}}}).scan().by_id[FIND].switchable


def test_a_profile_holds_them(user, source):
    before = state(user)
    everything = profiles.save_current(user.bench(), "all")
    applied(user, Switch(FIND, State.OFF), Switch(SORT, State.MANUAL))
    lean = profiles.save_current(user.bench(), "lean")
    for profile, expected in ((everything, list(PAGES)), (lean, [COUNT, LEND]), (everything, list(PAGES))):
        applied(user, *profiles.difference(user.bench(), profile).plan.intents)
        assert listed(user) == expected
    assert state(user) == before


def test_a_kill_midway_leaves_all_or_nothing(user, project):
    """The copy is being replaced, which takes two renames."""
    install_books(user)
    off(user, FIND)
    where, outcomes = ["--project", str(project)], set()
    before = snapshot(user.path(COPIES))
    for step in range(11, 19):
        command = [sys.executable, TESTS / "support/faulty_tare.py", "kill", str(step), "off", LEND, *where]
        assert subprocess.run(command, capture_output=True).returncode == 99
        outcomes.add(tare("scan", *where).err.partition(":")[0])
        if LEND not in listed(user):
            assert tare("undo").code == 0
        assert snapshot(user.path(COPIES)) == before
    assert any("rolled back" in said for said in outcomes)


def test_a_stored_recipe_opens():
    path = TESTS / "fixtures/stored/books-1.copy.json"
    recipe = copies.parse(path, path.read_bytes())
    assert recipe.name == KEY and recipe.pages == json.loads(path.read_text())["pages"]


def test_the_undo_still_clears_up_once_the_project_has_moved(user, project):
    install_books(user)
    index = user.read(INSTALLED)
    off(user, LEND)
    project.rename(project.with_name("moved"))
    assert tare("undo").code == 0
    assert user.read(INSTALLED) == index and not user.path(COPIES).exists()
