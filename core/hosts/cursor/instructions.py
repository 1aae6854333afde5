"""Rules: `.mdc` files, AGENTS.md and its kin, and `.cursorrules`, in the project, above it and below it."""

from pathlib import Path

from msgspec.structs import replace

from tare.core.formats.view import Entry, View
from tare.core.hosts.cursor import faults, ignoring, mdc, prose, tree
from tare.core.hosts.cursor.settings import without_import
from tare.core.hosts.kit.findings import Findings, Found, Refused, gathered
from tare.core.hosts.kit.items import on_demand, state_of, unsent
from tare.core.hosts.kit.paths import git_root, is_link
from tare.core.hosts.kit.renaming import OFF_SUFFIX, live_path, on_or_off, present
from tare.core.model.intents import State
from tare.core.model.items import Item, Kind, Scope, Trait
from tare.core.model.machine import Setup

ALWAYS_TAG = "<always_applied_workspace_rule"
REQUESTED_TAG = "<agent_requestable_workspace_rule"

_INSTRUCTION_BYTES = 102_400
_MARKDOWN = (".md", ".mdc", ".markdown", ".cursorrules")
_ABOVE = "It lies above the project. Cursor's command line reads such rules; the editor may not."
_NESTED = "It is in a subfolder, so Cursor attaches it only when the agent works there."


def rules(view: View, setup: Setup, third_party: bool) -> Findings:
    found = Findings()
    by_path: dict[Path | None, Item] = {}
    for root in sorted(tree.roots(view, setup), key=lambda root: root != setup.project):
        for item in found.items_of(view.remember(_rules_of_root, tree.seen_from(setup, root), third_party)):
            if item.path not in by_path and root != setup.project:
                name = tree.prefix(setup, root) * (item.scope is not Scope.USER) + item.name
                item = replace(item, id=f"rule:{item.scope}:{name}", name=name)
                by_path[item.path] = tree.locked_outside(view, setup, root, item)
            elif (known := by_path.setdefault(item.path, item)) is not item and item.text and not known.text:
                by_path[item.path] = replace(item, id=known.id, name=known.name)  # A root inside another.
    found.items += by_path.values()
    return found


@gathered
def _rules_of_root(view: View, setup: Setup, third_party: bool) -> Found:
    nested = view.remember(tree.nested, setup)
    yield from nested.problems
    yield view.remember(_legacy_file, setup)
    yield view.remember(_instruction_files, setup, third_party)
    owners = [folder for folder, marks in nested.marks.items() if ".cursor" in marks]
    for owner in (setup.project, *setup.project.parents, *owners):
        yield view.remember(_rule_folder, setup, owner)


def rule_item(path: Path, rule: mdc.Rule, item_id: str, name: str, scope: Scope, nested: bool = False) -> Item:
    live, trigger = live_path(path), rule.trigger
    item = Item(
        id=item_id, kind=Kind.RULE, name=name, scope=scope, path=path, state=state_of(live is path), text=rule.body
    )
    if trigger is mdc.Trigger.ALWAYS and not nested:
        item = replace(item, text=f'{ALWAYS_TAG} name="{live}">{rule.body}</{ALWAYS_TAG[1:]}>\n\n')
    elif trigger is mdc.Trigger.ALWAYS:
        item = on_demand(item, _NESTED)
    elif trigger is mdc.Trigger.GLOB:
        item = on_demand(item, f"Attached only when the agent reads a file matching {', '.join(rule.globs)}.")
    elif trigger is mdc.Trigger.MANUAL:
        item = on_demand(item, f"Sent only when you mention @{live.stem}.")
    else:
        text = f'{REQUESTED_TAG} fullPath="{live}">{rule.description}</{REQUESTED_TAG[1:]}>\n\n'
        notes = ("Only its description is sent until the agent asks for the rule.",)
        item = replace(item, text=text, on_demand_text=rule.body, notes=notes, traces=(f"read:{live}",))
    return item if rule.local else unsent(item, "Its metadata keeps it out of local chats.")


def _placed(view: View, setup: Setup, owner: Path, path: Path, name: str, rule: mdc.Rule) -> Item:
    scope = Scope.LOCAL if name == "CLAUDE.local.md" else Scope.PROJECT
    if owner == setup.machine.home:
        scope = Scope.USER
    name = tree.prefix(setup, owner) + name
    is_above = owner != setup.project and len(owner.parts) < len(setup.project.parts)
    item = rule_item(path, rule, f"rule:{scope}:{name}", name, scope, owner != setup.project and not is_above)
    if is_above and path.name != ".cursorrules":
        item = replace(item, notes=(*item.notes, _ABOVE))
    if is_above:
        item = tree.locked_outside(view, setup, owner, item)
    return replace(item, since=view.modified(path))


def _may_follow(view: View, setup: Setup, path: Path) -> bool:
    """Whether Cursor loads it, if it is a link. This also keeps a cloned project from showing any file it likes."""
    if not is_link(view, path):
        return True
    real, project = view.real(path), view.real(setup.project)
    is_allowed = real.name.lower().endswith(_MARKDOWN) or real.is_relative_to(project)
    return is_allowed and not ignoring.cursor_ignores(view, real)


def _text(view: View, setup: Setup, path: Path) -> str:
    if not _may_follow(view, setup, path):
        raise Refused(
            path, "Cursor does not follow this link", "its target is ignored, or is neither Markdown nor in the project"
        )
    return prose.read(view, path) or ""


@gathered
def _legacy_file(view: View, setup: Setup) -> Found:
    root = git_root(view, setup.project) or setup.project
    if path := present(view, root / ".cursorrules"):
        yield _placed(view, setup, root, path, ".cursorrules", mdc.Rule(_text(view, setup, path), always=True))


def _instruction_files(view: View, setup: Setup, third_party: bool) -> Findings:
    found = Findings()
    kept: dict[str, list[Path]] = {}
    for folder, name in view.remember(_instruction_places, setup):
        for item in found.items_of(view.remember(_instruction_file, setup, folder, name)):
            if name in tree.THIRD_PARTY and not third_party:
                item = without_import(item)
            elif item.enabled and item.state is State.ON:
                path = folder / name
                same = kept.setdefault((prose.read(view, path) or "").strip(), [])
                if (first := next((other for other in same if folder.is_relative_to(other.parent)), None)) is None:
                    same.append(path)
                elif view.real(path) == view.real(first.parent) / first.name:
                    item = replace(item, text="", lock=f"It is a link to {first.name}, and goes off with that file.")
                else:
                    item = replace(item, text="", notes=(f"It repeats {first}, and is sent only while that is off.",))
            found.items.append(item)
    return found


def _instruction_places(view: View, setup: Setup) -> list[tuple[Path, str]]:
    """In Cursor's order, except that a file comes before the link to it, so that its own row carries the weight."""
    places = []
    nested = view.remember(tree.nested, setup).marks
    for folder in (*reversed(setup.project.parents), setup.project, *nested):
        names = [
            name
            for name in tree.INSTRUCTION_FILES
            if folder not in nested or {name, name + OFF_SUFFIX} & nested[folder]
        ]
        places += [(folder, name) for name in sorted(names, key=lambda name: view.real(folder / name).name != name)]
    return places


@gathered
def _instruction_file(view: View, setup: Setup, folder: Path, name: str) -> Found:
    if path := present(view, folder / name):
        text = _text(view, setup, path)
        body = text.encode()[:_INSTRUCTION_BYTES].decode(errors="ignore")
        if is_cut := body != text:
            # As long as Cursor's own notice.
            body += f"\n\n[cut short: {name} is {len(text.encode()) / 1024:.0f} KB; only its first 100 KB is uploaded]"
        item = _placed(view, setup, folder, path, name, mdc.Rule(body, always=True))
        if is_cut:
            note = f"Cursor cuts it at {_INSTRUCTION_BYTES:,} bytes, so the model never sees the rest."
            item = replace(item, notes=(*item.notes, note))
        is_ignored = ignoring.cursor_ignores(view, folder / name)
        yield unsent(item, "A .cursorignore hides it from Cursor.") if is_ignored else item


def _rule_folder(view: View, setup: Setup, owner: Path) -> Findings:
    found = Findings()
    folder = owner / ".cursor" / "rules"
    if not view.is_dir(folder):
        return found

    def enter(entry: Entry) -> bool:
        """Ignoring the whole folder hides nothing, but ignoring a subfolder does."""
        ignores = view.remember(ignoring.at, setup.machine, folder)
        for between in reversed(entry.path.parents[: len(entry.path.parts) - len(folder.parts) - 1]):
            ignores = ignoring.entered(view, ignores, between)
        return not ignoring.hides(ignores, entry.path)

    is_nested = not setup.project.is_relative_to(owner)
    files = found.listed(tree.nested_files(view, folder) if is_nested else view.walk(folder, enter))
    for path in on_or_off(files, (".mdc",)):
        if not is_nested or live_path(path).suffix == ".mdc":
            found.add(view.remember(_rule_file, setup, owner, path))
    skills = {path.parent for path in files if path.name == "SKILL.md"}
    for path in files:
        if path.name.lower().endswith(".md") and path.stem.lower() != "readme" and skills.isdisjoint(path.parents):
            with found.reading():
                if _may_follow(view, setup, path):
                    found.problems.append(view.remember(faults.wrong_extension, path))
    return found


@gathered
def _rule_file(view: View, setup: Setup, owner: Path, path: Path) -> Found:
    text = _text(view, setup, path)
    name = live_path(path).relative_to(owner / ".cursor" / "rules").with_suffix("").as_posix()
    rule = mdc.parse(text)
    item = _placed(view, setup, owner, path, name, rule or mdc.Rule(text))
    is_on = item.state is State.ON
    if rule is None:
        item = replace(item, enabled=False, on_demand_text=None, notes=("Cursor does not load this file.",))
        yield from [faults.not_loaded(view, path, text, item.id)] * is_on
    elif rule.trigger is not mdc.Trigger.MANUAL:
        item = replace(item, traits=item.traits | Trait.CAN_BE_MANUAL)
    elif (automatic := mdc.parse(mdc.made_automatic(text))) and automatic.trigger is not mdc.Trigger.MANUAL:
        sent = _placed(view, setup, owner, path, name, automatic)
        state = State.MANUAL if is_on else State.OFF
        item = replace(sent, state=state, traits=sent.traits | Trait.CAN_BE_MANUAL, notes=item.notes)
    if rule and item.state is State.ON:
        yield from faults.faults(view, path, text, rule, item.id)
    yield item
