"""Skills as Codex finds and reads them, and the policy file that hides one from the model."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tare.core.formats.view import View
from tare.core.hosts.kit import yaml_header
from tare.core.hosts.kit.findings import Findings
from tare.core.hosts.kit.paths import is_link
from tare.core.hosts.kit.shelves import Place, Shelf, Skipped, skills_below
from tare.core.hosts.kit.untyped import compact, dig, string
from tare.core.model.baseline import Problem
from tare.core.model.edits import AddLine, Edit, ReplaceText, SetContent, Target
from tare.core.model.errors import TareError, Unreadable
from tare.core.model.items import Scope

_DEPTH = 6
_NAME_CHARS = 64
_POLICY = "allow_implicit_invocation"
_HEADER = re.compile(r"[ \t]*---[ \t]*\r?\n(.*?\n)[ \t]*---[ \t]*(\r?\n|\Z)", re.S)
_UNQUOTED = re.compile(r"""^([ \t]*[\w-]+): +([^\s"'|>].*?)[ \t]*\r?$""", re.M)


@dataclass(frozen=True)
class SkillFile:
    """`place` is its path inside the folder that was searched, and `real` the file after any links."""

    name: str
    description: str
    path: Path
    place: str
    real: str
    text: str | None = None
    is_manual: bool = False
    since: float | None = None


def find_skills(view: View, root: Path) -> tuple[list[SkillFile], list[Problem]]:
    found = Findings()
    return _SKILLS.gather(view, [Place(root, Scope.USER)], found), found.problems


def _read(view: View, root: Place, path: Path) -> SkillFile:
    text, real = view.text(path) or "", view.real(path)
    if is_link(view, path):
        raise Skipped("SKILL.md is a link. Link its folder instead")
    if (view.read(path) or b"").startswith(codecs.BOM_UTF8):
        raise Skipped("it begins with a byte order mark. Save it as UTF-8 without one")
    fields = yaml_header.read_page(text, _quoted, _HEADER)[0]
    name, description = (" ".join(string(fields.get(key)).split()) for key in ("name", "description"))
    name = name or real.parent.name
    if not description:
        raise Skipped("it has no description")
    if len(name) > _NAME_CHARS:
        raise Skipped(f"its name is longer than {_NAME_CHARS} characters")
    is_manual = False
    with suppress(Unreadable, yaml_header.BadHeader):
        policy = (view.text(_policy_path(path)) or "").removeprefix("---")
        is_manual = _POLICY in policy and dig(yaml_header.read(f"---\n{policy}"), "policy", _POLICY) is False
    place = path.relative_to(root.folder).as_posix()
    return SkillFile(name, description, path, place, str(real), text, is_manual, view.modified(path))


def _quoted(header: str) -> dict[str, Any]:
    """Codex has a second try, with the values in quotes."""
    return yaml_header.read("---\n" + _UNQUOTED.sub(lambda line: f"{line[1]}: {compact(line[2])}", header))


_SKILLS = Shelf(skills_below(_DEPTH), _read, "Codex skips this skill")


def _policy_path(skill: Path) -> Path:
    return skill.parent / "agents" / "openai.yaml"


def policy_edits(view: View, skill: Path, is_manual: bool) -> list[Edit]:
    target = Target(_policy_path(skill))
    text, line = view.text(target.path), f"{_POLICY}: {compact(not is_manual)}"
    if text is None:
        return [SetContent(target, f"policy:\n  {line}\n")]
    if given := re.search(rf"{_POLICY}: *\w+", text):
        return [ReplaceText(target, given[0], line)]
    if opening := re.search(r"^(policy: *)(\r?\n +)(\S.*)", text, re.M):
        head, indent, first = opening.groups()
        return [ReplaceText(target, opening[0], f"{head}{indent}{line}{indent}{first}")]
    if re.search(r"^policy:", text, re.M):
        raise TareError(f"Tare cannot add to the policy in {target.path}. Set `{line}` there by hand.")
    return [AddLine(target, "policy:"), AddLine(target, f"  {line}")]
