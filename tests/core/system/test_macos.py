"""macOS is faked: its name, its `/var` that is a link, and a disk that ignores letter case and the form of accents."""

import builtins
import io
import json
import os
import sys
import unicodedata
from pathlib import Path

import pytest

from tare.core.changes import git as tracking
from tare.core.hosts.registry import get_host
from tare.core.model.machine import Machine, Setup
from tare.core.system.places import folded
from tare.core.workbench import Workbench
from tests.support.cli import tare
from tests.support.files import git, lay_out, snapshot
from tests.support.recording import apply

pytestmark = pytest.mark.skipif(os.name == "nt", reason="fakes one POSIX system on another")

AS_THE_FINDER_SAVES_IT = unicodedata.normalize("NFD", "Café")


def stored(path):
    if not isinstance(path, str | Path) or not Path(path).is_absolute():
        return path
    found = "/"
    for name in Path(path).parts[1:]:
        names = os.listdir(found) if os.access(f"{found}/.", os.R_OK) else ()  # noqa: PTH208
        found = os.path.join(found, next((each for each in names if folded(each) == folded(name)), name))  # noqa: PTH118
    return found


@pytest.fixture
def mac(monkeypatch, home):
    """Its home is reached through a link, as every temporary folder there is."""
    (home.parent / "var").symlink_to(home)
    monkeypatch.setattr("tare.core.system.places.sys", type(sys)("sys"))
    monkeypatch.setattr("tare.core.system.places.sys.platform", "darwin", raising=False)
    for module, name in ((os, "stat"), (os, "lstat"), (os, "scandir"), (io, "open"), (builtins, "open")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda path, *rest, real=real, **named: real(stored(path), *rest, **named))
    return Machine(home.parent / "var", dict(os.environ), "darwin")


@pytest.mark.parametrize("typed", ["Café", "CAFÉ", AS_THE_FINDER_SAVES_IT.lower()])
def test_a_project_is_the_one_that_the_host_knows_however_it_is_typed(mac, home, typed):
    project = lay_out(home / AS_THE_FINDER_SAVES_IT, {"CLAUDE.md": "Use tabs."})
    lay_out(home, {".claude.json": {"projects": {str(project): {"mcpServers": {"db": {"command": "db"}}}}}})
    before = snapshot(home)
    bench = Workbench(get_host("claude-code"), Setup(mac, mac.home / typed))
    bench.refresh()
    assert "mcp_server:local:db" in bench.baseline.by_id
    entry = apply(bench, ["rule:project:CLAUDE.md"])
    written = json.loads((project / ".claude/settings.local.json").read_text())
    assert written == {"claudeMdExcludes": [f"{project}/CLAUDE.md"]}
    assert entry and tare("undo", "--project", project).code == 0
    assert snapshot(home) == before


def test_a_tracked_file_is_known_as_such_under_the_hosts_spelling(mac, project):
    lay_out(project, {"claude.md": "Use tabs.", "Agents.md": "Use spaces."})
    git(project, "add", "claude.md")
    assert (tracking.tracks(project / "CLAUDE.md"), tracking.tracks(project / "AGENTS.md")) == (True, False)


@pytest.mark.parametrize(
    ("host", "path", "content"),
    [
        ("claude-code", "system/Library/Application Support/ClaudeCode/CLAUDE.md", "Be careful."),
        ("claude-desktop", "home/Library/Application Support/Claude/claude_desktop_config.json", None),
        ("gemini", "system/Library/Application Support/GeminiCli/settings.json", None),
    ],
)
def test_each_hosts_folder_there_is_read(mac, home, project, host, path, content):
    lay_out(home.parent, {path: content or {"mcpServers": {"db": {"command": "db"}}}})
    bench = Workbench(get_host(host), Setup(mac, project))
    bench.refresh()
    assert home.parent / path in [item.path.resolve() for item in bench.baseline.items if item.path]
