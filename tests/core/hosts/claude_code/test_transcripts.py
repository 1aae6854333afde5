"""Each call counts once, and each use is found, however the rows lie."""

import json

import pytest

from tare.core.history.evidence import Evidence, Verdict
from tare.core.history.history import History
from tare.core.model import limits
from tare.core.model.activity import Origin
from tare.core.model.items import Item, Kind, Scope
from tests.support.transcripts import Session


@pytest.fixture
def session(home):
    return Session(home, home / "shop")


@pytest.fixture
def load(machine):
    return lambda: History.load(machine, "claude-code")


def uses(history, *traces):
    return Evidence(history).of(Item(id="x", kind=Kind.SKILL, name="x", scope=Scope.USER, traces=traces))


@pytest.mark.parametrize("outputs", [(3, 100), (100, 3)])
@pytest.mark.parametrize("two_files", [False, True])
def test_rows_of_one_call_count_once_with_every_tool(home, session, load, outputs, two_files):
    other = Session(home, session.project) if two_files else session
    session.call(input=7, output=outputs[0], id="m", tools=["Grep"]).save()
    other.call(input=7, output=outputs[1], id="m", tools=["Edit"]).save()
    history = load()
    assert (history.totals.calls, history.totals.input, history.totals.output) == (1, 7, 100)
    assert uses(history, "tool:Grep").uses == uses(history, "tool:Edit").uses == 1


@pytest.mark.parametrize("request_id", [None, ""])
def test_without_a_request_id_the_input_tells_calls_apart(session, load, request_id):
    session.call(input=7, read=50, output=3, id="m", request=request_id).wait(seconds=4)
    session.call(input=7, read=50, output=100, id="m", request=request_id).save()
    assert (load().totals.calls, load().totals.output) == (1, 100)
    session.call(input=9, read=60, output=5, id="m", request=request_id).save()
    assert (load().totals.calls, load().totals.output) == (2, 105)


@pytest.mark.parametrize("subagent_first", [False, True])
def test_a_subagents_copy_of_its_parents_call_is_the_parents(session, load, subagent_first):
    copy = session.subagent("a").call(read=50_000, output=900, id="m", request="other")
    session.call(read=20, output=10, id="m")
    for each in (copy, session) if subagent_first else (session, copy):
        each.save()
        history = load()
    assert (history.totals.calls, history.totals.cache_read, history.totals.output) == (1, 20, 10)
    assert history.narrow(origins=[Origin.INTERACTIVE]).totals.calls == 1


def test_subagents_belong_to_their_conversation(session, load):
    session.prompt().call(input=100).save()
    for name in "ab":
        subagent = session.subagent(name)
        subagent.common["cwd"] += "/src"
        subagent.prompt().call(input=10, model="claude-haiku-4-5").save()
    [conversation] = load().conversations
    assert (conversation.totals.input, conversation.totals.prompts, conversation.totals.calls) == (120, 1, 3)
    assert (conversation.turns, conversation.subagents, conversation.peak) == (1, 2, 100)
    assert conversation.models == ("claude-opus-4-5-20251101", "claude-haiku-4-5")
    assert list(load().by_project()) == [session.project]


def test_a_resumed_conversation_repeats_nothing(home, session, load):
    session.prompt().call(input=5, tools=["Bash"]).save()
    resumed = Session(home, session.project, session.at)
    resumed.rows = [{**row, "sessionId": resumed.name} for row in session.rows]
    resumed.prompt().call(input=6).save()
    history = load()
    assert (history.totals.prompts, history.totals.input, uses(history, "tool:Bash").uses) == (2, 11, 1)


def test_every_whole_row_counts_and_the_others_are_shown(session, load):
    session.prompt("cut in a pair: \ud83d").call(input=1).call(input=2).call(input=4).save()
    prompt, first, second, third = (json.dumps(row).encode() for row in session.rows)
    assert b'"type": "user"' in prompt
    lines = [b"\xef\xbb\xbf" + prompt, first, b"not json", b"", b"[1]", b'{"type":"novel"}', second, third[:40]]
    session.path.write_bytes(b"\r\n".join(lines))
    history = load()
    assert (history.totals.prompts, history.totals.input, history.skipped_rows) == (1, 3, 3)
    assert "3 rows were cut off or not understood, and skipped." in history.caveats
    with session.path.open("ab") as file:
        file.write(third[40:])
    assert (load().totals.input, load().skipped_rows) == (7, 2)
    with session.path.open("ab") as file:
        file.write(b"\n")
    assert (load().totals.input, load().skipped_rows) == (7, 2)


@pytest.mark.parametrize("wrong", ["many", -5, 10**30, [1], 1.5])
def test_a_row_with_an_impossible_count_is_skipped(session, load, wrong):
    session.call(input=wrong).call(input=3).save()
    assert (load().totals.input, load().skipped_rows) == (3, 1)


def test_a_line_too_long_to_hold_is_skipped(session, load, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**19)
    session.call(input=1).prompt("x" * 2**21).call(input=2).save()
    assert (load().totals.input, load().skipped_rows) == (3, 1)


def test_only_what_the_user_asked_of_the_model_is_a_prompt(session, load):
    session.prompt().prompt([{"type": "image"}, {"type": "text", "text": "See."}]).slash("review")
    session.prompt([{"type": "tool_result", "content": "ok"}]).prompt(isMeta=True).prompt(isCompactSummary=True)
    session.prompt("[Request interrupted by user]").prompt("<bash-input>ls</bash-input>")
    session.prompt("<command-name>/model</command-name>").prompt("<local-command-stdout>Set</local-command-stdout>")
    session.call(model="<synthetic>").save()
    assert (load().totals.prompts, load().totals.calls) == (3, 0)


def test_uses_are_named_as_items_name_them(session, load):
    tools = [
        ("Skill", {"skill": "docs:pdf"}),
        ("Agent", {"subagent_type": "Explore"}),
        ("Task", {}),
        ("Read", {"file_path": "/p/a.md"}),
        ("Read", {"file_path": 5}),
        ("ReadMcpResourceTool", {"server": "my.notes"}),
        "mcp__github__get_issue",
    ]
    session.prompt("<command-name>/s</command-name>").call(tools=tools).save()
    history = load()
    traces = ["skill:docs:pdf", "agent:Explore", "agent:general-purpose", "read:/p/a.md", "slash:s"]
    for trace in (*traces, "tool:mcp__github__*", "tool:mcp__my_notes__*"):
        assert uses(history, trace).uses == 1, trace
    assert uses(history, "tool:mcp__git__*").verdict is not Verdict.USED


def test_runs_are_told_apart(home, session, load):
    session.prompt().call(input=1).save().subagent("a").call(input=2).save()
    Session(home, session.project, entrypoint="sdk-cli").prompt().call(input=4).save()
    assert [load().narrow(origins=[origin]).totals.input for origin in Origin] == [1, 4, 2]
