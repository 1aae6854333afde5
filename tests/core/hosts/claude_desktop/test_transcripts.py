from tare.core.history.evidence import Evidence, Verdict
from tare.core.history.history import History
from tare.core.model.activity import Origin
from tare.core.model.items import Item, Kind, Scope
from tests.support.cli import tare
from tests.support.files import lay_out
from tests.support.transcripts import Session, weeks_of_work


def task(machine, name):
    return machine.app_data / "Claude/local-agent-mode-sessions/org/account" / f"local_{name}"


def test_an_agent_task_counts_once_and_under_one_host(machine, project):
    folder = task(machine, "a")
    session = Session(folder, "/sessions/quiet-otter", entrypoint="sdk-ts").prompt().call(input=100).save()
    session.subagent("s").call(input=20).save()
    record = {"cliSessionId": session.name, "userSelectedFolders": [str(project)]}
    lay_out(folder.parent, {"local_a.json": record, "local_a/audit.jsonl": session.lines.decode()})
    Session(task(machine, "b"), "/sessions/loud-otter").prompt().call(input=3).save()
    usage = tare("usage", "--host", "claude-desktop", "--json").json
    assert [usage["totals"][name] for name in ("prompts", "calls", "input")] == [2, 3, 123]
    assert [each["project"] for each in usage["projects"]] == [str(project), None]
    assert any("cloud" in note for note in usage["notes"])
    assert {each.origin for each in History.load(machine, "claude-desktop").conversations} == {Origin.INTERACTIVE}
    assert not History.load(machine, "claude-code").slices


def test_a_task_that_has_only_its_audit_log_is_named(machine):
    lay_out(task(machine, "a"), {"audit.jsonl": "{}\n"})
    assert "local_a" in History.load(machine, "claude-desktop").problems[0]


def test_chats_in_the_cloud_leave_nothing_unused(machine, project):
    weeks_of_work(task(machine, "a"), project)
    evidence = Evidence(History.load(machine, "claude-desktop"))
    server = Item(id="x", kind=Kind.MCP_SERVER, name="x", scope=Scope.USER, traces=("tool:mcp__x__*",), since=1)
    assert evidence.of(server).verdict is Verdict.NO_EVIDENCE and "cloud" in evidence.of(server).reason
    assert not evidence.covers()
