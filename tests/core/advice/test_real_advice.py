"""The safe advice and a profile, judged by the real Claude Code's request."""

import shutil

import pytest

from tests.support import claude, npm
from tests.support.claude_setups import plugin_files
from tests.support.cli import tare
from tests.support.files import lay_out
from tests.support.habits import backdate, work_for_a_month
from tests.support.setups import skill

USED = [
    ("Skill", {"skill": "test-driven-development"}),
    ("Skill", {"skill": "review:diff"}),
    ("Agent", {"subagent_type": "Explore"}),
    "mcp__filesystem__read_text_file",
    "AskUserQuestion",
    "WebFetch",
]


@pytest.mark.real_host
def test_safe_advice_cuts_over_27_percent_keeps_what_is_used_and_the_profile_brings_it_all_back(home, project, shared):
    shutil.copytree(shared / "samples/skills", home / ".claude/skills", copy_function=shutil.copyfile)
    plugins = {
        "review": {"skills/diff/SKILL.md": skill("diff")},
        "design": {"skills/palette/SKILL.md": skill("palette")},
    }
    files = plugin_files(home / ".claude", plugins) | {
        ".claude/settings.json": {"enabledPlugins": {f"{name}@market": True for name in plugins}},
        ".claude.json": {"mcpServers": npm.mcp_servers(project)},
        ".claude/CLAUDE.md": (shared / "samples/cursor-rules/go.mdc").read_text(),
    }
    for (install,) in files[home / ".claude/plugins/installed_plugins.json"]["plugins"].values():
        install["installedAt"] = "2020-01-01T00:00:00Z"
    lay_out(home, files)
    backdate(home)
    work_for_a_month(home, project, USED, typed=["brainstorming"])
    where = ["--project", project, "--mode", "headless"]
    assert tare("scan", "--probe", "--json", *where).json["problems"] == []
    tare("profile", "save", "full", *where)

    def request():
        return claude.capture(home, project, flags=["--no-session-persistence"])

    full = request()
    shutil.copystat(home / ".claude/CLAUDE.md", home / ".claude.json")  # The run has rewritten it.
    assert tare("advise", "--apply", *where).code == 0
    lean = request()

    cut = 1 - claude.chars(lean) / claude.chars(full)
    print(f"safe advice: {claude.chars(full):,} -> {claude.chars(lean):,} characters ({cut:.1%})")
    assert cut > 0.27
    sent = "\n".join(claude.pieces(lean).values())
    for name in (
        "- test-driven-development",
        "- review:diff",
        "- Explore",
        "mcp__filesystem__read_text_file",
        "WebFetch",
    ):
        assert name in sent
    assert "mcp__playwright" not in sent and "design:palette" not in sent
    typed = claude.converse(home, project, prompt="/brainstorming")[0]
    assert "skills/brainstorming" in str(typed[0]["messages"])

    assert tare("profile", "apply", "full", *where).code == 0
    assert claude.pieces(request()) == claude.pieces(full)
