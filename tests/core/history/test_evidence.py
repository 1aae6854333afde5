from datetime import timedelta

import pytest

from tare.core.history.evidence import Evidence, Verdict
from tare.core.history.history import History
from tare.core.model.baseline import Baseline
from tare.core.model.items import Item, Kind, Scope, Trait
from tests.support.files import lay_out
from tests.support.transcripts import START, Session, weeks_of_work

OLD = (START - timedelta(1)).timestamp()


def item(name, *traces, **fields):
    return Item(
        **{"id": name, "kind": Kind.SKILL, "name": name, "scope": Scope.USER, "since": OLD} | fields, traces=traces
    )


@pytest.fixture
def evidence(machine):
    return lambda: Evidence(History.load(machine, "claude-code"))


@pytest.fixture
def shop(home):
    weeks_of_work(home, home / "shop")
    return home / "shop"


@pytest.mark.parametrize(
    ("subject", "reason"),
    [
        (item("rule"), "leaves no trace"),
        (item("odd", "glance:x"), "leaves no trace"),
        (item("new", "skill:x", since=OLD + 5 * 86_400), "after this history began"),
        (item("ageless", "skill:x", since=None), "how long"),
        (item("off", "skill:x", enabled=False), "It is off"),
        (item("plugin", "skill:x", traits=Trait.HAS_HOOKS), "hooks"),
    ],
)
def test_no_evidence_is_not_unused(shop, evidence, subject, reason):
    finding = evidence().of(subject)
    assert finding.verdict is Verdict.NO_EVIDENCE
    assert reason in finding.reason


def test_unused_takes_enough_history(home, evidence):
    subject = item("pdf", "skill:pdf")
    weeks_of_work(home, home / "shop", days=5)
    assert "only 10 prompts over 5 days" in evidence().of(subject).reason
    weeks_of_work(home, home / "shop", days=9, start=START + timedelta(5))
    finding = evidence().of(subject)
    assert (finding.verdict, finding.reason) == (Verdict.UNUSED, "Never used in 28 prompts over 14 days.")


def test_in_a_long_history_an_item_need_only_be_older_than_the_last_month(home, shop, evidence):
    weeks_of_work(home, shop, start=START + timedelta(60))
    assert evidence().of(item("pdf", "skill:pdf", since=OLD + 40 * 86_400)).verdict is Verdict.UNUSED


def test_transcripts_decide_not_the_hosts_counters(home, shop, evidence):
    lay_out(home, {".claude.json": {"skillUsage": {"idle": {"usageCount": 9}}}})
    session = Session(home, shop).slash("pdf").slash("pdf").save()
    pdf = item("pdf", "skill:pdf", "slash:pdf")
    finding = evidence().of(pdf)
    assert (finding.uses, finding.last_used, finding.projects, finding.only_by_slash) == (2, session.at, {shop}, True)
    assert evidence().of(item("idle", "skill:idle")).verdict is Verdict.UNUSED
    session.call(tools=[("Skill", {"skill": "pdf"})]).save()
    assert not evidence().of(pdf).only_by_slash


def test_parents_and_projects(home, shop, evidence):
    Session(home, home / "blog").prompt().call(tools=["mcp__db__ask", ("Skill", {"skill": "lint"})]).save()
    items = (
        item("db"),
        item("ask", "tool:mcp__db__ask", parent="db", since=None),
        item("drop", "tool:mcp__db__drop", parent="db", since=None),
        item("lint", "skill:lint", scope=Scope.PROJECT),
        item("kit"),
        item("kit-skill", "skill:kit", parent="kit"),
        item("kit-rule", parent="kit"),
    )
    baseline = Baseline("claude-code", "model", items)

    def verdicts(project, **options):
        return [finding.verdict.value for finding in evidence().of_all(baseline, project, **options).values()]

    assert verdicts(shop) == ["used", "used", "unused", "unused", "no evidence", "unused", "no evidence"]
    assert verdicts(shop, only_here=True)[:2] == ["unused", "unused"]
    assert verdicts(home / "new")[3] == "no evidence"
    assert (evidence().covers(shop), evidence().covers(home / "blog")) == (True, False)


def test_history_dates_a_server_whose_file_is_always_fresh(home, shop, evidence):
    days = {"old": range(0, 21, 5), "new": range(15, 21), "back": (0, 20), "gone": (0, 1)}
    for name, offered in days.items():
        for day in offered:
            Session(home, shop, START + timedelta(day, hours=1)).offer("WebFetch", f"mcp__{name}__ask").save()
    servers = [item(name, f"tool:mcp__{name}__*", kind=Kind.MCP_SERVER, since=OLD * 2) for name in days]
    assert [evidence().of(server).verdict for server in servers] == [Verdict.UNUSED] + [Verdict.NO_EVIDENCE] * 3


def verdict(evidence, subject):
    return evidence().of(subject).verdict.value


def test_a_history_without_tool_calls_proves_nothing(home, evidence):
    subject = item("pdf", "skill:pdf")
    weeks_of_work(home, home / "shop", tools=())
    assert "records no tool calls" in evidence().of(subject).reason and not evidence().covers()
    weeks_of_work(home, home / "shop", days=3, start=START + timedelta(21))
    assert "records tool calls has only 6 prompts over 3 days" in evidence().of(subject).reason


def test_a_history_that_is_largely_not_understood_proves_nothing(home, shop, evidence):
    session = Session(home, shop).prompt().save()
    session.path.write_text("{torn\n")
    assert evidence().covers()
    session.path.write_text("{torn\n" * 30)
    assert "could not be understood" in evidence().gap()


def test_a_subagents_transcript_is_a_use_of_the_tool_and_of_its_type(home, shop, evidence):
    tool, named, idle = item("Agent", "tool:Agent"), item("tester", "agent:tester"), item("idle", "agent:idle")
    run = Session(home, shop).subagent("a").call(input=5)
    lay_out(run.path.parent, {"agent-a.meta.json": {"agentType": "tester"}})
    run.save()
    assert [verdict(evidence, each) for each in (tool, named, idle)] == ["used", "used", "unused"]
    Session(home, home / "blog").subagent("nameless").call(input=5).save()
    assert "may have been one of them" in evidence().of(idle).reason
    assert evidence().of(idle, shop).verdict is Verdict.UNUSED


@pytest.mark.parametrize("path", ["/elsewhere/1.0/pdf/SKILL.md", "C:\\me\\skills\\PDF\\forms.md", "skills/pdf/a/b.py"])
def test_a_read_of_any_copy_or_part_of_a_skill_is_a_use(home, shop, evidence, path):
    Session(home, shop).slash("PDF").call(tools=[("Read", {"file_path": path})]).save()
    finding = evidence().of(item("PDF", "slash:PDF", path=home / "skills/PDF/SKILL.md"))
    assert finding.verdict is Verdict.USED and not finding.only_by_slash
    assert verdict(evidence, item("pd", "skill:pd", path=home / "skills/pd/SKILL.md")) == "unused"


def test_a_projects_file_is_in_use_wherever_it_is_read_from(home, shop, evidence):
    Session(home, home).call(tools=[("Read", {"file_path": "shop/rule.mdc"})]).save()
    assert evidence().of(item("rule", f"read:{shop}/rule.mdc"), shop).verdict is Verdict.USED


def test_a_tool_is_in_use_with_its_companion(home, shop, evidence):
    Session(home, shop).call(tools=["CronCreate", "Task"]).save()
    names = ("CronDelete", "Agent", "SendMessage", "ExitWorktree")
    assert [verdict(evidence, item(name, f"tool:{name}")) for name in names] == ["used"] * 3 + ["unused"]
    assert evidence().of(item("x", "tool:CronList")).reason.startswith("It goes with CronCreate, which was used 1 time")


def test_scripted_runs_say_nothing_of_an_interactive_tool(home, evidence):
    for day in range(21):
        Session(home, home / "shop", START + timedelta(day), entrypoint="sdk-cli").prompt().call(tools=["Bash"]).save()
    asking = item("ask", "tool:AskUserQuestion")
    assert (verdict(evidence, asking), verdict(evidence, item("fetch", "tool:WebFetch"))) == ("no evidence", "unused")
    weeks_of_work(home, home / "shop")
    assert verdict(evidence, asking) == "unused"


def test_what_a_subagent_preloads_is_unused_only_if_the_subagent_is(home, shop, evidence):
    Session(home, shop).slash("busy-skill").call(tools=[("Agent", {"subagent_type": "busy"})]).save()
    items = [item("kit"), item("deep", "skill:deep", parent="kit")]
    for name, since in (("busy", OLD), ("new", OLD * 2), ("idle", OLD)):
        items.append(item(f"{name}-skill", f"skill:{name}-skill", f"slash:{name}-skill"))
        needs = (f"skill:{name}-skill", *["skill:deep"] * (name == "busy"))
        items.append(item(name, f"agent:{name}", kind=Kind.AGENT, needs=needs, since=since))
    findings = evidence().of_all(Baseline("claude-code", "model", tuple(items)), shop)
    names = ("kit", "deep", "busy-skill", "new-skill", "idle-skill")
    assert [findings[name].verdict.value for name in names] == ["used", "used", "used", "no evidence", "unused"]
    assert findings["deep"].reason == "The subagent busy needs it, and is in use."
    assert not findings["busy-skill"].only_by_slash
