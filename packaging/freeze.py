#!/usr/bin/env python3
"""Builds the wheel and the frozen app into dist/, and checks both outside the checkout.

Run it with the Python to freeze: 3.12 or newer, for exact Claude counts. On Linux without a screen, use `xvfb-run -a`.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DIST = ROOT / "dist"
_WINDOW_SECONDS = 60
_KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
_DRAW_ICON = (
    "import sys; from PySide6.QtGui import QGuiApplication, QIcon;"
    "app = QGuiApplication(['', '-platform', 'offscreen']);"
    "assert QIcon(sys.argv[1]).pixmap(512).save(sys.argv[2])"
)


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def build(work: Path) -> Path:
    """Returns the `tare` that the wheel installed."""
    programs = work / "venv" / ("Scripts" if os.name == "nt" else "bin")
    python = programs / "python"
    shutil.rmtree(DIST, ignore_errors=True)
    run(sys.executable, "-m", "venv", work / "venv")
    run(python, "-m", "pip", "install", "-q", "build", "pyinstaller")
    run(python, "-m", "build", "--outdir", DIST, ROOT)
    run(python, "-m", "pip", "install", "-q", "-c", ROOT / "packaging/constraints.txt", *DIST.glob("*.whl"))
    run(python, "-c", _DRAW_ICON, ROOT / "resources/icon.svg", work / "tare.png")
    run(
        programs / "pyinstaller",
        "--log-level=WARN",
        "--distpath",
        DIST,
        "--workpath",
        work,
        ROOT / "packaging/tare.spec",
    )
    extras = {"LICENSE": ROOT / "LICENSE", "NOTICES.md": ROOT / "NOTICES.md"}
    if sys.platform == "linux":
        extras |= {"tare.desktop": ROOT / "packaging/tare.desktop", "tare.svg": ROOT / "resources/icon.svg"}
    for name, source in extras.items():
        shutil.copy(source, DIST / "tare" / name)
    return programs / "tare"


def check(program: Path) -> None:
    """The main job in a throwaway home, then the window until it has scanned the demo."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        env = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        env |= dict.fromkeys(("HOME", "USERPROFILE", "TARE_SYSTEM_ROOT", "TMPDIR", "TEMP"), folder)
        project = home / "shop"
        project.mkdir()
        (project / "CLAUDE.md").write_text("Use tabs, and run the tests before each commit.\n")

        def tare(*arguments: str) -> dict[str, int]:
            answer: dict[str, int] = json.loads(
                subprocess.check_output([program, *arguments, "--json"], cwd=project, env=env)
            )
            return answer

        before = tare("scan")["total_tokens"]
        after = tare("off", "rule:project:CLAUDE.md")["after_tokens"]
        assert after == tare("scan")["total_tokens"] < before
        for extension in ("html", "pdf"):
            assert tare("report", "--out", f"report.{extension}")["after_tokens"] == after
        tare("undo")
        assert tare("scan")["total_tokens"] == before

        with subprocess.Popen([program, "demo"], cwd=project, env=env, stderr=subprocess.PIPE, text=True) as window:
            deadline = time.monotonic() + _WINDOW_SECONDS
            while (
                not (read := list(home.glob("**/tare/history/*")))
                and window.poll() is None
                and time.monotonic() < deadline
            ):
                time.sleep(0.5)
            time.sleep(5)
            alive = window.poll() is None
            window.terminate()
            complaints = window.communicate()[1]
        assert read and alive and "Traceback" not in complaints, complaints
    print(f"Checked {program}")


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        check(build(Path(work)))
    check(DIST / "tare" / "tare")
    name = "Tare.app" if sys.platform == "darwin" else "tare"
    print(shutil.make_archive(str(DIST / f"tare-{sys.platform}"), "zip" if os.name == "nt" else "gztar", DIST, name))


if __name__ == "__main__":
    main()
