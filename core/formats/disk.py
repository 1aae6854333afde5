"""The questions that a view asks of the disk. A missing or impossible path is an answer, not an error."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

from tare.core.model.errors import Unreadable

# Windows also has junctions, short names and letter case to resolve.
_ANY_MAY_BE_LINK = os.name == "nt"


class Entry(NamedTuple):
    """`is_dir` follows links."""

    name: str
    path: Path
    is_dir: bool
    is_link: bool


class Look(NamedTuple):
    """`is_dir` and `modified` follow links, and are None where nothing is there."""

    may_be_link: bool
    is_dir: bool | None = None
    modified: float | None = None


_NOTHING = Look(_ANY_MAY_BE_LINK)


def look(path: str) -> Look:
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return _NOTHING
    if is_link := stat.S_ISLNK(status.st_mode):
        try:
            status = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return Look(True)
        except OSError:
            return Look(True, False)
    return Look(is_link or _ANY_MAY_BE_LINK, stat.S_ISDIR(status.st_mode), status.st_mtime)


def real(path: str) -> str:
    try:
        return os.path.realpath(path)
    except (OSError, ValueError):
        return path


def entries(folder: Path) -> tuple[Entry, ...]:
    try:
        with os.scandir(folder) as listing:
            return tuple(sorted(_entry(folder, found) for found in listing))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return ()
    except OSError as error:
        raise Unreadable(folder, error.strerror or str(error)) from error


def _entry(folder: Path, found: os.DirEntry[str]) -> Entry:
    is_link = found.is_symlink()
    return Entry(found.name, folder / found.name, bool(look(found.path).is_dir) if is_link else found.is_dir(), is_link)
