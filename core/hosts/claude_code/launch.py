"""Starts Claude Code in a throwaway home, pointed at a recorder, and takes its first request."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tare.core.formats.secrets import mask
from tare.core.hosts.claude_code.request import texts
from tare.core.model.errors import TareError
from tare.core.model.machine import Mode
from tare.core.model.progress import Progress
from tare.core.probe import messages, process
from tare.core.probe.recorder import Recorder, Request, Response

PROMPT = "hi"
TASK = "Say the number "
_AT_ONCE = 10
_SECONDS = 90
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


@dataclass(frozen=True)
class Launch:
    """`home` and `state`, the path of its `.claude.json`, are written to. `offline` makes the recorder the proxy.

    An interactive start does not wait for MCP servers. `pause` gives them that many seconds before the prompt is typed.
    `settings` go above every settings file but the managed ones, together with the recorder's address and key.
    """

    program: Path
    home: Path
    state: Path
    project: Path
    mode: Mode
    model: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    flags: Sequence[str] = ()
    offline: bool = True
    pause: float = 0
    settings: Mapping[str, Any] | None = None

    def command(self) -> list[str]:
        prompt = ["-p", PROMPT] if self.mode is Mode.HEADLESS else [] if self.pause else [PROMPT]
        return [str(self.program), *prompt, *([f"--model={self.model}"] if self.model else []), *self.flags]

    def environment(self, recorder: Recorder) -> dict[str, str]:
        proxies = {**dict.fromkeys(_PROXIES, recorder.url), "NO_PROXY": "127.0.0.1"} if self.offline else {}
        return {
            "TERM": "xterm-256color",
            # Some versions defer tools only for Anthropic's own endpoint, unless told to.
            "ENABLE_TOOL_SEARCH": "true",
            "MCP_CONNECTION_NONBLOCKING": "0",
            "MCP_CONNECT_TIMEOUT_MS": "25000",  # By default a slow server misses the first request.
            **self.env,
            **proxies,
            **{name.lower(): value for name, value in proxies.items()},
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "ANTHROPIC_API_KEY": recorder.key,
            "ANTHROPIC_BASE_URL": recorder.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "CLAUDE_CODE_AUTO_CONNECT_IDE": "false",
            "CLAUDE_CODE_IDE_SKIP_AUTO_INSTALL": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def pinned(self, recorder: Recorder) -> list[str]:
        if self.settings is None:
            return []
        path = self.state.with_name("probe-settings.json")
        env = {"ANTHROPIC_API_KEY": recorder.key, "ANTHROPIC_BASE_URL": recorder.url}
        path.write_text(json.dumps({**self.settings, "env": env}), encoding="utf-8")
        return ["--settings", str(path)]

    def answer_dialogs(self, recorder: Recorder) -> None:
        """An interactive start asks about the theme, the key and the folder before it sends anything."""
        state = json.loads(self.state.read_bytes()) if self.state.exists() else {}
        state["hasCompletedOnboarding"] = True
        state["customApiKeyResponses"] = {"approved": [recorder.key[-20:]], "rejected": []}
        root = next((folder for folder in (self.project, *self.project.parents) if (folder / ".git").exists()), None)
        for folder in {self.project, root or self.project}:
            entry = state.setdefault("projects", {}).setdefault(folder.as_posix(), {})
            entry.update(hasTrustDialogAccepted=True, hasClaudeMdExternalIncludesWarningShown=True)
        self.state.write_text(json.dumps(state), encoding="utf-8")


def first_request(launch: Launch, progress: Progress | None = None) -> dict[str, Any]:
    """The host is stopped before it has an answer, so nothing that follows a reply is set off."""
    bodies: list[dict[str, Any]] = []
    stopped = threading.Event()
    script = messages.Script()

    def answer(request: Request) -> Response:
        if messages.is_turn(request):
            bodies.append(request.body)
            stopped.wait()
        return script(request)

    _run(launch, answer, lambda: bool(bodies), stopped, progress)
    return bodies[0]


def subagent_requests(
    launch: Launch, names: Sequence[str], progress: Progress | None = None
) -> dict[str, dict[str, Any]]:
    """The first request of each of these subagents, all from one start. One that the host refuses is left out."""
    bodies: dict[str, dict[str, Any]] = {}
    tasks = {f"{TASK}{number}.": name for number, name in enumerate(names)}
    calls = [("Agent", {"subagent_type": name, "description": "One", "prompt": task}) for task, name in tasks.items()]
    batches = [messages.Reply("", calls[at : at + _AT_ONCE]) for at in range(0, len(calls), _AT_ONCE)]
    refused: set[str] = set()
    script = messages.Script(batches)

    def answer(request: Request) -> Response:
        if not messages.is_call(request):
            return script(request)
        opening = [text for message in request.body["messages"][:2] for text in texts(message["content"])]
        if name := next((tasks[text.strip()] for text in opening if text.strip() in tasks), None):
            bodies.setdefault(name, request.body)
            return messages.Script()(request)
        blocks = (block for message in request.body["messages"] for block in message["content"])
        refused.update(block["tool_use_id"] for block in blocks if isinstance(block, dict) and block.get("is_error"))
        return script(request)

    _run(launch, answer, lambda: len(bodies) + len(refused) >= len(names), threading.Event(), progress)
    return bodies


def _run(
    launch: Launch,
    answer: Callable[[Request], Response],
    done: Callable[[], bool],
    stopped: threading.Event,
    progress: Progress | None,
) -> None:
    interactive = launch.mode is Mode.INTERACTIVE
    # Enter is pressed again and again, as a slow start swallows it.
    keys = [(launch.pause, PROMPT.encode()), *((launch.pause + second, b"\r") for second in range(1, _SECONDS))]
    with Recorder(answer) as recorder:
        if interactive:
            launch.answer_dialogs(recorder)
        try:
            finished = process.run(
                [*launch.command(), *launch.pinned(recorder)],
                launch.project,
                launch.environment(recorder),
                seconds=_SECONDS,
                until=done,
                terminal=interactive,
                keys=keys if interactive and launch.pause else (),
                progress=progress,
            )
        finally:
            stopped.set()
    if not done():
        how = f"within {_SECONDS} seconds" if finished.timed_out else f"and ended with code {finished.code}"
        said = mask(" ".join(finished.output.split()))[-400:]
        raise TareError(f"{launch.program} sent no request {how}." + (f" It said: {said}" if said else ""))
