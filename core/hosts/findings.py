"""Where the parts of a scan collect their results, so that one bad file does not end it."""

from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.formats.view import Entry, View
from tare.core.hosts.untyped import misfits
from tare.core.model.baseline import Problem
from tare.core.model.errors import Unreadable
from tare.core.model.items import Item
from tare.core.model.servers import Server

_MISFITS_SHOWN = 5


class Reader:
    problems: list[Problem]

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A file that cannot be read ends the block and becomes a problem."""
        try:
            yield
        except Unreadable as error:
            if (problem := unreadable(error)) not in self.problems:
                self.problems.append(problem)

    def check_types(self, path: Path, values: dict[str, Any], shape: dict[str, Any]) -> None:
        if wrong := list(islice(misfits(values, shape), _MISFITS_SHOWN)):
            message = f"{'; '.join(wrong)}. Until that is corrected, the host may refuse this file or ignore the value."
            self.problems.append(Problem(path, message))


class Findings(Reader):
    def __init__(self, items: Iterable[Item] = (), problems: Iterable[Problem] = ()) -> None:
        self.items = list(items)
        self.problems = list(problems)
        self.servers: list[Server] = []

    def add(self, other: "Findings") -> None:
        self.items += other.items
        self.problems += other.problems
        self.servers += other.servers

    def files(self, view: View, folder: Path, enter: Callable[[Entry], bool] = lambda _: True) -> list[Path]:
        found = []
        with self.reading():
            for path in view.walk(folder, enter):
                found.append(path)  # What came before a failure is kept.
        return found


def unreadable(error: Unreadable) -> Problem:
    return Problem(error.path, f"This cannot be read: {error.reason}.")


def free_id(wanted: str, taken: Container[str]) -> str:
    """The second of a name is numbered."""
    found, number = wanted, 1
    while found in taken:
        number += 1
        found = f"{wanted}#{number}"
    return found


def unique_id(wanted: str, taken: set[str]) -> str:
    """A `free_id`, which is then taken."""
    taken.add(found := free_id(wanted, taken))
    return found


def unsent(item: Item, why: str) -> Item:
    return replace(item, enabled=False, notes=(why, *item.notes))
