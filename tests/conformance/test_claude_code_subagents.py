"""Subagents of generated setups against the real Claude Code. Of `--setups N`, every third is taken."""

from statistics import median

import pytest

from tare.core.hosts.claude_code import launch
from tare.core.model.machine import Mode
from tare.core.probe.messages import Reply
from tests.support import claude
from tests.support.claude import VERSIONS
from tests.support.claude_checks import Pair, size
from tests.support.claude_home import USER, ClaudeHome, agent, skill
from tests.support.claude_setups import plugin_files
from tests.support.claude_subagents import check_generated, compare
from tests.support.files import git

pytestmark = pytest.mark.real_host


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(0, metafunc.config.getoption("setups"), 3))


def misses(found):
    errors = {name: abs(ours[1] / theirs[1] - 1) for name, (ours, theirs) in found.items()}
    worst = max(errors, key=errors.get)
    print(f"{len(errors)} requests, median {median(errors.values()):.3%} off, at worst {errors[worst]:.3%}: {worst}")
    return {name: both for name, both in found.items() if both[0][0] != both[1][0] or errors[name] > 0.01}


def test_every_subagent_before_and_after_a_plan(home, seed):
    """The seeds take turns at the current version's two modes and the older version."""
    version, mode = ((0, Mode.HEADLESS), (0, Mode.INTERACTIVE), (1, Mode.HEADLESS))[seed // 3 % 3]
    found = check_generated(seed, home, VERSIONS[version], mode)
    assert misses(found) == {}


def test_rarer_headers_and_a_plugins_subagent(setup):
    headers = {
        "plans": "permissionMode: plan\n",
        "isolated": "isolation: worktree\n",
        "toolless": "tools: []\n",
        "web": "tools: WebFetch\nomitClaudeMd: True\n",
        "searches": "tools: Read, Grep, Bash\ndisallowedTools: Bash\n",
        "long": "model: sonnet[1m]\n",
        "twice": "tools: Read\nskills: own, kit:shared, own, absent\n",
    }
    variables = "${CLAUDE_PROJECT_DIR} ${CLAUDE_SESSION_ID} ${CLAUDE_PLUGIN_ROOT} ${CLAUDE_SKILL_DIR} $ARGUMENTS\n" * 9
    fields = "name: helper\ntools: Read\nskills: shared\nmemory: user\nmodel: haiku\n"
    plugin = {"skills/shared/SKILL.md": skill("Shared.", body=variables)}
    plugin["agents/helper.md"] = skill("Helps.", fields, "${CLAUDE_PLUGIN_ROOT}\n" * 9)
    ClaudeHome(setup).write(
        {f"~/.claude/agents/{name}.md": agent(name, header) for name, header in headers.items()}
        | {"~/.claude/CLAUDE.md": "Be brief. " * 90, "~/.claude/skills/own/SKILL.md": skill("Own.", body=variables)}
        | {USER: {"enabledPlugins": {"kit@market": True}, "env": {"ENABLE_TOOL_SEARCH": "false"}}}
        | plugin_files(setup.machine.home / ".claude", {"kit": plugin})
    )
    git(setup.project, "commit", "--allow-empty", "-qm", "One")
    found = compare(Pair(setup.machine.home, setup.project))
    assert {*headers, "kit:helper"} <= found.keys()
    assert misses(found) == {}


def test_the_conversations_record_is_not_applied_to_a_subagent(setup):
    pair = Pair(setup.machine.home, setup.project)
    before = pair.bench.baseline_of_agent("general-purpose")
    claude.converse(setup.machine.home, setup.project, [Reply(usage={"input_tokens": 30_000})])
    pair.bench.refresh()
    after = pair.bench.baseline_of_agent("general-purpose")
    assert pair.bench.baseline.record and after.record is None
    assert after.items == before.items


def test_a_subagent_in_auto_mode(setup, monkeypatch):
    """A skill that forks starts it with no tool call, and so with no check."""
    files = {"~/.claude/agents/a.md": agent("a"), USER: {"permissions": {"deny": ["Read(x)"]}}}
    ClaudeHome(setup).write(files | {"~/.claude/skills/go/SKILL.md": skill("Go.", "context: fork\nagent: a\n")})
    monkeypatch.setattr(launch, "PROMPT", "/go")
    pair = Pair(setup.machine.home, setup.project, mode=Mode.INTERACTIVE)
    pieces = claude.pieces(claude.capture(setup.machine.home, setup.project, mode=Mode.INTERACTIVE))
    assert "frame:permission-rules" in pieces and "frame:agent-list" not in pieces
    assert pair.bench.baseline_of_agent("a").total_chars == pytest.approx(size(pieces), rel=0.01)
