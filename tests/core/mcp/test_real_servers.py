import subprocess

import pytest

from tare.core.mcp.probing import probe_servers
from tare.core.model.servers import Server
from tests.support import npm

pytestmark = pytest.mark.real_host

# The server would listen on every interface. This binds it to a free loopback port, and prints the port.
LOOPBACK_ONLY = """
const net = require("net"), listen = net.Server.prototype.listen;
net.Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log("port " + this.address().port));
};
"""


def test_the_reference_servers_over_stdio(machine, project):
    servers = [
        Server(name, name, "stdio", entry["command"], tuple(entry["args"]), cwd=project)
        for name, entry in npm.mcp_servers(project).items()
    ]
    outcomes = {outcome.server.name: outcome for outcome in probe_servers(servers, machine, time_limit=120)}
    assert {name: one.error or len(one.listing.tools) for name, one in outcomes.items()} == {
        "filesystem": 14,
        "everything": 16,
        "playwright": 25,
    }
    assert len(outcomes["everything"].listing.instructions) == 1574
    assert [name for name, one in outcomes.items() if one.listing.resources] == ["everything"]


@pytest.mark.parametrize(("transport", "mode", "path"), [("http", "streamableHttp", "mcp"), ("sse", "sse", "sse")])
def test_the_reference_server_over_http(machine, project, tmp_path, transport, mode, path):
    entry = npm.mcp_servers(project)["everything"]
    (tmp_path / "loopback.cjs").write_text(LOOPBACK_ONLY)
    command = [entry["command"], "--require", tmp_path / "loopback.cjs", *entry["args"], mode]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            port = next(line.split()[1] for line in process.stdout if line.startswith("port "))
            server = Server("e", "e", transport, url=f"http://127.0.0.1:{port}/{path}")
            [outcome] = probe_servers([server], machine, time_limit=120)
        finally:
            process.kill()
    assert (outcome.error or len(outcome.listing.tools)) == 16
