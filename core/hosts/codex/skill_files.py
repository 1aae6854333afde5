"""Skills as Codex finds and reads them, and the policy file that hides one from the model."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tare.core.formats.view import View
from tare.core.hosts import yaml_header
from tare.core.hosts.findings import unreadable
from tare.core.hosts.untyped import compact, dig, string
from tare.core.model.baseline import Problem
from tare.core.model.edits import AddLine, Edit, ReplaceText, SetContent, Target
from tare.core.model.errors import TareError, Unreadable

_DEPTH = 6
_NAME_CHARS = 64
_POLICY = "allow_implicit_invocation"
_HEADER = re.compile(r"[ \t]*---[ \t]*\r?\n(.*?\n)[ \t]*---[ \t]*(?:\r?\n|\Z)", re.S)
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
    skills, problems = [], []
    try:
        for path in view.walk(root, lambda entry: not entry.name.startswith("."), _DEPTH):
            if path.name == "SKILL.md":
                try:
                    skills.append(view.remember(_read, root, path))
                except Unreadable as error:
                    problems.append(Problem(path, f"Codex skips this skill: {error.reason}."))
    except Unreadable as error:
        problems.append(unreadable(error))
    return skills, problems


def _read(view: View, root: Path, path: Path) -> SkillFile:
    text, real = view.text(path) or "", view.real(path)
    if real != view.real(path.parent) / path.name:
        raise Unreadable(path, "SKILL.md is a link. Link its folder instead")
    if (view.read(path) or b"").startswith(codecs.BOM_UTF8):
        raise Unreadable(path, "it begins with a byte order mark. Save it as UTF-8 without one")
    if not (header := _HEADER.match(text)):
        raise Unreadable(path, "it has no header between `---` lines")
    fields = _fields(path, header[1])
    name, description = (" ".join(string(fields.get(key)).split()) for key in ("name", "description"))
    name = name or real.parent.name
    if not description:
        raise Unreadable(path, "it has no description")
    if len(name) > _NAME_CHARS:
        raise Unreadable(path, f"its name is longer than {_NAME_CHARS} characters")
    is_manual = False
    with suppress(Unreadable, yaml_header.BadHeader):
        policy = (view.text(_policy_path(path)) or "").removeprefix("---")
        is_manual = _POLICY in policy and dig(yaml_header.read(f"---\n{policy}"), "policy", _POLICY) is False
    place = path.relative_to(root).as_posix()
    return SkillFile(name, description, path, place, str(real), text, is_manual, view.modified(path))


def _fields(path: Path, header: str) -> dict[str, Any]:
    """Codex has a second try, with the values in quotes."""
    try:
        return yaml_header.read(f"---\n{header}---")
    except yaml_header.BadHeader as error:
        quoted = _UNQUOTED.sub(lambda line: f"{line[1]}: {compact(line[2])}", header)
        with suppress(yaml_header.BadHeader):
            return yaml_header.read(f"---\n{quoted}---")
        raise Unreadable(path, f"its header is not valid YAML ({error})") from error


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
