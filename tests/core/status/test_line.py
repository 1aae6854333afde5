import io
import json
import os
import shlex
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tare.core.cli import line as status_line
from tare.core.probe import process
from tare.core.probe.messages import Reply, Script
from tare.core.probe.recorder import Recorder
from tare.core.status.limits import Limit, load_limits
from tests.support import claude
from tests.support.cli import tare
from tests.support.files import lay_out
from tests.support.returning import grow
from tests.support.setups import PDF, SECRET, claude_setup, state_of
from tests.support.systems import etc
from tests.support.transcripts import Session

PROGRAM = [sys.executable, "-P", "-X", "importtime", "-m", "tare.gui", "status", "--line"]
THEIRS = {"statusLine": {"type": "command", "command": "echo mine"}}


@pytest.fixture
def line(home, project, monkeypatch):
    claude_setup(home, project)

    def run(raw=None, **told):
        text = json.dumps({"workspace": {"project_dir": str(project)}, **told}) if raw is None else raw
        monkeypatch.setattr(sys, "stdin", io.StringIO(text))
        result = tare("status", "--line")
        assert (result.code, result.err, result.out.count("\n")) == (0, "", 1)
        return result.out.strip()

    return run


def test_it_gives_the_baseline_and_follows_growth_and_changes(line, project):
    def total():
        return tare("scan", "--json", "--project", project).json["total_tokens"]

    then = total()
    assert line() == f"Baseline {then:,}"
    grow(project)
    assert line().startswith(f"Baseline {total():,}, up {total() - then:,} since ")
    tare("off", PDF, "--project", project)
    assert line() == f"Baseline {total():,}"


def test_a_live_conversation_sets_off_no_scan_until_the_line_is_old(line, home, project, machine, monkeypatch):
    session = Session(home, project).prompt().call(write=20_000).save()
    before = [line(), line()][-1]
    session.call(read=20_000).save()
    (home / ".claude.json").write_text((home / ".claude.json").read_text() + "\n")
    monkeypatch.setattr(status_line, "_scanned", lambda *_: "scanned")
    assert line() == before
    (kept,) = (machine.cache_dir / "lines").iterdir()
    assert SECRET not in kept.read_text()
    os.utime(kept, (1, 1))
    assert line() == "scanned"


def test_the_program_imports_no_scanner_for_a_kept_line(line, project):
    told = json.dumps({"cwd": str(project)})
    runs = [subprocess.run(PROGRAM, input=told, capture_output=True, text=True, check=True) for _ in range(3)]
    assert runs[0].stdout == runs[-1].stdout == line() + "\n"
    assert not [name for name in ("typer", "workbench", "msgspec", "PySide6") if name in runs[-1].stderr]


def test_it_says_whether_the_cache_has_gone_cold(line):
    cache = {"warm": True, "caching_observed": True, "expires_at": time.time() + 200, "recache_tokens_if_cold": 84_000}
    assert "| cache warm until " in line(prompt_cache=cache)
    for lapsed in ({"expires_at": time.time() - 1}, {"warm": False, "expires_at": None}):
        assert line(prompt_cache=cache | lapsed).endswith("| cache cold, 84 k to resend")
    assert "cache" not in line(prompt_cache={"warm": False, "caching_observed": False, "expires_at": None})


@pytest.mark.parametrize(
    ("minutes", "written", "said"), [(2, "write", "warm"), (9, "write", "cold"), (9, "write_1h", "warm")]
)
def test_an_older_version_has_its_transcript_read(line, home, project, minutes, written, said):
    session = Session(home, project, datetime.now(UTC) - timedelta(minutes=minutes))
    session.prompt().call(**{written: 20_000}).call(read=20_000).save()
    assert f"cache {said}" in line(transcript_path=str(session.path))


def test_the_newest_limits_are_kept(line, machine):
    for used in (42, 17):
        assert line(rate_limits={"seven_day": {"used_percentage": used, "resets_at": 2e9}}).endswith(f"week {used}%")
    assert load_limits(machine, "claude-code")["seven_day"][:2] == (0.42, 2e9)


def test_limits_of_format_1_open_and_newer_ones_are_left_alone(line, machine):
    sample = Path(__file__).parents[2] / "fixtures/stored/limits-1.json"
    lay_out(machine.data_dir, {"limits/claude-code.json": sample.read_bytes()})
    assert load_limits(machine, "claude-code")["seven_day"] == Limit(0.42, 1798400000, 1798200000.5)
    lay_out(machine.data_dir, {"limits/claude-code.json": '{"format": 2}'})
    line(rate_limits={"seven_day": {"used_percentage": 1, "resets_at": 2e9}})
    assert (machine.data_dir / "limits/claude-code.json").read_text() == '{"format": 2}'


@pytest.mark.parametrize(
    "raw",
    ["", "{", "[]", "null", '{"cwd": 3, "prompt_cache": {"expires_at": NaN}, "rate_limits": []}', "[" * 10**5],
    ids=range(6),
)
def test_bad_input_still_gives_a_line(line, raw):
    assert line(raw).startswith("Baseline ")


def test_a_folder_that_has_gone_is_unknown(line, home):
    assert line(json.dumps({"cwd": str(home / "gone")})) == "Baseline unknown"


def test_it_is_installed_on_request_with_diff_and_undo(line, home, project):
    lay_out(home, {".claude/settings.json": {"theme": "dark"}})
    tare("off", PDF, "--project", project)
    before, since = state_of(home), tare("status", "--json", "--project", project).json["since"]
    shown = tare("status", "--install-line", "--dry-run", "--project", project)
    assert "statusLine" in shown.out and state_of(home) == before
    assert tare("status", "--install-line", "--project", project).code == 0
    setting = json.loads((home / ".claude/settings.json").read_text())["statusLine"]
    assert setting["type"] == "command" and shlex.split(setting["command"])[-2:] == ["status", "--line"]
    assert tare("status", "--json", "--project", project).json["since"] == since
    assert tare("undo").code == 0 and state_of(home) == before


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".claude/settings.json", THEIRS),
        ("code/shop/.claude/settings.json", THEIRS),
        ("code/shop/.claude/settings.local.json", THEIRS),
        (f"../system{etc('claude-code')}/managed-settings.json", THEIRS),
        ("code/shop/.claude/settings.json", {"statusLine": {"command": "echo mine"}}),
        ("code/shop/.claude/settings.json", '{"statusLine": '),
    ],
)
def test_it_is_never_installed_over_another(line, home, project, name, content, scope):
    lay_out(home, {name: content})
    before, refused = state_of(home), tare("status", "--install-line", "--scope", scope, "--project", project)
    assert refused.code == 1 and "leaves it alone" in refused.err and state_of(home) == before


@pytest.mark.real_host
@pytest.mark.parametrize("version", claude.VERSIONS)
def test_the_real_host_runs_it(home, project, version, tmp_path):
    lay_out(home, {".claude/settings.json": {}})
    tare("status", "--install-line", "--project", project)
    settings, said = json.loads((home / ".claude/settings.json").read_text()), tmp_path / "said"
    settings["statusLine"]["command"] += f" >> {shlex.quote(str(said))}"
    lay_out(home, {".claude/settings.json": settings})
    said.touch()
    start = claude.launch(home, project, version, "interactive", env={"TARE_SYSTEM_ROOT": str(tmp_path / "system")})
    with Recorder(Script([Reply(usage={"cache_creation_input_tokens": 20_000})])) as recorder:
        start.answer_dialogs(recorder)
        env = start.environment(recorder)
        process.run(start.command(), project, env, until=lambda: "cache" in said.read_text(), terminal=True)
    last = said.read_text().splitlines()[-1]
    assert last.startswith("Baseline ") and "unknown" not in last and "| cache warm until " in last
