"""Hooks, in the form that most hosts share. A hook may be a guard, so Tare shows them and switches none."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.formats.secrets import mask
from tare.core.hosts.kit.items import new_item
from tare.core.hosts.kit.survey import Survey, Switcher
from tare.core.hosts.kit.untyped import dig, string, tables
from tare.core.model.items import Item, Kind, Scope, Trait


def handlers(groups: object) -> Iterator[tuple[object, dict[str, Any]]]:
    """Those of one event, each with its matcher."""
    for group in tables(groups):
        yield from ((group.get("matcher"), handler) for handler in tables(group.get("hooks")))


def add_hooks(survey: Survey, hooks: object, path: Path, scope: Scope, parent: str | None = None) -> None:
    """Only a hook that runs as a session starts can add to the baseline."""
    lock = f"A hook may be a guard, so Tare leaves it alone. Edit it in {path.name}."
    for _, hook in handlers(dig(hooks, "SessionStart")):
        note = f"It runs `{mask(string(hook.get('command')))}`, and what that prints may be sent."
        survey.add(new_item(Kind.HOOK, scope, "SessionStart", parent=parent, path=path, lock=lock, notes=(note,)))


def add_plugin(survey: Survey, item: Item, switcher: Switcher, hooks_path: Path) -> str:
    """A plugin with the hooks in its file of them. Gives its id."""
    hooks = survey.document(hooks_path)
    item_id = survey.add(replace(item, traits=item.traits | Trait.HAS_HOOKS) if hooks else item, switcher)
    add_hooks(survey, hooks.get("hooks"), hooks_path, Scope.PLUGIN, item_id)
    return item_id
