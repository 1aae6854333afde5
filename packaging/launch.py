#!/usr/bin/env python3
"""Sets up .venv with the newest Python on this machine, then opens Tare or runs its checks.

    python3 packaging/launch.py [ARGUMENTS OF TARE]
    python3 packaging/launch.py test [ARGUMENTS OF PYTEST]
    python3 packaging/launch.py lint

It needs only the standard library, and starts on Python 3.8, so that it can look for a newer one.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
OLDEST = (3, 11)
PACKAGES = ("core", "gui", "resources")

# A final release with the usual threading model: others seldom have PySide6 wheels.
_ASK_VERSION = (
    "import ensurepip, sys, sysconfig; assert sys.version_info.releaselevel == 'final';"
    "assert not sysconfig.get_config_var('Py_GIL_DISABLED'); print(*sys.version_info[:3])"
)


def candidates() -> set[str]:
    found = {sys.executable}
    for folder in os.get_exec_path():
        found.update(
            str(path) for path in Path(folder).glob("python3*") if re.fullmatch(r"python3(\.\d\d)?", path.name)
        )
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    found.update(map(str, pyenv.glob("versions/3.[1-9][0-9]*/bin/python")))
    found.update(map(str, Path.home().glob(".local/share/uv/python/cpython-3*/bin/python3")))
    if shutil.which("py"):
        listed = subprocess.run(["py", "-0p"], capture_output=True, text=True).stdout
        found.update(re.findall(r"[A-Za-z]:\\.*python\.exe", listed))
    return {python for python in found if VENV not in Path(python).parents}


def version_of(python: str) -> tuple[int, ...]:
    try:
        answer = subprocess.run([python, "-c", _ASK_VERSION], capture_output=True, text=True, timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ()
    return tuple(map(int, answer.split()))


def make_venv() -> None:
    version, python = max(((version_of(python), python) for python in candidates()), default=((), ""))
    if version < OLDEST:
        sys.exit("Tare needs Python 3.11 or newer, with its venv module (on Debian and Ubuntu: python3-venv).")
    print(f"Setting up .venv with Python {'.'.join(map(str, version))}. This takes a minute, once.", file=sys.stderr)
    subprocess.run([python, "-m", "venv", "--clear", str(VENV)], check=True)


def install(extra: str) -> None:
    """Again only when the requirements have changed."""
    requirements = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "packaging/constraints.txt"))
    wanted = hashlib.sha256(requirements + os.fsencode(ROOT)).hexdigest()
    stamp = VENV / f"installed-{extra or 'app'}"
    if not version_of(str(PROGRAMS / "python")):
        make_venv()
    if not stamp.exists() or stamp.read_text() != wanted:
        project = f".[{extra}]" if extra else "."
        command = [
            str(PROGRAMS / "python"),
            "-m",
            "pip",
            "install",
            "-q",
            "-c",
            "packaging/constraints.txt",
            "-e",
            project,
        ]
        subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=True)
        stamp.write_text(wanted)


def lint() -> None:
    # mypy and import-linter cannot follow an editable install's mapping of folders to packages.
    links = ROOT / "build" / "mypy" / "tare"
    links.mkdir(parents=True, exist_ok=True)
    for package in PACKAGES:
        if not (links / package).is_symlink():
            (links / package).symlink_to(Path("../../..", package), target_is_directory=True)
    scripts = [str(path.relative_to(ROOT)) for path in sorted(ROOT.glob("packaging/*.py"))]
    for name, *arguments in (
        ("ruff", "check", "."),
        ("ruff", "format", "--check", "."),
        ("mypy",),
        ("mypy", "--follow-imports=silent", "--untyped-calls-exclude=tests", *scripts),
        ("lint-imports", "--no-cache"),
    ):
        env = {**os.environ, "PYTHONPATH": str(links.parent)} if name == "lint-imports" else None
        subprocess.run([str(PROGRAMS / name), *arguments], cwd=ROOT, env=env, check=True)


def main(arguments: list[str]) -> int:
    task = arguments[0] if arguments and arguments[0] in ("test", "lint") else ""
    try:
        install(task)
        if task == "lint":
            lint()
            return 0
        if task == "test":
            return subprocess.call([str(PROGRAMS / "python"), "-m", "pytest", "-n", "auto", *arguments[1:]], cwd=ROOT)
        return subprocess.call([str(PROGRAMS / "tare"), *arguments])
    except subprocess.CalledProcessError as failure:
        return failure.returncode
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
