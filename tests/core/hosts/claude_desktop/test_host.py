import json

import pytest

from tare.core.formats.view import View
from tare.core.hosts.claude_desktop.host import HOST
from tare.core.hosts.kit.weighing import weigh
from tare.core.mcp.cache import store_listing
from tare.core.model.items import Basis
from tare.core.model.machine import Machine, Setup
from tare.core.model.servers import Listing
from tests.support.cli import tare
from tests.support.files import lay_out, snapshot

CONFIG = "claude_desktop_config.json"
NOTES = "mcp_server:user:notes"
FILES = "mcp_server:plugin:acme.files"
TOOLS = tuple(
    {"name": name, "description": "D.", "inputSchema": {"type": "object"}, "title": "T"} for name in ("a", "b")
)


@pytest.fixture
def folder(machine):
    return lay_out(machine.app_data / "Claude", {CONFIG: {"mcpServers": {"notes": {"command": "notes-mcp"}}}})


def weighed(setup):
    return weigh(HOST, View(), setup)


@pytest.mark.parametrize(
    ("platform", "place"),
    [
        ("darwin", "Library/Application Support/Claude"),
        ("linux", ".config/Claude"),
        ("win32", "AppData/Roaming/Claude"),
        ("win32", "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"),
    ],
)
def test_found_on_each_system(home, platform, place):
    machine = Machine(home, {}, platform)
    assert not HOST.installed(machine)
    lay_out(home / place, {CONFIG: {"mcpServers": {"notes": {"command": "a"}}}})
    assert HOST.installed(machine)
    assert weighed(Setup(machine, home)).by_id[NOTES].path == home / place / CONFIG


def test_of_two_windows_files_the_packaged_one_is_used_and_the_other_named(home):
    old = lay_out(home / "AppData/Roaming/Claude", {CONFIG: {"mcpServers": {"old": {"command": "a"}}}})
    lay_out(home / "AppData/Local/Packages/Claude_x/LocalCache/Roaming/Claude", {CONFIG: {}})
    baseline = weighed(Setup(Machine(home, {}, "win32"), home))
    assert (baseline.servers, [problem.path for problem in baseline.problems]) == ((), [old / CONFIG])


def test_a_server_is_unknown_until_asked_and_then_weighs_its_schemas(setup, machine, folder):
    baseline = weighed(setup)
    assert baseline.by_id[NOTES].tokens is None and "upper bound" in baseline.caveats[0]
    store_listing(machine, baseline.servers[0], Listing(TOOLS, "Search first."))
    owners = {"me": ["local:notes:a", "local:notes:b"], "work": ["local:notes:b"]}
    lay_out(folder, {"mcp-user-tool-toggles.json": {"v": 3, "owners": owners}})
    baseline = weighed(setup)
    first, second = baseline.children[NOTES]
    assert first.text == '{"name":"a","description":"D.","input_schema":{"type":"object"}}'
    assert (first.enabled, second.enabled, second.switchable) == (True, False, False)
    assert baseline.total_chars == len("Search first.") + len(first.text)


def test_entries_that_do_not_do_what_was_meant(setup, folder):
    servers = {"notes": {"command": "a", "disabled": True, "args": 3, "env": []}, "web": {"url": "x"}, "odd": 3}
    lay_out(folder, {CONFIG: {"mcpServers": servers}, "mcp-user-tool-toggles.json": {"owners": {"a": 3}}})
    baseline = weighed(setup)
    assert baseline.by_id[NOTES].enabled
    assert [bool(problem.fix) for problem in baseline.problems] == [False, True, False, False]
    assert "`mcpServers.notes.args` should be a list; `mcpServers.notes.env`" in baseline.problems[0].message


@pytest.fixture
def extension(folder):
    launch = {
        "command": "node",
        "args": ["${__dirname}/main.js", "${user_config.roots}"],
        "env": {"K": "${user_config.key}"},
    }
    manifest = {
        "display_name": "Files",
        "server": {"mcp_config": launch},
        "user_config": {"roots": {"default": ["${HOME}/a", "b"]}},
        "tools": [{"name": "read", "description": "Reads."}],
    }
    lay_out(
        folder, {"Claude Extensions/acme.files/manifest.json": manifest, "Claude Extensions/bad/manifest.json": "{"}
    )
    settings = folder / "Claude Extensions Settings/acme.files.json"
    lay_out(folder, {settings: {"isEnabled": True, "userConfig": {"key": "plain"}}})
    return settings


def test_an_extension(setup, home, folder, extension):
    baseline = weighed(setup)
    server = baseline.servers[1]
    assert server.args == (f"{folder / 'Claude Extensions/acme.files'}/main.js", f"{home}/a", "b")
    assert (server.env, server.refusal) == ({"K": "plain"}, None)
    assert [(item.name, item.basis) for item in baseline.children[FILES]] == [("read", Basis.ESTIMATED)]
    assert len(baseline.problems) == 1
    lay_out(folder, {extension: {"userConfig": {"key": "__encrypted__:abc"}}})
    assert "encrypted" in weighed(setup).servers[1].refusal


@pytest.mark.parametrize("way_back", [["undo"], ["on", FILES]])
def test_an_extensions_switch(home, extension, way_back):
    original = snapshot(home)
    assert tare("off", FILES, "--host", "claude-desktop", "--json").json["after_tokens"] == 0
    assert json.loads(extension.read_text()) == {"isEnabled": False, "userConfig": {"key": "plain"}}
    assert tare(*way_back, "--host", "claude-desktop").code == 0
    assert snapshot(home) == original


@pytest.mark.parametrize(
    ("exe", "is_desktop"),
    [
        ("/Applications/Claude.app/Contents/MacOS/Claude", True),
        ("C:\\Program Files\\WindowsApps\\Claude_1.0_x64__pzs8sxrjxfjjc\\app\\claude.exe", True),
        ("", True),
        ("/Users/ann/.local/share/claude/versions/2.1.358", False),
        ("C:\\Users\\ann\\.local\\bin\\claude.exe", False),
        ("/usr/lib/node_modules/@anthropic-ai/claude-code/bin/claude.exe", False),
    ],
)
def test_claude_code_is_not_taken_for_the_app(exe, is_desktop):
    assert HOST.owns_program(exe) is is_desktop
