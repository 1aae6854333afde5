"""Remote MCP servers on loopback. The path is a name; `sseNNN` speaks only SSE, and refuses a POST with NNN."""

import json
import queue
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.mcp_server import _answer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.path.startswith("/sse"):
            return self.send_error(405)
        stream = queue.Queue()
        self.server.streams.append(stream)
        self._begin(200, "text/event-stream")
        with suppress(OSError):
            self.wfile.write(f"event: endpoint\ndata: /to/{self.server.streams.index(stream)}{self.path}\n\n".encode())
            for reply in iter(stream.get, None):
                self.wfile.write(f"event: message\ndata: {reply}\n\n".encode())
        return None

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.startswith("/sse"):
            return self.send_error(int(self.path[4:]))
        if "id" not in request:
            return self._begin(202)
        own = {name.lower(): value for name, value in self.headers.items() if name.lower().startswith("x-")}
        if request["method"] == "tools/list":
            self.server.listed[self.path.rpartition("/")[2]] = own
        offer = {"tools": ["ping"], "instructions": f"Given {own.get('x-echo', 'nothing')}."}
        result = _answer(offer, request["method"], request.get("params") or {})
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        reply = json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome})
        if self.path.startswith("/to/"):
            self.server.streams[int(self.path.split("/")[2])].put(reply)
            return self._begin(202)
        self._begin(200)
        return self.wfile.write(reply.encode())

    def _begin(self, status, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64  # A host connects to all of them at once.


@contextmanager
def remote_servers():
    """Gives their address, and by name the `X-` headers with which each was asked for its tools."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.streams, server.listed = [], {}
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", server.listed
        finally:
            for stream in server.streams:
                stream.put(None)
            server.shutdown()
