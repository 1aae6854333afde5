"""A repeated scan must be the scan that would have been made."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tare import resources
from tare.core.cli import app, repeating
from tare.core.demo import lay_out_demo
from tare.core.model.machine import Machine
from tests.support.claude_setups import generate
from tests.support.cli import Result, tare
from tests.support.files import lay_out
from tests.support.setups import PDF, SECRET, claude_setup, cursor_setup, skill
from tests.support.systems import is_private
from tests.support.transcripts import weeks_of_work

PROGRAM = [sys.executable, "-P", "-c", "import sys; from tare.gui.entry import main; sys.exit(main())"]


def scan(*options):
    """The result, and whether it was repeated."""
    words, ran = ["scan", *map(str, options)], []
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = repeating.run_or_repeat(words, lambda: ran.append(True) or app.run(app.build(), words))
    return Result(code, out.getvalue(), err.getvalue()), not ran


def kept(*options):
    scan(*options)
    result, repeated = scan(*options)
    assert repeated
    return result


@pytest.fixture
def in_project(home, project, machine, monkeypatch):
    machine.cache_dir.mkdir(parents=True)  # The first scan of all makes it, which is a change like any other.
    claude_setup(home, project)
    monkeypatch.chdir(project)


@pytest.mark.parametrize("options", [(), ("--json",), ("--budget", 10), ("--host", "claude-code", "--mode=headless")])
def test_it_says_the_same_with_the_same_exit_code(in_project, options):
    assert kept(*options) == tare("scan", *options)


def test_a_busy_folder_and_an_unread_variable_change_nothing(in_project, home, monkeypatch):
    kept()
    lay_out(home, {"shopping.txt": "tea", "code/shop/main.py": "pass"})
    monkeypatch.setenv("OLDPWD", "/elsewhere")
    assert scan()[1]


def test_a_touched_file_matters_only_beside_a_record(in_project, home, project):
    before = kept("--json")
    for path in (home / ".claude.json", project / "CLAUDE.md"):
        os.utime(path, (1, 1))
    assert scan("--json") == (before, True) and tare("scan", "--json") == before
    weeks_of_work(home, project, days=1, start=datetime.now(UTC) + timedelta(1))
    before = kept("--json")
    os.utime(project / "CLAUDE.md", (2**32, 2**32))
    assert scan("--json")[0] == tare("scan", "--json") != before


def same_size_and_time(home, project, monkeypatch):
    path = project / "CLAUDE.md"
    before = path.stat()
    path.write_text("z9 " * (before.st_size // 3) + "z" * (before.st_size % 3))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def installed_program(home, project, monkeypatch):
    program = lay_out(home, {".local/share/claude/2.1.200": ""}) / ".local/share/claude/2.1.200"
    program.chmod(0o755)
    (home / ".local/bin").mkdir()
    (home / ".local/bin/claude").symlink_to(program)


def writing(files):
    return lambda home, project, monkeypatch: lay_out(home, files)


CHANGES = {
    "an edit that keeps size and time": same_size_and_time,
    "a new skill": writing({".claude/skills/new/SKILL.md": skill("new")}),
    "a file above the project": writing({"code/CLAUDE.md": "Be brief."}),
    "new settings": writing({"code/shop/.claude/settings.local.json": {"skillOverrides": {"pdf": "off"}}}),
    "damaged preferences": lambda *_: lay_out(Machine.detect().config_dir, {"preferences.toml": "format = 99"}),
    "a deleted skill": lambda home, *_: shutil.rmtree(home / ".claude/skills/pdf"),
    "a variable": lambda home, project, monkeypatch: monkeypatch.setenv("ANTHROPIC_MODEL", "haiku"),
    "another configuration": lambda home, project, monkeypatch: monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(project)),
    "another folder": lambda home, project, monkeypatch: monkeypatch.chdir(home),
    "a conversation": lambda home, project, _: weeks_of_work(home, project, days=1),
    "a switch": lambda *_: tare("off", PDF),
    "an installed program": installed_program,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_seen(in_project, home, project, monkeypatch, change):
    before = kept("--json")
    CHANGES[change](home, project, monkeypatch)
    after, repeated = scan("--json")
    assert not repeated
    assert after == tare("scan", "--json") != before


def test_a_link_among_the_words_is_followed_again(in_project, home, project):
    (link := home / "current").symlink_to(project)
    before = kept(f"--project={link}")
    link.unlink()
    link.symlink_to(home / "code")
    assert scan(f"--project={link}")[0] == tare("scan", "--project", home / "code") != before


def test_a_full_list_of_skills_is_ranked_again_as_time_passes(in_project, home, monkeypatch):
    now = time.time()
    usage = {"pdf": {"usageCount": 2, "lastUsedAt": now * 1000}, "slides": {"usageCount": 5, "lastUsedAt": 0}}
    lay_out(home, {".claude.json": {"skillUsage": usage}})
    monkeypatch.setenv("SLASH_COMMAND_TOOL_CHAR_BUDGET", "100")
    monkeypatch.setattr(time, "time", lambda: now)
    kept()
    monkeypatch.setattr(time, "time", lambda: now + 60)
    assert not scan()[1]


def test_another_release_scans_for_itself(in_project, tmp_path, monkeypatch):
    monkeypatch.setattr(repeating, "resources", own := type(resources)("resources"))
    own.FOLDER = lay_out(tmp_path / "shipped", {"sizes.json": "1"})
    kept()
    lay_out(own.FOLDER, {"sizes.json": "22"})
    assert not scan()[1]


@pytest.mark.parametrize("options", [("--text",), ("--probe",), ("--host", "cursor"), ("--budget", "few"), ("--help",)])
def test_these_are_never_repeated(in_project, machine, project, options):
    cursor_setup(machine, project)
    scan(*options)
    assert not scan(*options)[1]


def test_a_default_host_that_is_not_installed_is_chosen_again(machine, project, monkeypatch):
    monkeypatch.chdir(project)
    scan("--json")
    cursor_setup(machine, project)
    assert scan("--json")[0].json["host"] == "cursor"


@pytest.mark.parametrize("status", ["waiting", "writing"])
def test_an_unsettled_change_is_looked_at_every_time(in_project, machine, status):
    kept()
    lay_out(machine.data_dir, {f"journal/1.{status}.json": "cut off"})
    for result, repeated in (scan(), scan()):
        assert "unsettled" in result.err and not repeated


def test_another_home_keeps_its_own_scans(in_project, machine, tmp_path):
    claude_setup(other := tmp_path / "other", other / "shop")
    scan("--home", other)
    kept("--home", other)
    kept(f"--home={other}")
    assert not any(machine.cache_dir.iterdir())


def test_kept_scans_are_few_private_and_free_of_secrets_and_texts(in_project, machine):
    for budget in range(repeating.KEPT_SCANS + 2):
        scan("--json", "--budget", budget)
    files = list((machine.cache_dir / "scans").iterdir())
    assert len(files) == repeating.KEPT_SCANS
    for file in files:
        assert SECRET not in file.read_text() and "Use tabs" not in file.read_text()
    assert all(map(is_private, files))


def test_a_scan_that_looked_for_a_secret_as_a_file_is_not_kept(in_project, project, machine):
    lay_out(project, {"CLAUDE.md": "Sign in with @ghp_" + "a1" * 15})
    assert scan()[0].code == 0
    assert not (machine.cache_dir / "scans").exists()


@pytest.mark.parametrize("content", ["", "[", "{}", "null", '[[["unknown", [], ""]], "", "", 0]'])
def test_a_damaged_one_is_scanned_over(in_project, machine, content):
    before = kept()
    next((machine.cache_dir / "scans").iterdir()).write_text(content)
    assert scan() == (before, False)
    assert scan() == (before, True)


def test_the_program_repeats_without_the_scanner_and_minds_a_closed_pipe(in_project):
    first = subprocess.run([*PROGRAM, "scan"], capture_output=True, text=True)
    again = subprocess.run([sys.executable, "-X", "importtime", *PROGRAM[1:], "scan"], capture_output=True, text=True)
    assert again.stdout == first.stdout != ""
    assert "typer" not in again.stderr and "workbench" not in again.stderr
    reader, writer = os.pipe()
    os.close(reader)
    cut = subprocess.run([*PROGRAM, "scan"], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (cut.returncode, cut.stderr) == (0, "")


@contextlib.contextmanager
def spying(monkeypatch):
    """Collects each path that is touched by any means, with the questions that would cover that."""
    touched = set()

    def spy(module, name, *questions):
        original = getattr(module, name)

        def call(path, *arguments, **options):
            if not isinstance(path, int):
                touched.add((os.fspath(path), questions))
            return original(path, *arguments, **options)

        patch.setattr(module, name, call)

    with monkeypatch.context() as patch:
        for module in (io, sys.modules["builtins"]):
            spy(module, "open", "_content", "stamp")
        for name in ("scandir", "listdir"):
            spy(os, name, "listing")
        for name in ("stat", "lstat", "access", "readlink"):
            spy(os, name)
        yield touched


@pytest.mark.parametrize("seed", ["demo", *range(8)])
def test_all_that_a_scan_touches_is_in_its_ledger(home, tmp_path, machine, monkeypatch, seed):
    if seed == "demo":
        setup = lay_out_demo(tmp_path / "demo")
        home, project, env = setup.machine.home, setup.project, {}
    else:
        project, env, _ = generate(seed, home)
    installed_program(home, project, monkeypatch)
    for name, value in {**env, "HOME": str(home)}.items():
        monkeypatch.setenv(name, value)
    # It lists Tare's own folders, but nothing that it finds reaches the scan.
    monkeypatch.setattr("tare.core.changes.applying.clear_leftovers", lambda *_: None)
    monkeypatch.chdir(project)
    with spying(monkeypatch) as touched:
        assert scan()[0].code == 0
    (file,) = (home / ".cache/tare/scans").iterdir()
    asked = {(name, str(arguments[0])) for name, arguments, _ in json.loads(file.read_text())[0] if arguments}
    named = {path for _, path in asked}
    # Following a link looks at each folder on the way.
    named |= {
        str(above) for path in named for end in (Path(path), Path(path).resolve()) for above in (end, *end.parents)
    }
    listed = [Path(path) for name, path in asked if name == "listing"]
    named |= {str(entry) for folder in listed for entry in folder.glob("*") if entry.is_symlink()}
    own = (
        str(file.parent),
        str(file.parent.with_name("counts")),
        str(project / "scan"),
        str(home / ".local/share/tare/baselines"),
        str(home / ".local/share/tare/ids"),
    )
    inputs = [(path, by) for path, by in touched if path.startswith(str(tmp_path)) and not path.startswith(own)]
    assert len(inputs) > 50
    # The search for nested instruction files is one question, and all of it is asked again.
    assert ("files_below", str(project)) in asked
    inputs = [(path, by) for path, by in inputs if not path.endswith(".git/index")]
    asked |= {
        ("listing", str(folder)) for folder in (project, *project.rglob("[!.]*")) if "/.claude" not in str(folder)
    }
    missed = [path for path, by in inputs if not (any((name, path) in asked for name in by) if by else path in named)]
    assert missed == []
