"""What holds for the program as a whole: its version, its log, and a reader that leaves."""

import logging
import os
import subprocess
import sys
from importlib import metadata

import pytest

from tare.core.formats import log
from tests.support.cli import tare
from tests.support.setups import PDF, claude_setup, opened

KEY = "sk-" + "a1b2c3d4" * 4


def program(*words, **streams):
    return subprocess.run([sys.executable, "-m", "tare.gui", *words], text=True, **streams)


def test_version():
    assert program("--version", capture_output=True).stdout == f"tare {metadata.version('agent-tare')}\n"


@pytest.mark.parametrize(
    ("words", "code"),
    [(["--help"], 0), (["advise"], 0), (["usage", "--json"], 0), (["scan", "--budget", "1"], 3), (["off", PDF], 0)],
)
def test_a_closed_pipe_is_quiet_and_the_command_still_does_its_work(setup, home, project, words, code):
    claude_setup(home, project)
    reader, writer = os.pipe()
    os.close(reader)
    run = program(*words, cwd=project, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)

    assert run.returncode == code
    assert "pipe" not in run.stderr.lower()
    assert opened(setup).baseline.by_id[PDF].enabled == (words[0] != "off")


def test_the_log_has_failures_masked_and_is_private(machine, home, project):
    claude_setup(home, project)
    assert tare("scan", "--project", project).code == 0
    assert not log.log_path(machine).exists()

    assert tare("off", f"{KEY} {home}", "--project", project).code == 1

    text = log.log_path(machine).read_text(encoding="utf-8")
    assert "off: There is no item" in text
    assert KEY not in text and str(home) not in text
    assert sys.platform == "win32" or log.log_path(machine).stat().st_mode & 0o077 == 0


def test_debug_logs_each_step_and_prints_it(machine, home, project):
    claude_setup(home, project)

    result = tare("off", PDF, "--project", project, "--debug", "--json")

    assert result.json["applied"]
    for text in (result.err, log.log_path(machine).read_text(encoding="utf-8")):
        assert "Python" in text and " tokens" in text and "settings.local.json" in text


def test_the_log_is_bounded_and_cannot_steer_a_terminal(machine, monkeypatch):
    monkeypatch.setattr(log, "_BYTES", 500)
    log.start_log(machine)
    for _ in range(50):
        logging.getLogger("tare.test").warning("\x1b[2J")

    texts = [path.read_text() for path in machine.cache_dir.glob("log.*")]
    assert len(texts) == 2
    assert all(len(text) <= 500 and "\\x1b[2J" in text for text in texts)


def test_a_log_that_cannot_be_written_changes_nothing(machine, project):
    log.log_path(machine).mkdir(parents=True)

    assert tare("undo").err == "tare: There is nothing to undo.\n"
