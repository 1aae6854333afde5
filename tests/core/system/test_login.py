"""An app that is started from the Finder. The platform is faked, and the shell is a script."""

import json
import os
import sys

import pytest

from tare.core.hosts.claude_code.paths import config_dir
from tare.core.hosts.claude_code.version import find_program
from tare.core.mcp.probing import probe_servers
from tare.core.model.machine import Machine
from tare.core.system import login
from tests.support import mcp_server
from tests.support.files import lay_out
from tests.support.recording import bench_for

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")


def script(path, text):
    lay_out(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)
    return path


def start_from_the_finder(monkeypatch, shell):
    monkeypatch.setattr(os, "environ", {**os.environ, "SHELL": str(shell)})
    with monkeypatch.context() as faked:
        faked.setattr(sys, "platform", "darwin")
        with login.adopting_the_shells_environment():
            pass
    return Machine.detect()


def test_the_programs_and_settings_of_the_users_shell_are_found(monkeypatch, home, project):
    tools = home / ".nvm" / "versions" / "node" / "v22" / "bin"
    script(tools / "claude", "")
    script(tools / "node", f'exec "{sys.executable}" "$@"')
    script(tools / "npx", 'exec /usr/bin/env node "$@"')
    offer = json.dumps({"tools": [{"name": "look", "inputSchema": {"type": "object"}}]})
    servers = {"wiki": {"command": "npx", "args": [mcp_server.__file__, offer]}}
    lay_out(home, {"work/.claude.json": {"mcpServers": servers}})
    profile = f'echo Welcome; export PATH="{tools}:$PATH" CLAUDE_CONFIG_DIR="{home}/work" NOTE="a=b\nc"'
    shell = script(home / "zsh", f'{profile}; /bin/sh -c "$4"; echo Goodbye=now')
    assert find_program(Machine.detect()) is None

    machine = start_from_the_finder(monkeypatch, shell)
    assert (find_program(machine), config_dir(machine)) == (tools / "claude", home / "work")
    assert machine.env["NOTE"] == "a=b\nc"
    assert not {"Goodbye", "PWD"} & machine.env.keys()
    bench = bench_for("claude-code", project)
    probe_servers(bench.baseline.servers, machine)
    bench.refresh()
    assert "look" in " ".join(item.name for item in bench.baseline.items)


@pytest.mark.parametrize("body", [None, "exit 1", "exec sleep 60"])
def test_a_shell_that_gives_no_answer_leaves_the_usual_folders(monkeypatch, home, body):
    monkeypatch.setattr(login, "SECONDS", 0.2)
    before = os.environ["PATH"]
    folders = start_from_the_finder(monkeypatch, script(home / "zsh", body) if body else home / "zsh").env["PATH"]
    assert folders.startswith(f"{before}:{home}/.local/bin:") and ":/opt/homebrew/bin:" in folders


def test_a_start_from_a_terminal_asks_no_shell(monkeypatch, home):
    monkeypatch.setenv("TERM", "xterm")
    before = os.environ["PATH"]
    assert start_from_the_finder(monkeypatch, script(home / "zsh", f"echo >{home}/ran")).env["PATH"] == before
    assert not (home / "ran").exists()
