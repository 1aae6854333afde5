"""A copy of a folder in which some pages are switched off, for a host that has no switch for them.

A recipe lies beside the copy. Plans, diffs and the journal deal in that small file alone, and the copy follows it.
"""

import json
from pathlib import Path

import msgspec
from msgspec import Struct

from tare.core.formats import documents, stored
from tare.core.formats.view import View
from tare.core.model.edits import SetContent, Syntax, Target
from tare.core.model.errors import Unreadable
from tare.core.model.intents import State

FORMAT = 1
SUFFIX = ".copy.json"


class Recipe(Struct, frozen=True, omit_defaults=True):
    """The copy stands in for `name`, in one `project` or in all. Paths in `pages` and `parts` are below `source`.

    `edition` moves when the source does. Only the `parts` are copied, and the rest is linked. `remade` counts the
    times that the copy had gone missing, since only a recipe that changes is followed.
    """

    host: str
    name: str
    source: str
    edition: str
    pages: dict[str, State]
    project: str | None = None
    parts: tuple[str, ...] = (".",)
    remade: int = 0

    @property
    def lines(self) -> list[str]:
        """What a diff shows in place of the copied files."""
        return [
            f"A copy of {self.name}, for {self.project or 'every project'}",
            f"made from {self.source}",
            f"edition {self.edition}" + (f", made again ({self.remade})" if self.remade else ""),
            *(f"{state}: {page}" for page, state in self.pages.items()),
        ]


def recipe_path(copy: Path) -> Path:
    return copy.with_name(copy.name + SUFFIX)


def copy_path(recipe: Path) -> Path:
    return recipe.with_name(recipe.name.removesuffix(SUFFIX))


def parse(path: Path, raw: bytes) -> Recipe:
    data = documents.parse(path, raw, Syntax.JSON)
    stored.check_version(path, data.get("format") if isinstance(data, dict) else None, FORMAT)
    try:
        return msgspec.convert(data, Recipe)
    except msgspec.ValidationError as error:
        raise Unreadable(path, str(error)) from error


def recipe_of(view: View, copy: Path) -> Recipe | None:
    raw = view.read(path := recipe_path(copy))
    return None if raw is None else parse(path, raw)


def copies_in(view: View, folder: Path) -> dict[Path, Recipe]:
    paths = (copy_path(entry.path) for entry in view.entries(folder) if entry.name.endswith(SUFFIX))
    return {path: recipe for path in paths if (recipe := recipe_of(view, path))}


def files_of(view: View, copy: Path, recipe: Recipe) -> Path:
    """Where to read the copy. One that is only planned will hold what its source does now."""
    path = recipe_path(copy)
    return copy if view.read(path) == view.on_disk.read(path) else Path(recipe.source)


def set_recipe(view: View, copy: Path, recipe: Recipe | None) -> SetContent:
    """The edit that makes, renews or, given None, removes the copy."""
    path = recipe_path(copy)
    content = json.dumps({"format": FORMAT, **msgspec.to_builtins(recipe)}, indent=2) + "\n" if recipe else None
    raw = view.read(path)
    return SetContent(Target(path), content, None if raw is None else raw.decode(), private=True, is_recipe=True)
