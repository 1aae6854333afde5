"""Which settings files the real Claude Code ignores, and which values it drops alone."""

import pytest

from tare.core.hosts.claude_code import settings_shapes
from tare.core.hosts.kit.untyped import dig
from tare.core.model.intents import State
from tests.support import claude
from tests.support.claude_checks import Pair, size
from tests.support.claude_home import LOCAL, ClaudeHome, skill
from tests.support.claude_settings import compare, settings_reader

pytestmark = pytest.mark.real_host

RUN = {"type": "command", "command": "x"}
MATCHER = {"matcher": "Bash", "hooks": [RUN]}
# What people write, and the generator hardly would.
CASES = [
    {"PreToolUse": [MATCHER]},
    {"PreToolUse": []},
    {"SessionStart": [MATCHER]},
    {"Hooks": {"PreToolUse": [MATCHER]}},
    {"Hooks": {"Stop": [MATCHER]}},
    {"myHooks": [MATCHER]},
    {"hooks": [MATCHER]},
    {"hooks": MATCHER},
    {"hooks": {"hooks": {"PreToolUse": [MATCHER]}}},
    {"hooks": {"PreToolUse": MATCHER}},
    {"hooks": {"PreToolUse": [RUN]}},
    {"hooks": {"Stop": [MATCHER], "SessionStart": [RUN, {"hooks": [{"command": "x"}, RUN]}]}},
    {"env": {"PreToolUse": "x"}},
    {"permissions": {"defaultMode": "manual"}},
    {"permissions": {"deny": [3, "Edit"]}},
    {"deniedMcpServers": [{"serverName": "a", "serverUrl": "b"}, {}, "c", {"serverName": "plugin:a:b"}]},
    {"allowedMcpServers": [{"serverName": "plugin:a:b"}, {"serverCommand": []}, {"serverName": "a"}]},
    {"disabledMcpjsonServers": "a"},
    {"disabledMcpjsonServers": "a, b"},
    {"autoCompactWindow": 5, "effortLevel": "max", "promptCacheTtl": "2h"},
    {"skillOverrides": {"a": False}},
    {"enabledPlugins": {"a@b": "true"}},
    {"awaySummaryEnabled": "no"},
    {"quietHours": {"start": "10pm"}},
    {"model": None},
]
READ_BY_TARE = ("hooks.SessionStart", "permissions.deny", "deniedMcpServers", "allowedMcpServers")
READ_BY_TARE += ("disabledMcpjsonServers", "autoCompactWindow", "effortLevel")


@pytest.mark.parametrize("version", claude.VERSIONS)
def test_generated_files_are_void_for_both_or_for_neither(version):
    found = compare(version, range(300))
    assert 60 < found.void < 240
    assert (found.false_alarms, found.misnamed) == ([], [])
    # The finer rules for a marketplace's name and package are not followed.
    assert [errors for _, errors, _ in found.missed if not all("Marketplaces." in path for path in errors)] == []


@pytest.mark.parametrize("version", claude.VERSIONS)
def test_common_mistakes_are_read_as_the_host_reads_them(version):
    def kept(values):
        return None if values is None else [dig(values, *place.split(".")) for place in READ_BY_TARE]

    wrong = []
    with settings_reader(version) as ask:
        for values in CASES:
            own = settings_shapes.read(values, version != claude.VERSIONS[0])
            if kept(None if own.faults else own.values) != kept(real := ask(values).values):
                wrong.append((values, real, own))
    assert wrong == []


@pytest.mark.parametrize(
    ("void", "sound"),
    [
        ({"statusLine": {"command": "echo hi"}}, {"statusLine": {"type": "command", "command": "echo hi"}}),
        ({"attribution": {"commit": False}}, {"attribution": {"commit": ""}, "effortLevel": 7}),
    ],
)
def test_a_switch_is_refused_where_it_would_save_nothing(setup, home, project, void, sound):
    user = ClaudeHome(setup)
    user.write(
        {"~/.claude/skills/pdf/SKILL.md": skill("Reads PDFs."), LOCAL: {**void, "skillOverrides": {"pdf": "off"}}}
    )
    pair = Pair(home, project)
    assert "skill:pdf" in pair.request()
    assert pair.bench.baseline.by_id["skill:user:pdf"].state is State.ON
    assert next(iter(void)) in user.refusal("skill:user:pdf")

    user.write({LOCAL: sound})
    pair.bench.refresh()
    before = pair.request()
    pair.bench.switch(["skill:user:pdf"], State.OFF)
    promised = pair.bench.plan.before.total_chars - pair.bench.plan.after.total_chars
    pair.bench.apply()
    assert size(before) - size(pair.request()) == promised > 0
