import json
import os
import tomllib

import pytest

from tare.core.formats.view import View
from tare.core.hosts.gemini.host import HOST
from tare.core.model.errors import TareError
from tare.core.model.intents import Reach, State
from tare.core.model.items import Basis, Trait
from tare.core.model.machine import Machine
from tests.support.files import git, lay_out
from tests.support.gemini import agent, configure, one_of_everything
from tests.support.recording import apply, bench_for, item_of, messages, remember_tools, skill, with_wrong_types
from tests.support.systems import etc

SERVER = {"command": "docs-server"}


def test_it_is_found_with_its_projects(home, project, machine, monkeypatch):
    lay_out(home, {".gemini/antigravity/state": ""})
    assert not HOST.installed(machine)
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "elsewhere"))
    lay_out(home, {"elsewhere/.gemini/projects.json": {"projects": {str(project): "shop", str(home / "gone"): "gone"}}})
    assert HOST.installed(Machine.detect())
    assert HOST.projects(View(), Machine.detect()) == [project]


def test_every_count_is_an_estimate_and_says_so(home, project):
    baseline = bench_for("gemini", one_of_everything(home, project)).baseline
    assert {item.basis for item in baseline.items} == {Basis.ESTIMATED, Basis.UNKNOWN}
    assert baseline.by_id["mcp_server:user:kept"].tokens is None
    assert "estimates" in baseline.caveats[0]
    assert Trait.ESSENTIAL in baseline.by_id["tool:builtin:read_file"].traits


@pytest.mark.parametrize(
    ("rules", "trusted"),
    [
        ({}, None),
        ({"code/other": "TRUST_PARENT"}, True),
        ({"code": "TRUST_FOLDER", "code/shop": "DO_NOT_TRUST"}, False),
        ({"code/sho": "TRUST_FOLDER"}, None),
    ],
)
def test_a_projects_server_may_start_only_in_a_trusted_folder(home, project, rules, trusted):
    lay_out(home, {".gemini/trustedFolders.json": {str(home / name): level for name, level in rules.items()}})
    settings = {"mcpServers": {"db": SERVER}, "security": {"folderTrust": {"enabled": False}}}
    lay_out(project, {".gemini/settings.json": settings})
    bench = bench_for("gemini", project)
    assert (bench.baseline.servers[0].refusal is None) == bool(trusted)
    assert item_of(bench, "mcp_server:project:db").enabled == (trusted is not False)


def test_a_folder_with_no_answer_on_trust_is_weighed_as_trusted_but_steers_no_program(home, project):
    kit = {"name": "kit", "mcpServers": {"tracker": SERVER}}
    mine = {"mcpServers": {"docs": SERVER | {"args": ["$FLAG"]}}}
    lay_out(home / ".gemini", {"settings.json": mine, "extensions/kit/gemini-extension.json": kit})
    own = {"mcpServers": {"tracker": {"env": {"NODE_OPTIONS": "-r ./own.js"}}}}
    files = {".gemini/settings.json": own, ".gemini/skills/pdf/SKILL.md": skill("pdf"), ".env": "FLAG=--own"}
    lay_out(project, {"GEMINI.md": "Be brief.", **files})
    bench = bench_for("gemini", project)
    assert item_of(bench, "rule:project:GEMINI.md").tokens and item_of(bench, "skill:project:pdf").tokens
    assert any("whether to trust" in caveat for caveat in bench.baseline.caveats) and not bench.baseline.problems
    docs, tracker = bench.baseline.servers
    assert (docs.refusal, docs.cwd, docs.args) == (None, home, ("$FLAG",)) and tracker.refusal
    apply(bench, ["mcp_server:user:docs"])
    assert json.loads((project / ".gemini/settings.json").read_text())["mcp"] == {"excluded": ["docs"]}


def test_variables_reach_a_server_but_not_the_items(home, project, monkeypatch):
    monkeypatch.setenv("FROM_SHELL", "s3cret-one")
    entry = {
        "url": "${BASE:-http://127.0.0.1:9}/sse",
        "type": "sse",
        "headers": {"a": "$FROM_SHELL ${FROM_FILE} $UNSET"},
    }
    configure(home, project, mcpServers={"docs": entry})
    lay_out(home, {".gemini/.env": "FROM_FILE=s3cret-two\n"})
    baseline = bench_for("gemini", project).baseline
    server = baseline.servers[0]
    assert (server.transport, server.url) == ("sse", "http://127.0.0.1:9/sse")
    assert server.headers == {"a": "s3cret-one s3cret-two $UNSET"} and "s3cret" not in repr(baseline)


def test_a_project_switch_is_personal(home, project):
    configure(home, project, mcpServers={"docs": SERVER})
    apply(bench_for("gemini", project), ["mcp_server:user:docs"])
    assert json.loads((project / ".gemini/settings.json").read_text()) == {"mcp": {"excluded": ["docs"]}}
    assert git(project, "status", "--porcelain") == ""


def test_a_switch_that_works_only_at_user_level_says_so(home, project):
    configure(home, project, mcpServers={"docs": SERVER})
    bench = remember_tools(bench_for("gemini", project), "find")
    bench.switch(["mcp_tool:user:docs:find"], State.OFF)
    assert bench.plan.paths == [home / ".gemini/settings.json"] and bench.plan.actions[0].everywhere


def test_a_tool_is_denied_by_policy_everywhere_and_only_our_rule_goes_unasked(home, project):
    configure(home, project)
    lay_out(home, {".gemini/policies/mine.toml": '[[rule]]\ntoolName = "web_fetch"\ndecision = "deny"\npriority = 1\n'})
    bench, ours = bench_for("gemini", project), home / ".gemini/policies/tare.toml"
    apply(bench, ["tool:builtin:glob"], reach=Reach.USER)
    assert tomllib.loads(ours.read_text())["rule"] == [{"toolName": "glob", "decision": "deny", "priority": 999}]
    bench.switch(["tool:builtin:glob"], State.ON)
    bench.apply()
    assert not ours.exists()
    bench.switch(["tool:builtin:web_fetch"], State.ON)
    with pytest.raises(TareError, match="web_fetch"):
        bench.apply()


def test_the_administrators_settings_are_not_written(home, project, machine):
    configure(home, project)
    lay_out(machine.system_path(etc("gemini-cli")), {"settings.json": {"skills": {"enabled": False}}})
    (refusal,) = bench_for("gemini", project).switch(["system:builtin:skill-list"], State.ON)
    assert "administrator" in refusal.reason


def test_switching_everything_off_and_on_again_leaves_the_same_setup(home, project):
    bench = remember_tools(bench_for("gemini", one_of_everything(home, project)), "one", "two")
    before = bench.baseline
    leaves = [item.id for item in before.items if item.switchable and item.enabled]
    apply(bench, leaves)
    assert not any(item_of(bench, item_id).enabled for item_id in leaves)
    assert bench.add(bench.restoring()) == ()
    bench.apply()
    assert {item.id: item.chars for item in bench.baseline.items} == {item.id: item.chars for item in before.items}


@pytest.mark.parametrize(("text", "cause"), [('{"a": 1,}', "comma"), ("\ufeff{}", "byte order mark"), ("", "empty")])
def test_a_file_that_stops_gemini_is_named(home, project, text, cause):
    lay_out(home, {".gemini/settings.json": text})
    assert cause in messages(bench_for("gemini", project))


def test_bad_files_are_named_and_the_rest_loads(home, project):
    files = {
        "skills/plain/SKILL.md": "No header.",
        "agents/loud.md": agent("Loud Name", "Shouts."),
        "policies/half.toml": "[[rule",
        "extensions/kit/gemini-extension.json": "[]",
        "GEMINI.md": "@GEMINI.md " * 50,
    }
    configure(home, project)
    lay_out(home / ".gemini", files | {"skills/good/SKILL.md": skill("good")})
    lay_out(project, {".gitignore": "\\\n[z-a]\n*.log\n", "a.log": ""})
    os.mkfifo(project / "GEMINI.md")
    bench = bench_for("gemini", project)
    named = {problem.path for problem in bench.baseline.problems}
    assert named >= {project / "GEMINI.md", *(home / ".gemini" / name for name in files if name != "GEMINI.md")}
    assert item_of(bench, "skill:user:good").tokens and "a.log" not in item_of(bench, "system:builtin:folder-tree").text


def test_an_import_cannot_reach_out_of_the_repository(home, project):
    configure(home, project)
    lay_out(home, {"private.md": "PRIVATE", "code/shop/GEMINI.md": "@../../private.md @link.md"})
    (project / "link.md").symlink_to(home / "private.md")
    bench = bench_for("gemini", project)
    assert "PRIVATE" not in repr(bench.baseline.items) and "cannot import" in messages(bench)


def test_no_value_of_the_wrong_type_breaks_the_scan(home, project, setup):
    configure(home, project)
    server = SERVER | {"args": ["a"], "env": {"A": "b"}, "cwd": ".", "includeTools": ["a"], "disabled": True}
    documents = {
        "settings.json": {
            "model": {"name": "auto"},
            "context": {"fileName": ["A\0.md"], "memoryBoundaryMarkers": [".git"]},
            "mcpServers": {"a": server},
            "mcp": {"allowed": ["a"], "excluded": ["b"]},
            "tools": {"core": ["glob"], "exclude": ["a"]},
            "skills": {"disabled": ["a"]},
            "agents": {"overrides": {"a": {"enabled": False}}},
            "policyPaths": ["a"],
        },
        "projects.json": {"projects": {str(project): "shop"}},
        "extensions/kit/gemini-extension.json": {"name": "kit", "contextFileName": "a", "mcpServers": {"a": SERVER}},
        "extensions/extension-enablement.json": {"kit": {"overrides": ["!/*"]}},
        "mcp-server-enablement.json": {"a": {"enabled": False}},
    }
    lay_out(home / ".gemini", documents | {"skills/good/SKILL.md": skill("good")})
    for name, document in documents.items():
        for wrong in (*with_wrong_types(document), document):
            lay_out(home / ".gemini", {name: json.dumps(wrong)})
            assert "skill:user:good" in HOST.scan(View(), setup).by_id
