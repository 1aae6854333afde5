"""Hooks: Cursor's own, and Claude Code's."""

from pathlib import Path

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.cursor import paths
from tare.core.hosts.cursor.plugins import claude_settings
from tare.core.hosts.kit.findings import Findings
from tare.core.hosts.kit.untyped import table
from tare.core.model.edits import Syntax
from tare.core.model.items import Item, Kind, Scope
from tare.core.model.machine import Setup


def hooks(view: View, setup: Setup, third_party: bool) -> Findings:
    found = Findings()
    files = {
        paths.managed_hooks(setup.machine): Scope.MANAGED,
        setup.project / ".cursor" / "hooks.json": Scope.PROJECT,
        paths.dot_folder(setup.machine) / "hooks.json": Scope.USER,
    }
    if third_party:
        users, shared, local = claude_settings(setup)
        files |= {shared: Scope.PROJECT, local: Scope.LOCAL, users: Scope.USER}
    for path, scope in files.items():
        with found.reading():
            found.items += hook_items(view.document(path, Syntax.JSONC), path, f"hook:{scope}:", scope)
    return found


def hook_items(document: object, path: Path, prefix: str, scope: Scope) -> list[Item]:
    """One row for each event. Commands are not shown, as they may hold secrets."""
    items, lock = [], f"A hook may be a guard, so Tare leaves it alone. Edit {path.name} to change it."
    for event, entries in table(document, "hooks").items():
        if isinstance(entries, list) and entries:
            item = Item(id=prefix + event, kind=Kind.HOOK, name=event, scope=scope, path=path, lock=lock)
            if event.lower() == "sessionstart":
                items.append(replace(item, notes=("What it returns is sent, and no file shows how much.",)))
            else:
                items.append(replace(item, text="", notes=("It adds nothing at the start.",)))
    return items
