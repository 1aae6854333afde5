import pytest

from tare.core.formats.view import View
from tare.core.hosts.registry import get_host
from tare.core.model.edits import SetContent, Target
from tare.core.model.intents import State
from tests.support.files import lay_out
from tests.support.recording import bench_for, skill


@pytest.mark.parametrize(("host_id", "file_name"), [("codex", "AGENTS.md"), ("gemini", "GEMINI.md")])
def test_the_on_demand_form_is_a_skill_that_the_host_lists(home, setup, host_id, file_name):
    lay_out(home, {f".{host_id}/{file_name}": "Release by tag."})
    host = get_host(host_id)
    source = host.scan(View(), setup).by_id[f"rule:user:{file_name}"]
    path, header = host.on_demand_file(setup, source, host.on_demand_forms()[0], "release", 'Use for: "tags" #1', ())
    after = host.scan(View().over([SetContent(Target(path), f"{header}Release by tag.")]), setup)
    assert "Release by tag." in after.by_id["skill:user:release"].on_demand_text and after.problems == ()


@pytest.mark.parametrize("host_id", ["codex", "gemini"])
def test_two_skills_of_one_name_have_different_ids(home, setup, host_id):
    lay_out(home, {f".{folder}/skills/pdf/SKILL.md": skill("pdf") for folder in (host_id, "agents")})
    assert {"skill:user:pdf", "skill:user:pdf#2"} <= get_host(host_id).scan(View(), setup).by_id.keys()


@pytest.mark.parametrize("host_id", ["codex", "gemini"])
def test_a_bulk_switch_surveys_once_for_the_outcome(home, project, host_id, monkeypatch):
    lay_out(home, {f".agents/skills/s{number}/SKILL.md": skill(f"s{number}") for number in range(8)})
    bench, ids = bench_for(host_id, project), [f"skill:user:s{number}" for number in range(8)]
    fill, surveys = type(bench.host)._fill, []
    monkeypatch.setattr(type(bench.host), "_fill", lambda host, survey: surveys.append(survey) or fill(host, survey))
    assert bench.switch(ids, State.OFF) == ()
    assert len(surveys) == 1 and not any(bench.plan.after.by_id[item_id].enabled for item_id in ids)


@pytest.mark.parametrize(
    ("host_id", "name", "content", "said"),
    [
        ("codex", ".codex/config.toml", 'mcp_servers = "s3cret"', "`mcp_servers` should be a set of named values"),
        (
            "codex",
            ".codex/config.toml",
            '[[skills.config]]\nenabled = "no"',
            "`skills.config[0].enabled` should be true",
        ),
        ("codex", ".codex/config.toml", "project_doc_max_bytes = true", "should be a whole number"),
        ("gemini", ".gemini/settings.json", {"mcp": {"excluded": "s3cret"}}, "`mcp.excluded` should be a list"),
        ("gemini", ".gemini/settings.json", {"mcpServers": {"a": {}}}, "no `command` or `url`"),
    ],
)
def test_a_value_of_the_wrong_type_is_named_but_not_quoted(home, setup, host_id, name, content, said):
    lay_out(home, {name: content})
    [problem] = get_host(host_id).scan(View(), setup).problems
    assert problem.path == home / name and said in problem.message and "s3cret" not in problem.message
