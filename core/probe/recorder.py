"""An HTTP server on loopback that stands in for a model's API and keeps what it is sent."""

import json
import secrets
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from tare.core.model import limits


@dataclass(frozen=True)
class Request:
    """`body` is the parsed JSON, or None, and `raw` its bytes. Header names are in lower case."""

    method: str
    path: str
    headers: Mapping[str, str] = field(repr=False)
    body: Any = field(repr=False)
    raw: bytes = field(default=b"", repr=False)


@dataclass(frozen=True)
class Response:
    """One that is `held_open` is the start of a stream, which lasts until the host hangs up."""

    body: bytes = b"{}"
    status: int = 200
    content_type: str = "application/json"
    held_open: bool = False


NOT_FOUND = Response(status=404)


def event_stream(events: Iterable[Mapping[str, Any]]) -> Response:
    """Server-sent events, each named after its `type` where it has one."""
    lines = (
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n" for event in events
    )
    return Response("".join(lines).encode(), content_type="text/event-stream")


class Recorder:
    """`with Recorder(answer) as recorder`: point a host at `recorder.url`, then read `recorder.requests`.

    It forwards nothing, so as a host's proxy it is a dead end: what it turns away is named in `refused`.
    `key` is a dummy credential, new for each recorder.
    """

    def __init__(self, answer: Callable[[Request], Response]) -> None:
        self.requests: list[Request] = []
        self.refused: list[str] = []
        self.key = f"tare-dummy-{secrets.token_hex(12)}"
        self._answer = answer
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._server = _Server(self._take)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _take(self, request: Request) -> Response:
        with self._lock:
            if not request.path.startswith("/"):
                self.refused.append(request.path)
                return Response(status=403)
            response = self._answer(request)
            self.requests.append(request)
            return response


class _Server(ThreadingHTTPServer):
    def __init__(self, take: Callable[[Request], Response]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.take = take


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"

    def _serve(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw, body = b"", None
        with suppress(ValueError):
            raw = self._content(headers)
            body = json.loads(raw)
        response = self.server.take(Request(self.command, self.path, headers, body, raw))
        self.send_response(response.status)
        self.send_header("Content-Type", response.content_type)
        if not response.held_open:
            self.send_header("Content-Length", str(len(response.body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(response.body)
        if response.held_open:
            self.rfile.read(1)

    def _content(self, headers: Mapping[str, str]) -> bytes:
        if headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(max(0, min(int(headers.get("content-length", 0)), limits.FILE_BYTES)))
        content = b""
        while 0 < (size := int(self.rfile.readline(), 16)) <= limits.FILE_BYTES - len(content):
            content += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return content

    do_GET = do_HEAD = do_POST = do_PUT = do_CONNECT = _serve

    def handle(self) -> None:
        # A host is often stopped in the middle of a call.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: object) -> None:
        pass
