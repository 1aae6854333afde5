"""Does Tare's main job with a `tare` program, in a throwaway home, and holds it against the real Claude Code.

    python packaging/main_job.py TARE [--claude PROGRAM] [--keep FOLDER]

Claude Code talks to a recorder on loopback. Without --claude, the tests' own copy is taken, from npm. --keep is for the
reports and for screenshots of the window.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import psutil

from tare.core.hosts.claude_code.guards import environment_to_start
from tare.core.hosts.claude_code.launch import Launch, first_request
from tare.core.hosts.claude_code.request import cut
from tare.core.model.machine import Machine, Mode
from tare.core.probe.mirror import temporary_folder
from tare.core.system.family import CREATION_FLAGS, Family

ROOT = Path(__file__).resolve().parents[1]
TOLERANCE = 0.01
OFF = ("rule:project:CLAUDE.md", "skill:user:review", "agent:project:tester", "tool:builtin:Workflow")
_WINDOW_SECONDS = 180
_FOR_THE_WINDOW = ("DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
_PROJECT = "Café shop (2)"
_FILES = {
    ".claude/CLAUDE.md": "Answer briefly. See @style.md\r\n",
    ".claude/style.md": "Prefer plain words.\r\n" * 40,
    ".claude/skills/review/SKILL.md": f"---\r\ndescription: {'Reviews a change. ' * 20}\r\n---\r\nRead it.\r\n",
    f"{_PROJECT}/CLAUDE.md": "Use tabs, and run the tests before each commit.\r\n" * 60,
    f"{_PROJECT}/.claude/rules/日本.md": "Prices are in yen.\n" * 20,
    f"{_PROJECT}/.claude/agents/tester.md": "---\nname: tester\ndescription: Runs the tests.\n---\nRun them.\n",
    f"{_PROJECT}/.claude/settings.local.json": '{\r\n\t"permissions": {"allow": ["Read"]}\r\n}',
}


class Job:
    def __init__(self, tare: Path, claude: Path, home: Path, scratch: Path) -> None:
        self.program, self.claude, self.home, self.project = tare, claude, home, home / _PROJECT
        self.scratch = scratch
        self.to_start = environment_to_start(Machine.detect())
        self.env = self.to_start | {name: os.environ[name] for name in _FOR_THE_WINDOW if name in os.environ}
        self.env |= dict.fromkeys(("HOME", "USERPROFILE", "TARE_SYSTEM_ROOT"), str(home))
        self.env |= {"TARE_CLAUDE": str(claude)} | dict.fromkeys(("TMPDIR", "TEMP", "PROGRAMDATA"), str(scratch))
        for name, text in _FILES.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(text.encode())

    def tare(self, *arguments: str) -> Any:
        command = [str(self.program), *arguments, "--mode", "headless", "--json"]
        return json.loads(subprocess.check_output(command, cwd=self.project, env=self.env))

    def real_chars(self) -> int:
        launch = Launch(
            self.claude, self.home, self.home / ".claude.json", self.project, Mode.HEADLESS, env=self.to_start
        )
        pieces = cut(first_request(launch))
        # Tare would correct its figures from the run's transcript, and here it is to do without.
        shutil.rmtree(self.home / ".claude" / "projects", ignore_errors=True)
        return sum(len(text) for key, text in pieces.items() if key != "typed")

    def weigh(self, when: str) -> tuple[int, int]:
        """The predicted tokens, and the real request's characters."""
        scan, real = self.tare("scan"), self.real_chars()
        error = scan["total_chars"] / real - 1
        print(f"{when}: {scan['total_chars']:,} characters predicted, {real:,} sent ({error:+.2%})", flush=True)
        assert abs(error) <= TOLERANCE
        return scan["total_tokens"], real

    def files(self) -> dict[Path, bytes]:
        paths = {*self.project.rglob("*"), *(self.home / name for name in _FILES)}
        return {path: path.read_bytes() for path in paths if path.is_file()}

    def prune_and_undo(self, keep: Path) -> None:
        files, before = self.files(), self.weigh("Before")
        promised = self.tare("off", *OFF)["after_tokens"]
        after = self.weigh("With four items off")
        assert promised == after[0] < before[0] and after[1] < before[1]
        for extension in ("html", "pdf"):
            assert self.tare("report", "--out", str(keep / f"report.{extension}"))["after_tokens"] == promised
        self.tare("undo")
        assert self.files() == files
        assert self.weigh("After undo") == before
        assert not self.tare("verify", "--off", OFF[0])["planned"]["differences"]

    def open_window(self, keep: Path) -> None:
        """On the demo, until it has read the history. Where there is a program with no console, with that."""
        program = shutil.which(self.program.with_name("tare-window")) or self.program
        with (keep / "window.log").open("w+b") as said:
            window = subprocess.Popen(
                [program, "demo"], env=self.env, stderr=said, start_new_session=True, creationflags=CREATION_FLAGS
            )
            family, deadline = Family(window.pid), time.monotonic() + _WINDOW_SECONDS
            try:
                while not any(self.scratch.glob("*/**/tare/history/*")):
                    assert window.poll() is None and time.monotonic() < deadline, "The window read no history."
                    time.sleep(0.5)
                while sum(map(_is_busy, [head := psutil.Process(window.pid), *head.children(recursive=True)])):
                    assert time.monotonic() < deadline, "The window does not come to rest."
                _screenshot(keep / "window.png")
                assert window.poll() is None
            finally:
                family.end()
                window.wait()
        assert b"Traceback" not in (keep / "window.log").read_bytes()


def _is_busy(process: psutil.Process) -> bool:
    try:
        return process.cpu_percent(2) > 2
    except psutil.NoSuchProcess:
        return False


def _screenshot(path: Path) -> None:
    from PySide6.QtGui import QGuiApplication

    app = QGuiApplication([])
    app.primaryScreen().grabWindow(0).save(str(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tare")
    parser.add_argument("--claude", type=Path)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    sys.path.insert(0, str(ROOT))
    from tests.support import npm

    tare = Path(shutil.which(arguments.tare) or arguments.tare).absolute()
    with temporary_folder() as home, temporary_folder() as scratch:
        keep = (arguments.keep or scratch).absolute()
        keep.mkdir(parents=True, exist_ok=True)
        job = Job(tare, arguments.claude or npm.claude(), home, scratch)
        job.prune_and_undo(keep)
        job.open_window(keep)
    print(f"The main job works with {tare}")


if __name__ == "__main__":
    main()
