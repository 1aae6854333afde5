import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from tare.core.formats.view import View
from tare.core.mcp.cache import cached_listing
from tare.core.mcp.probing import probe_servers
from tare.core.model.errors import Cancelled
from tare.core.model.machine import Machine
from tare.core.model.progress import Progress
from tare.core.model.servers import Server
from tests.support.mcp_server import mock_server
from tests.support.systems import WINDOWS


def names(outcome):
    assert outcome.error is None
    return [tool["name"] for tool in outcome.listing.tools]


def survivors(log):
    def runs(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    pids = json.loads(log.read_text())["pids"]
    for _ in range(100):  # A killed process takes a moment to go.
        if not any(map(runs, pids)):
            break
        time.sleep(0.05)
    return [pid for pid in pids if runs(pid)]


def test_tools_come_raw_and_go_to_the_cache(machine):
    tool = {"inputSchema": {"z": 1, "properties": {}}, "x-own": None, "name": "untidy", "description": "é \ud83d"}
    server = mock_server(tools=[tool, 7, {"name": 1}], instructions="Search first.", noise="Listening...")
    reports = []
    [outcome] = probe_servers([server], machine, Progress(lambda *report: reports.append(report[:2])))
    listing = cached_listing(View(), machine, server)
    assert listing == outcome.listing
    assert json.dumps(listing.tools) == json.dumps([{**tool, "description": "é ?"}])
    assert listing.instructions == "Search first."
    assert reports == [(0, 1), (1, 1)]


def test_pages_and_protocols(machine):
    paged, looping, modern, endless = probe_servers(
        [
            mock_server(pages={"": [["a"], "2"], "2": [["b"], None]}),
            mock_server(pages={"": [["a"], "2"], "2": [["b"], "3"], "3": [["b", "c"], "2"]}),
            mock_server(fault="modern", tools=["new"]),
            mock_server(fault="endless"),
        ],
        machine,
        time_limit=120,
    )
    assert (names(paged), names(looping), names(modern)) == (["a", "b"], ["a", "b", "c"], ["new"])
    assert "1,000 pages" in endless.error


def test_a_silent_server_meets_the_time_limit(machine, tmp_path):
    server = mock_server(fault="silent", child="detached", log=tmp_path / "log")
    [outcome] = probe_servers([server], machine, time_limit=2)
    assert outcome.error == "It did not answer within 2 seconds."
    assert cached_listing(View(), machine, server) is None
    assert not survivors(tmp_path / "log")


@pytest.mark.parametrize("options", [{"child": "detached"}, {"child": "plain", "fault": "exit"}])
def test_no_child_outlives_its_server(machine, tmp_path, options):
    [outcome] = probe_servers([mock_server(log=tmp_path / "log", **options)], machine)
    assert outcome.listing or "exited with code 3" in outcome.error
    assert not survivors(tmp_path / "log")


def test_cancelling_keeps_what_has_come(machine, tmp_path):
    silent, quick = mock_server(fault="silent", child="plain", log=tmp_path / "log"), mock_server()

    def cancel_after_the_first(done, total, message):
        while done and not (tmp_path / "log").exists():
            time.sleep(0.02)
        if done:
            progress.cancel()

    progress = Progress(cancel_after_the_first)
    with pytest.raises(Cancelled):
        probe_servers([silent, quick], machine, progress, time_limit=100)
    assert cached_listing(View(), machine, quick)
    assert not survivors(tmp_path / "log")


def test_failures_are_named_without_secrets(home):
    machine = Machine(home, {"CI_TOKEN": "opensesame"})
    crashed, flooded, missing, refused = probe_servers(
        [
            mock_server(fault="exit", complaint="Error: bad $DB and $CI_TOKEN\nBye", env={"DB": "correcthorse"}),
            mock_server(fault="flood"),
            Server("a", "a", "stdio", "no-such-program"),
            mock_server(refusal="Approve it in the host first.", log=home / "log"),
        ],
        machine,
    )
    assert crashed.error == "It exited with code 3 before it listed its tools. It said: Error: bad •••••• and ••••••"
    assert flooded.error == "It sent more than the limit of 16 MB."
    assert "'no-such-program' was not found" in missing.error
    assert refused.error == "Approve it in the host first."
    assert not (home / "log").exists()


def test_the_environment_is_the_machines_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("USER", "someone")
    other = Machine(tmp_path / "other", {"LANG": "C.UTF-8", "A": "machine", "B": "machine"})
    probe_servers([mock_server(env={"B": "server"}, log=tmp_path / "log")], other)
    env = json.loads((tmp_path / "log").read_text())["env"]
    wanted = {"LANG": "C.UTF-8", "A": "machine", "B": "server", "USERPROFILE" if WINDOWS else "HOME": str(other.home)}
    assert "USER" not in env and env.items() >= wanted.items()
    assert WINDOWS or env.keys() - {"PATH"} == wanted.keys()  # Windows adds some of its own.


@pytest.fixture
def address():
    """Answers /401 and /404 with that status, and /flood without end."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200 if "flood" in self.path else int(self.path[1:4]))
            self.send_header("Content-Type", "application/json" if self.command == "POST" else "text/event-stream")
            self.end_headers()
            while "flood" in self.path:
                self.wfile.write(b" " * 2**20)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_remote_failures_are_named_without_secrets(machine, address, transport, capfd):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        causes = {
            f"{address}/401": "wants a sign-in",
            f"{address}/404": "HTTP 404",
            f"{address}/flood": "16 MB",
            f"http://127.0.0.1:{deaf.getsockname()[1]}/": "could not be reached",
            "not an address": "is not valid",
        }
        servers = [Server("a", "a", transport, url=f"{url}?k=opensesame") for url in causes]
        errors = [outcome.error for outcome in probe_servers(servers, machine)]
    assert [cause in error or error for cause, error in zip(causes.values(), errors, strict=True)] == [True] * 5
    assert "opensesame" not in str(errors) + str(capfd.readouterr())
