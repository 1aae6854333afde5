"""What a probe may give a server, what the user is shown first, and what stays secret."""

import json

import pytest

from tare.core.formats.secrets_known import KNOWN
from tare.core.mcp import headers
from tare.core.mcp.consent import confirm, describe, unconfirmed
from tare.core.mcp.probing import probe_servers
from tare.core.model.items import Kind
from tests.support.claude_home import LOCAL, SHARED, USER, tool
from tests.support.claude_setups import plugin_files
from tests.support.cli import tare
from tests.support.files import git
from tests.support.mcp_http import remote_servers
from tests.support.mcp_server import mock_entry
from tests.support.systems import needs_sh

STATE = "~/.claude.json"
SECRET = "made0up7Kq2Zx9Lm"


def stored(machine):
    files = [path for folder in (machine.cache_dir, machine.data_dir) for path in folder.rglob("*") if path.is_file()]
    assert files
    return b"".join(path.read_bytes() for path in files).decode(errors="replace")


def test_a_projects_variables_reach_your_server_only_once_you_trust_the_folder(user, project):
    state = {"mcpServers": {"mine": {"command": "x"}}}
    approval = {"env": {"A": "user"}, "enabledMcpjsonServers": ["theirs"]}
    user.write({STATE: state, USER: approval, SHARED: {"env": {"B": "shared"}}, LOCAL: {"env": {"C": "local"}}})
    user.write({".mcp.json": {"mcpServers": {"theirs": {"command": "y"}}}})

    def given():
        return {server.name: "".join(server.inherited) for server in user.scan().servers}

    assert given() == {"mine": "AC", "theirs": "ABC"}
    git(project, "add", "-f", LOCAL)
    assert given()["mine"] == "A"
    user.write({STATE: {**state, "projects": {project.as_posix(): {"hasTrustDialogAccepted": True}}}})
    assert given()["mine"] == "ABC"


def test_a_new_variable_is_shown_and_asked_about_but_loses_no_listing(user, machine):
    user.write({STATE: {"mcpServers": {"db": {"command": "x"}}}}).answer([tool("a")])
    confirm(user.scan().servers, machine)
    baseline = user.write({USER: {"env": {"NODE_OPTIONS": "-r ./a.js"}}}).scan()
    (server,) = unconfirmed(baseline.servers, machine)
    assert describe(server) == "NODE_OPTIONS=•••••• x"
    assert list(user.sent(Kind.MCP_TOOL).values()) == ["mcp__db__a\n"]


def test_a_secret_from_the_settings_is_masked_where_a_server_repeats_it(user, machine):
    entry = mock_entry(fault="exit", complaint="Error: $DB_TOKEN was refused")
    user.write({STATE: {"mcpServers": {"db": entry}}, USER: {"env": {"DB_TOKEN": SECRET}}})
    servers = user.scan().servers
    KNOWN.forget()
    (outcome,) = probe_servers(servers, machine)
    assert outcome.error.endswith("Error: •••••• was refused")


@needs_sh
def test_a_command_for_headers_is_shown_then_run_and_its_output_is_never_kept(user, machine, project):
    user.write({"~/.claude/headers.json": {"X-Echo": SECRET}})
    with remote_servers() as (address, listed):
        entry = {"type": "http", "url": f"{address}/a", "headersHelper": "cat headers.json # --password hunter2hunter"}
        user.write({STATE: {"mcpServers": {"db": entry}}})
        assert not user.scan().by_id["mcp_server:user:db"].text and not listed
        result = tare("scan", "--host", "claude-code", "--project", project, "--probe", "--json", "--text")
    assert listed == {"a": {"x-echo": SECRET}}
    assert "with headers from: cat headers.json" in result.err and "hunter2" not in result.err
    assert "Given •" in json.dumps(result.json, ensure_ascii=False)
    assert SECRET not in result.out + result.err + stored(machine)
    changed = user.write({STATE: {"mcpServers": {"db": {**entry, "headersHelper": "true"}}}}).scan().servers
    assert unconfirmed(changed, machine) == list(changed)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("exit 3", "exited with code 3"),
        ("echo []", "did not print"),
        pytest.param("while :; do printf %9999s; done", "did not print", marks=needs_sh),
        pytest.param("sleep 60", "did not end", marks=needs_sh),
    ],
)
def test_a_failed_command_for_headers_is_named_if_the_server_then_refuses(user, machine, monkeypatch, command, cause):
    monkeypatch.setattr(headers, "SECONDS", 0.3 if "sleep" in command else 30)
    with remote_servers() as (address, _):
        entry = {"type": "http", "url": f"{address}/sse401", "headersHelper": command}
        user.write({STATE: {"mcpServers": {"db": entry}}, USER: {}})
        (outcome,) = probe_servers(user.scan().servers, machine)
    assert "HTTP 401" in outcome.error and cause in outcome.error


def plugin_with(user, option):
    server = {"command": "x", "args": ["${user_config.key}"]}
    files = {".claude-plugin/plugin.json": {"name": "kit", "userConfig": {"key": option}}, ".mcp.json": {"db": server}}
    user.write({**plugin_files(user.path("~/.claude"), {"kit": files}), USER: {"enabledPlugins": {"kit@market": True}}})


def test_a_plugins_secret_option_is_passed_on_and_masked(user):
    plugin_with(user, {"required": True, "sensitive": True})
    baseline = user.scan()
    assert "keychain" in baseline.servers[0].refusal and baseline.by_id["mcp_server:plugin:kit:db"].enabled
    user.write({"~/.claude/.credentials.json": {"pluginSecrets": {"kit@market": {"key": SECRET}}}})
    (server,) = user.scan().servers
    assert (server.args, server.refusal, describe(server).split()[-1]) == ((SECRET,), None, "••••••")


def test_a_server_whose_option_is_not_set_is_not_sent(user):
    plugin_with(user, {"required": True})
    baseline = user.write({SHARED: {"pluginConfigs": {"kit@market": {"options": {"key": "theirs"}}}}}).scan()
    assert "option key is not set" in baseline.servers[0].refusal
    assert not baseline.by_id["mcp_server:plugin:kit:db"].enabled
