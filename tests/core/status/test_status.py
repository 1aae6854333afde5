import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tare.core import timeline
from tare.core.changes.journal import Journal
from tare.core.costs.prices import price_of
from tare.core.history.history import History
from tare.core.history.trends import changes_seen
from tare.core.status.limits import keep_limits
from tests.support.cli import tare
from tests.support.files import lay_out
from tests.support.returning import grow, pass_time, work
from tests.support.setups import CURSOR_RULE, PDF, claude_setup, cursor_setup, skill
from tests.support.transcripts import MODEL

STORED = Path(__file__).parents[2] / "fixtures" / "stored"
BIG, OTHER, RULES = "tool:builtin:Workflow", "tool:builtin:ScheduleWakeup", "rule:project:CLAUDE.md"
THEN = 30_000


@pytest.fixture(autouse=True)
def in_project(home, project, monkeypatch):
    claude_setup(home, project)
    monkeypatch.chdir(project)


def status(*options):
    result = tare("status", "--json", *options)
    assert result.code == 0, result.err
    found = result.json
    assert sum(each["tokens"] for each in found["growth"]) == found["total_tokens"] - found["tokens_then"]
    return found


def growth(found):
    return {each["id"]: each["tokens"] for each in found["growth"]}


def off(*words):
    done = tare("off", *words, "--json").json
    return done["before_tokens"] - done["after_tokens"]


@pytest.fixture
def pruned(home, project, machine):
    """Two changes in one sitting, eight days ago, after three conversations."""
    work(home, project, [THEN] * 3)
    promised = off(BIG) + off(OTHER)
    pass_time(machine, days=8)
    return promised


def test_growth_is_by_item_since_any_command_first_looked(home, project):
    then = tare("scan", "--json").json["total_tokens"]
    grow(project)
    lay_out(home, {".claude/skills/new/SKILL.md": skill("new")})
    shutil.rmtree(home / ".claude/skills/pdf")
    found = status()
    assert found["tokens_then"] == then and list(growth(found)) == [RULES, "skill:user:new", PDF]
    assert growth(found)[PDF] < 0 and growth(status()) == growth(found)
    assert (found["promised_tokens"], found["seen_tokens"], found["saved_tokens"]) == (None, None, 0)
    assert "Rule, larger" in (text := tare("status").out) and "Skill, new" in text and "Skill, gone" in text


def test_a_host_update_has_its_share(home, project):
    def install(version):
        program = lay_out(home, {f".local/share/claude/{version}": ""}) / ".local/share/claude" / version
        program.chmod(0o755)
        (link := home / ".local/bin/claude").parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(program)

    install("2.1.200")
    off(PDF)
    install("2.1.358")
    grow(project)
    found = status()
    assert found["host_tokens"] == sum(tokens for key, tokens in growth(found).items() if ":builtin:" in key) != 0
    assert "Updated from 2.1.200 to 2.1.358" in tare("status").out


def test_one_sitting_is_one_promise_with_a_running_total(home, project, machine, pruned):
    work(home, project, [THEN - pruned + 40] * 5)
    found, price = status(), price_of(MODEL)
    assert (found["promised_tokens"], found["seen_tokens"], found["growth"]) == (pruned, pruned - 40, [])
    assert found["saved_tokens"] == (pruned - 40) * 20 and len(found["sittings"]) == 1
    per_token = 5 * (price.cache_write_5m + 3 * price.cache_read) / 1e6
    assert found["saved_dollars"] == pytest.approx((pruned - 40) * per_token, rel=1e-4)
    assert found["promised_dollars"] == pytest.approx(pruned * per_token, rel=1e-4)
    (change,) = changes_seen(History.load(machine, "claude-code"), Journal(machine).entries)
    assert (change.promised, change.seen) == (pruned, pruned - 40)


def test_with_too_few_conversations_it_says_how_many_more(home, project, pruned):
    work(home, project, [THEN - pruned])
    found = status()
    assert (found["seen_tokens"], found["conversations_needed"], found["saved_tokens"]) == (None, 2, pruned * 4)
    assert "2 more conversations" in (text := tare("status").out) and "Saved ≈" in text


@pytest.mark.parametrize("carried", [(0, 0, 0, 0, 0), (1, 1, 1, 1, 1), (0, 1, 1, 1, 1), (0, 0.2, 0.4, 0.6, 0.8)])
@pytest.mark.parametrize("kept", [1, 0.8])
def test_growth_is_no_broken_promise_and_hides_none(home, project, pruned, carried, kept):
    grow(project)
    grown, saving = growth(status())[RULES], round(pruned * kept)
    work(home, project, [THEN - saving + round(grown * part) for part in carried])
    assert status()["seen_tokens"] == saving


@pytest.mark.parametrize("undone", [False, True])
def test_subagents_save_what_comes_off_their_own_baseline(home, project, machine, undone):
    def sizes():
        return [tare("scan", "--json", "--agent", name).json["total_tokens"] for name in ("reviewer", "Explore")]

    grow(project)
    before, promised, after = sizes(), off(RULES), sizes()
    pass_time(machine, days=3)
    (session,) = work(home, project, [THEN], calls=1)
    for name in ("reviewer", "Explore"):
        run = session.subagent(name).call(write=9_000).call(read=9_000).save()
        run.path.with_suffix(".meta.json").write_text(json.dumps({"agentType": name}))
    if undone:
        tare("undo")
    delegated = 2 * (before[0] - after[0])
    assert delegated > 10_000 and before[1] == after[1]
    found = status()
    assert (found["sittings"][0]["subagent_tokens"], found["saved_tokens"]) == (delegated, promised + delegated)


@pytest.mark.parametrize("host", ["cursor", "claude-desktop", "codex", "gemini"])
def test_every_host_has_a_status_and_only_one_a_line(machine, project, host):
    cursor_setup(machine, project)
    if host == "cursor":
        promised = off(CURSOR_RULE, "--host", host)
        assert status("--host", host)["promised_tokens"] == promised > 0
    assert status("--host", host)["growth"] == [] and "Nothing has grown" in tare("status", "--host", host).out
    assert "no status line" in tare("status", "--install-line", "--host", host).err


def test_a_broken_promise_saves_nothing(home, project, pruned):
    work(home, project, [THEN] * 4)
    found = status()
    assert (found["seen_tokens"], found["saved_tokens"]) == (0, 0) and found["promised_dollars"] > 0


@pytest.mark.parametrize("how", ["undo", "on", "by hand"])
def test_a_change_taken_back_saves_nothing_from_then_on(home, project, machine, how):
    work(home, project, [THEN] * 3)
    promised = off(BIG)
    pass_time(machine, days=4)
    work(home, project, [THEN - promised] * 3)
    if how == "by hand":
        (project / ".claude/settings.local.json").unlink()
        tare("scan")
    else:
        assert tare(*(["undo"] if how == "undo" else ["on", BIG])).code == 0
    pass_time(machine, days=4)
    work(home, project, [THEN] * 3)
    found = status()
    assert (found["saved_tokens"], found["promised_tokens"], found["growth"]) == (promised * 12, None, [])


def test_an_undo_within_the_sitting_is_part_of_it(project):
    promised = off(BIG)
    off(OTHER)
    tare("undo")
    grow(project)
    found = status()
    assert found["promised_tokens"] == promised and list(growth(found)) == [RULES]


def test_two_sittings_are_measured_apart_and_add_up(home, project, machine):
    work(home, project, [THEN] * 3)
    first = off(BIG)
    pass_time(machine, days=4)
    work(home, project, [THEN - first] * 3)
    second = off(OTHER)
    pass_time(machine, days=4)
    work(home, project, [THEN - first - second] * 3)
    found = status()
    assert [each["seen_tokens"] for each in found["sittings"]] == [first, second]
    assert (found["promised_tokens"], found["saved_tokens"]) == (second, first * 24 + second * 12)


@pytest.mark.parametrize("with_figures", [True, False])
def test_a_journal_from_before_the_timeline_is_enough(project, machine, pruned, with_figures):
    shutil.rmtree(machine.data_dir / "baselines")
    for path in () if with_figures else Journal(machine).folder.glob("*.figures.json"):
        path.unlink()
    grow(project)
    found, last = status(), Journal(machine).entries[-1]
    assert (found["tokens_then"], found["promised_tokens"]) == (last.after_tokens, pruned)
    assert list(growth(found)) == [RULES if with_figures else "unattributed"]
    assert abs(datetime.fromisoformat(found["since"]) - last.at) < timedelta(seconds=1)


def test_a_change_for_all_projects_counts_in_another_and_one_for_a_project_does_not(home, project):
    blog = lay_out(home / "blog", {"CLAUDE.md": "Be brief."})
    tare("scan", "--project", blog)
    everywhere = off(PDF, "--scope", "user")
    off(BIG)
    grow(blog)
    found = status("--project", blog)
    assert found["promised_tokens"] == everywhere and list(growth(found)) == [RULES]


def test_savings_are_a_share_of_the_plans_limit(home, project, machine, pruned):
    work(home, project, [THEN - pruned] * 4)
    keep_limits(machine, "claude-code", {"seven_day": (0.5, (datetime.now(UTC) + timedelta(1)).timestamp())})
    spent = History.load(machine, "claude-code").narrow(since=(datetime.now() - timedelta(6)).date()).totals.spent
    found = status()
    assert found["saved_share_of_limit"] == pytest.approx(found["saved_dollars"] / (spent / 0.5), rel=1e-3)
    assert "of your plan's weekly limit" in tare("status").out


def test_the_timeline_is_bounded_and_keeps_its_ends():
    line = timeline.Timeline()
    for step in range(timeline.KEPT_POINTS + 50):
        sizes = {"a": step + 1, f"b{step // 7}": 5}
        line = line.extended(timeline.Snapshot(step * 10 - step % 3, step + 6, sizes))
    assert len(line.points) == timeline.KEPT_POINTS and line.points[0].total == 6
    assert line.snapshot(line.points[-1]).sizes == sizes
    assert all(point.total == sum(held.values()) for point, held in line.walk())


def test_a_timeline_of_format_1_opens(setup):
    path = timeline.timeline_path("claude-code", setup)
    lay_out(path.parent, {path.name: (STORED / "baselines-1.json").read_bytes()})
    kept = timeline.load_timeline("claude-code", setup)
    assert kept.snapshot(kept.points[-1]).sizes == {
        RULES: 7_400,
        "system:builtin:prompt": 4_000,
        "mcp_server:user:x": None,
    }
    assert [each["tokens"] for each in status()["sizes"][:2]] == [4_485, 11_400]


@pytest.mark.parametrize("content", ["{", json.dumps({"format": 2})])
def test_a_timeline_that_cannot_be_read_is_named_and_left_alone(setup, content):
    path = timeline.timeline_path("claude-code", setup)
    lay_out(path.parent, {path.name: content})
    assert tare("scan").code == 0 and path.name in status()["problems"][0] and path.read_text() == content
