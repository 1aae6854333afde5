"""Subagents: a line each, whose header Cursor reads line by line and not as YAML."""

import re
from pathlib import Path

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.cursor import tree
from tare.core.hosts.cursor.settings import without_import
from tare.core.hosts.kit.findings import Findings, Found, gathered
from tare.core.hosts.kit.items import file_item, unsent
from tare.core.hosts.kit.renaming import live_path, on_or_off
from tare.core.model.baseline import Problem
from tare.core.model.intents import State
from tare.core.model.items import Item, Kind, Scope, Trait
from tare.core.model.machine import Setup

MARKDOWN = (".md", ".mdc", ".markdown")

_HEADER = re.compile(r"\s*---[ \t]*\r?\n(.*?)^---(.*)", re.S | re.M)


def subagents(view: View, setup: Setup, third_party: bool) -> Findings:
    found = Findings()
    firsts: dict[str, Item] = {}
    folders = [(setup.project, holder, Scope.PROJECT) for holder in (".cursor", ".claude", ".grok")]
    folders += [(setup.machine.home, ".cursor", Scope.USER)] * (setup.project != setup.machine.home)
    for owner, holder, scope in folders:
        for path in on_or_off(found.files(view, owner / holder / "agents"), MARKDOWN):
            for item in found.items_of(view.remember(subagent, path, f"agent:{scope}:", scope)):
                if holder in tree.THIRD_PARTY and not third_party:
                    item = without_import(item)
                elif item.state is State.ON and (first := firsts.setdefault(item.name, item)) is not item:
                    item = unsent(item, f"{first.path} has the same name, and Cursor takes the first.")
                found.items.append(item)
    return found


@gathered
def subagent(view: View, path: Path, prefix: str, scope: Scope) -> Found:
    parts = _HEADER.match(view.text(path) or "")
    if parts and (body := parts[2].strip()):
        lines = (line.partition(":") for line in parts[1].split("\n"))
        fields = {key.strip().lower(): value.strip() for key, colon, value in lines if colon}
        name, description = fields.get("name") or live_path(path).stem, fields.get("description", "")
        item = file_item(view, Kind.AGENT, scope, name, path, text=f"- {name}: {description}\n", on_demand_text=body)
        yield replace(item, id=prefix + name, traits=Trait.NONE if description.strip(">|-+") else Trait.UNDESCRIBED)
    elif live_path(path) is path and path.stem.lower() != "readme":
        yield Problem(path, "Cursor does not load this subagent: it needs a header between `---` lines, then a prompt.")
