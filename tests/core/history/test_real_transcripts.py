"""Transcripts that the real Claude Code wrote, against a recorder that scripts tool calls and a compaction."""

import pytest

from tare.core.history import trends
from tare.core.history.evidence import Evidence
from tare.core.history.history import History
from tare.core.history.replay import HEADROOM
from tare.core.model.activity import Origin
from tare.core.model.items import Item, Kind, Scope
from tare.core.probe.messages import Reply
from tests.support import claude, npm
from tests.support.files import lay_out

pytestmark = pytest.mark.real_host

WINDOW = 150_000


def usage(read, write=1_000):
    lifetimes = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": write}
    cache = {"cache_read_input_tokens": read, "cache_creation_input_tokens": write, "cache_creation": lifetimes}
    return {"input_tokens": 2, "output_tokens": 50, **cache}


def uses(history, trace):
    return Evidence(history).of(Item(id="x", kind=Kind.SKILL, name="x", scope=Scope.USER, traces=(trace,))).uses


@pytest.mark.parametrize("version", claude.VERSIONS)
def test_tools_a_subagent_and_a_compaction(machine, home, project, version):
    skill = "---\ndescription: Invented.\n---\nSay hello.\n"
    lay_out(home, {".claude/skills/greet/SKILL.md": skill, ".claude/skills/wave/SKILL.md": skill})
    lay_out(home, {".claude/settings.json": {"autoCompactWindow": WINDOW, "permissions": {"allow": ["Skill"]}}})
    lay_out(home, {".claude.json": {"mcpServers": {"every.thing": npm.mcp_servers(project)["everything"]}}})
    lay_out(project, {"a.txt": "a", "b.txt": "b"})
    reads = [("Read", {"file_path": str(project / name)}) for name in ("a.txt", "b.txt")]
    task = {"subagent_type": "Explore", "description": "Look", "prompt": "Look.", "run_in_background": False}
    trigger = WINDOW - HEADROOM
    replies = [
        Reply(tool_calls=reads, usage=usage(0, 20_000)),
        Reply(tool_calls=[("Skill", {"skill": "greet"})], usage=usage(20_000)),
        Reply(tool_calls=[("Agent", task)], usage=usage(21_000)),
        Reply("The subagent's answer.", usage=usage(0, 7_000)),
        Reply(tool_calls=reads[:1], usage=usage(trigger - 3_000)),
        Reply(tool_calls=reads[1:], usage=usage(trigger)),
        Reply("<summary>Invented.</summary>", usage=usage(trigger + 1_000)),
        Reply("Done.", usage=usage(20_000, 3_000)),
    ]
    turns, _ = claude.converse(home, project, replies, "/wave", version=version, model="claude-opus-4-7")
    assert len(turns) == len(replies)

    history = History.load(machine, "claude-code")
    recorded = [reply.usage for reply in replies[:6] + replies[7:]]  # The call for the summary is in no transcript.
    totals = history.totals
    assert (totals.prompts, totals.calls, totals.output, history.skipped_rows) == (1, 7, 350, 0)
    assert totals.cache_read == sum(each["cache_read_input_tokens"] for each in recorded)
    assert totals.write_1h == sum(each["cache_creation_input_tokens"] for each in recorded)
    assert history.narrow(origins=[Origin.SUBAGENT]).totals.cache_write == 7_000
    [conversation] = history.conversations
    assert (conversation.origin, conversation.project, conversation.subagents) == (Origin.HEADLESS, project, 1)
    traces = (
        "tool:Read",
        f"read:{project / 'a.txt'}",
        "skill:greet",
        "slash:wave",
        "agent:Explore",
        "offered:mcp__every_thing__",
    )
    assert [uses(history, trace) for trace in traces] == [4, 2, 1, 1, 1, 1]
    # It was not compacted 2,000 tokens below the trigger that the replay assumes, and was 1,000 above.
    assert [point.compacted for point in trends.curve(history, conversation.id)] == [False] * 4 + [True, False]
