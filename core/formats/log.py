"""Tare's log: what failed and, with `--debug`, what was done. Modules write to `logging.getLogger(__name__)`."""

import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

from tare.core.formats.files import make_private_folder
from tare.core.formats.secrets import mask, without_home
from tare.core.model.machine import Machine

_BYTES = 1_000_000
_log = logging.getLogger("tare")


class _Masking(logging.Formatter):
    def __init__(self, home: Path) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._home = home

    def format(self, record: logging.LogRecord) -> str:
        text = without_home(mask(super().format(record)), self._home)
        # Text from users' files can neither steer a terminal nor pass for a record of its own.
        shown = "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)
        return shown.replace("\n", "\n    ")


class _PrivateFile(logging.Handler):
    """Opened for each record, since the window and any number of commands share it."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def emit(self, record: logging.LogRecord) -> None:
        line, path = f"{self.format(record)}\n".encode(), self._path
        with suppress(OSError):  # A log that cannot be written is no reason to disturb the work.
            make_private_folder(path.parent)
            if path.is_file() and path.stat().st_size + len(line) > _BYTES:
                path.replace(path.with_suffix(".old.txt"))
            with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(line)


def log_path(machine: Machine) -> Path:
    return machine.cache_dir / "log.txt"


def start_log(machine: Machine, debug: bool = False) -> None:
    """The file is made when there is something to say. With `debug`, standard error gets it too."""
    handlers: list[logging.Handler] = [_PrivateFile(log_path(machine))]
    if debug and sys.stderr:
        handlers.append(logging.StreamHandler())
    for handler in handlers:
        handler.setFormatter(_Masking(machine.home))
    _log.handlers, _log.propagate = handlers, False
    _log.setLevel(logging.DEBUG if debug else logging.INFO)
    if debug:
        note_versions()


def note_versions() -> None:
    import platform

    _log.info("Tare %s, Python %s, %s", version(), platform.python_version(), platform.platform())


def version() -> str:
    from importlib import metadata

    try:
        return metadata.version("agent-tare")
    except metadata.PackageNotFoundError:
        return "(version unknown)"
