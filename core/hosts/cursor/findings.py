"""What the parts of a scan share: a place to collect results, and the names of files that are off."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from tare.core.formats.view import Entry, View
from tare.core.model.baseline import Problem
from tare.core.model.errors import Unreadable
from tare.core.model.items import Item
from tare.core.model.servers import Server

OFF_SUFFIX = ".off"
DESCRIPTION_CHARS = 1536
IMPORT_OFF = "Cursor does not read it while third-party import is off."


class Findings:
    def __init__(self, items: Iterable[Item] = (), problems: Iterable[Problem] = ()) -> None:
        self.items = list(items)
        self.problems = list(problems)
        self.servers: list[Server] = []

    def add(self, other: "Findings") -> None:
        self.items += other.items
        self.problems += other.problems
        self.servers += other.servers

    def unreadable(self, error: Unreadable) -> None:
        self.problems.append(Problem(error.path, f"This cannot be read: {error.reason}."))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A file that cannot be read becomes a problem, and the scan goes on."""
        try:
            yield
        except Unreadable as error:
            self.unreadable(error)

    def files(self, view: View, folder: Path, enter: Callable[[Entry], bool] = lambda _: True) -> list[Path]:
        found = []
        with self.reading():
            for path in view.walk(folder, enter):
                found.append(path)  # What came before a failure is kept.
        return found


def live_path(path: Path) -> Path:
    """Where a file is while it is on."""
    return path.with_suffix("") if path.suffix == OFF_SUFFIX else path


def off_path(path: Path) -> Path:
    return path.with_name(path.name + OFF_SUFFIX)


def on_or_off(paths: list[Path], suffixes: tuple[str, ...]) -> list[Path]:
    """The files of those types, and the switched-off ones whose name has not been taken again."""
    present = set(paths)
    return [
        path
        for path in paths
        if (live := live_path(path)).suffix.lower() in suffixes and (live is path or live not in present)
    ]


def unique_id(wanted: str, taken: set[str]) -> str:
    """Numbers the second of a name, and adds the result to `taken`."""
    found, number = wanted, 1
    while found in taken:
        number += 1
        found = f"{wanted}#{number}"
    taken.add(found)
    return found


def unsent(item: Item, why: str) -> Item:
    return replace(item, enabled=False, notes=(why, *item.notes))


def without_import(item: Item) -> Item:
    return unsent(item, IMPORT_OFF)
