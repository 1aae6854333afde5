"""What Tare says of Codex, against what the real program sends."""

import pytest

from tare.core.model.intents import Reach, State
from tare.core.model.items import Kind, Trait
from tare.core.model.machine import Mode
from tests.support import npm
from tests.support.codex import configure, one_of_everything
from tests.support.files import lay_out, snapshot
from tests.support.mcp_server import mock_entry
from tests.support.recording import apply, bench_for, check, check_saving, install, prose, skill

pytestmark = pytest.mark.real_host

MODELS = ["gpt-6.3-astra", "gpt-5.5", "my-local-model"]
# What each switch must take out of the request.
MARKS = {
    "rule:user:AGENTS.md": "GLOBAL-RULES",
    "rule:project:AGENTS.md": "ROOT-RULES",
    "rule:project:api/AGENTS.override.md": "OVERRIDE-RULES",
    "system:user:developer_instructions": "DEVELOPER-RULES",
    "skill:user:pdf": "- pdf:",
    "skill:user:写真 [raw]": "- 写真 [raw]:",
    "skill:project:deploy": "- deploy:",
    "skill:plugin:kit:lint": "- kit:lint:",
    "skill:builtin:imagegen": "- imagegen:",
    "mcp_server:user:docs-search": "mcp__docs_search",
    "mcp_server:project:db": "mcp__db",
    "mcp_server:plugin:tracker": "mcp__tracker",
    "plugin:user:solo@shop": "solo:only",
}
ROLES = {"agent:user:reviewer": "REVIEWER-ROLE", "agent:project:tester": "TESTER-ROLE"}
BUILT_IN = [
    *("system:builtin:permissions", "system:builtin:environment", "tool:builtin:subagents", "tool:builtin:shell"),
    *("tool:builtin:web_search", "tool:builtin:sleep", "tool:builtin:view_image", "tool:builtin:goals"),
    *("skill:builtin:bundled", "plugin:builtin:all", "rule:project:all-files"),
]


@pytest.fixture(autouse=True)
def codex(home):
    install("codex")


@pytest.fixture
def api(home, project):
    return one_of_everything(home, project)


@pytest.mark.parametrize(
    ("model", "reach"), [*((model, Reach.PROJECT) for model in MODELS), ("my-local-model", Reach.USER)]
)
def test_every_kind_of_item_and_switch(home, api, model, reach):
    bench = bench_for("codex", api, model, probe=True)
    original = snapshot(home)
    marks = MARKS | (ROLES if model != "gpt-5.5" else {})
    if model == "my-local-model":
        marks = marks | {"mcp_tool:user:kept:leave": '"name":"leave"'}
    if reach is Reach.USER:
        del marks["system:user:developer_instructions"]
    before = check(f"{model}, all on", bench)
    assert [mark for mark in (*marks.values(), "- notes:") if mark not in before.text] == []
    assert "NEVER-SENT" not in before.text and "STEPS-IN" not in before.text

    entries = [apply(bench, marks, reach=reach), apply(bench, ["skill:project:migrate"], State.MANUAL)]
    after = check("items off", bench)
    assert [mark for mark in (*marks.values(), "- migrate:") if mark in after.text] == []
    assert "STEPS-IN" in after.text and "kit:format" in after.text
    assert (home / ".codex/config.toml").read_text().startswith("# My own notes.\n")
    check_saving(before, after)

    entries.append(apply(bench, [item_id for item_id in BUILT_IN if item_id in bench.baseline.by_id], reach=reach))
    bare = check("built-ins off", bench)
    assert not {"permissions", "environment", "tool:shell", "tool:subagents", "skill:kit:format"} & bare.pieces.keys()
    check_saving(after, bare)

    for entry in reversed(entries):
        bench.revert(entry)
    assert snapshot(home) == original


@pytest.mark.parametrize("model", ["gpt-6.3-astra", "my-local-model"])
def test_interactive(api, model):
    check(f"{model}, interactive", bench_for("codex", api, model, Mode.INTERACTIVE, probe=True))


def test_descriptions_and_the_whole_list(api):
    bench = bench_for("codex", api, probe=True)
    apply(bench, ["system:builtin:skill-descriptions"], State.ON)
    before = check("descriptions on", bench)
    assert "- pdf: Use for [ref: X] and: more (file" in before.text
    apply(bench, ["system:builtin:skill-list"])
    after = check("no skill list", bench)
    assert not [key for key in after.pieces if key.startswith("skill")]
    check_saving(before, after)


@pytest.mark.parametrize("trust", [None, "untrusted"])
def test_a_project_that_is_not_trusted(home, project, api, trust):
    configure(home, project, trust, mcp_servers={"mine": mock_entry()})
    bench = bench_for("codex", api, probe=True)
    before = check(f"trust {trust}", bench)
    assert ("ROOT-RULES" in before.text) == (trust is None)
    assert "mcp__mine" in before.text and "mcp__db" not in before.text and "TESTER-ROLE" not in before.text
    apply(bench, ["mcp_server:user:mine"])
    assert "mcp__mine" not in check("server off", bench).text


def test_codex_still_starts_once_a_server_that_is_off_in_the_project_is_removed(home, project):
    configure(home, project, mcp_servers={"gone": mock_entry(), "remote": {"url": "http://127.0.0.1:9/mcp"}})
    bench = bench_for("codex", project)
    apply(bench, ["mcp_server:user:gone", "mcp_server:user:remote"])
    assert "mcp__gone" not in check("both off", bench).text
    configure(home, project)
    bench.refresh()
    assert "mcp__gone" not in check("both removed", bench).text


def test_switching_on_what_others_switched_off(home, project):
    lay_out(home, {f".agents/skills/{name}/SKILL.md": skill(name) for name in ("by-name", "by-path", "manual")})
    lay_out(home, {".agents/skills/manual/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"})
    lay_out(project, {"AGENTS.md": prose("HIDDEN"), "AGENTS.override.md": ""})
    rules = [{"name": "by-name", "enabled": False}, {"path": "~/.agents/skills/by-path/SKILL.md", "enabled": False}]
    servers = {"off": {**mock_entry(), "enabled": False}, "some": {**mock_entry(tools=["a", "b", "c"])}}
    servers["some"] |= {"enabled_tools": ["a", "b"], "disabled_tools": ["b"]}
    configure(home, project, skills={"config": rules}, mcp_servers=servers, features={"multi_agent": False})
    bench = bench_for("codex", project, "my-local-model", probe=True)
    marks = ["- by-name:", "- by-path:", "- manual:", "HIDDEN", "mcp__off", '"name":"b"', '"name":"c"', "spawn_agent"]
    before = check("off by others", bench)
    assert [mark for mark in marks if mark in before.text] == []
    off = [item.id for item in bench.baseline.items if item.state is not State.ON and item.kind is not Kind.SYSTEM]
    apply(bench, off, State.ON)
    after = check("on again", bench)
    assert [mark for mark in marks if mark not in after.text] == []


def test_switches_that_do_nothing_and_their_fixes(home, project):
    folder = lay_out(home / ".agents/skills/pdf", {"SKILL.md": skill("pdf")})
    configure(
        home,
        project,
        mcp_servers={"loud": {**mock_entry(), "disabled": True}},
        skills={"config": [{"path": str(folder), "enabled": False}]},
        features={"multi_agent": False},
    )
    bench = bench_for("codex", project, probe=True)
    marks = ["mcp__loud", "- pdf:", "spawn_agent"]
    before = check("ignored switches", bench)
    assert [mark for mark in marks if mark not in before.text] == []
    assert bench.add(problem.fix for problem in bench.baseline.problems) == ()
    bench.apply()
    after = check("fixed", bench)
    assert [mark for mark in marks if mark in after.text] == []


@pytest.mark.parametrize("described", [False, True])
def test_the_skill_budget(home, project, described):
    count = 120 if described else 450
    lay_out(
        home,
        {
            f".agents/skills/skill-number-{n}/SKILL.md": skill(f"skill-number-{n}", "word " * (n + 1))
            for n in range(count)
        },
    )
    configure(home, project, features={"omit_skill_descriptions": not described})
    bench = bench_for("codex", project)
    pieces = check(f"{count} skills", bench).pieces
    skills = [item for item in bench.baseline.items if item.kind is Kind.SKILL and not item.fixed]
    listed = {key[6:] for key in pieces if key.startswith("skill:skill-n")}
    # The last place can turn on one token of rounding, and so on the length of the temporary folder's name.
    assert len({item.name for item in skills if item.chars} ^ listed) <= 1
    assert any(Trait.CROWDED_OUT in item.traits for item in skills)


def test_limits_fallbacks_and_a_prompt_of_the_users(home, project):
    lay_out(
        home, {".codex/mine.md": prose("MY-PROMPT"), ".codex/AGENTS.override.md": "", ".codex/AGENTS.md": "Global."}
    )
    lay_out(project, {"TEAM.md": prose("FALLBACK"), "api/AGENTS.md": "é" * 2000 + "CUT-OFF"})
    servers = {f"server{n}": mock_entry(instructions=f"{n} says " * 60) for n in range(18)}
    values = {"project_doc_fallback_filenames": ["TEAM.md"], "project_doc_max_bytes": 2001, "approval_policy": "never"}
    configure(home, project, model_instructions_file="mine.md", mcp_servers=servers, **values)
    text = check("limits", bench_for("codex", project / "api", probe=True)).text
    assert "MY-PROMPT" in text and "FALLBACK" in text and "CUT-OFF" not in text


def test_a_provider_of_the_users(home, project):
    configure(home, project, model_provider="mine", model_providers={"mine": {"name": "mine"}})
    assert "tool:web_search" not in check("own provider", bench_for("codex", project), own_provider=True).pieces


def test_the_schemas_of_real_servers(home, project):
    configure(home, project, mcp_servers=npm.mcp_servers(project))
    assert (
        "browser_click" in check("three real servers", bench_for("codex", project, "my-local-model", probe=True)).text
    )
