"""The skill list: its lines, the table of folders that they point into, and its budget."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tare.core.hosts.codex.budget import share_out, shortened
from tare.core.hosts.codex.plugins import Plugin
from tare.core.hosts.codex.skill_files import SkillFile
from tare.core.hosts.kit.fixed_sizes import Size
from tare.core.hosts.kit.survey import Survey
from tare.core.model.items import Basis, Scope, Trait

_DESCRIPTION_CHARS = 1024
_SHARE_OF_WINDOW = 0.02
_FREE_TABLE_TOKENS = 36  # A longer table of folders comes out of the budget. Measured to within a token.
_ORDER = {Scope.BUILTIN: 0, Scope.MANAGED: 1, Scope.PROJECT: 2, Scope.USER: 3, Scope.PLUGIN: 3}


@dataclass(frozen=True)
class Root:
    folder: Path
    scope: Scope
    parent: str | None = None
    plugin: Plugin | None = None


class Skill(NamedTuple):
    item_id: str
    name: str
    file: SkillFile
    root: Root


def write_lines(survey: Survey, skills: list[Skill], described: bool, window: int) -> str:
    """Gives each listed skill its line, and returns the table of folders."""
    aliases: dict[Path, int] = {}
    locations = {}
    plugin_sizes = Counter(skill.root.parent for skill in skills)
    for skill in skills:
        folder, place = skill.root.folder, skill.file.place
        if skill.root.plugin and plugin_sizes[skill.root.parent] == 1:
            folder = skill.root.plugin.folder.parents[1]
            place = skill.file.path.relative_to(folder).as_posix()
        locations[skill.item_id] = f"r{aliases.setdefault(folder, len(aliases))}/{place}"
    skills = sorted(skills, key=lambda skill: (_ORDER[skill.root.scope], skill.name, skill.file.real))
    descriptions = [shortened(skill.file.description, _DESCRIPTION_CHARS) if described else "" for skill in skills]

    def line(index: int, length: int) -> str:
        description = f"{descriptions[index][:length]} " if length else ""
        return f"- {skills[index].name}: {description}(file: {locations[skills[index].item_id]})\n"

    def cost(index: int, length: int) -> int:
        return _tokens(line(index, length))

    table = "".join(f"- `r{alias}` = `{folder.as_posix()}`\n" for folder, alias in aliases.items())
    left = int(window * _SHARE_OF_WINDOW) - max(0, _tokens(table) - _FREE_TABLE_TOKENS)
    kept = share_out(list(map(len, descriptions)), cost, left) if described else [0] * len(skills)
    for index, (skill, length) in enumerate(zip(skills, kept, strict=True)):
        fits = (needed := _tokens(text := line(index, length))) <= left
        left -= needed if fits else 0
        changes: dict[str, Any] = {"text": text if fits else ""}
        traits = survey.items[skill.item_id].traits
        if not fits or length < len(descriptions[index]):
            fate = "its description is cut" if fits else "the model does not see it"
            changes |= {"traits": traits | Trait.CROWDED_OUT, "notes": (f"The skill list is full, so {fate}.",)}
        elif described and len(skill.file.description) > _DESCRIPTION_CHARS:
            changes["traits"] = traits | Trait.OVERLONG
        if skill.file.text is None and length:
            size = Size.about(len(changes["text"]))
            changes |= {"text": None, "chars": size.chars, "tokens": size.tokens, "basis": Basis.ESTIMATED}
        survey.change(skill.item_id, **changes)
    return table


def _tokens(text: str) -> int:
    return (len(text.encode(errors="replace")) + 3) // 4
