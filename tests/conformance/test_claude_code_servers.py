"""A probe starts the servers that the real Claude Code starts, and gives each what the host gives it."""

import json
import shlex
import sys

import pytest

from tare.core.mcp.probing import probe_servers
from tare.core.model.items import Kind
from tare.core.model.machine import Mode
from tests.support import claude
from tests.support.claude_checks import Pair
from tests.support.claude_home import LOCAL, SHARED, USER, ClaudeHome, tool
from tests.support.claude_setups import plugin_files
from tests.support.mcp_http import remote_servers
from tests.support.mcp_server import mock_entry

pytestmark = pytest.mark.real_host

# It prints, as headers, where it runs and what it was given.
HELPER = """
import json, os, sys
names = [name for name in os.environ if name.startswith(("MY_", "CLAUDE_CODE_MCP", "CLAUDE_PLUGIN"))]
given = {"x-" + name.lower().replace("_", "-"): os.environ[name] for name in names}
print(json.dumps({**given, "x-folder": os.getcwd(), "x-words": " ".join(["said", *sys.argv[1:]]), "x-both": "helper"}))
"""
AUDIENCES = {"app": ["app"], "both": ["app", "model"], "nobody": [], "word": "app", "model": "model", "null": None}
OPTIONS = {
    "text": {"type": "string"},
    "preset": {"type": "string", "default": "Preset"},
    "number": {"type": "number"},
    "flag": {"type": "boolean", "default": True},
    "several": {"type": "string", "multiple": True},
    "optional": {"type": "string"},
    "secret": {"type": "string", "sensitive": True},
    "nested": {"type": "string"},
}


def lay_out_servers(user, logs, address, trusted):
    def program(name, **env):
        filled = {f"MY_FILLED_{source}": f"${{MY_{source}}}" for source in ("STATE", "USER", "SHARED", "LOCAL")}
        own = {**filled, "MY_FOLDER": "${CLAUDE_PROJECT_DIR}", "MY_OWN": "entry", **env}
        return {**mock_entry(tools=[tool("ping")], log=logs / name), "env": own}

    def remote(name, helper=None, kind="http"):
        entry = {"type": kind, "url": f"{address}/{name}", "headers": {"x-both": "entry", "x-user": "${MY_USER}"}}
        return entry | ({"headersHelper": helper} if helper else {})

    def manifest(name, options):
        declared = {key: {"title": key, "description": key, **about} for key, about in options.items()}
        return {".claude-plugin/plugin.json": {"name": name, "userConfig": declared}}

    helper = shlex.join([sys.executable, "-I", str(user.path("~/helper.py"))])
    own = {
        "own": program("own"),
        "app": mock_entry(tools=[tool(name, _meta={"ui": {"visibility": who}}) for name, who in AUDIENCES.items()]),
        "helped": remote("helped", f"{helper} '${{MY_USER}}' $MY_USER"),
        "failing": remote("failing", "exit 3"),
        "untidy": remote("untidy", """echo '{"x-a": 3, "x-b": "b"}'"""),
        "events": remote("sse1", helper, "sse"),
        **{f"old{status}": remote(f"sse{status}") for status in (400, 404, 405, 406, 415, 500)},
    }
    kit = {
        "filled": program("filled", **{f"MY_OPTION_{name}": f"<${{user_config.{name}}}>" for name in OPTIONS}),
        "undeclared": program("undeclared", MY_OPTION="${user_config.other}"),
        "helped": remote("kit${user_config.text}", f"{helper} ${{CLAUDE_PLUGIN_ROOT}} '${{CLAUDE_PROJECT_DIR}}'"),
        "shell": remote("shell", f"{helper} ${{user_config.text}}"),
    }
    needy = {"needs": program("needs", MY_OPTION="${user_config.key}"), "free": program("free")}
    plugins = {
        "kit": {**manifest("kit", OPTIONS), ".mcp.json": {"mcpServers": kit}},
        "needy": {
            **manifest("needy", {"key": {"type": "string", "required": True}}),
            ".mcp.json": {"mcpServers": needy},
        },
    }
    chosen = {"text": "Text", "number": 3, "several": ["x", "y"], "nested": "${MY_USER}"}
    local = {"hasTrustDialogAccepted": trusted, "mcpServers": {"local": remote("local", helper)}}
    user.write(
        {
            **plugin_files(user.path("~/.claude"), plugins),
            "~/helper.py": HELPER,
            "~/.claude.json": {
                "mcpServers": own,
                "env": {"MY_STATE": "state"},
                "projects": {str(user.setup.project): local},
            },
            "~/.claude/.credentials.json": {"pluginSecrets": {"kit@market": {"secret": "made-up-4f9a2c71"}}},
            USER: {
                "env": {"MY_USER": "user", "MY_OWN": "user", "MY_BOTH": 3, "MY_TOKEN": "made-up-8b1d5e33"},
                "enabledPlugins": {"kit@market": True, "needy@market": True},
                "pluginConfigs": {"kit@market": {"options": chosen}},
                "enableAllProjectMcpServers": True,
            },
            ".mcp.json": {"mcpServers": {"shared": program("shared"), "theirs": remote("theirs", helper)}},
        }
    )
    if trusted:
        user.write({SHARED: {"env": {"MY_SHARED": "shared"}}, LOCAL: {"env": {"MY_LOCAL": "local"}}})


@pytest.mark.parametrize(
    ("version", "mode", "trusted"),
    [
        (claude.VERSIONS[0], Mode.HEADLESS, True),
        (claude.VERSIONS[0], Mode.HEADLESS, False),
        (claude.VERSIONS[0], Mode.INTERACTIVE, True),
        (claude.VERSIONS[1], Mode.HEADLESS, True),
    ],
)
def test_servers_get_what_the_host_gives_them(setup, home, project, tmp_path, version, mode, trusted):
    logs = tmp_path / "logs"
    logs.mkdir()

    def taken(listed):
        wanted = ("MY_", "CLAUDE_PROJECT", "CLAUDE_PLUGIN", "CLAUDECODE")
        given = {f"remote {name}": listed.pop(name) for name in list(listed)}
        for path in list(logs.iterdir()):
            env = json.loads(path.read_bytes())["env"]
            given[path.name] = {name: value for name, value in env.items() if name.startswith(wanted)}
            path.unlink()
        return given

    with remote_servers() as (address, listed):
        lay_out_servers(ClaudeHome(setup), logs, address, trusted)
        pair = Pair(home, project, version, env={"MY_BOTH": "process"}, mode=mode)
        probe_servers(pair.bench.baseline.servers, pair.setup.machine)
        from_tare = taken(listed)
        pair.bench.refresh()
        for _ in range(3):  # On a busy machine, 2.1.200 has sent its request without a slow server, and not said so.
            sent = {key.removeprefix("deferred:") for key in pair.request() if key.startswith("deferred:mcp__")}
            if (from_host := taken(listed)).keys() >= from_tare.keys():
                break
        assert from_tare == from_host
    assert len(from_tare) >= 11
    assert {item.name for item in pair.bench.baseline.items if item.kind is Kind.MCP_TOOL and item.chars} == sent
