import json

import pytest

from tare.core.history.evidence import Evidence
from tare.core.history.history import History
from tare.core.hosts.codex.launch import reply
from tare.core.model.activity import Origin
from tare.core.model.items import Item, Kind, Scope
from tests.support.codex import configure, role
from tests.support.files import lay_out
from tests.support.mcp_server import mock_entry
from tests.support.recording import bench_for, converse, install, item_of, skill, traces_in
from tests.support.rollouts import Rollout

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
    assert {thread.agent_type for thread in threads} == {"", "reviewer"}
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


def counts(machine):
    history = History.load(machine, "codex")
    assert not history.unread
    return history.totals.prompts, history.totals.calls, history.totals.input


@pytest.mark.parametrize("shows_parent", [True, False])
def test_a_fork_counts_only_its_own_turns(home, machine, shows_parent):
    parent = Rollout(home, "parent").turn(100).turn(200).save()
    fork = parent.fork("fork", shows_parent).wait(30)
    fork.prompt().count_again().wait(5).call(400).save()
    assert counts(machine) == (3, 3, 700)
    assert [day.calls for day in History.load(machine, "codex").by_day().values()] == [2, 1]
    fork.fork("second").wait(30).turn(800).save()
    Rollout(home, "unrelated").turn(100).turn(200).save()
    assert counts(machine) == (6, 6, 1800)


def test_a_fork_that_is_given_its_prompt_at_once(home, machine):
    parent = Rollout(home, "parent").turn(100).save()
    parent.fork("fork").prompt().wait(5).call(400).save()
    parent.fork("idle").save()
    assert counts(machine) == (2, 2, 500)


def test_turn_ids_tell_a_slow_copy_from_a_quick_answer(home, machine):
    def made(moment):
        return f"{moment:08x}-0000-7000-8000-000000000000"

    parent = Rollout(home, made(1)).turn(100, turn_id=made(2)).turn(200, turn_id=made(3)).save()
    fork = parent.fork(made(4), seconds_a_row=2)
    fork.row("event_msg", type="task_started", turn_id=made(5)).prompt().call(400).save()
    assert counts(machine) == (3, 3, 700)


def test_an_index_that_counted_the_copies_loses_them(home, machine):
    fork = Rollout(home, "parent").turn(100).turn(200).save().fork("fork", shows_parent=False).wait(30).turn(400)
    fork.rows[0]["payload"]["forked_from_id"] = None
    fork.save()
    assert counts(machine)[1:] == (5, 1000)
    fork.rows[0]["payload"]["forked_from_id"] = "parent"
    fork.save()
    assert counts(machine) == (3, 3, 700)


def test_compressed_rollouts_are_read_once(home, machine):
    old, both = Rollout(home, "old").turn(100).save(), Rollout(home, "both").turn(200).save().compress()
    assert counts(machine) == (2, 2, 300)
    old.compress().path.unlink()
    Rollout(home, "never-plain").turn(400).save().compress().path.unlink()
    both.turn(800).save()
    assert counts(machine) == (4, 4, 1500)


@pytest.mark.parametrize("name", ["cut.jsonl.zst", "plain.jsonl.zst", "first-format.jsonl"])
def test_a_rollout_that_cannot_be_read_is_named(home, machine, name):
    whole = Rollout(home, "whole").turn(100).save().compress()
    content = whole.path.with_suffix(".jsonl.zst").read_bytes()[:-9] if "cut" in name else b'{"id": "x"}\n'
    whole.path.with_name(f"rollout-{name}").write_bytes(content)
    history = History.load(machine, "codex")
    assert (history.totals.calls, history.unread) == (1, 1) and name in history.problems[0]


def test_a_server_is_in_use_however_its_call_is_spelled(home, machine):
    rollout = (
        Rollout(home, "a").prompt().tool("mcp__my_docs__find_it").tool("old__ask").tool("get", namespace="mcp__db")
    )
    rollout.row(
        "event_msg", type="mcp_tool_call_end", call_id=rollout.call_id, invocation={"server": "db", "tool": "get"}
    )
    rollout.call(100).save()
    evidence = Evidence(History.load(machine, "codex"))
    for trace in ("tool:mcp__my-docs__find-it", "tool:mcp__old__*", "tool:mcp__db__get"):
        assert evidence.of(Item(id="x", kind=Kind.MCP_TOOL, name="x", scope=Scope.USER, traces=(trace,))).uses == 1
