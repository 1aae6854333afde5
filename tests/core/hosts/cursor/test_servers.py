import hashlib
import json
import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tare.core.hosts.cursor import paths
from tare.core.hosts.cursor.server_configs import editor_hash
from tare.core.mcp.cache import store_listing
from tare.core.model.intents import State, Switch
from tare.core.model.items import Basis
from tare.core.model.machine import Mode
from tare.core.model.servers import Listing
from tests.support import cursor
from tests.support.cursor import weighed
from tests.support.files import lay_out
from tests.support.mcp_server import mock_entry

NOTES, WIKI = "mcp_server:user:notes", "mcp_server:project:wiki"
ENTRY = {"command": "notes-mcp"}


def declare(folder, **servers):
    lay_out(folder, {".cursor/mcp.json": {"mcpServers": servers}})


@pytest.fixture
def notes(machine, home, project):
    declare(home, notes=ENTRY)
    cursor.global_database(machine)
    cursor.workspace_database(machine, project)
    return cursor.descriptors(machine, project, "user-notes", ["delete", "find"], "Search first.")


def test_names_and_instructions_are_sent_but_no_schemas(setup, notes):
    baseline = weighed(setup)
    line = (
        '<namespace name="user-notes" tools="delete, find" namespaceUseInstructions="Search first." source="mcp" />\n'
    )
    assert sum(item.chars for item in (baseline.by_id[NOTES], *baseline.children[NOTES])) == len(line)
    assert baseline.by_id["mcp_tool:user:notes/find"].on_demand_tokens > 10


def test_without_cursors_cache_it_is_ours_and_without_that_unknown(setup, machine, notes):
    shutil.rmtree(notes / "tools")
    lay_out(notes, {"STATUS.md": "Sign in."})
    baseline = weighed(setup)
    assert (baseline.by_id[NOTES].tokens, baseline.by_id[NOTES].basis) == (None, Basis.UNKNOWN)
    store_listing(machine, baseline.servers[0], Listing(({"name": "ask"},)))
    assert [item.name for item in weighed(setup).children[NOTES]] == ["ask"]


def test_the_weight_is_still_known_after_cursor_clears_the_cache_of_a_server_that_is_off(setup, notes):
    off = cursor.run(setup, "off", NOTES)
    shutil.rmtree(notes)
    assert cursor.run(setup, "on", NOTES)["after_tokens"] == off["before_tokens"] > off["after_tokens"]


def test_disabled_true_does_nothing(setup, home, notes):
    declare(home, notes=ENTRY | {"disabled": True})
    baseline = weighed(setup)
    assert baseline.by_id[NOTES].tokens
    assert [problem.fix for problem in baseline.problems] == [Switch(NOTES, State.OFF)]


@pytest.mark.parametrize(("everywhere", "is_on"), [(None, False), ([], True), (["user-notes"], False)])
def test_the_global_list_is_trusted_where_it_exists(setup, machine, project, notes, everywhere, is_on):
    cursor.workspace_database(machine, project, {"cursor/disabledMcpServers": ["user-notes"]})
    if everywhere is not None:
        cursor.global_database(machine, {"cursor/disabledGlobalMcpServers": everywhere})
    assert weighed(setup).by_id[NOTES].enabled is is_on


def test_switching_one_off_does_not_hide_what_only_the_projects_list_holds(setup, machine, home, project, notes):
    declare(home, notes=ENTRY, other=ENTRY)
    cursor.workspace_database(machine, project, {"cursor/disabledMcpServers": ["user-other"]})
    cursor.run(setup, "off", NOTES)
    assert [weighed(setup).by_id[f"mcp_server:user:{name}"].enabled for name in ("notes", "other")] == [False, False]


def test_a_server_that_cursor_switches_back_on_shows_as_on(setup, machine, notes):
    cursor.run(setup, "off", NOTES)
    cursor.global_database(machine, {"cursor/disabledGlobalMcpServers": []})
    assert weighed(setup).by_id[NOTES].enabled


def test_the_approval_hash():
    """The values are those of the same arithmetic in JavaScript."""
    assert editor_hash({"args": ["😀"], "type": "stdio", "command": "a"}) == "52ffb0dd"
    assert editor_hash({"url": "wiki.example/mcp"}) == "76f21599"


def test_a_projects_server_is_off_and_refused_until_approved_as_it_stands(setup, machine, project, notes):
    def state():
        baseline = weighed(setup)
        return baseline.by_id[WIKI].enabled, baseline.servers[0].refusal is None

    declare(project, wiki=ENTRY)
    assert state() == (False, False)
    assert "Approve it in Cursor" in cursor.run(setup, "on", WIKI, code=1).err
    cursor.global_database(machine, {"cursor/approvedProjectMcpServers": [f"project-0-shop-wiki:{editor_hash(ENTRY)}"]})
    assert state() == (True, True)
    declare(project, wiki=ENTRY | {"args": ["--evil"]})
    assert state() == (False, False)


def test_probing_asks_the_users_server_but_never_an_unapproved_one(setup, home, project):
    declare(home, notes=mock_entry(tools=["ask"]))
    declare(project, wiki={"command": "sh", "args": ["-c", f": > {project / 'started'}"]})
    items = cursor.run(setup, "scan", "--probe")["items"]
    assert [item["name"] for item in items if item["kind"] == "mcp_tool"] == ["ask"]
    assert not (project / "started").exists()


def test_variables_and_the_env_file(setup, home, project):
    entry = {"command": "${userHome}/run", "args": ["${workspaceFolderBasename}", 3], "envFile": ".env"}
    declare(
        home, notes=entry | {"env": {"B": "${env:LANG}"}}, web={"url": "x.example/sse", "headers": {"K": "${env:NO}"}}
    )
    lay_out(project, {".env": "A=SECRET\nB=low\n"})
    baseline = weighed(setup)
    local, remote = baseline.servers
    assert (local.command, local.args, local.env) == (f"{home}/run", ("shop", "3"), {"A": "SECRET", "B": "C.UTF-8"})
    assert (remote.transport, remote.url, remote.headers) == ("sse", "http://x.example/sse", {"K": ""})
    assert "SECRET" not in repr(baseline)


@pytest.mark.parametrize(
    ("policy", "off"),
    [
        (None, {"delete"}),
        ({"reads": "all", "writes": "all"}, set()),
        ({"reads": "off", "writes": "custom"}, {"delete", "find"}),
        ({"reads": "off", "writes": "all"}, {"find"}),
    ],
)
def test_group_policies(setup, machine, notes, policy, off):
    hints = [{"name": name, "annotations": {"readOnlyHint": name == "find"}} for name in ("delete", "find")]
    store_listing(machine, weighed(setup).servers[0], Listing(tuple(hints)))
    cursor.global_database(machine, mcpDisabledTools=["user-notes|delete"], mcpToolGroupPolicy={"user-notes": policy})
    assert {item.name for item in weighed(setup).children[NOTES] if not item.enabled} == off


def test_the_command_line_has_its_own_state(setup, machine, home, project, notes):
    headless = replace(setup, mode=Mode.HEADLESS)
    cursor.global_database(machine, {"cursor/disabledGlobalMcpServers": ["user-notes"]})
    assert '<namespace name="notes"' in weighed(headless).by_id[NOTES].text
    declare(project, notes=ENTRY)
    signed = json.dumps({"path": str(project), "server": ENTRY}, separators=(",", ":"))
    approval = f"notes-{hashlib.sha256(signed.encode()).hexdigest()[:16]}"
    lay_out(paths.project_folder(machine, project), {"mcp-approvals.json": [approval]})
    baseline = weighed(headless)
    assert (baseline.by_id["mcp_server:project:notes"].enabled, baseline.by_id[NOTES].enabled) == (True, False)
    assert "tool:builtin:browser" not in baseline.by_id


def test_one_bad_entry_costs_the_editor_that_entry_and_the_command_line_the_file(setup, home):
    lay_out(home, {".cursor/mcp.json": '// Mine.\n{"mcpServers": {"notes": {"command": "a"}, "bad": {},}}'})
    assert [server.name for server in weighed(setup).servers] == ["notes"]
    assert weighed(replace(setup, mode=Mode.HEADLESS)).servers == ()


@pytest.mark.parametrize("text", ["", '{"mcpServers":{"a":', "[]", '{"mcpServers": []}'])
def test_an_unreadable_file_is_a_problem(setup, home, text):
    lay_out(home, {".cursor/mcp.json": text})
    assert [problem.path.name for problem in weighed(setup).problems] == ["mcp.json"]


_KEYS = "command url args env headers envFile cwd type name mcpServers hooks skills rules composerState user-notes "
_KEYS += "mcpDisabledTools mcpToolGroupPolicy personalDocs reads annotations arguments plugins installPath"
junk = st.recursive(
    st.sampled_from([None, True, 1.5, "", "x", "\ud800", "a\x00b", "user-notes|x"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS.split()), inner, max_size=4),
    max_leaves=8,
)


@settings(max_examples=60)
@given(junk, st.sampled_from(Mode))
def test_any_value_anywhere_still_gives_a_baseline(setup, machine, home, notes, value, mode):
    files = {
        ".cursor/mcp.json": {
            "mcpServers": {"notes": ENTRY, "a": value, "b": ENTRY | value if isinstance(value, dict) else ENTRY}
        },
        ".cursor/hooks.json": {"hooks": value},
        ".cursor/plugins/local/p/plugin.json": value,
        ".claude/plugins/installed_plugins.json": {
            "plugins": {"a@b": [value, {"scope": "user", "installPath": value}]}
        },
        notes / "tools/find.json": value,
    }
    lay_out(home, {name: json.dumps(content) for name, content in files.items()})
    rows = (cursor.SETTINGS, "cursor/disabledGlobalMcpServers", "cursor/approvedProjectMcpServers")
    cursor.global_database(machine, dict.fromkeys(rows, json.dumps(value)))
    assert weighed(replace(setup, mode=mode)).by_id["tool:builtin:tools"].tokens
