"""Makes a copy follow its recipe. A copy holds nothing that its source does not, so it can always be made again."""

import os
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tare.core.formats import copies
from tare.core.formats.files import make_private_folder
from tare.core.model import limits
from tare.core.model.errors import TareError
from tare.core.model.intents import State

# A host marks the folders that it uses, or is about to clear away.
_NOT_COPIED = (".git", ".in_use", ".orphaned_at")

PageInCopy = Callable[[Path, bytes, State], bytes]


def make(copy: Path, recipe: copies.Recipe, page_in_copy: PageInCopy) -> None:
    """A failure leaves the copy as it was."""
    new, old = _beside(copy)
    if old.exists() and not copy.exists():  # Cut off between the two renames.
        old.rename(copy)
    try:
        _remove(new)
        _remove(old)
        make_private_folder(copy.parent)
        _Builder(recipe, new, page_in_copy).build()
        if os.path.lexists(copy):
            copy.rename(old)
        new.rename(copy)
    finally:
        with suppress(OSError):
            _remove(new)
    with suppress(OSError):
        _remove(old)


def remove(copy: Path) -> None:
    for folder in (*_beside(copy), copy):
        _remove(folder)


def _beside(copy: Path) -> tuple[Path, Path]:
    return copy.with_name(f".{copy.name}.new"), copy.with_name(f".{copy.name}.old")


def _remove(folder: Path) -> None:
    def unlocked(_: object, path: str, __: object) -> None:
        """Windows deletes no read-only file."""
        if not Path(path).is_symlink():
            Path(path).chmod(stat.S_IRWXU)
        Path(path).unlink()

    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder, onerror=unlocked)


class _Builder:
    def __init__(self, recipe: copies.Recipe, copy: Path, page_in_copy: PageInCopy) -> None:
        self._source, self._copy, self._page = Path(recipe.source).resolve(), copy, page_in_copy
        self._parts = [Path(part) for part in recipe.parts]
        # By the real file, so that a page is off under every name that it has.
        self._states = {(self._source / page).resolve(): state for page, state in recipe.pages.items()}
        self._on_the_way = {
            step for name in (*recipe.pages, *recipe.parts) for step in (Path(name), *Path(name).parents)
        }
        self._left = limits.WALK_ENTRIES

    def build(self) -> None:
        if not self._source.is_dir():
            raise TareError(f"{self._source} is missing, so it cannot be copied.")
        self._add(Path())

    def _add(self, name: Path) -> None:
        source, copy = self._source / name, self._copy / name
        self._left -= 1
        if self._left < 0:
            raise TareError(f"{self._source} holds more than the limit of {limits.WALK_ENTRIES:,} files.")
        if not (name in self._on_the_way or self._is_copied(name)):
            with suppress(OSError):  # Windows lets few users make links.
                copy.symlink_to(source, source.is_dir())
        elif source.is_symlink() and (target := self._link(name)):
            copy.symlink_to(target, source.is_dir())
        elif source.is_dir():
            copy.mkdir()
            for entry in source.iterdir():
                if entry.name not in _NOT_COPIED and entry != self._copy.parent:
                    self._add(name / entry.name)
        elif source.is_file():
            if state := self._states.get(source.resolve()):
                copy.write_bytes(self._page(source, source.read_bytes(), state))
                shutil.copystat(source, copy)
            else:
                shutil.copy2(source, copy)

    def _is_copied(self, name: Path) -> bool:
        return any(name.is_relative_to(part) for part in self._parts)

    def _link(self, name: Path) -> Path | None:
        """What a link leads to in the copy. None where it must be copied, as it leads out to something that changes."""
        real = Path(os.path.realpath(self._source / name))
        if real.is_relative_to(self._source) and self._is_copied(real.relative_to(self._source)):
            return Path(os.path.relpath(real, (self._source / name).parent))
        return None if name in self._on_the_way else real
