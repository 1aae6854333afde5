"""An instruction file's weight by heading, and moving sections to a file that is loaded on demand."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from tare.core.advice.references import LINE, Form, Reference, references, relative, relinked, respelled
from tare.core.changes.plan import Plan
from tare.core.model.edits import SetContent, Target
from tare.core.model.errors import TareError, Unreadable
from tare.core.model.intents import Amendment
from tare.core.model.items import Item, Kind, Scope
from tare.core.tokens import counter_for
from tare.core.workbench import Workbench

OWN_SCOPES = (Scope.USER, Scope.PROJECT, Scope.LOCAL)
_FRONTMATTER = re.compile(r"\A\ufeff?(?:\s*---[ \t]*\r?\n(?:.*?\n)??---[ \t]*(?:\r?\n|\Z))?", re.S)
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,])+")
_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")


@dataclass(frozen=True)
class Section:
    """From a heading to the next one of any level. Level 0 is the text before the first."""

    heading: str
    level: int
    text: str
    tokens: int
    imported: int = 0
    """The tokens of the files that it imports."""


@dataclass(frozen=True)
class Move:
    """`plan.tokens_saved` is the net saving; `loaded_tokens` is the cost when the new file is called for."""

    amendment: Amendment
    plan: Plan
    path: Path
    loaded_tokens: int


@dataclass(frozen=True)
class Destination:
    """`form` is one of the host's `on_demand_forms`. `globs` has file patterns, between commas."""

    form: str
    name: str
    description: str
    globs: str = ""


def without_frontmatter(text: str) -> str:
    return _FRONTMATTER.sub("", text, count=1)


def frontmatter(text: str) -> str:
    return text[: len(text) - len(without_frontmatter(text))]


def movable(bench: Workbench) -> list[Item]:
    """The user's own files that are sent whole, heaviest first."""
    items = [item for item in bench.baseline.items if item.kind is Kind.RULE and item.scope in OWN_SCOPES and item.path]
    sent = [item for item in items if item.tokens and item.on_demand_text is None]
    return sorted(sent, key=lambda item: -(item.tokens or 0)) if bench.host.on_demand_forms() else []


def sections_of(bench: Workbench, item: Item, edited: str | None = None) -> list[Section]:
    """Of its file, or of `edited`: that file with changes that are not saved yet."""
    from markdown_it import MarkdownIt

    body = without_frontmatter(source_of(bench, item)[1] if edited is None else edited)
    lines, tokens = LINE.findall(body), MarkdownIt().parse(body)
    starts = {0: ("Before the first heading", 0)}
    for token, following in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            starts[token.map[0]] = (following.content, int(token.tag[1]))
    counter = counter_for(bench.baseline.model, bench.setup.machine)
    texts = ("".join(lines[start:end]) for start, end in pairwise([*starts, len(lines)]))
    folder = bench.view.real(item.path).parent if item.path else bench.setup.project
    return [
        Section(*head, text, counter.count(text), sum(each.tokens or 0 for each in _imported(bench, text, folder)))
        for head, text in zip(starts.values(), texts, strict=True)
        if text
    ]


def with_subsections(sections: list[Section], index: int) -> range:
    level = sections[index].level
    later = (position for position in range(index + 1, len(sections)) if not level or sections[position].level <= level)
    return range(index, next(later, len(sections)))


def proposed_wording(sections: list[Section], chosen: Collection[int]) -> tuple[str, str]:
    """A name and a description to start from."""
    headings = [sections[index].heading for index in sorted(chosen) if sections[index].level][:4]
    name = "-".join(re.findall(r"[a-z0-9]+", headings[0].lower() if headings else "")[:5])
    return name or "notes", f"Use when the work concerns: {', '.join(headings).lower()}." if headings else ""


def move(bench: Workbench, item: Item, chosen: Collection[int], to: Destination, edited: str | None = None) -> Move:
    """`chosen` are positions in `sections_of`. What is `edited` is saved too.

    Every line ends up in one of the two files, and its links and imports lead where they did.
    """
    source, stored = source_of(bench, item)
    whole = stored if edited is None else edited
    sections = sections_of(bench, item, whole)
    moved = "".join(section.text for index, section in enumerate(sections) if index in chosen)
    if not moved.strip():
        raise TareError("Tick the sections to move.")
    if not _NAME.fullmatch(to.name):
        raise TareError("Give a name of lower-case letters, digits and hyphens.")
    if not to.description.strip():
        raise TareError("Describe when this text should be loaded.")
    kept = "".join(section.text for index, section in enumerate(sections) if index not in chosen)
    patterns = tuple(pattern.strip() for pattern in _GLOB.findall(to.globs) if pattern.strip())
    path, header = bench.host.on_demand_file(
        bench.setup, item, to.form, to.name, " ".join(to.description.split()), patterns
    )
    if "\r\n" in whole:
        header = header.replace("\n", "\r\n")
    old, new = bench.view.real(source), bench.view.real(path)
    kept, moved = relinked(kept, moved, old, old, new), relinked(moved, kept, old, new, old)
    moved, imported = _with_imports(bench, moved, to.form, old.parent, new.parent)
    amendment = Amendment(
        f"Move text from {item.name} to {to.name}",
        (SetContent(Target(path), header + moved), SetContent(Target(source), frontmatter(whole) + kept, stored)),
        everywhere=item.scope is Scope.USER,
        personal=(path,) if item.scope is Scope.LOCAL else (),
    )
    plan = bench.preview([amendment])
    if plan.refusals:
        raise TareError(plan.refusals[0].reason)
    after = {each.path: each.tokens for each in plan.after.items if each.tokens}
    if stay := [each.name for each in imported if each.path in after]:
        caution = f"{bench.host.title} still sends what this text imports with every request: {', '.join(stay)}."
        amendment = replace(amendment, cautions=(caution,))
    loaded = counter_for(bench.baseline.model, bench.setup.machine).count(moved)
    return Move(amendment, plan, path, loaded + sum(each.tokens or 0 for each in imported if each.path not in after))


def _with_imports(bench: Workbench, text: str, form: str, old: Path, new: Path) -> tuple[str, list[Item]]:
    """The text as the host must find it in the folder `new`, and the items that it brings in."""
    home = bench.setup.machine.home

    def spell(found: Reference) -> str | None:
        target = found.path(old, home)
        if not found.name or not bench.view.is_file(target):
            return None
        path = found.name if found.name.startswith(("~/", "/")) else relative(target, new)
        nested = [relative(each.path, new) for each in _brought_in(bench, target)[1:] if each.path]
        return bench.host.moved_import(form, path, nested)

    return respelled(text, Form.IMPORT, spell), _imported(bench, text, old)


def _imported(bench: Workbench, text: str, folder: Path) -> list[Item]:
    imports = (each for each in (references(text) if "@" in text else ()) if each.form is Form.IMPORT and each.name)
    items = (item for each in imports for item in _brought_in(bench, each.path(folder, bench.setup.machine.home)))
    return list({item.id: item for item in items}.values())


def _brought_in(bench: Workbench, path: Path) -> list[Item]:
    """The item that is sent for an import of this file, then those of its own imports."""
    found: dict[str, Item] = {}
    for item in bench.baseline.items:
        if item.kind is Kind.RULE and item.parent and item.tokens and (item.path == path or item.parent in found):
            found[item.id] = item
    return list(found.values())


def source_of(bench: Workbench, item: Item) -> tuple[Path, str]:
    raw = bench.view.read(item.path) if item.path else None
    if item.path is None or raw is None:
        raise TareError(f"{item.name} has no file, or it is gone.")
    try:
        return item.path, raw.decode()
    except UnicodeDecodeError as error:
        raise Unreadable(item.path, "it is not UTF-8 text. Save it as UTF-8") from error
