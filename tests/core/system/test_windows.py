"""What only Windows does. `packaging/wine.py test` runs these under Wine."""

import json
import os
import subprocess
import sys
import threading
from dataclasses import replace

import psutil
import pytest

from tare.core.formats.files import write_atomic
from tare.core.formats.view import View
from tare.core.mcp.probing import probe_servers
from tare.core.model.errors import TareError
from tare.core.model.machine import Machine
from tare.core.probe.process import run
from tare.core.system import programs
from tests.support import npm
from tests.support.cli import tare
from tests.support.files import lay_out
from tests.support.mcp_server import mock_server

pytestmark = pytest.mark.skipif(os.name != "nt", reason="needs Windows")

ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"
WORDS = ["plain", "two words", "", "a&b|c<d>e^f", 'say "hi" & go', "https://x/?a=1&b=%20", "%PATH%", "C:\\a b\\"]


def printed(command, folder, **env):
    finished = run(command, folder, {**os.environ, **env})
    assert finished.code == 0, finished.output
    return json.loads(finished.output)


def test_a_batch_file_is_found_by_its_bare_name_and_gets_its_words_unchanged(tmp_path):
    launcher = f'@"{sys.executable}" "%~dp0echo.py" %*\r\n'
    tools = lay_out(tmp_path / "Program Files", {"npx": "#!/bin/sh", "npx.cmd": launcher, "echo.py": ECHO})
    assert printed(["npx", *WORDS], tmp_path, PATH=str(tools)) == WORDS
    with pytest.raises(TareError, match="line break"):
        run(["npx", "one\ntwo"], tmp_path, {"Path": str(tools)})


def test_the_program_behind_npms_launcher_gets_even_line_breaks(tmp_path):
    npm.node()
    launcher = 'SET "_prog=node"\r\nendLocal & "%_prog%"  "%dp0%\\..\\echo\\cli.js" %*\r\n'
    lay_out(tmp_path, {"bin/say.cmd": launcher, "echo/cli.js": "console.log(JSON.stringify(process.argv.slice(2)))"})
    assert printed([tmp_path / "bin" / "say", "one\ntwo", *WORDS], tmp_path) == ["one\ntwo", *WORDS]


def test_a_server_behind_a_batch_file_is_not_given_to_the_shell_twice(tmp_path, machine):
    server = mock_server(tools=["a&b"])
    lay_out(tmp_path, {"my tools/serve.cmd": f'@"{sys.executable}" %*\r\n'})
    (outcome,) = probe_servers([replace(server, command=str(tmp_path / "my tools" / "serve"))], machine)
    assert outcome.error is None
    assert [tool["name"] for tool in outcome.listing.tools] == ["a&b"]


def test_a_program_in_the_current_folder_is_not_found(tmp_path):
    lay_out(tmp_path, {"npx.cmd": ""})
    assert programs.find("npx", f";.;{tmp_path / 'tools'}") is None


def test_a_typed_command_keeps_its_quotes(tmp_path):
    assert printed(f'"{sys.executable}" -c "{ECHO}" "a b" c', tmp_path) == ["a b", "c"]


def test_a_child_whose_parent_is_gone_is_ended_too(tmp_path):
    child = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'], stdout=-3, stderr=-3)"
    pid = printed([sys.executable, "-c", f"import subprocess, sys; print({child}.pid)"], tmp_path)
    assert not psutil.pid_exists(pid) or not psutil.wait_procs([psutil.Process(pid)], 5)[1]


def test_a_write_waits_for_a_reader(tmp_path):
    path = lay_out(tmp_path, {"settings.json": "old"}) / "settings.json"
    threading.Timer(0.1, path.open().close).start()
    write_atomic(path, b"new")
    assert path.read_bytes() == b"new"


def test_a_file_that_stays_open_is_named_and_kept(project):
    path = lay_out(project, {"CLAUDE.md": "Use tabs.", ".claude/settings.local.json": {}}) / ".claude"
    with (path / "settings.local.json").open():
        result = tare("off", "rule:project:CLAUDE.md", "--project", project, "--host", "claude-code")
    assert result.code == 1
    assert "Another program has the file open" in result.err and "settings.local.json" in result.err
    assert [(file.name, file.read_text()) for file in path.iterdir()] == [("settings.local.json", "{}\n")]


def test_a_junction_is_a_link_that_a_write_goes_through(home):
    import _winapi

    real = lay_out(home / "dotfiles", {"settings.json": "{}"})
    try:
        _winapi.CreateJunction(str(real), str(home / ".claude"))
    except OSError:
        pytest.skip("Wine makes no junctions")
    assert [(entry.is_dir, entry.is_link) for entry in View().entries(home)] == [(True, True), (True, False)]
    write_atomic(home / ".claude" / "settings.json", b"[]")
    assert (View().real(home / ".claude"), (real / "settings.json").read_text()) == (real, "[]")


def test_tares_own_folders_follow_the_home(home):
    machine, own = Machine.detect(), home / "AppData" / "Local" / "tare"
    assert (machine.config_dir, machine.data_dir, machine.cache_dir) == (own, own, own / "Cache")


def test_a_pipe_gets_utf8(project):
    lay_out(project, {".claude/rules/日本é.md": "Use tabs."})
    for _ in ("scanned", "repeated"):
        command = [sys.executable, "-m", "tare.gui", "scan", "--host", "claude-code"]
        assert "日本é.md" in subprocess.check_output(command, cwd=project, encoding="utf-8")
