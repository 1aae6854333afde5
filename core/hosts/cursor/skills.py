"""Skills and commands: where Cursor finds them, which copy wins, and the line that each adds to the list."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.cursor import mdc, paths, tree
from tare.core.hosts.cursor.instructions import rule_item
from tare.core.hosts.cursor.mdc import DESCRIPTION_CHARS
from tare.core.hosts.cursor.settings import without_import
from tare.core.hosts.cursor.skill_list import line
from tare.core.hosts.kit import yaml_header
from tare.core.hosts.kit.findings import Findings, Found, gathered
from tare.core.hosts.kit.items import file_item, unsent
from tare.core.hosts.kit.rewriting import rewrite, with_field
from tare.core.hosts.kit.shelves import files_ending, skills_below
from tare.core.hosts.kit.untyped import string, table
from tare.core.model.baseline import Problem
from tare.core.model.intents import Amendment, State
from tare.core.model.items import Basis, Item, Kind, Scope, Trait
from tare.core.model.machine import Mode, Setup

FLAG = "disable-model-invocation"

_DEPTH = 10
_SKIPPED = frozenset({"node_modules", "__pycache__", "dist", "build"})
_CODEX_OWN = frozenset({"imagegen", "openai-docs", "opneai-docs", "plugin-creator", "skill-creator", "skill-installer"})
_RESTORED = "Cursor restores its built-in skills at every sync, so no switch lasts."


class _Source(NamedTuple):
    owner: Path
    holder: str
    folder: str
    scope: Scope


class _Winner(NamedTuple):
    path: Path
    item_id: str
    scope: Scope
    is_nested: bool
    is_read: bool


@gathered
def skills(view: View, setup: Setup, third_party: bool) -> Found:
    winners, problems = view.remember(_winners, setup, third_party)
    yield from problems
    for path, item_id, scope, is_nested, is_read in winners:
        one = view.remember(skill, path, item_id, scope, setup.mode, is_nested)
        yield one if is_read else Findings(map(without_import, one.items))


def skill_files(view: View, folder: Path, found: Findings, skipped: frozenset[str] = _SKIPPED) -> list[Path]:
    return found.listed(skills_below(_DEPTH, skipped)(view, folder))


@gathered
def skill(view: View, path: Path, item_id: str, scope: Scope, mode: Mode, is_nested: bool = False) -> Found:
    if (text := view.text(path)) is None:
        return
    name, lock = path.parent.name, _RESTORED if scope is Scope.BUILTIN else None
    item = file_item(view, Kind.SKILL, scope, name, path, lock=lock, text=line(str(path), ""), on_demand_text=text)
    item = replace(item, id=item_id, traces=(f"read:{path}", f"slash:{name}"))
    try:
        yield _described(item, path, yaml_header.read(text), text, mode, is_nested)
    except yaml_header.BadHeader as error:
        lock = lock or "Its header is not valid YAML, so Cursor would not see a switch there. Repair the header first."
        yield replace(item, lock=lock, basis=Basis.ESTIMATED, traits=Trait.UNDESCRIBED)
        message = f"Cursor cannot read this skill's header ({error}), so the model does not learn what it is for."
        yield Problem(path, message, item_id, _quoting(view, item, path, text))


def commands(view: View, setup: Setup) -> Findings:
    found = Findings()
    for owner, scope in {setup.project: Scope.PROJECT, setup.machine.home: Scope.USER}.items():
        for path in found.listed(files_ending(".md", depth=0)(view, owner / ".cursor" / "commands")):
            found.add(command(view, path, f"command:{scope}:", scope))
    return found


@gathered
def command(view: View, path: Path, prefix: str, scope: Scope) -> Found:
    lock = "A command costs nothing until you type it, so there is nothing to switch off."
    item = file_item(view, Kind.COMMAND, scope, path.stem, path, lock=lock, text="", on_demand_text=view.text(path))
    yield replace(item, id=prefix + path.stem, traits=Trait.ON_DEMAND)


def _described(item: Item, path: Path, fields: dict[str, Any], text: str, mode: Mode, is_nested: bool) -> Item:
    metadata = table(fields, "metadata")
    description = string(fields.get("description")).strip()
    globs = mdc.split_globs(fields.get("paths") or fields.get("globs"))
    item = replace(item, traits=Trait.CAN_BE_MANUAL if item.switchable else Trait.NONE)
    if fields.get("alwaysApply") is True and not is_nested:
        rule = rule_item(path, mdc.Rule(text, always=True), item.id, item.name, item.scope)
        notes = ("With `alwaysApply: true`, Cursor sends the whole file as a rule.",)
        item = replace(item, text=rule.text, on_demand_text=None, traces=(), notes=notes)
    elif fields.get(FLAG) is True:
        listed = "" if globs or is_nested else line(str(path), description[:DESCRIPTION_CHARS])
        item = replace(item, state=State.MANUAL, text=listed, notes=(f"You can still call it with /{item.name}.",))
    elif globs or is_nested:
        notes = (f"Listed only once the agent reads {', '.join(globs) or 'a file in its subfolder'}.",)
        item = replace(item, text="", traits=item.traits | Trait.ON_DEMAND, notes=notes)
    elif not description:
        notes = ("It has no description, which Cursor takes for an error. The model sees its path at most.",)
        item = replace(item, basis=Basis.ESTIMATED, traits=item.traits | Trait.UNDESCRIBED, notes=notes)
    else:
        traits = item.traits | Trait.OVERLONG if len(description) > DESCRIPTION_CHARS else item.traits
        item = replace(item, text=line(str(path), description[:DESCRIPTION_CHARS]), traits=traits)
    surfaces = mdc.split_globs(metadata.get("surfaces"))
    if surfaces and ("ide" if mode is Mode.INTERACTIVE else "cli") not in surfaces:
        return unsent(item, f"It loads only in: {', '.join(surfaces)}.")
    limited = metadata | fields
    disabled = limited.get("disabled-environments") or limited.get("disabledEnvironments")
    if not mdc.runs_locally(limited.get("environments"), disabled):
        return unsent(item, "Its header keeps it out of local chats.")
    return item


def _quoting(view: View, item: Item, path: Path, text: str) -> Amendment | None:
    """The usual fault is a colon in a description without quotes."""
    if item.scope in (Scope.USER, Scope.PROJECT) and (
        plain := re.search(r"""(?m)^description:[ \t]*([^"'>|\s][^\r\n\ufffd]*)\r?\n(?![ \t])""", text)
    ):
        quoted = json.dumps(plain[1].strip(), ensure_ascii=False)
        with suppress(yaml_header.BadHeader):
            yaml_header.read(with_field(text, "description", quoted))
            edits = rewrite(view, path, lambda raw: with_field(raw, "description", quoted))
            return Amendment(f"Quote the description of {item.name}", edits, everywhere=item.scope is Scope.USER)
    return None


def _sources(view: View, setup: Setup) -> list[_Source]:
    project, home = setup.project, setup.machine.home
    sources = [] if project == home else [_Source(project, ".cursor", "rules", Scope.PROJECT)]
    for owner, scope in {project: Scope.PROJECT, home: Scope.USER}.items():
        sources += [_Source(owner, holder, "skills", scope) for holder in tree.SKILL_HOLDERS]
    sources.append(_Source(home, paths.dot_folder(setup.machine).name, "skills-cursor", Scope.BUILTIN))
    for owner, marks in view.remember(tree.nested, setup).marks.items():
        sources += [_Source(owner, holder, "skills", Scope.PROJECT) for holder in tree.SKILL_HOLDERS if holder in marks]
    return sources


def _winners(view: View, setup: Setup, third_party: bool) -> tuple[list[_Winner], list[Problem]]:
    """Of two copies at the same real path, or at the same place in two agents' folders, the first loaded wins."""
    winners = []
    problems: list[Problem] = []
    seen: set[object] = set()
    sources = [(source, third_party or source.holder not in tree.THIRD_PARTY) for source in _sources(view, setup)]
    for source, is_read in sorted(sources, key=lambda pair: not pair[1]):
        copies, unreadable = view.remember(_copies, setup, source)
        problems += unreadable
        is_nested = source.owner not in (setup.project, setup.machine.home)
        for path, item_id, keys in copies:
            if seen.isdisjoint(keys):
                winners.append(_Winner(path, item_id, source.scope, is_nested, is_read))
                seen.update(keys)
    return winners, problems


def _copies(view: View, setup: Setup, source: _Source) -> tuple[list[tuple[Path, str, set[object]]], list[Problem]]:
    found = Findings()
    owner = source.owner
    skipped = _SKIPPED | _CODEX_OWN if source.holder == ".codex" else _SKIPPED
    prefix = "" if owner in (setup.project, setup.machine.home) else f"{owner.relative_to(setup.project).as_posix()}/"
    copies = []
    for path in skill_files(view, owner / source.holder / source.folder, found, skipped):
        keys = {view.real(path), (owner, path.parts[len(owner.parts) + 1 :])}
        copies.append((path, f"skill:{source.scope}:{prefix}{path.parent.name}", keys))
    return copies, found.problems
