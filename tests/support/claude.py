"""Runs the real Claude Code from npm against a loopback recorder. Give it only throwaway homes."""

import os
from pathlib import Path

from tare.core.hosts.claude_code.guards import environment_to_start
from tare.core.hosts.claude_code.launch import Launch, first_request
from tare.core.hosts.claude_code.request import cut
from tare.core.model.machine import Machine, Mode
from tare.core.probe import process
from tare.core.probe.messages import Script, is_turn
from tare.core.probe.recorder import Recorder
from tests.support import npm

VERSIONS = ("2.1.358", "2.1.200")


def launch(home, project, version=VERSIONS[0], mode=Mode.HEADLESS, model=None, env=None, flags=(), pause=0):
    """An interactive start with MCP servers needs a `pause` of some seconds, or they are still connecting."""
    env = {
        **environment_to_start(Machine.detect()),
        **({} if os.name == "nt" else {"SHELL": "/bin/bash"}),
        **(env or {}),
    }
    state = Path(env.get("CLAUDE_CONFIG_DIR", home), ".claude.json")
    return Launch(npm.claude(version), Path(home), state, Path(project), Mode(mode), model, env, flags, pause=pause)


def capture(home, project, **options):
    """The body of the first request. It gets no answer, so no call is left in the transcript."""
    return first_request(launch(home, project, **options))


def pieces(body):
    """The text that the model reads, by piece, without the prompt."""
    return {key: text for key, text in cut(body).items() if key != "typed"}


def chars(body):
    """The figure that a baseline's `total_chars` predicts."""
    return sum(map(len, pieces(body).values()))


def converse(home, project, replies=(), prompt="hi", **options):
    """A whole headless run, which leaves a transcript. Gives the bodies of the agent's turns, and what it printed."""
    start = launch(home, project, **options)
    command = start.command()
    command[2] = prompt
    with Recorder(Script(replies)) as recorder:
        finished = process.run(command, start.project, start.environment(recorder), seconds=180)
    assert finished.code == 0, finished.output
    return [request.body for request in recorder.requests if is_turn(request)], finished.output
