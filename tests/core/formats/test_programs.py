"""A project must not be able to supply a program that Tare starts."""

import os
import sys

import pytest

from tare.core.formats.programs import guarded
from tare.core.hosts.registry import all_hosts
from tare.core.verify import can_verify
from tests.support.cli import tare
from tests.support.files import lay_out

posix = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")


def plant(folder, name, text):
    lay_out(folder, {name: text})
    (folder / name).chmod(0o755)


@pytest.fixture(params=["", ".", "bin", "{project}/bin", "{home}/link"])
def ran(request, home, project, monkeypatch):
    """A file that appears if one of the project's programs is run."""
    mark = home / "ran"
    for name in ("git", "node", "npx", "claude", *(host.id for host in all_hosts())):
        for folder in (project, project / "bin"):
            plant(folder, name, f"#!/bin/sh\necho {name} >> '{mark}'\n")
    (home / "link").symlink_to(project / "bin")
    monkeypatch.setenv("PATH", request.param.format(project=project, home=home) + os.pathsep + os.environ["PATH"])
    monkeypatch.chdir(project)
    return mark


@posix
@pytest.mark.parametrize("host", [host.id for host in all_hosts() if can_verify(host)])
def test_verify_does_not_run_the_projects_host(ran, host):
    assert tare("verify", "--host", host).code == 1
    assert not ran.exists()


@posix
def test_an_installed_host_does_not_get_the_projects_node(ran, home, monkeypatch):
    plant(home / "tools", "codex", f"#!/bin/sh\n: > '{home}/started'\nnode --title=codex -e ''\n")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{home / 'tools'}")
    tare("verify", "--host", "codex")
    assert (home / "started").exists() and not ran.exists()


def test_the_whole_repository_counts_but_never_the_home_folder(home, project):
    own, theirs = str(home / ".local" / "bin"), str(project / "node_modules" / ".bin")
    env = {"PATH": os.pathsep.join([theirs, "", own, "bin"])}
    assert guarded(env, project / "src")["PATH"] == own
    (home / ".git").mkdir()
    assert guarded(env, home / "notes")["PATH"] == guarded(env, home)["PATH"] == os.pathsep.join([theirs, own])
    assert guarded({"PATH": "."}, project)["PATH"] == os.devnull


@posix
def test_a_server_is_not_started_with_the_projects_npx(ran, home):
    lay_out(home, {".codex/config.toml": f'[mcp_servers.a]\ncommand = "npx"\ncwd = "{home}"\n'})
    lay_out(home, {".claude.json": {"mcpServers": {"a": {"command": "npx"}}}})
    for host in ("codex", "claude-code"):
        assert "'npx' was not found" in tare("scan", "--probe", "--host", host).out
    assert not ran.exists()


@posix
def test_a_switch_does_not_ask_the_projects_git(ran, home, project):
    lay_out(project, {".cursor/rules/style.mdc": "---\nalwaysApply: true\n---\nUse tabs.\n"})
    result = tare("off", "rule:project:style", "--host", "cursor")
    assert result.code == 0 and not ran.exists()
