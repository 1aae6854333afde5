"""The questions that a view asks of the disk. A missing or impossible path is an answer, not an error."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

from tare.core.model.errors import Unreadable


class Entry(NamedTuple):
    """`is_dir` follows links."""

    name: str
    path: Path
    is_dir: bool
    is_link: bool


def may_be_link(path: Path) -> bool:
    # Windows also has junctions, short names and letter case to resolve.
    return os.name == "nt" or os.path.islink(path)  # noqa: PTH114  This one never raises.


def real(path: Path) -> Path:
    try:
        return Path(os.path.realpath(path))
    except (OSError, ValueError):
        return path


def is_dir(path: Path) -> bool | None:
    """None where nothing is there."""
    try:
        return stat.S_ISDIR(path.stat().st_mode)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError:
        return False if os.path.lexists(path) else None


def modified(path: Path) -> float | None:
    try:
        return path.stat().st_mtime
    except (OSError, ValueError):
        return None


def entries(folder: Path) -> tuple[Entry, ...]:
    try:
        with os.scandir(folder) as listing:
            return tuple(sorted(_entry(folder, found) for found in listing))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return ()
    except OSError as error:
        raise Unreadable(folder, error.strerror or str(error)) from error


def _entry(folder: Path, found: os.DirEntry[str]) -> Entry:
    path, is_link = folder / found.name, found.is_symlink()
    return Entry(found.name, path, bool(is_dir(path)) if is_link else found.is_dir(), is_link)
