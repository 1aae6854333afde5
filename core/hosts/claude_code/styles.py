"""The output style and the language: two settings that add text of their own."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.claude_code.fixed import Part
from tare.core.hosts.claude_code.frontmatter import Page, load_page
from tare.core.hosts.claude_code.locations import Locations
from tare.core.hosts.claude_code.plugins import Plugin, find_plugins
from tare.core.hosts.claude_code.survey import POLICY_LOCK, Survey, markdown_files, noting
from tare.core.hosts.claude_code.wording import wording
from tare.core.model.baseline import Problem
from tare.core.model.intents import State
from tare.core.model.items import Item, Kind, Scope

PREFIX = "output-style:"
# Sizes of the host's own words, keyed by `older` where they differ.
_FRAME_CHARS = {True: 0, False: 85}
# A style that keeps the coding instructions only rewords the prompt. What any other does is in the fixed part.
_REWORDING_CHARS = {True: 63, False: 38}
# For some models each section has tags of its own, which shows in the size of the skill list's wrapping.
_TAGS_CHARS = 70
_UNTAGGED_WRAPPER_CHARS = 100
_BUILT_IN_CHARS = {"Explanatory": 1187, "Learning": 5046}
_LANGUAGE_CHARS = 447


class Style(NamedTuple):
    item: Item
    keeps_coding_instructions: bool


def chosen_style(survey: Survey, plugins_on: set[str]) -> Style | None:
    styles, _ = survey.view.remember(_find, survey.places, survey.older)
    usable = (style for style in styles if style.item.parent is None or style.item.parent in plugins_on)
    name = survey.settings.get("outputStyle")
    return next((style for style in usable if style.item.name == name), None)


def style_items(survey: Survey, part: Part, chosen: Style | None) -> list[Item]:
    styles, problems = survey.view.remember(_find, survey.places, survey.older)
    survey.problems += problems
    lock = POLICY_LOCK if survey.settings.managed.deciding("outputStyle") else None
    items = [
        replace(
            style.item, id=survey.new_id(style.item.id), lock=lock, state=State.ON if style is chosen else State.OFF
        )
        for style in styles
    ]
    if chosen:
        frame = _FRAME_CHARS[survey.older] + _REWORDING_CHARS[survey.older] * chosen.keeps_coding_instructions
        if not survey.older:
            tagged = (part.wrapper("skill-list").chars or 0) > _UNTAGGED_WRAPPER_CHARS
            frame += len(chosen.item.name) + _TAGS_CHARS * tagged
        if frame:
            items.append(wording(survey, "output-style-notes", frame, items[styles.index(chosen)].id))
    elif (name := survey.settings.get("outputStyle")) in _BUILT_IN_CHARS:
        items.append(_by_setting(survey, "outputStyle", "output-style", _BUILT_IN_CHARS[name]))
    if language := survey.settings.get("language"):
        items.append(_by_setting(survey, "language", "language", _LANGUAGE_CHARS + 3 * len(language)))
    return items


def _by_setting(survey: Survey, key: str, name: str, chars: int) -> Item:
    file = survey.settings.deciding(key)
    assert file
    lock = f"It comes with your `{key}` setting. Change that with /config in Claude Code."
    return replace(wording(survey, name, chars, None, file.scope), path=file.path, lock=lock)


def _find(view: View, places: Locations, older: bool) -> tuple[list[Style], list[Problem]]:
    """The one that wins a name comes first."""
    styles: list[Style] = []
    problems: list[Problem] = []
    folders: list[tuple[Path, Scope, Plugin | None]] = [
        (places.managed_dir / ".claude" / "output-styles", Scope.MANAGED, None),
        *((folder / "output-styles", Scope.PROJECT, None) for folder in places.project_config_dirs),
        (places.config_dir / "output-styles", Scope.USER, None),
        *((place, Scope.PLUGIN, each) for each in view.remember(find_plugins, places).plugins for place in each.styles),
    ]
    for folder, scope, plugin in folders:
        for path in [folder] if view.is_file(folder) else markdown_files(view, folder, problems):
            with noting(problems):
                page = load_page(view, path, older) or Page({}, "")
                name = (f"{plugin.name}:" if plugin else "") + (page.text("name") or path.stem)
                item = Item(
                    id=f"rule:{scope}:{PREFIX}{name}",
                    kind=Kind.RULE,
                    name=name,
                    scope=scope,
                    parent=plugin.id if plugin else None,
                    path=path,
                    text=f"# Output Style: {name}\n{page.body.strip()}\n\n",
                    notes=("An output style. One is in use at a time.",),
                    since=view.since(path),
                )
                styles.append(Style(item, page.text("keep-coding-instructions") == "true"))
    return styles, problems
