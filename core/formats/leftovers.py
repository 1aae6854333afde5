"""The temporary files of atomic writes. Each has its writer's process id, so that a killed Tare's can be told."""

import os
from contextlib import suppress
from pathlib import Path

TEMPORARY_SUFFIX = ".tare-tmp"


def temporary_beside(path: Path) -> Path:
    return path.with_name(f".{os.getpid()}-{os.urandom(8).hex()}{TEMPORARY_SUFFIX}")


def clear_leftovers(folder: Path | str, depth: int = 0) -> None:
    """Also `depth` levels of folders down. It follows no link, and never fails."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(TEMPORARY_SUFFIX):
                if entry.name.startswith(".") and not _is_being_written(entry.name):
                    Path(entry).unlink(missing_ok=True)
            elif depth and entry.is_dir(follow_symlinks=False):
                clear_leftovers(entry.path, depth - 1)


def _is_being_written(name: str) -> bool:
    import psutil

    writer = name[1:].partition("-")[0]
    return writer.isdecimal() and len(writer) < 10 and psutil.pid_exists(int(writer))
