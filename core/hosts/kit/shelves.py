"""Items that are one file each, such as skills and subagents: how they lie in a folder, and how they are found."""

from collections.abc import Callable, Container, Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from tare.core.formats.view import Entry, View
from tare.core.hosts.kit.findings import Findings, Reader, unreadable
from tare.core.hosts.kit.items import file_item
from tare.core.hosts.kit.renaming import files_in
from tare.core.model.baseline import Problem
from tare.core.model.errors import Unreadable
from tare.core.model.items import Item, Kind, Scope

T = TypeVar("T")

Layout = Callable[[View, Path], Iterable[Path]]
"""Gives the files of one kind that a folder holds."""


class Place(NamedTuple):
    """A folder of items, and whose they are. That of a plugin has the plugin's id, name and age."""

    folder: Path
    scope: Scope
    parent: str | None = None
    plugin: str = ""
    since: float | None = None

    def item(self, view: View, kind: Kind, name: str, path: Path, **fields: Any) -> Item:
        return file_item(view, kind, self.scope, name, path, parent=self.parent, since=self.since, **fields)


class Skipped(Exception):
    """Says why the host passes over a file, as in "it has no description"."""


@dataclass(frozen=True, eq=False)
class Shelf(Generic[T]):
    """`read(view, place, path, *args)` makes what the host does of one file, or None. It is asked once for each.

    `skipping` opens the problem of a file that is `Skipped`. With `once`, a file that links lead to again is left out.
    """

    layout: Layout
    read: Callable[..., T | None]
    skipping: str = ""
    once: bool = False

    def find(self, view: View, place: Place, *args: Hashable) -> tuple[list[tuple[str, T]], list[Problem]]:
        """What is in one folder, each with its real path."""
        found, results = Findings(), []
        with found.reading():
            for path in self.layout(view, place.folder):
                try:
                    if (result := view.remember(self.read, place, path, *args)) is not None:
                        results.append((str(view.real(path)) if self.once else "", result))
                except Skipped as reason:
                    found.problem(path, f"{self.skipping}: {reason}.")
                except Unreadable as error:
                    found.problems.append(unreadable(error))
        return results, found.problems

    def gather(self, view: View, places: Iterable[Place], reader: Reader, *args: Hashable) -> list[T]:
        """What is in all the places, in their order. Problems go to the reader."""
        found: list[T] = []
        seen = set()
        for place in places:
            results, problems = view.remember(_find, self, place, *args)
            reader.problems += problems
            if not self.once:
                found += [result for _, result in results]
                continue
            for real, result in results:
                if (real, place.parent) not in seen:
                    seen.add((real, place.parent))
                    found.append(result)
        return found


def _find(view: View, shelf: Shelf[T], place: Place, *args: Hashable) -> tuple[list[tuple[str, T]], list[Problem]]:
    return shelf.find(view, place, *args)


def skills_below(depth: int, skipped: Container[str] = ()) -> Layout:
    """Each SKILL.md down to that many folders, but for those in hidden ones."""

    def enter(entry: Entry) -> bool:
        return not (entry.name.startswith(".") or entry.name in skipped)

    return lambda view, folder: (path for path in view.walk(folder, enter, depth) if path.name == "SKILL.md")


def files_ending(suffix: str, depth: int = 32, renamed: bool = False) -> Layout:
    """With `renamed`, also the files that are switched off by their name."""
    if renamed:
        return lambda view, folder: (path for _, path in files_in(view, folder, suffix, depth))
    return lambda view, folder: (path for path in view.walk(folder, depth=depth) if path.name.endswith(suffix))
