"""A sample setup for Claude Desktop."""

from tare.core.model.machine import Machine
from tests.support.files import lay_out


def one_of_everything(home, project):
    servers = {name: {"command": f"{name}-mcp"} for name in ("notes", "docs", "board")}
    manifest = {"name": "Files", "server": {"mcp_config": {"command": "node", "args": ["${__dirname}/index.js"]}}}
    files = {"claude_desktop_config.json": {"mcpServers": servers}, "Claude Extensions/files/manifest.json": manifest}
    lay_out(Machine.detect().app_data / "Claude", files)
    return project
