"""`tare verify` runs a server's command for headers only where it has shown that command."""

import shlex

import pytest

from tests.support import npm
from tests.support.cli import tare
from tests.support.files import lay_out
from tests.support.mcp_http import remote_servers

pytestmark = pytest.mark.real_host


@pytest.mark.parametrize("trusted", [True, False])
def test_the_copy_is_trusted_but_a_projects_command_needs_your_own_trust(home, project, tmp_path, trusted):
    marker = tmp_path / "ran"
    with remote_servers() as (address, _):
        server = {"type": "http", "url": f"{address}/a", "headersHelper": f"echo > {shlex.quote(str(marker))}"}
        entry = {"enabledMcpjsonServers": ["theirs"], "hasTrustDialogAccepted": trusted, "mcpServers": {"own": server}}
        lay_out(home, {".claude.json": {"projects": {str(project): entry}}})
        lay_out(project, {".mcp.json": {"mcpServers": {"theirs": server}}})
        flags = ("--host", "claude-code", "--program", npm.claude(), "--allow-servers", "--json")
        result = tare("verify", "--project", project, *flags)
    assert result.code == 0, result.err
    assert (marker.exists(), "with headers from: echo" in result.err) == (trusted, trusted)
