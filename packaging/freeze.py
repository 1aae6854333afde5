#!/usr/bin/env python3
"""Builds the wheel and the frozen app into dist/, and checks both outside the checkout.

Run it with the Python to freeze: 3.12 or newer, for exact Claude counts. On Linux without a screen, use `xvfb-run -a`.
Its arguments go to main_job.py.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DIST = ROOT / "dist"
_DRAW_ICON = (
    "import sys; from PySide6.QtGui import QGuiApplication, QIcon;"
    "app = QGuiApplication(['', '-platform', 'offscreen']);"
    "assert QIcon(sys.argv[1]).pixmap(512).save(sys.argv[2])"
)


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def build(work: Path) -> Path:
    """Returns the folder of the programs that the wheel installed."""
    programs = work / "venv" / ("Scripts" if os.name == "nt" else "bin")
    python = programs / "python"
    shutil.rmtree(DIST, ignore_errors=True)
    run(sys.executable, "-m", "venv", work / "venv")
    run(python, "-m", "pip", "install", "-q", "build", "pyinstaller", "pytest")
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
    return programs


def main() -> None:
    name = "Tare.app" if sys.platform == "darwin" else "tare"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        programs = build(Path(work))
        for folder in (programs, DIST / name / ("Contents/MacOS" if sys.platform == "darwin" else "")):
            run(programs / "python", ROOT / "packaging/main_job.py", folder / "tare", *sys.argv[1:])
    print(shutil.make_archive(str(DIST / f"tare-{sys.platform}"), "zip" if os.name == "nt" else "gztar", DIST, name))


if __name__ == "__main__":
    main()
