"""Keeps each id with its file.

A host numbers the items of one name in the order that it finds them, so a newcomer could take the id by which a
switch, a profile or a pin knows another file. Tare therefore notes whose each id is. docs/formats.md has the file.
"""

import hashlib
import re
from contextlib import suppress
from contextvars import Context
from dataclasses import replace as replace_fields
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from tare.core.changes.journal import Journal
from tare.core.formats import stored
from tare.core.formats.view import View
from tare.core.hosts.kit.items import unique_id
from tare.core.hosts.kit.renaming import OFF_SUFFIX, present
from tare.core.hosts.protocol import Host
from tare.core.model.baseline import Baseline, Problem
from tare.core.model.errors import Unreadable
from tare.core.model.intents import Switch
from tare.core.model.items import Item, Scope
from tare.core.model.machine import Setup

FORMAT = 1

_NUMBER = re.compile(r"#\d+")
_IN_PROJECT = (Scope.PROJECT, Scope.LOCAL)
# Other items may change their file: a plugin's path has its version, and a server moves between settings.
_OWN_FILE = re.compile(r"(?:rule|skill|command|agent):(?:user|project|local):")

Owners = dict[str, str]
"""By id, the path that its file has while it is on."""


class _Stored(Struct):
    files: Owners


class Naming:
    """For the baselines of one host over one reading of the disk."""

    def __init__(self, host: Host, view: View, journal: Journal) -> None:
        self._host = host
        self._view = view
        self._journal = journal
        self._owners: dict[Path, Owners] = {}
        self._changed: dict[Path, dict[str, str]] = {}

    def settled(self, found: Baseline, setup: Setup) -> Baseline:
        """For the files as they are. It notes the owners that are new, but no scan fails or is outdated for that."""
        owners: Owners = {}
        changed: dict[str, str] = {}
        mine = [item for item in found.items if item.path and not item.lock and not self._host.restores_itself(item)]
        for in_project, folder in ((True, setup.project), (False, self._host.config_paths(setup)[0])):
            items = [item for item in mine if (item.scope in _IN_PROJECT) is in_project]
            digest = hashlib.sha256(ascii((in_project, str(folder))).encode()).hexdigest()[:32]
            path = setup.machine.data_dir / "ids" / f"{self._host.id}-{digest}.json"
            with suppress(Unreadable, OSError):
                Context().run(self._settle, path, found, items, owners, changed)
        self._owners[setup.project], self._changed[setup.project] = owners, changed
        return _renamed(found, changed)

    def applied(self, found: Baseline, project: Path) -> Baseline:
        """For the files as a plan would leave them, once the project is `settled`."""
        stems = {_stem(item.id) for item in found.items if "#" in item.id and not item.lock}
        stems.update(map(_stem, self._changed[project]))
        return _renamed(found, self._changes(found, self._owners[project], stems))

    def as_scanned(self, item: Item, project: Path) -> Item:
        """With the ids that the host knows it by."""
        scanned = {new: old for old, new in self._changed[project].items()}
        return _renamed_item(item, scanned) if scanned else item

    def _settle(self, path: Path, found: Baseline, items: list[Item], owners: Owners, changed: dict[str, str]) -> None:
        kept, now = stored.load(path, _Stored, FORMAT), {item.id: _file_of(item) for item in items}
        old = kept.files if kept else self._from_journal(set(now.values()))
        strayed = {item_id: file for item_id, file in old.items() if now.get(item_id) != file}
        # An owner that is out of sight keeps its id, unless it has gone or has another name now.
        named = {(_stem(item_id), file) for item_id, file in now.items()} if strayed else set()
        files = {file for _, file in named}
        new = dict(old)
        for item_id, file in strayed.items():
            if (_stem(item_id), file) not in named and (file in files or not present(self._view, Path(file))):
                del new[item_id]
        changed |= self._changes(found, new, set(map(_stem, strayed)))
        owners |= (new := new | {changed.get(item_id, item_id): file for item_id, file in now.items()})
        if new != (kept.files if kept else {}):
            stored.save(path, _Stored(new), FORMAT)

    def _from_journal(self, files: set[str]) -> Owners:
        """Before there were notes, the journal's switches were all that named a file."""
        owners = {}
        with suppress(Unreadable):
            for entry in self._journal.entries if files else ():
                for action in entry.actions if entry.host == self._host.id else ():
                    if action.item_id and (file := str(action.subject).removesuffix(OFF_SUFFIX)) in files:
                        owners[action.item_id] = file
        return owners

    def _changes(self, found: Baseline, owners: Owners, stems: set[str]) -> dict[str, str]:
        """By the id that the host gave, the one that is due instead. `stems` are the ids in doubt, unnumbered."""
        if not stems:
            return {}
        rivals = [item for item in found.items if _stem(item.id) in stems]
        claims = {item_id: file for item_id, file in owners.items() if _stem(item_id) in stems}
        due = {item.id: item.id for item in rivals if claims.get(item.id) == _file_of(item)}
        # A file is known by its path, or else through a link to it.
        for form in (str, lambda file: self._view.real(Path(file))):
            given = set(due.values())
            free = {(_stem(item_id), form(file)): item_id for item_id, file in claims.items() if item_id not in given}
            for item in rivals:
                if item.path and item.id not in due and (own := free.pop((_stem(item.id), form(_file_of(item))), None)):
                    due[item.id] = own
        reserved = {*due.values(), *filter(_OWN_FILE.match, claims)}
        newcomers = [item.id for item in rivals if item.id not in due]
        taken = reserved | set(newcomers)
        due |= {item_id: unique_id(_stem(item_id), taken) for item_id in newcomers if item_id in reserved}
        return {old: new for old, new in due.items() if old != new}


def _stem(item_id: str) -> str:
    return _NUMBER.sub("", item_id) if "#" in item_id else item_id


def _file_of(item: Item) -> str:
    return str(item.path).removesuffix(OFF_SUFFIX)


def _renamed_item(item: Item, ids: dict[str, str]) -> Item:
    return replace(item, id=ids.get(item.id, item.id), parent=item.parent and ids.get(item.parent, item.parent))


def _renamed(found: Baseline, ids: dict[str, str]) -> Baseline:
    if not ids:
        return found

    def problem(one: Problem) -> Problem:
        if isinstance(one.fix, Switch):
            one = replace(one, fix=replace(one.fix, item_id=ids.get(one.fix.item_id, one.fix.item_id)))
        return replace(one, item_id=one.item_id and ids.get(one.item_id, one.item_id))

    return replace_fields(
        found,
        items=tuple(_renamed_item(item, ids) if item.id in ids or item.parent in ids else item for item in found.items),
        problems=tuple(map(problem, found.problems)),
        servers=tuple(replace_fields(one, item_id=ids.get(one.item_id, one.item_id)) for one in found.servers),
    )
