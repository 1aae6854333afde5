import os
import tomllib
from dataclasses import replace

import pytest
import tomli_w

from tare.core.formats.view import View
from tare.core.hosts.codex.host import HOST
from tare.core.model.intents import Reach, State
from tare.core.model.items import Basis, Trait
from tare.core.model.machine import Machine
from tests.support.codex import configure, one_of_everything, role
from tests.support.files import git, lay_out, snapshot
from tests.support.recording import apply, bench_for, item_of, messages, remember_tools, skill, with_wrong_types

SERVER = {"command": "docs-server", "env": {"API_KEY": "s3cret-value-123"}}


def read(path):
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def test_it_is_found_with_its_projects(home, project, machine, monkeypatch):
    assert not HOST.installed(machine)
    monkeypatch.setenv("CODEX_HOME", str(home / "elsewhere"))
    entries = {str(project): {}, str(home / "deleted"): {}, "relative": {}}
    lay_out(home, {"elsewhere/config.toml": tomli_w.dumps({"projects": entries}), "elsewhere/AGENTS.md": "Be brief."})
    assert HOST.installed(Machine.detect())
    assert HOST.projects(View(), Machine.detect()) == [project]
    assert item_of(bench_for("codex", project), "rule:user:AGENTS.md").text == "Be brief."


def test_a_skill_costs_its_line_whatever_its_body(home, project):
    lay_out(home, {".agents/skills/pdf/SKILL.md": skill("pdf", body="word " * 4000)})
    item = item_of(bench_for("codex", project), "skill:user:pdf")
    assert item.text == "- pdf: (file: r0/pdf/SKILL.md)\n"
    assert item.on_demand_tokens > 4000 and item.since


def test_schemas_count_only_on_a_model_that_is_sent_them(home, project):
    configure(home, project, mcp_servers={"docs": SERVER})
    unasked = item_of(bench_for("codex", project), "mcp_server:user:docs")
    assert (unasked.tokens, unasked.basis) == (None, Basis.UNKNOWN)
    deferred = remember_tools(bench_for("codex", project), "find", instructions="Finds.\nMore.")
    assert item_of(deferred, "mcp_server:user:docs").text == "- mcp__docs: Finds.\n"
    tool = item_of(deferred, "mcp_tool:user:docs:find")
    assert tool.tokens == 0 and Trait.ON_DEMAND in tool.traits and tool.traces == ("tool:mcp__docs__find",)
    assert item_of(bench_for("codex", project, "local-model"), tool.id).tokens == tool.on_demand_tokens > 0


def test_a_project_switch_is_personal_and_can_stand_alone(home, project):
    configure(home, project, mcp_servers={"docs": SERVER})
    bench = bench_for("codex", project)
    apply(bench, ["mcp_server:user:docs"])
    assert read(project / ".codex/config.toml") == {
        "mcp_servers": {"docs": {"command": "docs-server", "enabled": False}}
    }
    assert git(project, "status", "--porcelain") == ""
    apply(bench, ["mcp_server:user:docs"], State.ON)
    assert not (project / ".codex/config.toml").exists()


def test_a_url_that_may_hold_a_key_is_never_copied_into_the_project(home, project):
    configure(home, project, mcp_servers={"zap": {"url": "https://mcp.example.invalid/s/Zm9vYmFyMTIz/mcp"}})
    bench = bench_for("codex", project)
    bench.switch(["mcp_server:user:zap"], State.OFF)
    assert bench.plan.paths == [home / ".codex/config.toml"] and bench.plan.actions[0].everywhere


def test_a_projects_server_is_never_named_in_the_users_file(home, project):
    configure(home, project)
    lay_out(project, {".codex/config.toml": tomli_w.dumps({"mcp_servers": {"db": SERVER}})})
    apply(bench_for("codex", project), ["mcp_server:project:db"], reach=Reach.USER)
    assert "mcp_servers" not in read(home / ".codex/config.toml")
    assert read(project / ".codex/config.toml")["mcp_servers"]["db"]["enabled"] is False


def test_a_table_that_stops_codex_is_named_with_its_fix(home, project):
    configure(home, project, mcp_servers={"gone": {"enabled": False}})
    bench = bench_for("codex", project)
    assert "does not start" in messages(bench)
    bench.add([bench.baseline.problems[0].fix])
    assert bench.plan.after.problems == ()


def test_an_untrusted_projects_server_is_refused_and_its_settings_unused(home, project):
    configure(home, project, trust=None)
    lay_out(project, {".codex/config.toml": tomli_w.dumps({"model": "gpt-5.5", "mcp_servers": {"db": SERVER}})})
    bench = bench_for("codex", project)
    assert bench.baseline.servers[0].refusal and not item_of(bench, "mcp_server:project:db").enabled
    assert bench.baseline.model == HOST.models[0] and "until you trust" in messages(bench)
    bench.switch(["tool:builtin:goals"], State.OFF)
    assert bench.plan.paths == [home / ".codex/config.toml"] and bench.plan.actions[0].everywhere


def test_a_worktree_shares_the_trust_of_its_repository(home, project):
    configure(home, project)
    git(project, "commit", "--allow-empty", "-m", "First")
    git(project, "worktree", "add", str(home / "other"))
    lay_out(home, {"other/.codex/config.toml": 'model = "gpt-5.5"'})
    assert bench_for("codex", home / "other").baseline.model == "gpt-5.5"


def test_comments_mark_and_line_ends_stay(home, project):
    text = '\ufeff# Mine.\r\nmodel = "gpt-5.5" # Cheap.\r\n\r\n[mcp_servers.docs] # Docs.\r\ncommand = "x"\r\n'
    path = (
        lay_out(home, {".codex/config.toml": text, ".codex/skills/pdf/SKILL.md": skill("pdf")}) / ".codex/config.toml"
    )
    bench = bench_for("codex", project)
    entry = apply(bench, ["mcp_server:user:docs", "skill:user:pdf", "system:builtin:permissions"])
    written = path.read_bytes().decode()
    assert all(line in written for line in text.splitlines(keepends=True)) and "\n" not in written.replace("\r\n", "")
    assert read(path)["include_permissions_instructions"] is False
    bench.revert(entry)
    assert path.read_bytes() == text.encode()


def test_switching_everything_off_and_on_again_leaves_the_same_setup(home, project):
    bench = remember_tools(bench_for("codex", one_of_everything(home, project), "local-model"), "one", "two")
    before = bench.baseline
    leaves = [item.id for item in before.items if item.switchable and item.enabled]
    apply(bench, leaves)
    assert not any(item_of(bench, item_id).enabled for item_id in leaves)
    assert bench.add(bench.restoring()) == ()
    bench.apply()
    assert {item.id: item.chars for item in bench.baseline.items} == {item.id: item.chars for item in before.items}


@pytest.mark.parametrize(
    "policy",
    [
        "interface:\n  display_name: PDF",
        "policy:\r\n    products: [codex]\r\n",
        "policy:\n  allow_implicit_invocation: true # Mine.\n",
    ],
)
def test_a_skill_can_be_kept_for_calling_by_name(home, project, policy):
    lay_out(home / ".agents/skills/pdf", {"SKILL.md": skill("pdf"), "agents/openai.yaml": policy})
    original, bench = snapshot(home), bench_for("codex", project)
    entry = apply(bench, ["skill:user:pdf"], State.MANUAL)
    assert item_of(bench, "skill:user:pdf").state is State.MANUAL
    bench.revert(entry)
    assert snapshot(home) == original


def test_guards_and_tools_without_a_switch_are_locked(home, project):
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"command": "greet --token=abc123def456"}]}]}}
    lay_out(home, {".codex/hooks.json": hooks, ".codex/rules/a.rules": 'prefix_rule(pattern=["ls"])'})
    bench = bench_for("codex", project)
    assert (
        len(bench.switch(["hook:user:SessionStart", "system:user:rules/a.rules", "tool:builtin:exec"], State.OFF)) == 3
    )
    assert "abc123def456" not in repr(bench.baseline.items)
    assert Trait.ESSENTIAL in item_of(bench, "tool:builtin:shell").traits


def test_bad_files_are_named_and_the_rest_loads(home, project):
    bomb = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30))
    files = {
        "config.toml": "[mcp_servers.a",
        "AGENTS.md": "Be brief.",
        "skills/bomb/SKILL.md": f"---\na0: &a0 [x]\n{bomb}description: *a30\n---\n",
        "skills/plain/SKILL.md": "No header.",
        "agents/half.toml": 'name = "half"',
        "rules/loop.rules": "prefix_rule(pattern=names)",
    }
    lay_out(home / ".codex", files)
    (home / ".codex/skills/circle").symlink_to(home / ".codex/skills")
    os.mkfifo(project / "AGENTS.md")
    bench = bench_for("codex", project)
    assert {problem.path for problem in bench.baseline.problems} == {
        project / "AGENTS.md",
        *(home / ".codex" / name for name in files if name != "AGENTS.md"),
    }
    assert item_of(bench, "rule:user:AGENTS.md").tokens
    assert "not valid TOML" in bench.switch(["tool:builtin:goals"], State.OFF)[0].reason


def test_no_value_of_the_wrong_type_breaks_the_scan(home, project, setup):
    lay_out(home / ".codex", {"agents/a.toml": role("a", "A."), "plugins/cache/m/p/1/.codex-plugin/plugin.json": {}})
    server = SERVER | {"args": ["a"], "cwd": ".", "enabled_tools": ["a"], "disabled": True, "env_vars": ["A"]}
    config = {
        "model": "gpt-5.5",
        "model_context_window": 1000,
        "model_instructions_file": "a\0.md",
        "developer_instructions": "Mine.",
        "approval_policy": "never",
        "sandbox_mode": "read-only",
        "project_root_markers": [".git"],
        "project_doc_fallback_filenames": ["A.md"],
        "projects": {str(project): {"trust_level": "trusted"}},
        "features": {"plugins": True},
        "skills": {"config": [{"path": "a", "enabled": False}], "bundled": {"enabled": True}},
        "agents": {"b": {"description": "B.", "config_file": "b.toml"}},
        "plugins": {"p@m": {"mcp_servers": {"a": {"enabled": False}}}},
        "mcp_servers": {"a": server, "b": {"url": "http://127.0.0.1:9", "http_headers": {"a": "b"}}},
        "hooks": {"SessionStart": [{"hooks": [{"command": "a"}]}]},
    }
    for wrong in (values for values in with_wrong_types(config) if isinstance(values, dict)):
        lay_out(home, {".codex/config.toml": tomli_w.dumps(wrong)})
        assert "agent:user:a" in HOST.scan(View(), setup).by_id


def test_another_version_is_an_estimate_and_says_so(home, setup):
    lay_out(home, {"npm/package.json": {"version": "9.1.0"}, "npm/bin/codex": "#!/bin/sh\n"})
    (home / "npm/bin/codex").chmod(0o755)
    lay_out(home, {"codex.cmd": 'endLocal & "%_prog%"  "%dp0%\\npm\\bin\\codex" %*\r\n'})
    folder = home if os.name == "nt" else home / "npm/bin"
    baseline = HOST.scan(View(), replace(setup, machine=Machine(home, {**os.environ, "PATH": str(folder)})))
    assert baseline.version == "9.1.0" and baseline.by_id["system:builtin:prompt"].basis is Basis.ESTIMATED
    assert "not on 9.1.0" in baseline.caveats[0]


def test_the_compaction_window_is_set_and_cleared(setup):
    view = View().over(HOST.set_compaction_window(View(), setup, 90_000).edits)
    assert HOST.compaction_window(view, setup) == 90_000
    assert HOST.compaction_window(view.over(HOST.set_compaction_window(view, setup, None).edits), setup) is None
