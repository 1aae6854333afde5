import pytest

from tare.core.advice.ideas import Situation
from tare.core.advice.subagents import ENOUGH_RUNS, slimming
from tare.core.history.history import History
from tare.core.hosts.claude_code.request import cut
from tests.support.claude_checks import Pair
from tests.support.claude_home import ClaudeHome, skill
from tests.support.claude_subagents import chars, requests
from tests.support.transcripts import Session

FILE = "~/.claude/agents/scout.md"
HEADER = "name: scout\ndescription: Finds things.\nskills: [style, maps]\n"


@pytest.fixture
def user(setup):
    skills = {f"~/.claude/skills/{name}/SKILL.md": skill("S.", body="A step. " * 300) for name in ("style", "maps")}
    files = {FILE: f"---\n{HEADER}---\nUse the maps skill.\n", "~/.claude/CLAUDE.md": "A rule. " * 300}
    return ClaudeHome(setup).write(files | skills)


def run(user, tools, times=ENOUGH_RUNS, name="scout"):
    session = Session(user.setup.machine.home, user.setup.project).prompt().call(write=9_000, tools=["Bash"]).save()
    for number in range(times):
        own = session.subagent(f"{name}{number}").prompt().call(write=9_000, tools=tools).save()
        own.path.with_suffix(".meta.json").write_text(f'{{"agentType": "{name}"}}')


def ideas(bench):
    return list(slimming(Situation(bench, History.load(bench.setup.machine, "claude-code"))))


def titles(user):
    return [intent.title.partition("scout ")[2] for idea in ideas(user.bench()) for intent in idea.intents]


def test_it_keeps_what_its_own_runs_used_and_is_never_safe(user):
    run(user, ["Read", "Grep"])
    run(user, ["Write"], name="Plan")
    assert titles(user) == ["only Grep, Read", "no instruction files", "no preloaded style"]
    assert [(idea.item_ids, idea.sound) for idea in ideas(user.bench())] == [(("agent:user:scout",), False)]


def test_one_run_that_writes_or_reads_a_skills_file_keeps_what_it_needed(user):
    run(user, ["Read"])
    run(user, ["Edit", ("Read", {"file_path": str(user.path("~/.claude/skills/style/more.md"))})], times=1)
    assert titles(user) == ["only Edit, Read"]


@pytest.mark.parametrize(("tools", "times"), [(["Read"], ENOUGH_RUNS - 1), ([], ENOUGH_RUNS)])
def test_too_few_runs_or_none_with_a_tool_call_show_nothing(user, tools, times):
    run(user, tools, times)
    assert titles(user) == []


def test_a_pinned_subagent_is_left_alone(user):
    run(user, ["Read"])
    user.bench().pin("agent:user:scout")
    assert titles(user) == []


@pytest.mark.real_host
@pytest.mark.parametrize(
    "header",
    [HEADER, "  " + HEADER.replace("\n", "\n  ").rstrip(" "), "{" + ", ".join(HEADER.splitlines()) + "}\n"],
    ids=["block", "indented", "flow"],
)
def test_the_real_request_shrinks_as_promised_and_undo_is_exact(user, header):
    old = f"\ufeff---\n{header}---\nUse the maps skill.\n".replace("\n", "\r\n").encode()
    run(user.write({FILE: old}), ["Read", "Grep"])
    pair = Pair(user.setup.machine.home, user.setup.project)
    (idea,) = ideas(pair.bench)
    assert not pair.bench.add(idea.intents)
    promised = pair.bench.baseline_of_agent("scout", pair.bench.plan).total_chars
    entry = pair.bench.apply()
    body = requests(pair, ["scout"])["scout"]
    assert {tool["name"] for tool in body["tools"]} == {"Grep", "Read"}
    assert "A rule." not in str(body) and cut(body)["typed"].count("A step.") == 300
    assert chars(body) == pytest.approx(promised, rel=0.01)
    pair.bench.revert(entry)
    assert user.path(FILE).read_bytes() == old
    assert ideas(pair.bench)
