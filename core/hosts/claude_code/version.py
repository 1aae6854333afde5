"""Which Claude Code is installed, found without running it."""

import re
from contextlib import suppress
from pathlib import Path

from tare.core.formats import disk
from tare.core.formats.view import View
from tare.core.hosts.claude_code.sizes import Table
from tare.core.hosts.kit import paths as kit
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine

PROGRAM_VARIABLE = "TARE_CLAUDE"
_VERSION = re.compile(r"\d{1,9}\.\d{1,9}\.\d{1,9}")
_PACKAGE = "@anthropic-ai/claude-code"


def find_program(machine: Machine) -> Path | None:
    """A window opened from the desktop has a short PATH, so the installers' own folders are tried too."""
    own = (machine.home / ".local" / "bin", machine.home / ".claude" / "local")
    return kit.find_program(
        machine, "claude", (*own, *map(machine.system_path, ("/opt/homebrew/bin", "/usr/local/bin")))
    )


def stamp(program: Path) -> str:
    """Changes when the program is updated."""
    real = Path(disk.real(str(program)))
    disk.stamp(str(real))  # For the ledger. A missing program must still raise, below.
    return f"{real}@{real.stat().st_mtime_ns}"


def installed_version(view: View, machine: Machine, verified: Table) -> str | None:
    """With no program to be found, that of the last one verified."""
    program = find_program(machine)
    if program is None:
        return next(reversed(verified.programs.values()), None)
    with suppress(OSError):
        if version := verified.programs.get(stamp(program)):
            return version
    real = view.real(program)
    for folder in (real.parent, real.parent.parent, real.parent / "node_modules" / _PACKAGE):
        with suppress(Unreadable):
            about = view.document(folder / "package.json")
            if isinstance(about, dict) and str(about.get("name")).startswith(_PACKAGE):
                return as_version(about.get("version"))
    # The native installer names the file after its version, and Homebrew the folder.
    return as_version(real.name) or (as_version(real.parent.name) if "claude" in real.parent.parent.name else None)


def as_version(value: object) -> str | None:
    found = _VERSION.match(value) if isinstance(value, str) else None
    return found[0] if found else None
