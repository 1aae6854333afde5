"""An instruction file, a rule or a description, changed by hand and saved through the plan."""

import difflib
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from tare.core.advice import sections
from tare.core.advice.marks import Mark, marks_in
from tare.core.formats.secrets import mask, put_back, set_aside
from tare.core.hosts.kit.rewriting import rewrite
from tare.core.model.edits import SetContent, Target
from tare.core.model.errors import TareError
from tare.core.model.intents import Amendment
from tare.core.model.items import Item, Kind, Scope
from tare.core.tokens import counter_for
from tare.core.workbench import Workbench

_KINDS = (Kind.RULE, Kind.MEMORY, Kind.SKILL, Kind.COMMAND, Kind.AGENT)
_BOM = "\ufeff"
_BREAK = re.compile(r"(\r\n|[\r\n\u2028\u2029])")  # All that a text widget takes for one.
_DESCRIPTION = re.compile(r"^description:[ \t]*(.*(?:\n[ \t]+.*)*)", re.M)
_CURSOR_TRIGGER = re.compile(r"^[ \t]*(?:alwaysApply|globs|description)[ \t]*:.*\n(?:[ \t]+- .*\n)*", re.M)


def editable(item: Item) -> bool:
    """The user's own Markdown. A plugin's next update would overwrite an edit to its files."""
    is_markdown = item.path and (item.path.suffix.lower() in (".md", ".mdc") or item.path.name == ".cursorrules")
    return bool(is_markdown) and item.kind in _KINDS and item.scope in sections.OWN_SCOPES


@dataclass(frozen=True)
class OpenFile:
    """`stored` is the file as it was read. The editor has `shown`: LF for line ends, no BOM, and `secrets` hidden."""

    item: Item
    path: Path
    stored: str
    shown: str
    secrets: dict[str, str] = field(repr=False)

    def saved(self, typed: str) -> str:
        """What to write. Lines that were left alone keep their own ending, and new ones get the file's usual."""
        parts = _BREAK.split(self.stored.removeprefix(_BOM))
        old, endings = parts[::2], [*parts[1::2], ""]
        usual = Counter(end for end in endings if end in ("\r\n", "\r", "\n")).most_common(1)
        newline = usual[0][0] if usual else "\n"
        new = _BREAK.split(put_back(typed, self.secrets, self.stored))[::2]
        ends = [newline] * len(new)
        if set(parts[1::2]) - {newline}:
            for was, now, size in difflib.SequenceMatcher(None, old, new).get_matching_blocks():
                ends[now : now + size] = [end or newline for end in endings[was : was + size]]
        ends[-1] = ""
        return _BOM * self.stored.startswith(_BOM) + "".join(map(str.__add__, new, ends))

    @property
    def description(self) -> tuple[int, int] | None:
        """Where it stands in `shown`, if it is all that is sent with every request."""
        found = _DESCRIPTION.search(sections.frontmatter(self.shown))
        return found.span(1) if found and self.item.on_demand_text is not None else None


@dataclass(frozen=True)
class Heading:
    text: str
    level: int
    line: int
    tokens: int
    imported: int = 0


@dataclass(frozen=True)
class Reading:
    """What typed text comes to. It has no `amendment` while nothing is changed, or where `refusal` says why not."""

    headings: tuple[Heading, ...]
    marks: tuple[Mark, ...]
    tokens: int
    """The item's own, in every request."""
    amendment: Amendment | None = None
    tokens_saved: int = 0
    refusal: str = ""
    problems: tuple[str, ...] = ()
    """Those that the host would newly have with the file."""


def open_file(bench: Workbench, item: Item, earlier: OpenFile | None = None) -> OpenFile:
    """With `earlier`, text that was typed into that reading of the file can be saved over this one."""
    if not editable(item):
        raise TareError(f"{item.name} is not a Markdown file of your own, so Tare does not edit it.")
    path, stored = sections.source_of(bench, item)
    if earlier is None and path in bench.plan.paths:
        raise TareError(f"A pending change already edits {path.name}. Apply or discard it first.")
    shown, secrets = set_aside(stored.removeprefix(_BOM), earlier.secrets if earlier else {})
    return OpenFile(item, path, stored, _BREAK.sub("\n", shown), secrets)


def changed_since(bench: Workbench, file: OpenFile) -> str | None:
    """What someone else has changed, as a diff. None while the file is as it was opened."""
    raw = bench.view.read(file.path)
    if raw == file.stored.encode():
        return None
    was, now = (mask(text).splitlines() for text in (file.stored, (raw or b"").decode(errors="replace")))
    return "\n".join(list(difflib.unified_diff(was, now, n=1, lineterm=""))[2:])


def read_typed(bench: Workbench, file: OpenFile, typed: str) -> Reading:
    item, typed = file.item, _BREAK.sub("\n", typed)
    found = (_headings(bench, item, typed), tuple(marks_in(bench, item, typed)))
    try:
        text = file.saved(typed)
    except TareError as error:
        return Reading(*found, item.tokens or 0, refusal=str(error))
    if text == file.stored:
        return Reading(*found, item.tokens or 0)
    edit = SetContent(Target(file.path), text, file.stored)
    amendment = Amendment(f"Edit {item.name}", (edit,), everywhere=item.scope is Scope.USER)
    plan = bench.preview([amendment])
    if plan.refusals:
        return Reading(*found, item.tokens or 0, refusal=mask(plan.refusals[0].reason))
    known = {problem.message for problem in plan.before.problems if problem.path == file.path}
    problems = [each.message for each in plan.after.problems if each.path == file.path and each.message not in known]
    tokens = sum(each.tokens or 0 for each in plan.after.items if each.path == file.path)
    return Reading(*found, tokens, amendment, plan.tokens_saved, problems=tuple(map(mask, problems)))


def _headings(bench: Workbench, item: Item, typed: str) -> tuple[Heading, ...]:
    head = sections.frontmatter(typed)
    count = counter_for(bench.baseline.model, bench.setup.machine).count
    found, line = [Heading("Header", 0, 0, count(head))] if head else [], head.count("\n")
    for section in sections.sections_of(bench, item, typed):
        if section.text.strip():
            found.append(Heading(mask(section.heading), section.level, line, section.tokens, section.imported))
        line += section.text.count("\n")
    return tuple(found)


def can_be_requested(host_id: str, item: Item) -> bool:
    """Whether it is one of Cursor's always-on rules, which `agent_requested` takes."""
    is_rule_file = item.kind is Kind.RULE and item.path is not None and item.path.suffix == ".mdc"
    return host_id == "cursor" and is_rule_file and editable(item) and bool(item.tokens) and item.on_demand_text is None


def agent_requested(bench: Workbench, item: Item) -> Amendment:
    """Only the rule's description is then sent. Where it has none, one is made of its headings."""
    from tare.core.hosts.cursor import mdc

    if not can_be_requested(bench.host.id, item):
        raise TareError(f"{item.name} is not an always-on Cursor rule of your own.")
    path, stored = sections.source_of(bench, item)
    rule, parts = mdc.parse(stored) or mdc.Rule(""), sections.sections_of(bench, item)
    # Cursor reads no YAML blocks: such a description is only its first sign.
    own = rule.description if any(map(str.isalnum, rule.description)) else ""
    description = own or sections.proposed_wording(parts, range(len(parts)))[1]
    description = re.sub("-{3,}", "--", description or f"Use when the work concerns: {item.name}.")

    def changed(text: str) -> str:
        opening, header, rest = mdc.split_header(text)
        newline = "\r\n" if "\r\n" in header else "\n"
        fields = f'description: "{description}"{newline}alwaysApply: false{newline}'
        return opening + _CURSOR_TRIGGER.sub("", header.rstrip() + newline) + fields + rest

    cautions = [f"The agent loads the rule only when this description fits the work: “{description}”"]
    if rule.globs:
        cautions.append("Its globs are removed, as Cursor would otherwise go by them and not by the description.")
    title = f"Load {item.name} only when the agent asks"
    return Amendment(title, rewrite(bench.view, path, changed), tuple(cautions), everywhere=item.scope is Scope.USER)
