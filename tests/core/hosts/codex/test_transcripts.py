import json

import pytest

from tare.core.history.history import History
from tare.core.hosts.codex.launch import reply
from tare.core.model.activity import Origin
from tests.support.codex import configure, role
from tests.support.files import lay_out
from tests.support.mcp_server import mock_entry
from tests.support.recording import bench_for, converse, install, item_of, skill, traces_in

USAGE = {
    "input_tokens": 1000,
    "input_tokens_details": {"cached_tokens": 400},
    "output_tokens": 20,
    "total_tokens": 1020,
}


@pytest.mark.real_host
def test_a_real_conversation_with_a_subagent(home, project, machine, monkeypatch):
    install("codex")
    monkeypatch.setattr("tare.core.hosts.codex.launch.PROMPT", "Use $typed here")
    configure(home, project, mcp_servers={"my-docs": mock_entry(tools=["find-it"])})
    files = {f"skills/{name}/SKILL.md": skill(name) for name in ("read", "typed", "idle")}
    lay_out(home / ".codex", files | {"agents/reviewer.toml": role("reviewer", "Reviews.")})
    read = json.dumps({"cmd": f"cat {home}/.codex/skills/read/SKILL.md"})
    script = f"await tools.mcp__my_docs__find_it({{}}).catch(text); await tools.exec_command({read})"
    task = json.dumps({"agent_type": "reviewer", "task_name": "check", "message": "Go."})
    steps = [
        {"type": "custom_tool_call", "name": "exec", "input": script},
        {"type": "function_call", "namespace": "collaboration", "name": "spawn_agent", "arguments": task},
        {"type": "function_call", "namespace": "collaboration", "name": "wait_agent", "arguments": "{}"},
    ]
    text = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}

    def answer(number, body):
        is_main = json.loads(body["client_metadata"]["x-codex-turn-metadata"])["agent_name"] == "/root"
        return reply(
            f"resp_{number}", steps.pop(0) | {"call_id": f"call_{number}"} if is_main and steps else text, USAGE
        )

    bench = bench_for("codex", project, probe=True)
    calls = len(converse(bench, answer))
    threads, traces = traces_in("codex")
    assert {(thread.origin, thread.project) for thread in threads} == {
        (Origin.HEADLESS, str(project)),
        (Origin.SUBAGENT, str(project)),
    }
    assert len({thread.conversation for thread in threads}) == 1
    used = ["skill:user:read", "skill:user:typed", "agent:user:reviewer", "mcp_tool:user:my-docs:find-it"]
    for item_id in (*used, "tool:builtin:shell", "tool:builtin:subagents"):
        assert traces & set(item_of(bench, item_id).traces), (item_id, traces)
    assert not traces & set(item_of(bench, "skill:user:idle").traces)
    totals = History.load(machine, "codex").totals
    assert (totals.prompts, totals.calls) == (1, calls)
    assert (totals.input, totals.cache_read, totals.output) == (600 * calls, 400 * calls, 20 * calls)


def test_an_older_version_counts_each_call_once(home, machine):
    def count(total):
        usage = {"input_tokens": 100, "cached_input_tokens": 30, "output_tokens": 5}
        return "event_msg", {
            "type": "token_count",
            "info": {"last_token_usage": usage, "total_token_usage": {"total_tokens": total}},
        }

    rows = [
        ("session_meta", {"id": "old", "cwd": "/shop", "source": "cli"}),
        ("turn_context", {"model": "gpt-5.5"}),
        ("event_msg", {"type": "user_message", "message": "hi"}),
        ("event_msg", {"type": "token_count", "info": None}),
        *map(count, (105, 105, 210)),
        ("compacted", {"message": ""}),
    ]
    lines = [
        json.dumps({"timestamp": f"2026-03-01T10:00:0{n}Z", "type": kind, "payload": row})
        for n, (kind, row) in enumerate(rows)
    ]
    lay_out(home, {".codex/archived_sessions/rollout-old.jsonl": "\n".join(lines) + '\n{"timestamp": "2026-'})
    history = History.load(machine, "codex")
    assert (history.totals.prompts, history.totals.calls, history.totals.input) == (1, 2, 140)
    assert list(history.by_model()) == ["gpt-5.5"] and len(traces_in("codex")[0][0].compactions) == 1
