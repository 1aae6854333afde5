"""Starts a host in a throwaway home, pointed at a recorder, and takes its first request."""

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tare.core.formats.secrets import mask
from tare.core.model.errors import TareError
from tare.core.model.machine import Mode
from tare.core.model.progress import Progress
from tare.core.probe import process
from tare.core.probe.mirror import empty_repository, temporary_folder
from tare.core.probe.recorder import Recorder, Request, Response

PROMPT = "hi"
SECONDS = 120
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")

Body = dict[str, Any]


@dataclass(frozen=True)
class Launch(ABC):
    """`home` is written to. `env` is all that the host inherits. The recorder is its proxy too: a dead end."""

    program: Path
    home: Path
    project: Path
    mode: Mode
    model: str
    env: Mapping[str, str] = field(default_factory=dict)

    @abstractmethod
    def prepare(self, recorder: Recorder) -> tuple[list[str], dict[str, str]]:
        """Gets the home ready, and gives the arguments and variables that point the host at the recorder."""

    @abstractmethod
    def is_turn(self, request: Request) -> bool: ...

    @abstractmethod
    def answer(self, request: Request) -> Response:
        """Plain text and never a tool call, so nothing is run on the recorder's word."""

    def command_and_environment(self, recorder: Recorder) -> tuple[list[str], dict[str, str]]:
        arguments, own = self.prepare(recorder)
        proxies = {**dict.fromkeys(_PROXIES, recorder.url), "NO_PROXY": "127.0.0.1"}
        proxies |= {name.lower(): value for name, value in proxies.items()}
        homes = dict.fromkeys(("HOME", "USERPROFILE"), str(self.home))
        return [str(self.program), *arguments], {"TERM": "xterm-256color", **self.env, **proxies, **homes, **own}

    def first_request(self, progress: Progress | None = None) -> Body:
        with Recorder(self.answer) as recorder:
            command, environment = self.command_and_environment(recorder)
            finished = process.run(
                command,
                self.project,
                environment,
                seconds=SECONDS,
                until=lambda: any(map(self.is_turn, recorder.requests)),
                terminal=self.mode is Mode.INTERACTIVE,
                progress=progress,
            )
        for request in filter(self.is_turn, recorder.requests):
            body: Body = request.body
            return body
        how = f"within {SECONDS} seconds" if finished.timed_out else f"and ended with code {finished.code}"
        said = mask(" ".join(finished.output.split()))[-400:]
        raise TareError(f"{self.program.name} sent no request {how}." + (f" It said: {said}" if said else ""))


@contextmanager
def sample_home(files: Mapping[str, str], with_git: bool = True) -> Iterator[tuple[Path, Path]]:
    """A home and a project in it. In the files, `$PROJECT` stands for the project's path."""
    with temporary_folder() as home:
        project = home / "project"
        project.mkdir()
        if with_git:
            empty_repository(project)
        for name, text in files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text.replace("$PROJECT", project.as_posix()), encoding="utf-8")
        yield home, project


def printed(command: list[str], env: Mapping[str, str]) -> str:
    """The whole output of a command that only describes the program, run in an empty home."""
    with sample_home({}) as (home, project):
        env = {**env, "HOME": str(home), "USERPROFILE": str(home)}
        try:
            run = subprocess.run(command, cwd=project, env=env, input=b"", capture_output=True, timeout=SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise TareError(f"{command[0]} could not be run: {error}.") from error
    return run.stdout.decode(errors="replace")
