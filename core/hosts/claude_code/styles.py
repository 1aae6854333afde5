"""The output style and the language: two settings that add text of their own."""

from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.claude_code.builtins import Part
from tare.core.hosts.claude_code.frontmatter import Page, load_page
from tare.core.hosts.claude_code.plugins import pages_at, places_of
from tare.core.hosts.claude_code.sizes import Size
from tare.core.hosts.claude_code.survey import POLICY_LOCK, Survey
from tare.core.hosts.claude_code.wording import wording
from tare.core.hosts.kit.items import file_item, state_of
from tare.core.hosts.kit.shelves import Place, Shelf
from tare.core.model.items import Item, Kind

PREFIX = "output-style:"
# Sizes of the host's own words, keyed by `older` where they differ.
_FRAME_CHARS = {True: 0, False: 85}
# A style that keeps the coding instructions only rewords the prompt. What any other does is in the fixed part.
_REWORDING_CHARS = {True: 63, False: 38}
# For some models each section has tags of its own, which shows in the size of the skill list's wrapping.
_TAGS_CHARS = 70
_UNTAGGED_WRAPPER_CHARS = 100
# Where an agent's prompt replaces the one that holds the style, an older version only reminds the model of its name.
_REMINDER_CHARS = 83
_LANGUAGE_CHARS = 447
_OF_PLUGIN = attrgetter("styles")


class Style(NamedTuple):
    item: Item
    keeps_coding_instructions: bool
    forced: bool = False


def chosen_style(survey: Survey, plugins_on: set[str]) -> Style | None:
    usable = [style for style in _find(survey) if style.item.parent is None or style.item.parent in plugins_on]
    name = survey.settings.get("outputStyle")
    chosen = [style for style in usable if style.forced] or [style for style in usable if style.item.name == name]
    return next(iter(chosen), None)


def built_in_style(survey: Survey) -> Size | None:
    """That of the `outputStyle` setting, if this version has one of the name."""
    name = survey.settings.get("outputStyle") or ""
    return survey.fixed.sizes.extras.get(f"style:{name if survey.older else name.capitalize()}")


def style_items(survey: Survey, part: Part, chosen: Style | None, own_prompt: bool = False) -> list[Item]:
    """`own_prompt` is whether an agent's prompt replaces the host's."""
    styles = _find(survey)
    lock = POLICY_LOCK if survey.settings.managed.deciding("outputStyle") else None
    if chosen and chosen.forced:
        lock = f"A plugin imposes the output style {chosen.item.name}. Switch off the plugin."
    items = [
        replace(style.item, id=survey.new_id(style.item.id), lock=lock, state=state_of(style == chosen))
        for style in styles
    ]
    if own_prompt and survey.older:
        name = chosen.item.name if chosen else built_in_style(survey) and survey.settings.get("outputStyle")
        reminder = [wording(survey, "output-style-notes", _REMINDER_CHARS + len(name), None)] if name else []
        return [*(replace(item, text="") for item in items), *reminder]
    if chosen:
        rewords = chosen.keeps_coding_instructions and not own_prompt
        frame = _FRAME_CHARS[survey.older] + _REWORDING_CHARS[survey.older] * rewords
        if not survey.older:
            tagged = (part.wrapper("skill-list").chars or 0) > _UNTAGGED_WRAPPER_CHARS
            frame += len(chosen.item.name) + _TAGS_CHARS * tagged
        if frame:
            items.append(wording(survey, "output-style-notes", frame, items[styles.index(chosen)].id))
    elif size := built_in_style(survey):
        item = _by_setting(survey, "outputStyle", "output-style", size.chars)
        name = f"Output style {survey.settings.get('outputStyle')}"
        items.append(replace(item, name=name, tokens=size.tokens, basis=survey.fixed.basis))
    if language := survey.settings.get("language"):
        items.append(_by_setting(survey, "language", "language", _LANGUAGE_CHARS + 3 * len(language)))
    return items


def _by_setting(survey: Survey, key: str, name: str, chars: int) -> Item:
    file = survey.settings.deciding(key)
    assert file
    lock = f"It comes with your `{key}` setting. Change that with /config in Claude Code."
    return replace(wording(survey, name, chars, None, file.scope), path=file.path, lock=lock)


def _find(survey: Survey) -> list[Style]:
    """The one that wins a name comes first."""
    places = survey.view.remember(places_of, survey.places, "output-styles", _OF_PLUGIN)
    return list(_STYLES.gather(survey.view, places, survey, survey.older))


def _read(view: View, place: Place, path: Path, older: bool) -> Style:
    page = load_page(view, path, older) or Page({}, "")
    name = (place.plugin and f"{place.plugin}:") + (page.text("name") or path.stem)
    text, notes = f"# Output Style: {name}\n{page.body.strip()}\n\n", ("An output style. One is in use at a time.",)
    item = file_item(
        view, Kind.RULE, place.scope, name, path, PREFIX + name, parent=place.parent, text=text, notes=notes
    )
    forced = bool(place.plugin) and page.text("force-for-plugin") == "true"
    return Style(item, page.text("keep-coding-instructions") == "true", forced)


_STYLES = Shelf(pages_at, _read)
