import sys

import pytest
from msgspec.structs import replace

from tare.core.advice.profiles import Profile, save_profile
from tare.core.experiments.model import Task
from tare.core.experiments.running.proposal import propose
from tare.core.experiments.running.runner import Approval, run
from tare.core.model.errors import TareError
from tare.core.model.machine import Machine, Setup
from tare.core.model.progress import Progress
from tare.core.probe.copying import Copy
from tests.support.cli import tare
from tests.support.files import git, lay_out, snapshot
from tests.support.paid_runs import EXPERIMENT, furnish

HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "notify.sh --token sk-ant-abcdefabcdef1234"}]}]}}


@pytest.fixture
def proposed(monkeypatch, project):
    monkeypatch.setenv("TARE_CLAUDE", sys.executable)  # Proposing never starts it.
    return lambda experiment=EXPERIMENT, where=project: propose(Setup(Machine.detect(), where), experiment)


def test_it_lists_what_will_start_and_denies_what_is_not_approved(proposed, home, project):
    furnish(home, project, HOOKS, {"enabledMcpjsonServers": ["notes"]})
    lay_out(project, {".mcp.json": {"mcpServers": {"notes": {"command": "notes"}, "stranger": {"command": "x"}}}})
    before = snapshot(home)
    proposal = proposed()
    assert [(effect.kind, effect.name, effect.arms) for effect in proposal.effects] == [
        ("Hook", "Stop (notify.sh)", ("Full", "Lean")),
        ("Server", "notes (notes)", ("Full", "Lean")),
    ]
    assert not proposal.arms_alike
    assert proposal.denied == ["stranger"]
    assert proposal.arms[1].baseline.total_tokens < proposal.arms[0].baseline.total_tokens
    assert proposal.statement(3, 5).startswith("Up to 6 runs, on your account, for at most $5.00")
    assert snapshot(home) == before


def test_the_arms_take_turns_at_going_first(proposed, home, project):
    furnish(home, project)
    tasks = (Task("1", "Do."), Task("No prompt"), Task("2", "Do."))
    schedule = proposed(replace(EXPERIMENT, tasks=tasks)).schedule(2)
    assert " ".join(task.name + plan.arm.name[0] for task, plan in schedule) == "1F 1L 2L 2F 1L 1F 2F 2L"


@pytest.mark.parametrize("by_tare", [False, True])
def test_no_profile_lifts_a_deny(proposed, home, project, machine, by_tare):
    furnish(home, project, {} if by_tare else {"permissions": {"deny": ["WebFetch"]}})
    if by_tare:
        assert tare("off", "tool:builtin:WebFetch", "--project", project).code == 0
    save_profile(machine, Profile("lean", "claude-code", on=("tool:builtin:WebFetch",)))
    with pytest.raises(TareError, match="never widens" if by_tare else "would not be what the profile"):
        proposed()


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({".claude/settings.json": "{ // mine\n}"}, "would ignore"),
        ({".claude.json": {}, "code/shop/.claude/settings.json": {"permissions": {"allow": ["Bash"]}}}, "to trust"),
    ],
)
def test_unsafe_setups_are_refused(proposed, home, project, files, reason):
    furnish(home, project)
    lay_out(home, files)
    with pytest.raises(TareError, match=reason):
        proposed()


def test_what_is_missing_is_named(proposed, home, project, monkeypatch):
    furnish(home, project)
    with pytest.raises(TareError, match="No task has a prompt"):
        proposed(replace(EXPERIMENT, tasks=(Task("T"),)))
    with pytest.raises(TareError, match="whole home"):
        proposed(where=home)
    monkeypatch.delenv("TARE_CLAUDE")
    with pytest.raises(TareError, match="finds no Claude Code"):
        proposed()


def test_a_yes_holds_only_for_what_was_shown(proposed, home, project):
    furnish(home, project, HOOKS)
    proposal = proposed()
    for dollars in (0, float("nan"), float("inf")):
        with pytest.raises(TareError, match="maximum above"):
            run(Approval(proposal, 1, dollars), Progress())
    settings = home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace("--token", "--other"))
    with pytest.raises(TareError, match="changed since you confirmed"):
        run(Approval(proposal, 1, 5), Progress())


def test_nothing_done_in_a_copy_reaches_the_original(home, project, tmp_path):
    lay_out(home, {"dotfiles/claude/settings.json": "mine", "dotfiles/claude/other": "kept", "code/shop/a.txt": "a"})
    git(project, "add", ".")
    git(project, "commit", "-qm", "First")
    tree = home / "code" / "branch"
    git(project, "worktree", "add", "-q", str(tree))
    (tree / ".claude").symlink_to(home / "dotfiles/claude")
    (tree / "link.txt").symlink_to(tree / "a.txt")
    before = snapshot(home)
    (tmp_path / "scratch").mkdir()
    copy = Copy(tmp_path / "scratch", Progress())
    for folder in (tree, project / ".git"):
        copy.take(folder)
    there = copy.path(tree)
    for _ in range(2):
        with copy.fresh({tree / ".claude/settings.json": b"arm"}):
            assert [(there / name).read_text() for name in ("a.txt", ".claude/other")] == ["a", "kept"]
            assert (there / ".claude/settings.json").read_text() == "arm"
            (there / "link.txt").write_text("changed")
            git(there, "commit", "-qam", "Second")
    assert snapshot(home) == before
    assert copy.outside == {home / "dotfiles/claude"}
    assert not there.exists()
