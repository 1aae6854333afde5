"""Runs Cursor's SDK against a stand-in for its backend, and takes what it uploads with the first request."""

import gzip
import json
import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from tare.core.formats import protobuf
from tare.core.formats.protobuf import Message
from tare.core.hosts.kit.launching import Launcher, printed, write_text
from tare.core.hosts.kit.paths import find_program
from tare.core.hosts.kit.replaying import inherited
from tare.core.model.errors import TareError
from tare.core.model.machine import Machine, Mode
from tare.core.model.progress import Progress
from tare.core.probe.recorder import NOT_FOUND, Recorder, Request, Response

VARIABLE = "TARE_CURSOR_SDK"
VERSION = "1.5.3"

_PACKAGE = "node_modules/@cursor/sdk"
_OLDEST_NODE = (22, 14)  # The SDK names 22.13, on which it crashes.
_INSTALL = f"Run `npm install --ignore-scripts --prefix FOLDER @cursor/sdk@{VERSION}`, and set {VARIABLE} to FOLDER."
# The numbers of protobuf fields: the server's order to run something, and the order and answer for the context.
_EXEC, _EXEC_ID, _CONTEXT = 2, 15, 10


class Sdk(NamedTuple):
    prefix: Path
    node: Path


def sdk_prefix(machine: Machine) -> Path:
    """The variable may also name a file below the prefix, as a file dialog gives."""
    if not (named := machine.env.get(VARIABLE)):
        raise TareError(f"Cursor is checked through its SDK, which Tare does not install. {_INSTALL}")
    path = Path(named).expanduser().absolute()
    for folder in path.parents if path.is_file() else (path,):
        if (folder / _PACKAGE / "package.json").is_file():
            return folder
    raise TareError(f"{named} does not hold {_PACKAGE}. {_INSTALL}")


def find_sdk(machine: Machine) -> Sdk:
    prefix = sdk_prefix(machine)
    beside = [path for name in ("node", "node.exe") for path in sorted(prefix.glob(f"node_modules/node-*/bin/{name}"))]
    for node in filter(None, (find_program(machine, "node"), *beside)):
        version = re.findall(r"\d+", printed([str(node), "--version"], inherited(machine)))
        if tuple(map(int, version[:2])) >= _OLDEST_NODE:
            return Sdk(prefix, node)
    raise TareError("Cursor's SDK needs Node.js 22.14 or newer. Put one on PATH, or name it with TARE_NODE.")


@dataclass
class SdkLaunch(Launcher):
    """`others` are a workspace's further roots. The SDK can reach the recorder and the addresses in `servers` alone."""

    sdk: Sdk
    home: Path
    project: Path
    env: Mapping[str, str]
    others: tuple[Path, ...] = ()
    servers: tuple[str, ...] = ()
    _contexts: list[Message] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.program, self.mode = self.sdk.node, Mode.HEADLESS

    def context(self, progress: Progress | None = None) -> Message:
        self.first_request(progress)
        return self._contexts.pop()

    def prepare(self, recorder: Recorder) -> tuple[list[str], dict[str, str]]:
        driver = self.home / ".cursor" / "driver.cjs"
        driver.unlink(missing_ok=True)
        write_text(driver, resources.files("tare.resources").joinpath("cursor-driver.cjs").read_text("utf-8"))
        ripgrep = next(iter(sorted(self.sdk.prefix.glob(f"{_PACKAGE}-*/bin/rg*"))), None)
        if ripgrep is None:
            raise TareError(f"{self.sdk.prefix} lacks the SDK's package for this system. {_INSTALL}")
        variables = {
            "CURSOR_API_KEY": recorder.key,
            "CURSOR_BACKEND_URL": recorder.url,
            "CURSOR_RIPGREP_PATH": str(ripgrep),
            "TARE_PORTS": ",".join(str(urlsplit(url).port) for url in (recorder.url, *self.servers)),
        }
        others = self.others
        if not others and not (self.project / ".git").exists():
            # Given one folder, the SDK opens the repository around it. Given two, it opens them as the editor does.
            others = (self.home / ".cursor" / "empty",)
            others[0].mkdir(exist_ok=True)
        return ["--no-warnings", *map(str, (driver, self.sdk.prefix, self.project, *others))], variables

    def is_turn(self, request: Request) -> bool:
        if not request.path.endswith("/BidiAppend"):
            return False
        is_packed = request.headers.get("content-encoding") == "gzip"
        append = Message(gzip.decompress(request.raw) if is_packed else request.raw)
        result = Message(b"".join(append.values(4)) or bytes.fromhex(append.text(1))).child(_EXEC, _CONTEXT)
        self._contexts += result.child(1).children(1)
        return result.has(1)

    def answer(self, request: Request) -> Response:
        """The one thing that it is ever told to run is the gathering of its context."""
        path = request.path.partition("?")[0]
        if path == "/auth/exchange_user_api_key":
            return Response(json.dumps({"accessToken": "dummy"}).encode())
        if path == "/v1/models":
            return Response(json.dumps({"items": [{"id": "recorder"}]}).encode())
        if path.endswith("/RunSSE"):
            order = protobuf.field(_EXEC, protobuf.field(_EXEC_ID, b"context"), protobuf.field(_CONTEXT))
            frame = struct.pack(">BI", 0, len(order)) + order
            return Response(frame, content_type="application/connect+proto", held_open=True)
        return Response(b"", content_type="application/proto") if path.startswith("/aiserver.") else NOT_FOUND
