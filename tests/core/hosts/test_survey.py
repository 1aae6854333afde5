import pytest

from tare.core.formats.view import View
from tare.core.hosts.registry import get_host
from tare.core.model.edits import SetContent, Target
from tests.support.files import lay_out
from tests.support.recording import skill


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
