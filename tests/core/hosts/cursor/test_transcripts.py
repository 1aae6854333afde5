import json
import os
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime

import pytest

from tare.core.history import trends
from tare.core.history.evidence import Evidence
from tare.core.history.history import History
from tare.core.hosts.cursor import paths
from tare.core.model.items import Item, Kind, Scope
from tests.support import cursor
from tests.support.cli import tare
from tests.support.cursor_chats import answer, asks, calls, field, store, store_folder, transcript, user
from tests.support.files import lay_out
from tests.support.habits import backdate

AT = datetime(2026, 6, 1, 12, tzinfo=UTC).timestamp()
NO_TOKENS = {"tokenCount": {"inputTokens": 0, "outputTokens": 0}}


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


def test_a_skill_that_only_a_store_shows_in_use_is_not_safe(machine, home, project):
    skill = home / ".cursor/skills/pdf/SKILL.md"
    lay_out(skill.parent, {"SKILL.md": cursor.skill("Use for PDF files. " * 20)})
    backdate(home / ".cursor")
    now = datetime.now().timestamp()
    for day in range(25):
        path = transcript(machine, project, f"{day}.jsonl", user("Hi"), answer(("Shell", {})))
        os.utime(path, (now - day * 86_400,) * 2)

    def is_safe():
        advice = tare("advise", "--json", "--host", "cursor", "--project", project).json["suggestions"]
        return any(each["safe"] and "pdf" in each["title"] for each in advice)

    assert is_safe()
    damaged = store(store_folder(machine, project, "damaged"), now, [asks("Hi"), b"\x93sealed"])
    assert not is_safe() and str(damaged) in History.load(machine, "cursor").problems[0]
    damaged.unlink()
    assert is_safe()
    store(store_folder(machine, project, "c"), now, [calls(("Read", {"path": str(skill)}))], cwd=project)
    assert not is_safe() and not History.load(machine, "cursor").unread


def test_a_store_is_read_whole_and_counts_once_beside_its_transcript(machine, project):
    context = {"role": "user", "content": f"<user_info>\nWorkspace Path: {project}\n</user_info> And more."}
    summary = {"role": "user", "content": "So far.", "providerOptions": {"cursor": {"isSummary": True}}}
    reminder = {"role": "user", "content": "<system_reminder>Go on.</system_reminder>"}
    early = [{"role": "system", "content": "Invented."}, context, asks("One"), calls(("WebSearch", {}))]
    late = [summary, {"role": "tool", "content": [{"type": "tool-result"}]}, reminder, calls(), asks("/ship"), calls()]
    sizes = b"".join(field(3, field(1, name) + field(3, n)) for name, n in ((b"tools", 900), (b"conversation", 70)))
    folder = store_folder(machine, project, "c")
    store(folder, AT, late, early, [calls(("WebFetch", {}))], field(5, field(3, sizes)), lastUsedModel="composer-2.5")
    spawned = {"parentAgentId": "c", "typeName": "tester"}
    store(folder.with_name("s"), AT, [asks("Task."), calls()], subagentInfo=spawned)
    for _ in ("alone", "beside its transcript"):
        history = History.load(machine, "cursor")
        [chat] = history.conversations
        assert (chat.project, chat.totals.prompts, chat.totals.calls, chat.model) == (project, 2, 4, "composer-2.5")
        traces = ("tool:WebSearch", "tool:WebFetch", "slash:ship", "agent:tester", "tool:Task")
        assert [uses(history, trace) for trace in traces] == [1] * 5
        assert [call.tokens for call in trends.first_calls(history)] == [900]
        rows = user("One"), answer(("WebSearch", {})), answer(), user("/ship"), answer()
        transcript(machine, project, "c/c.jsonl", *rows)
    assert sorted(path.name for path in folder.iterdir()) == ["meta.json", "store.db"]


@pytest.mark.parametrize(
    "place", [".cursor/acp-sessions/c", ".config/cursor/chats/{md5}/c", "{sdk}/0a/agents/agent-0b"]
)
def test_every_place_that_keeps_stores(machine, home, project, place):
    cursor.workspace_database(machine, project)
    sdk = paths.project_folder(machine, project) / "sdk-agent-store"
    folder = home / place.format(md5=store_folder(machine, project, "c").parent.name, sdk=sdk)
    store(folder, AT, [asks("Hi"), calls()], cwd=project if "acp" in place else None)
    lay_out(folder.with_name("not-begun"), {"store.db": ""})
    history = History.load(machine, "cursor")
    assert ([each.project for each in history.conversations], history.unread) == ([project], 0)


def test_a_store_that_is_open_is_followed_through_its_log(machine, project):
    path = store(store_folder(machine, project, "c"), AT, [asks("One")])
    with closing(sqlite3.connect(path)) as held:
        held.execute("SELECT * FROM meta").fetchall()
        assert History.load(machine, "cursor").totals.prompts == 1
        store(path.parent, AT, [asks("One"), calls(), asks("Two")])
        assert History.load(machine, "cursor").totals.prompts == 2


def test_workspaces_give_chats_their_projects(machine, home):
    depot, dashed, nested, other = (home / name for name in ("depot", "shop-api", "shop/api", "other"))
    for folder in (dashed, nested, other):
        folder.mkdir(parents=True)
    files = {"depot": '{"folders": [{"path": "."}, {"path": "web"},], // Mine.\n}'}
    files["two"] = '{"folders": [{"path": "."}, {"path": "../other"}]}'
    for name, text in files.items():
        lay_out(depot, {f"{name}.code-workspace": text})
        storage = paths.editor_folder(machine) / "workspaceStorage" / name
        lay_out(storage, {"workspace.json": {"workspace": (depot / f"{name}.code-workspace").as_uri()}})
        cursor.put_rows(storage / "state.vscdb", {"composer.composerData": {"allComposers": [{"composerId": name}]}})
    opened = cursor.workspace_database(machine, other).parent.name
    for name in (*files, "by-header"):
        cursor.chat(machine, None, name, AT, bubbles=[{"type": 1}])
    with closing(sqlite3.connect(paths.global_database(machine))) as connection, connection:
        connection.execute("CREATE TABLE composerHeaders (composerId, workspaceId)")
        connection.execute("INSERT INTO composerHeaders VALUES ('by-header', ?)", (opened,))
    transcript(machine, dashed, "either.jsonl", user("Hi"))
    History.load(machine, "cursor")
    cursor.workspace_database(machine, dashed)
    transcript(machine, dashed, "editor.jsonl", user("Hi"))
    transcript(machine, nested, "terminal.jsonl", user("Hi"))
    store_folder(machine, nested, "terminal").mkdir(parents=True)
    projects = {each.id: each.project for each in History.load(machine, "cursor").conversations}
    assert projects == {
        "depot": depot,
        "two": None,
        "by-header": other,
        "either": None,
        "editor": dashed,
        "terminal": nested,
    }


@pytest.mark.parametrize("name", ["c.jsonl", "c.txt"])
def test_a_transcript_in_an_unknown_form_is_named(machine, project, name):
    transcript(machine, project, name, "Neither JSON nor a speaker.\n")
    assert name in History.load(machine, "cursor").problems[0]
