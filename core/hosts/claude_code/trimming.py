"""One skill or command of a plugin, switched off in a copy that Claude Code loads under the plugin's own key.

So its names, options, secrets and data folder stay the same. A switch only notes a choice; `upkeep` works out from all
the choices which copies there should be, whatever order they came and went in.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.formats import copies
from tare.core.formats.copies import Recipe
from tare.core.formats.view import View
from tare.core.hosts.claude_code import plugins
from tare.core.hosts.claude_code.header_edits import with_field
from tare.core.hosts.claude_code.paths import folder_key, read_table
from tare.core.hosts.claude_code.plugins import CHOICES, COPIES, INSTALLED, MARKETS, Plugin
from tare.core.hosts.claude_code.skill_files import pages_of
from tare.core.hosts.claude_code.survey import Survey
from tare.core.hosts.kit.paths import inside
from tare.core.hosts.kit.untyped import dig, string, table
from tare.core.model.baseline import Notice
from tare.core.model.edits import AddToList, Edit, RemoveFromList, RemoveValue, SetValue, Target
from tare.core.model.errors import TareError
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Item, Scope

_HOST = "claude-code"
_EVERYWHERE = "everywhere"
_EDITION = ("version", "gitCommitSha")
_WRITTEN_BY_RUNS = (".git", "node_modules", "__pycache__")

_Entry = dict[str, Any]


def page_in_copy(path: Path, content: bytes, state: State) -> bytes:
    """The page stays, since a hook or another skill may read it. Its header takes it off the lists."""
    content = with_field(path, content, "disable-model-invocation", "true")
    return with_field(path, content, "user-invocable", "false") if state is State.OFF else content


def switch(survey: Survey, item: Item, state: State, reach: Reach) -> Amendment:
    view, folder = survey.view, survey.places.config_dir / "plugins"
    plugin = next(each for each in view.remember(plugins.find_plugins, survey.places).plugins if each.id == item.parent)
    cautions = []
    if state is not State.ON and item.path:
        page_in_copy(item.path, view.read(item.path) or b"", state)
        cautions.append(
            f"Claude Code has no switch for one part of a plugin, so it will load a copy of {plugin.key}. "
            "The original stays as it is. When it is updated, Status offers to renew the copy."
        )
    if plugin.in_place:
        cautions.append(
            f"{plugin.key} runs from its marketplace's own folder, so that is copied whole, for every project. "
            "An edit to any plugin there counts once the copy is renewed."
        )
    here = folder_key(survey.places.repository)
    place = _EVERYWHERE if plugin.in_place or (reach is Reach.USER and plugin.scope is Scope.USER) else here
    chosen, name, target = (
        table(_choices(view, folder), plugin.key),
        f"{item.kind}:{item.name}",
        Target(folder / CHOICES),
    )
    edits: list[Edit] = [SetValue(target, (plugin.key, place, name), state.value)]
    if state is State.ON and (place == _EVERYWHERE or name not in table(chosen, _EVERYWHERE)):
        edits = [RemoveValue(target, (plugin.key, place, name))]
    if place != here and table(chosen, here).get(name) not in (None, state):
        edits.append(RemoveValue(target, (plugin.key, here, name)))
    return Amendment(f"Switch {state} {item.name}", tuple(edits), tuple(cautions), everywhere=plugin.in_place)


def upkeep(view: View, config_dir: Path, made: Iterable[Edit]) -> Amendment | None:
    """For the plugins whose choices those edits changed."""
    folder, target = config_dir / "plugins", Target(config_dir / "plugins" / CHOICES)
    ours = (edit for edit in made if edit.target == target and isinstance(edit, SetValue | RemoveValue))
    keys, edits = dict.fromkeys(str(edit.keys[0]) for edit in ours), list[Edit]()
    names = [_copied_as(view, folder, key) for key in keys]
    # Or it was copied with a marketplace that no longer has it.
    markets = (key.partition("@")[2] for key in keys)
    names += [market for market in markets if view.is_file(copies.recipe_path(_copy_for(folder, market)))]
    for name in dict.fromkeys(names):
        edits += _edits(view.over(edits), folder, name)
    return Amendment("Keep the copy of the plugin in step", tuple(edits), upkeep=True) if edits else None


def notices(view: View, config_dir: Path) -> Iterator[Notice]:
    folder, names = config_dir / "plugins", list[str]()
    with suppress(TareError):  # The scan names a file that cannot be read.
        names += [_copied_as(view, folder, key) for key in _choices(view, folder)]
        names += [recipe.name for recipe in copies.copies_in(view, folder / COPIES).values()]
    for name in dict.fromkeys(names):
        with suppress(TareError):
            if edits := _edits(view, folder, name):
                yield _notice(view, folder, name, edits)


def _notice(view: View, folder: Path, name: str, edits: list[Edit]) -> Notice:
    before, after = (
        {copy for copy, recipe in copies.copies_in(files, folder / COPIES).items() if recipe.name == name}
        for files in (view, view.over(edits))
    )
    subject, verb = f"The plugin {name}" if "@" in name else f"The marketplace {name}", "Renew"
    if not after:
        text, verb = f"{subject} has gone, or no longer has the skills that you switched off.", "Remove"
    elif not all(map(view.is_dir, before)):
        text = f"{subject} may not load, as Tare's trimmed copy of it is missing."
    elif {str(copy) for copy in after} <= set(_loaded(view, folder)):
        text = f"{subject} has been updated, but Claude Code still loads Tare's older trimmed copy."
    else:
        text = f"{subject} has been updated, and the skills that you switched off in it are back."
    mend = Amendment(f"{verb} the copy of {name}", tuple(edits), upkeep=True)
    return Notice(text, f"{verb} the copy", (mend,))


def _loaded(view: View, folder: Path) -> Iterator[object]:
    yield from (dig(about, "installLocation") for about in read_table(view, folder / MARKETS).values())
    for key in table(read_table(view, folder / INSTALLED), "plugins"):
        yield from (entry.get("installPath") for entry in _entries(view, folder, key))


def _choices(view: View, folder: Path) -> dict[str, Any]:
    """By plugin, then by project or `everywhere`, then by `KIND:NAME`: the state."""
    return read_table(view, folder / CHOICES)


def _copied_as(view: View, folder: Path, key: str) -> str:
    """The plugin's key, or the name of its marketplace where the plugin runs from there."""
    market = key.partition("@")[2]
    return market if plugins.original(view, folder, key, {}) else key


def _copy_for(folder: Path, name: str, project: str | None = None) -> Path:
    told_apart = hashlib.sha256(ascii((name, project)).encode()).hexdigest()[:8]
    return folder / COPIES / f"{re.sub(r'[^A-Za-z0-9_-]', '-', name)[:60]}-{told_apart}"


def _edits(view: View, folder: Path, name: str) -> list[Edit]:
    if "@" not in name:
        return _of_marketplace(view, folder, name)
    places = [*table(_choices(view, folder), name)]
    places += [
        each.project or _EVERYWHERE for each in copies.copies_in(view, folder / COPIES).values() if each.name == name
    ]
    edits: list[Edit] = []
    for step in (_superseded, _of_plugin):
        for place in sorted(set(places), key=lambda place: (place != _EVERYWHERE, place)):
            edits += step(view.over(edits), folder, name, None if place == _EVERYWHERE else place)
    return edits


def _entries(view: View, folder: Path, key: str) -> list[_Entry]:
    listed = dig(read_table(view, folder / INSTALLED), "plugins", key)
    return [table(entry) for entry in listed] if isinstance(listed, list) else []


def _slot(entry: _Entry) -> tuple[object, str | None]:
    return entry.get("scope"), folder_key(entry["projectPath"]) if entry.get("projectPath") else None


def _originals(view: View, folder: Path, key: str, project: str | None) -> list[_Entry]:
    """Claude Code loads the first that applies."""
    return [
        entry
        for entry in _entries(view, folder, key)
        if string(entry.get("installPath")) and not plugins.is_copy(folder, entry["installPath"])
        if entry.get("scope") == "user" or (project and _slot(entry)[1] == project)
    ]


def _superseded(view: View, folder: Path, key: str, project: str | None) -> list[Edit]:
    """An update writes over the first entry of its scope, which may be the copy's. These edits put the list as the
    update would have left it had there been no copy.
    """
    copy, slot = _copy_for(folder, key, project), ("local" if project else "user", project)
    in_use = any(entry.get("installPath") == str(copy) for entry in _entries(view, folder, key))
    if in_use or not view.is_file(copies.recipe_path(copy)):
        return []
    originals = _originals(view, folder, key, project)
    same = [entry for entry in originals if _slot(entry) == slot]
    target, keys = Target(folder / INSTALLED), ("plugins", key)
    if len(same) != 1 or not (heir := next((entry for entry in originals if entry not in same), None)):
        return [RemoveFromList(target, keys, entry) for entry in same if entry != same[0]]
    edits: list[Edit] = [RemoveFromList(target, keys, same[0])]
    if string(same[0].get("lastUpdated")) > string(heir.get("lastUpdated")):
        at, fields = _entries(view, folder, key).index(heir), (*_EDITION, "installPath", "lastUpdated")
        edits[:0] = [SetValue(target, (*keys, at, field), same[0][field]) for field in fields if field in same[0]]
    return edits


def _of_plugin(view: View, folder: Path, key: str, project: str | None) -> list[Edit]:
    """The original's entry stays, behind the copy's. Without one, Claude Code would in time delete its folder."""
    copy, target, entries = _copy_for(folder, key, project), Target(folder / INSTALLED), _entries(view, folder, key)
    ours = [entry for entry in entries if entry.get("installPath") == str(copy)]
    removals: list[Edit] = [RemoveFromList(target, ("plugins", key), entry) for entry in ours]
    original = next(iter(_originals(view, folder, key, project)), None)
    plugin = original and plugins.original(view, folder, key, original)
    chosen = table(_choices(view, folder), key)
    everywhere, own = table(chosen, _EVERYWHERE), table(chosen, project) if project else {}
    pages = _pages(view, plugin, plugin.root, everywhere | own) if plugin else {}
    given = _pages(view, plugin, plugin.root, everywhere) if plugin and project and plugin.scope is Scope.USER else {}
    if not (original and plugin) or pages == given or (project and not own):
        return [*removals, *_set(view, copy, None)]
    edition = " ".join(filter(None, (string(original.get(field))[:12] for field in _EDITION))) or "unknown"
    edits = _set(view, copy, Recipe(_HOST, key, str(plugin.root), edition, pages, project))
    entry = {
        **({"scope": "local", "projectPath": _spelled(project)} if project else {"scope": "user"}),
        "installPath": str(copy),
        **{field: original[field] for field in (*_EDITION, "installedAt", "lastUpdated") if field in original},
    }
    if [(_slot(each), each.get("version")) for each in ours] == [(_slot(entry), entry.get("version"))]:
        return edits
    at = 0 if project else [each for each in entries if each not in ours].index(original)
    return [*edits, *removals, AddToList(target, ("plugins", key), entry, at=at)]


def _spelled(project: str) -> str:
    """On Windows a folder's key is in lower case, and Claude Code compares the path as the disk has it."""
    return os.path.realpath(project) if os.name == "nt" else project


def _of_marketplace(view: View, folder: Path, market: str) -> list[Edit]:
    """Such a plugin is loaded from the marketplace whatever its entry says, and not through a link."""
    copy, about = _copy_for(folder, market), table(read_table(view, folder / MARKETS), market)
    old, location = copies.recipe_of(view, copy), string(about.get("installLocation"))
    source = location if location != str(copy) else old.source if old else string(dig(about, "source", "path"))
    root, pages = folder / source, dict[str, State]()
    if source and dig(about, "source", "source") == "directory":
        for key, chosen in _choices(view, folder).items():
            if key.partition("@")[2] == market and (plugin := plugins.original(view, folder, key, {})):
                pages |= _pages(view, plugin, root, table(chosen, _EVERYWHERE))
    keys, target = (market, "installLocation"), Target(folder / MARKETS)
    if not pages:
        return [*([SetValue(target, keys, source)] if location == str(copy) else []), *_set(view, copy, None)]
    listed = read_table(view, root / plugins.CATALOGUE).get("plugins")
    sources = [string(dig(entry, "source")) for entry in listed] if isinstance(listed, list) else []
    parts = (root / plugins.CATALOGUE).parent, *inside(root, filter(None, sources))
    names = tuple(dict.fromkeys(part.relative_to(root).as_posix() for part in parts))
    edits = _set(view, copy, Recipe(_HOST, market, source, view.remember(_edition, parts), pages, parts=names))
    return edits if location == str(copy) else [*edits, SetValue(target, keys, str(copy))]


def _edition(view: View, parts: tuple[Path, ...]) -> str:
    """A folder has no version that its owner must move."""
    files = (path for part in parts for path in view.walk(part, lambda entry: entry.name not in _WRITTEN_BY_RUNS))
    return hashlib.sha256(ascii([(str(path), view.modified(path)) for path in files]).encode()).hexdigest()[:12]


def _pages(view: View, plugin: Plugin, root: Path, chosen: dict[str, Any]) -> dict[str, State]:
    """Choices go by name, so they outlast a version that moves the file."""
    pages = {}
    for name, path in pages_of(view, plugin):
        if chosen.get(name) in (State.OFF, State.MANUAL) and path.is_relative_to(root):
            with suppress(TareError):
                page_in_copy(path, view.read(path) or b"", state := State(chosen[name]))
                pages[path.relative_to(root).as_posix()] = state
    return pages


def _set(view: View, copy: Path, recipe: Recipe | None) -> list[Edit]:
    old = copies.recipe_of(view, copy)
    if recipe and old:
        recipe = replace(recipe, remade=old.remade + (not view.is_dir(copies.files_of(view, copy, old))))
    return [] if recipe == old else [copies.set_recipe(view, copy, recipe)]
