"""Subagents: a line each. Cursor reads the header of a project's line by line, and that of a plugin's as YAML."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.cursor import prose, tree
from tare.core.hosts.cursor.prose import MARKDOWN as MARKDOWN
from tare.core.hosts.cursor.settings import without_import
from tare.core.hosts.kit.findings import Findings, Found, gathered
from tare.core.hosts.kit.items import file_item, unsent
from tare.core.hosts.kit.renaming import live_path, on_or_off
from tare.core.model.baseline import Problem
from tare.core.model.items import Item, Kind, Scope, Trait
from tare.core.model.machine import Mode, Setup

HOLDERS = (".cursor", ".claude", ".grok", ".codex")

_HEADER = re.compile(r"^---\s*\n(.*?)\n---(.*)", re.S | re.M)
_NEVER_SENT = "claude-code-tutor"
_NESTED = "It is in a subfolder. The editor finds it there, and Cursor's command line does not."


def subagents(view: View, setup: Setup, third_party: bool) -> Findings:
    found, home = Findings(), setup.machine.home
    roots = [root for root in tree.roots(view, setup) if root != home]
    folders = [(root, holder) for root in roots for holder in HOLDERS]
    if setup.mode is Mode.INTERACTIVE:
        folders += [(owner, holder) for owner, holder in tree.holders_below(view, setup) if holder in HOLDERS[:2]]
    for owner, holder in (*folders, *((home, holder) for holder in HOLDERS if holder != ".grok")):
        scope, folder = Scope.USER if owner == home else Scope.PROJECT, owner / holder / "agents"
        is_nested = owner != home and owner not in roots
        within = None if owner == home or is_nested else owner
        files: list[Path] = []
        with found.reading():
            files += tree.nested_files(view, folder) if is_nested else tree.files(view, folder, within)
        for path in tree.in_order(on_or_off(files, (".md",) if is_nested else MARKDOWN)):
            prefix = f"agent:{scope}:{tree.prefix(setup, owner)}"
            for item in found.items_of(view.remember(subagent, path, prefix, scope)):
                item = tree.locked_outside(view, setup, owner, replace(item, notes=(_NESTED,)) if is_nested else item)
                found.items.append(item if third_party or holder not in tree.THIRD_PARTY else without_import(item))
    return found


def displaced(sent: Iterable[Item]) -> Iterator[Item]:
    """A name counts once, across the project, the user's folders and all plugins."""
    firsts: dict[str, Item] = {}
    for item in sent:
        if item.kind is Kind.AGENT and item.path:
            if item.name == _NEVER_SENT:
                yield unsent(item, "Cursor leaves out any subagent of this name.")
            elif (first := firsts.setdefault(item.name, item)) is not item:
                yield unsent(item, f"{first.path} has the same name, and Cursor takes the first.")


def line(name: str, description: str) -> str:
    return f"- {name}: {description}\n"


@gathered
def subagent(view: View, path: Path, prefix: str, scope: Scope) -> Found:
    parts = _HEADER.search(prose.read(view, path) or "")
    if parts and (body := parts[2].strip()):
        lines = (each.partition(":") for each in parts[1].split("\n"))
        fields = {key.strip().lower(): value.strip() for key, colon, value in lines if colon}
        yield described(view, path, prefix, scope, fields.get("name", ""), fields.get("description", ""), body)
    elif live_path(path) is path and path.stem.lower() != "readme":
        yield Problem(path, "Cursor does not load this subagent: it needs a header between `---` lines, then a prompt.")


def described(view: View, path: Path, prefix: str, scope: Scope, name: str, description: str, body: str) -> Item:
    name = name or re.sub(r"[\s_]+", "-", live_path(path).stem)
    item = file_item(view, Kind.AGENT, scope, name, path, text=line(name, description), on_demand_text=body)
    return replace(item, id=prefix + name, traits=Trait.NONE if description.strip(">|-+") else Trait.UNDESCRIBED)
