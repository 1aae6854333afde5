"""Extensions, and the file of folder rules that switches them."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.hosts.gemini.settings import Settings
from tare.core.hosts.kit.hooks import add_plugin
from tare.core.hosts.kit.items import file_item
from tare.core.hosts.kit.survey import Survey
from tare.core.hosts.kit.untyped import as_strings, dig, string
from tare.core.model.edits import AddToList, Edit, RemoveFromList, Target
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Kind, Scope, Trait

MANIFEST = "gemini-extension.json"
SWITCHES = "extension-enablement.json"


@dataclass(frozen=True)
class Extension:
    """`origin_file` says where it came from. That of a linked extension is not in its `folder`."""

    item_id: str
    folder: Path
    manifest: dict[str, Any]
    origin_file: Path


def add_extensions(survey: Survey, settings: Settings) -> list[Extension]:
    root = settings.home / "extensions"
    switches = root / SWITCHES
    extensions = []
    with survey.reading():
        for entry in survey.view.entries(root):
            installed = survey.document(origin := entry.path / ".gemini-extension-install.json")
            folder = entry.path / string(installed.get("source")) if installed.get("type") == "link" else entry.path
            manifest = survey.document(folder / MANIFEST)
            if name := string(manifest.get("name")):
                extensions.append(Extension(_add(survey, switches, folder, name), folder, manifest, origin))
    return extensions


def _add(survey: Survey, switches: Path, folder: Path, name: str) -> str:
    rules, project = as_strings(dig(survey.document(switches), name, "overrides")), survey.setup.project
    item = file_item(survey.view, Kind.PLUGIN, Scope.USER, name, folder / MANIFEST, text="", on=_allows(rules, project))
    if survey.view.is_dir(folder / "commands"):
        item = replace(item, traits=Trait.WORKS_UNSEEN)  # A custom command leaves no mark in history.
    switcher = partial(_switch, Target(switches), name, rules, project)
    return add_plugin(survey, item, switcher, folder / "hooks" / "hooks.json")


def _slashed(project: Path) -> str:
    return re.sub("/+", "/", f"/{project.as_posix()}/")


def _allows(rules: list[str], project: Path) -> bool:
    """The last rule that covers the folder decides."""
    place = _slashed(project)
    for rule in reversed(rules):
        folder = rule.removeprefix("!")
        if place == folder or (folder.endswith("*") and place.startswith(folder[:-1])):
            return not rule.startswith("!")
    return True


def _switch(target: Target, name: str, rules: list[str], project: Path, state: State, reach: Reach) -> Amendment:
    keys, folders = (name, "overrides"), f"{_slashed(project)}*" if reach is Reach.PROJECT else "/*"
    stale = [rule for rule in rules if rule.removeprefix("!") == folders]
    edits: list[Edit] = [RemoveFromList(target, keys, rule) for rule in stale]
    if state is not State.ON:
        edits.append(AddToList(target, keys, f"!{folders}"))
    elif not _allows([rule for rule in rules if rule not in stale], project):
        edits.append(AddToList(target, keys, folders))
    return Amendment(f"Switch the extension {name}", tuple(edits), everywhere=reach is Reach.USER)
