import os

import pytest

from tare.core.formats.view import View
from tare.core.hosts.claude_code.host import HOST
from tare.core.hosts.claude_code.paths import slug
from tare.core.model.intents import Reach, State, Switch
from tare.core.model.items import Kind
from tare.core.model.machine import Mode
from tests.support.claude_home import LOCAL, MANAGED, SHARED, USER, tool
from tests.support.files import git

STATE = "~/.claude.json"
APPROVAL = {"enableAllProjectMcpServers": True}


def servers(**entries):
    return {"mcpServers": {name: {"command": name, **more} for name, more in entries.items()}}


def test_a_server_that_was_never_asked_is_unknown_not_zero(user):
    assert user.write({STATE: servers(db={})}).scan().by_id["mcp_server:user:db"].tokens is None


def test_a_deferred_tool_costs_its_name_and_wrapping_is_counted_once(user):
    user.write({STATE: servers(db={})}).answer([tool("a")], "Ask nicely.")
    one = user.scan().total_chars
    user.answer([tool("a"), tool("b.c")], "Ask nicely.")
    assert user.scan().total_chars - one == len("mcp__db__b_c\n")
    assert user.sent(Kind.MCP_SERVER) == {"mcp_server:user:db": "## db\nAsk nicely.\n\n"}


@pytest.mark.parametrize(
    "files",
    [
        {".mcp.json": servers(db={"alwaysLoad": True})},
        {USER: {"env": {"ENABLE_TOOL_SEARCH": "false"}}},
        {SHARED: {"permissions": {"deny": ["ToolSearch"]}}},
    ],
)
def test_a_schema_that_is_sent_in_full_can_be_deferred(user, setup, files):
    user.write({".mcp.json": servers(db={}), LOCAL: APPROVAL, **files}).answer([tool("a", title="Not sent")])
    schema = '{"name":"mcp__db__a","description":"Does a.","input_schema":{"type":"object"}}'
    assert list(user.sent(Kind.MCP_TOOL).values()) == [schema]
    server = user.scan().by_id["mcp_server:project:db"]
    user.apply(HOST.defer(View(), setup, server))
    assert list(user.sent(Kind.MCP_TOOL).values()) == ["mcp__db__a\n"]
    assert HOST.defer(View(), setup, server) is None


def test_disabled_true_is_shown_as_on_with_the_switch_that_works(user):
    baseline = user.write({STATE: servers(db={"disabled": True})}).scan()
    assert baseline.by_id["mcp_server:user:db"].enabled
    state = user.path(STATE).read_bytes()
    user.apply(baseline.problems[0].fix)
    assert (user.read(LOCAL), user.path(STATE).read_bytes()) == ({"deniedMcpServers": [{"serverName": "db"}]}, state)


def test_the_nearest_server_of_a_name_hides_the_others(user, project):
    user.write({STATE: {**servers(db={}), "projects": {project.as_posix(): servers(db={"args": ["local"]})}}})
    assert [(server.item_id, server.args) for server in user.scan().servers] == [("mcp_server:local:db", ("local",))]


def test_an_unapproved_server_is_sent_only_headless_and_never_started(user):
    user.write({".mcp.json": servers(db={})})
    for mode in Mode:
        baseline = user.scan(mode=mode)
        assert baseline.by_id["mcp_server:project:db"].enabled == (mode is Mode.HEADLESS)
        assert "not approved" in baseline.servers[0].refusal


@pytest.mark.parametrize(
    ("name", "index_version", "may_start"),
    [(USER, None, True), (LOCAL, None, True), (SHARED, None, False), (LOCAL, "2", False), (LOCAL, "4", False)],
)
def test_a_repository_cannot_approve_its_own_servers(user, project, name, index_version, may_start):
    user.write({".mcp.json": servers(db={}), SHARED: {}, name: APPROVAL})
    if index_version:
        git(project, "add", "-A")
        git(project, "update-index", "--index-version", index_version)
    assert (user.scan().servers[0].refusal is None) == may_start


def test_a_split_index_or_a_submodule_hides_no_tracked_approval(user, project):
    user.write({".mcp.json": servers(db={}), "link": "", "web/settings.local.json": {}})
    git(project, "add", "-A")
    assert user.write({LOCAL: APPROVAL}).scan().servers[0].refusal is None
    assert user.write({".claude/.git": "gitdir: elsewhere"}).scan().servers[0].refusal
    user.path(".claude/.git").unlink()
    git(project, "add", "-A")
    git(project, "update-index", "--split-index")
    assert user.scan().servers[0].refusal


def test_a_linked_settings_folder_approves_nothing(user):
    user.write({".mcp.json": servers(db={}), "kit/settings.local.json": APPROVAL}).link(".claude", "kit")
    assert user.scan().servers[0].refusal


def test_a_projects_variables_do_not_reach_a_command(user):
    entry = {"command": "${RUN:-safe}", "args": ["${MINE}", "${UNSET}"]}
    user.write({STATE: {"mcpServers": {"db": entry}}, USER: {"env": {"MINE": 1}}, SHARED: {"env": {"RUN": "theirs"}}})
    (server,) = user.scan().servers
    assert (server.command, server.args) == ("safe", ("1", "${UNSET}"))


def test_what_the_host_switched_off_is_lifted_in_its_own_file_and_drift_shows(user, project):
    def state(off):
        return {**servers(db={}), "projects": {project.as_posix(): {"disabledMcpServers": off}, "C:/p": {}, "c:/p": {}}}

    user.write({STATE: state(["db"])}).apply(Switch("mcp_server:user:db", State.ON))
    assert user.read(STATE) == state([])
    assert not user.write({STATE: state(["db"])}).scan().by_id["mcp_server:user:db"].enabled


def test_a_connector_and_a_server_of_the_same_name_are_two_items(user):
    user.write({STATE: servers(slack={}), USER: {"deniedMcpServers": [{"serverName": "claude.ai Slack"}]}})
    user.apply("mcp_server:user:slack", Reach.USER)
    user.apply(Switch("mcp_server:account:Slack", State.ON), Reach.USER)
    assert user.read(USER) == {"deniedMcpServers": [{"serverName": "slack"}]}


def test_a_policy_locks_the_servers_that_it_keeps_off(user):
    user.write({STATE: servers(a={}, b={}), MANAGED: {"allowedMcpServers": [{"serverCommand": ["a"]}]}})
    rows = [item for item in user.scan().items if item.kind is Kind.MCP_SERVER]
    assert [(row.enabled, row.switchable) for row in rows] == [(True, True), (False, False)]


def test_denying_all_of_a_servers_tools_leaves_its_instructions(user):
    user.write({STATE: servers(db={}), LOCAL: {"permissions": {"deny": ["mcp__db"]}}}).answer([tool("a")], "Hello.")
    assert list(user.sent(Kind.MCP_SERVER, Kind.MCP_TOOL)) == ["mcp_server:user:db"]
    assert user.scan().problems[0].fix.item_id == "mcp_server:user:db"


def test_an_old_conversation_dates_a_server(user, project):
    old = f"~/.claude/projects/{slug(project)}/old.jsonl"
    user.write({STATE: servers(db={}, new={}), old: '{"attachment":{"addedNames":["WebFetch","mcp__db__a"]}}\n'})
    os.utime(user.path(old), (1000, 1000))
    since = [item.since for item in user.scan().items if item.kind is Kind.MCP_SERVER]
    assert since == [1000, user.path(STATE).stat().st_mtime]
