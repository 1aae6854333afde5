"""Skills, commands, subagents and plugins."""

import time

import pytest

from tare.core.model.intents import Reach, State, Switch
from tare.core.model.items import Kind, Trait
from tests.support.claude_home import LOCAL, SHARED, USER, agent, skill
from tests.support.claude_setups import plugin_files

PDF = "~/.claude/skills/pdf/SKILL.md"
HOOKS = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "KEY=hunter2 ./start.sh"}]}]}}


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (skill("Reads.", "name: docs\nwhen_to_use: Often.\n"), "- pdf (docs): Reads. - Often.\n"),
        (skill("Reads.", "name: A Title\n"), "- pdf: Reads.\n"),
        ("\ufeff" + skill("Use for [ref: X]").replace("\n", "\r\n"), "- pdf: Use for [ref: X]\n"),
        (skill("|\n  One\n  <two>"), "- pdf: One &lt;two&gt;\n"),
        (skill("'Reads.' # why", "argument-hint: [a] [b]\n"), "- pdf: Reads.\n"),
        ("# Heading\nMore.", "- pdf: Heading\n"),
        (skill("x" * 2000), f"- pdf: {'x' * 1535}…\n"),
        (skill("Reads.", 'disable-model-invocation: "true"\n'), ""),
        (skill("Reads.", "paths: src/**\n"), ""),
    ],
)
def test_a_skills_line(user, text, line):
    assert user.write({PDF: text}).scan().by_id["skill:user:pdf"].text == line


def test_a_longer_body_changes_nothing(user):
    short, long = (user.write({PDF: skill("x" * 25, body="word " * n)}).scan() for n in (1, 800))
    assert short.total_tokens == long.total_tokens
    assert long.by_id["skill:user:pdf"].on_demand_tokens > 700


def test_one_real_folder_is_one_skill_and_a_users_hides_a_projects(user):
    user.write(
        {PDF: skill("Mine."), ".claude/skills/pdf/SKILL.md": skill("Theirs."), ".claude/commands/git/pr.md": "PR"}
    )
    user.write({".claude/skills/s/SKILL.md": skill("S."), ".claude/skills/group/deep/SKILL.md": skill("Deep.")})
    user.link(".agents/skills/s", ".claude/skills/s")
    user.link(".claude/skills/t", ".claude/skills/s")
    assert list(user.sent(Kind.SKILL, Kind.COMMAND)) == ["skill:user:pdf", "skill:project:s", "command:project:git:pr"]


def test_a_skill_that_is_not_listed_hides_no_other(user):
    user.write({PDF: skill("Mine.", "disable-model-invocation: true\n"), ".claude/skills/pdf/SKILL.md": skill("Ours.")})
    assert list(user.sent(Kind.SKILL)) == ["skill:project:pdf"]


def test_a_full_list_favours_the_used_and_hands_freed_room_on(user):
    user.write({f"~/.claude/skills/s{n:02}/SKILL.md": skill("word " * 200) for n in range(40)})
    user.write({"~/.claude.json": {"skillUsage": {"s39": {"usageCount": 1, "lastUsedAt": time.time() * 1000}}}})
    plan = user.plan("skill:user:s00")
    before, after = (
        [i.name for i in b.items if Trait.CROWDED_OUT in i.traits and not i.fixed] for b in (plan.before, plan.after)
    )
    assert before[-1] == "s38"
    assert after == before[1:]
    assert plan.before.total_chars - plan.after.total_chars == len("- s00\n")


def test_a_skill_can_be_kept_for_calling_by_name(user):
    user.write({PDF: skill("Reads.")}).apply(Switch("skill:user:pdf", State.MANUAL), Reach.USER)
    assert user.read(USER) == {"skillOverrides": {"pdf": "user-invocable-only"}}
    assert user.scan().by_id["skill:user:pdf"].state is State.MANUAL


def test_a_project_can_switch_on_a_skill_that_the_user_has_off(user):
    user.write({PDF: skill("Reads."), USER: {"skillOverrides": {"pdf": "off"}}})
    user.apply(Switch("skill:user:pdf", State.ON))
    assert (user.read(USER), user.read(LOCAL)) == tuple({"skillOverrides": {"pdf": value}} for value in ("off", "on"))


def test_a_write_keeps_the_bom_the_line_ends_and_another_programs_keys(user):
    bench = user.write({PDF: skill("Reads."), LOCAL: "{}"}).bench()
    bench.switch(["skill:user:pdf"], State.OFF)
    theirs = '\ufeff{\r\n\t"zeta": 1.0,\r\n\t"skillOverrides": {\r\n\t\t"pdf": "on"\r\n\t},\r\n\t"hooks": {}\r\n}'
    user.write({LOCAL: theirs})
    bench.apply()
    assert user.path(LOCAL).read_bytes() == theirs.replace('"on"', '"off"').encode()


def test_linked_settings_are_written_through_the_link(user):
    user.write({PDF: skill("Reads."), "~/dotfiles/claude.json": {}}).link(USER, "~/dotfiles/claude.json")
    user.apply("skill:user:pdf", Reach.USER)
    assert user.path(USER).is_symlink()
    assert user.read("~/dotfiles/claude.json") == {"skillOverrides": {"pdf": "off"}}


def test_denying_a_skill_leaves_its_line(user):
    baseline = user.write({PDF: skill("Reads."), USER: {"permissions": {"deny": ["Skill(pdf)"]}}}).scan()
    assert baseline.by_id["skill:user:pdf"].enabled
    user.apply(baseline.problems[0].fix)
    assert (user.sent(Kind.SKILL), user.scan().problems) == ({}, ())


@pytest.mark.parametrize(
    ("extra", "tools"),
    [
        ("", "All tools"),
        ("tools: Read Grep,Bash(git add:*)\n", "Read, Grep, Bash(git add:*)"),
        ("disallowedTools: Bash\n", "All tools except Bash"),
        ("tools: [Read, Bash]\ndisallowedTools: Bash\n", "Read"),
        ("tools: Read\nmemory: user\n", "Read, Write, Edit"),
    ],
)
def test_a_subagents_line_and_a_projects_hides_a_users(user, extra, tools):
    user.write({".claude/agents/team/x.md": agent("a", extra), "~/.claude/agents/a.md": agent("a")})
    assert user.sent(Kind.AGENT) == {"agent:project:a": f"- a: Helps. (Tools: {tools})\n"}


def test_a_subagent_without_a_name_is_a_problem_but_a_readme_is_not(user):
    user.write({".claude/agents/x.md": skill("Helps."), ".claude/agents/README.md": "About."})
    assert [problem.path.name for problem in user.scan().problems] == ["x.md"]


def test_removing_a_deny_entry_is_guarded_and_never_wider_than_the_item(user):
    user.write({USER: {"permissions": {"deny": ["WebFetch", "Cron*"]}}})
    assert "--scope user" in user.refusal("tool:builtin:WebFetch", State.ON)
    assert "wider entry 'Cron*'" in user.refusal("tool:builtin:CronList", State.ON, Reach.USER)
    assert user.apply(Switch("tool:builtin:WebFetch", State.ON), Reach.USER).guards == ("WebFetch",)
    assert user.read(USER) == {"permissions": {"deny": ["Cron*"]}}


@pytest.fixture
def plugged(user, home):
    parts = {"skills/s/SKILL.md": skill("New."), "agents/a.md": agent("a"), "hooks/hooks.json": HOOKS}
    user.write(plugin_files(home / ".claude", {"kit": parts}))
    return user.write({USER: {"enabledPlugins": {"kit@market": True}}})


def test_only_the_installed_copy_of_an_enabled_plugin_counts(plugged):
    assert list(plugged.sent(Kind.SKILL, Kind.AGENT)) == ["skill:plugin:kit:s", "agent:plugin:kit:a"]
    assert Trait.HAS_HOOKS in plugged.scan().by_id["plugin:user:kit@market"].traits
    assert "has hooks" in " ".join(plugged.apply("plugin:user:kit@market").cautions)
    assert plugged.sent(Kind.SKILL, Kind.AGENT) == {}


def test_an_override_does_not_reach_a_plugins_skill(plugged):
    baseline = plugged.write({LOCAL: {"skillOverrides": {"kit:s": "off"}}}).scan()
    item = baseline.by_id["skill:plugin:kit:s"]
    assert (item.enabled, item.switchable) == (True, True)
    assert [problem.fix.item_id for problem in baseline.problems] == [item.id]


def test_off_everywhere_also_beats_this_projects_shared_settings(plugged):
    plugged.write({SHARED: {"enabledPlugins": {"kit@market": True}}}).apply("plugin:user:kit@market", Reach.USER)
    assert [plugged.read(name)["enabledPlugins"]["kit@market"] for name in (USER, SHARED, LOCAL)] == [
        False,
        True,
        False,
    ]


def test_a_plugin_that_its_marketplace_dropped_is_not_sent(plugged):
    plugged.write({"~/.claude/plugins/marketplaces/market/.claude-plugin/marketplace.json": {"plugins": []}})
    assert plugged.sent(Kind.SKILL) == {}
    assert "no longer lists it" in plugged.scan().problems[0].message


@pytest.mark.parametrize(
    ("name", "content", "marked"),
    [
        ("README.md", "About.", []),
        (".lsp.json", {}, ["kit@market"]),
        ("bin/run", "", ["kit@market"]),
        (".claude-plugin/plugin.json", {"name": "kit", "lspServers": {"go": {}}}, ["kit@market"]),
        (None, {"agent": "kit:a"}, ["kit@market", "kit:a"]),
    ],
)
def test_what_works_without_leaving_a_trace_is_marked(plugged, name, content, marked):
    plugged.write({f"~/.claude/plugins/cache/market/kit/1.1/{name}" if name else LOCAL: content})
    assert [item.name for item in plugged.scan().items if Trait.WORKS_UNSEEN in item.traits] == marked


def test_hooks_are_locked_of_unknown_size_and_show_no_secret(plugged):
    baseline = plugged.write({LOCAL: {"hooks": {"Stop": HOOKS["hooks"]["SessionStart"]}}}).scan()
    hooks = [item for item in baseline.items if item.kind is Kind.HOOK]
    assert [(hook.name, hook.tokens, hook.switchable) for hook in hooks] == [
        ("Stop (start.sh)", 0, False),
        ("SessionStart (start.sh)", None, False),
    ]
    assert "hunter2" not in repr(baseline)
