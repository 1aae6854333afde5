"""A whole copy of some folders, laid out under one root as they are on the disk, and made fresh for each run."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tare.core.formats.view import View
from tare.core.model.errors import TareError
from tare.core.model.progress import Progress
from tare.core.probe.mirror import Mirror
from tare.core.system.places import is_link, make_link

_GIT_POINTERS = (".git", "gitdir", "commondir")


class Copy:
    """Every run works at the same `root`, so the paths in its prompt stay the same, as they do in daily use.

    `outside` gathers the targets of links that leave the copied folders: through them, a run could reach real files.
    """

    def __init__(self, scratch: Path, progress: Progress) -> None:
        self.root = scratch / "r"
        self.outside: set[Path] = set()
        self._scratch, self._progress = scratch, progress
        self._pristine, self._working = Mirror(View(), scratch / "pristine"), Mirror(View(), self.root)
        self._links: dict[Path, Path] = {}
        self._taken: list[Path] = []

    def path(self, real: Path) -> Path:
        return self._working.path(real)

    def take(self, real: Path, to: Path | None = None) -> None:
        """A file or folder as it is now. `to` is its place, where that is not its own."""
        place = to or real
        if not real.exists() or any(place.is_relative_to(taken) for taken in self._taken):
            return
        if self._scratch.is_relative_to(real.resolve()):
            raise TareError(f"{real} cannot be copied: the folder for temporary files is inside it.")
        self._taken.append(place)
        pending = [(real.resolve() if to else real, place)]
        while pending:
            self._progress.check()
            source, at = pending.pop()
            target = self._pristine.path(at)
            if is_link(source):
                self._links[at] = Path(os.path.realpath(source))
            elif source.is_dir():
                target.mkdir(parents=True, exist_ok=True)
                pending += [(child, at / child.name) for child in source.iterdir()]
            elif source.is_file():  # Not a socket or a pipe.
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, target)
                if at.name in _GIT_POINTERS:
                    self._repoint(target)

    @contextmanager
    def fresh(self, files: Mapping[Path, bytes | None]) -> Iterator[None]:
        """Lays the copy out at `root`, with these contents instead of what was taken, and then throws it away."""
        try:
            shutil.copytree(self._pristine.root, self.root, copy_function=self._copy_file)
            for link, target in self._links.items():
                inside = any(target.is_relative_to(taken) for taken in self._taken)
                self.outside |= set() if inside else {target}
                if not os.path.lexists(self.path(link)):
                    self.path(link).parent.mkdir(parents=True, exist_ok=True)
                    make_link(self.path(link), self.path(target) if inside else target, target.is_dir())
            for real, content in files.items():
                self._write(self.path(real), content)
            yield
        finally:
            # This removes read-only files too, which a run may leave.
            with tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as bin_:
                if self.root.exists():
                    self.root.rename(Path(bin_, "used"))

    def _copy_file(self, source: str, target: str) -> None:
        self._progress.check()
        shutil.copy2(source, target)

    def _repoint(self, pointer: Path) -> None:
        """A worktree names its repository by absolute path, and a commit in the copy would land in the real one."""
        text = os.fsdecode(pointer.read_bytes()[:4096]).strip()
        named = Path(text.removeprefix("gitdir:").strip())
        if named.is_absolute() and "\n" not in text and "\0" not in text:
            label = "gitdir: " if text.startswith("gitdir:") else ""
            self._replace(pointer, os.fsencode(f"{label}{self.path(named.resolve())}\n"))

    def _write(self, path: Path, content: bytes | None) -> None:
        for folder in reversed(path.parents):
            if folder.is_relative_to(self.root) and not (real := folder.resolve()).is_relative_to(self.root):
                # A linked folder, such as one from a dotfiles repository, must not be written through.
                folder.unlink()
                folder.mkdir()
                for child in real.iterdir() if real.is_dir() else ():
                    make_link(folder / child.name, child, child.is_dir())
        path.parent.mkdir(parents=True, exist_ok=True)
        self._replace(path, content)

    @staticmethod
    def _replace(path: Path, content: bytes | None) -> None:
        path.unlink(missing_ok=True)
        if content is not None:
            path.write_bytes(content)
