"""Subagents, commands and hooks."""

import re
from pathlib import Path

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.cursor import paths, tree
from tare.core.hosts.cursor.third_party import without_import
from tare.core.hosts.findings import Findings, unique_id, unsent
from tare.core.hosts.renaming import live_path, on_or_off
from tare.core.hosts.untyped import table
from tare.core.model.baseline import Problem
from tare.core.model.edits import Syntax
from tare.core.model.intents import State
from tare.core.model.items import Item, Kind, Scope, Trait
from tare.core.model.machine import Setup

MARKDOWN = (".md", ".mdc", ".markdown")

_HEADER = re.compile(r"\s*---[ \t]*\r?\n(.*?)^---(.*)", re.S | re.M)


def subagents(view: View, setup: Setup, third_party: bool) -> Findings:
    found = Findings()
    sent: dict[str, Item] = {}
    taken: set[str] = set()
    folders = [(setup.project, holder, Scope.PROJECT) for holder in (".cursor", ".claude", ".grok")]
    folders += [(setup.machine.home, ".cursor", Scope.USER)] * (setup.project != setup.machine.home)
    for owner, holder, scope in folders:
        for path in on_or_off(found.files(view, owner / holder / "agents"), MARKDOWN):
            one = view.remember(subagent, path, f"agent:{scope}:", scope)
            found.problems += one.problems
            for item in one.items:
                item = replace(item, id=unique_id(item.id, taken))
                if holder in tree.THIRD_PARTY and not third_party:
                    item = without_import(item)
                elif item.state is State.ON and (first := sent.setdefault(item.name, item)) is not item:
                    item = unsent(item, f"{first.path} has the same name, and Cursor takes the first.")
                found.items.append(item)
    return found


def subagent(view: View, path: Path, prefix: str, scope: Scope) -> Findings:
    found = Findings()
    with found.reading():
        parts = _HEADER.match(view.text(path) or "")
        if not parts or not parts[2].strip():
            if live_path(path) is path and path.stem.lower() != "readme":
                message = "Cursor does not load this subagent: it needs a header between `---` lines, then a prompt."
                found.problems.append(Problem(path, message))
            return found
        lines = (line.partition(":") for line in parts[1].split("\n"))
        fields = {key.strip().lower(): value.strip() for key, colon, value in lines if colon}
        name, description = fields.get("name") or live_path(path).stem, fields.get("description", "")
        item = Item(
            id=prefix + name,
            kind=Kind.AGENT,
            name=name,
            scope=scope,
            path=path,
            state=State.ON if live_path(path) is path else State.OFF,
            text=f"- {name}: {description}\n",
            on_demand_text=parts[2].strip(),
            traits=Trait.NONE if description.strip(">|-+") else Trait.UNDESCRIBED,
            traces=(f"agent:{name}",),
            since=view.modified(path),
        )
        found.items.append(item)
    return found


def commands(view: View, setup: Setup) -> Findings:
    found = Findings()
    for owner, scope in {setup.project: Scope.PROJECT, setup.machine.home: Scope.USER}.items():
        for path in found.files(view, owner / ".cursor" / "commands", lambda _: False):
            if path.suffix == ".md":
                found.add(command(view, path, f"command:{scope}:", scope))
    return found


def command(view: View, path: Path, prefix: str, scope: Scope) -> Findings:
    found = Findings()
    with found.reading():
        item = Item(
            id=prefix + path.stem,
            kind=Kind.COMMAND,
            name=path.stem,
            scope=scope,
            path=path,
            lock="A command costs nothing until you type it, so there is nothing to switch off.",
            text="",
            on_demand_text=view.text(path),
            traits=Trait.ON_DEMAND,
            traces=(f"slash:{path.stem}",),
            since=view.modified(path),
        )
        found.items.append(item)
    return found


def hooks(view: View, setup: Setup, third_party: bool) -> Findings:
    found = Findings()
    home, project = setup.machine.home, setup.project
    files = {
        paths.managed_hooks(setup.machine): Scope.MANAGED,
        project / ".cursor" / "hooks.json": Scope.PROJECT,
        home / ".cursor" / "hooks.json": Scope.USER,
        project / ".claude" / "settings.json": Scope.PROJECT,
        project / ".claude" / "settings.local.json": Scope.LOCAL,
        home / ".claude" / "settings.json": Scope.USER,
    }
    for path, scope in files.items():
        is_claudes = path.parent.name == ".claude"
        if third_party or not is_claudes:
            with found.reading():
                found.items += hook_items(view.document(path, Syntax.JSONC), path, f"hook:{scope}:", scope)
    return found


def hook_items(document: object, path: Path, prefix: str, scope: Scope) -> list[Item]:
    """One row for each event. Commands are not shown, as they may hold secrets."""
    items = []
    for event, entries in table(document, "hooks").items():
        if isinstance(entries, list) and entries:
            is_sent = event.lower() == "sessionstart"
            note = (
                "What it returns is sent, and no file shows how much." if is_sent else "It adds nothing at the start."
            )
            item = Item(
                id=prefix + event,
                kind=Kind.HOOK,
                name=event,
                scope=scope,
                path=path,
                lock=f"A hook may be a guard, so Tare leaves it alone. Edit {path.name} to change it.",
                text=None if is_sent else "",
                notes=(note,),
            )
            items.append(item)
    return items
