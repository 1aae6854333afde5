import json
import os
from datetime import UTC, date, datetime

from tare.core.history import trends
from tare.core.history.evidence import Evidence
from tare.core.history.history import History
from tare.core.hosts.cursor import paths
from tare.core.model.items import Item, Kind, Scope
from tests.support import cursor
from tests.support.cli import tare
from tests.support.files import lay_out

AT = datetime(2026, 6, 1, 12, tzinfo=UTC).timestamp()
NO_TOKENS = {"tokenCount": {"inputTokens": 0, "outputTokens": 0}}


def user(text):
    return {"role": "user", "message": {"content": [{"type": "text", "text": text}]}}


def answer(*tools):
    blocks = [{"type": "tool_use", "name": name, "input": given} for name, given in tools]
    return {"role": "assistant", "message": {"content": blocks}}


def transcript(machine, project, name, *rows):
    folder = paths.project_folder(machine, project) / "agent-transcripts"
    lay_out(folder, {name: "".join(row if isinstance(row, str) else json.dumps(row) + "\n" for row in rows)})
    return folder / name


def uses(history, trace):
    return Evidence(history).of(Item(id="x", kind=Kind.SKILL, name="x", scope=Scope.USER, traces=(trace,))).uses


def test_activity_and_uses_come_from_transcripts(machine, home):
    project = home / "my code" / "my_shop"
    project.mkdir(parents=True)
    attached = "<manually_attached_skills>\nPath: /s/pdf/SKILL.md\n</manually_attached_skills>"
    transcript(
        machine,
        project,
        "c/c.jsonl",
        user(f"<timestamp>Monday, Jun 1, 2026, 1:15 AM (UTC+2)</timestamp>{attached}<user_query>/ship it</user_query>"),
        answer(("CallDynamicTool", {"namespace": "user-notes", "toolName": "find"}), ("Read", {"path": "/r.mdc"})),
        answer(("CallMcpTool", {"server": "db", "toolName": "ask"}), ("GetMcpTools", {"server": "idle"})),
        answer(("CallDynamicTool", {"namespace": "cursor", "toolName": "WebSearch"}), ("Task", {"subagent_type": "x"})),
        {"type": "turn_ended", "status": "success"},
    )
    os.utime(transcript(machine, project, "c/subagents/s.jsonl", user("Task."), answer()), (AT, AT))
    history = History.load(machine, "cursor")
    [conversation] = history.conversations
    assert (conversation.project, conversation.totals.prompts, conversation.totals.calls) == (project, 1, 4)
    assert history.span.first == date(2026, 5, 31)
    traces = ("slash:pdf", "slash:ship", "tool:mcp__user-notes__find", "tool:mcp__db__*", "tool:WebSearch", "agent:x")
    assert [uses(history, trace) for trace in (*traces, "read:/r.mdc", "tool:mcp__idle__*")] == [1] * 7 + [0]


def test_the_older_text_form(machine, project):
    text = (
        "user:\n<user_query>\nHi\n</user_query>\n\nassistant:\n[Tool call] Read\n  path: /r.mdc\n\nassistant:\nDone\n"
    )
    transcript(machine, project, "old.txt", text)
    history = History.load(machine, "cursor")
    assert (history.totals.prompts, history.totals.calls, uses(history, "read:/r.mdc")) == (1, 2, 1)


def test_a_growing_transcript_keeps_the_days_of_its_earlier_rows(machine, project):
    os.utime(transcript(machine, project, "c.jsonl", user("One"), answer()), (AT, AT))
    History.load(machine, "cursor")
    later = transcript(machine, project, "c.jsonl", user("One"), answer(), user("Two"), answer())
    os.utime(later, (AT + 86_400,) * 2)
    assert [(each.prompts, each.calls) for each in History.load(machine, "cursor").by_day().values()] == [(1, 1)] * 2


def test_zero_token_counts_are_not_recorded(machine, project):
    cursor.chat(machine, project, "c", AT, bubbles=[{"type": 1, **NO_TOKENS}, {"type": 2, **NO_TOKENS}])
    totals = tare("usage", "--host", "cursor", "--json").json["totals"]
    assert (totals["prompts"], totals["calls"], totals["input"], totals["weighted_input"]) == (1, 1, None, None)
    assert "not recorded" in tare("usage", "--host", "cursor").out


def test_a_chat_in_both_places_counts_once(machine, project):
    read = {"name": "read_file_v2", "params": json.dumps({"targetFile": "/r.mdc"}), "modelCallId": "1"}
    find = {"name": "mcp-notes-find", "params": {"tools": [{"serverName": "notes", "name": "f"}]}, "modelCallId": "1"}
    bubbles = [{"type": 1}, {"type": 2}, *({"type": 2, "toolFormerData": tool} for tool in (read, find)), {"type": 2}]
    cursor.chat(machine, project, "c", AT, model="composer-2.5", bubbles=bubbles)
    tools = ("Read", {"path": "/r.mdc"}), ("CallMcpTool", {"server": "notes", "toolName": "f"})
    transcript(machine, project, "c/c.jsonl", user("Hi"), answer(*tools), answer())
    history = History.load(machine, "cursor")
    assert {day: (each.prompts, each.calls) for day, each in history.by_day().items()} == {date(2026, 6, 1): (1, 2)}
    assert list(history.by_model()) == ["composer-2.5"]
    assert uses(history, "read:/r.mdc") == uses(history, "tool:mcp__notes__f") == 1
    assert [call.tokens for call in trends.first_calls(history)] == [sum(cursor.CATEGORIES.values())]


def test_older_builds_have_tokens_and_a_bad_row_costs_only_itself(machine, project):
    counted = {"type": 2, "tokenCount": {"inputTokens": 900, "outputTokens": 40}}
    cursor.chat(machine, project, "c", AT, bubbles=[{"type": 1}, counted, "{torn"])
    history = History.load(machine, "cursor")
    assert (history.totals.input, history.totals.output, history.skipped_rows) == (900, 40, 1)


def test_a_damaged_database_is_named_and_the_transcripts_still_count(machine, project):
    lay_out(paths.global_database(machine).parent, {"state.vscdb": "not a database" * 100})
    transcript(machine, project, "c.jsonl", user("Hi"))
    history = History.load(machine, "cursor")
    assert (history.totals.prompts, history.unread) == (1, 1)
    assert "state.vscdb was not read" in history.problems[0]
