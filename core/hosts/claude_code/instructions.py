"""Which instruction files are sent, given the exclusions."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.claude_code.instruction_files import MAX_HOPS, Document, Found, Root, find_instructions
from tare.core.hosts.claude_code.paths import Locations
from tare.core.hosts.claude_code.patterns import Excludes
from tare.core.hosts.claude_code.settings import Settings
from tare.core.hosts.claude_code.survey import POLICY_LOCK, Survey
from tare.core.hosts.claude_code.wording import file_heading
from tare.core.hosts.kit.items import new_item
from tare.core.hosts.kit.untyped import strings
from tare.core.model.intents import State
from tare.core.model.items import Item, Kind, Scope, Trait

# The label in the line that opens each file.
_LABEL_CHARS = {Scope.MANAGED: 40, Scope.USER: 51, Scope.PROJECT: 47, Scope.LOCAL: 51}
_UNAPPROVED = "It lies outside the project, so Claude Code sends it only once you approve that there."


class _Choices(NamedTuple):
    """All that the walk takes from the settings, so that switching another kind of item does not repeat it."""

    excludes: tuple[str, ...]
    policy: tuple[str, ...]
    outside_approved: bool
    disabled: bool


def find(survey: Survey) -> Found:
    return survey.view.remember(find_instructions, _places(survey), survey.older)


def _places(survey: Survey) -> Locations:
    """The instructions of added folders are sent only on request."""
    wanted = survey.flag("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD")
    return survey.places if wanted else survey.places._replace(added=())


def instruction_items(survey: Survey) -> list[Item]:
    survey.problems += find(survey).problems
    choices = _Choices(
        _excludes(survey.settings),
        _excludes(survey.settings.managed),
        survey.approved("hasClaudeMdExternalIncludesApproved"),
        bool(survey.flag("CLAUDE_CODE_DISABLE_CLAUDE_MDS")),
    )
    items = list(survey.view.remember(_walked, _places(survey), survey.older, choices))
    if policy := survey.settings.managed.deciding("claudeMd"):
        heading = file_heading("<managed-settings>", _LABEL_CHARS[Scope.MANAGED])
        text = policy.get("claudeMd").strip() + "\n\n"
        item = new_item(Kind.RULE, Scope.MANAGED, "claudeMd", path=policy.path, lock=POLICY_LOCK)
        items.append(replace(item, heading=heading, text=text))
    return items


def _excludes(settings: Settings) -> tuple[str, ...]:
    return tuple(strings(settings.entries("claudeMdExcludes")))


def _walked(view: View, places: Locations, older: bool, choices: _Choices) -> tuple[Item, ...]:
    found = view.remember(find_instructions, places, older)
    walk = _Walk(found, choices)
    if choices.disabled:
        why = "CLAUDE_CODE_DISABLE_CLAUDE_MDS is set, so no instruction file is sent."
    else:
        why = "It is not sent while the project has a CLAUDE.md, and steps in when the last one is switched off."
        walk.send_all()
    for root in found.roots:
        walk.list_unsent(root, why)
    return tuple(walk.items.values())


class _Walk:
    """First all that is sent, in the host's order; then the rest, so that an import sits under what brings it in."""

    def __init__(self, found: Found, choices: _Choices) -> None:
        self.items: dict[str, Item] = {}
        self._found = found
        self._excludes = Excludes(choices.excludes)
        self._policy = Excludes(choices.policy)
        self._outside_approved = choices.outside_approved
        self._sent: set[str] = set()
        self._listed: set[tuple[str, int]] = set()

    def send_all(self) -> None:
        has_main = False
        for root in self._found.roots:
            if not (root.fallback or root.nested) and (self._outside_approved or not root.needs_approval):
                sent = self._send(root.path, root.scope, None, 0, as_rule=not root.main)
                has_main |= sent and root.main and root.scope in (Scope.PROJECT, Scope.LOCAL)
        for root in self._found.roots:
            if root.fallback and not has_main:
                self._send(root.path, root.scope, None, 0, as_rule=False)

    def list_unsent(self, root: Root, why: str) -> None:
        document = self._found.documents[root.path]
        if document.id not in self.items:
            trait = Trait.NONE
            if document.real in self._sent:
                why = "The same file is already sent under another name."
            elif root.nested:
                why, trait = "It is sent only once a file in its folder, or below that, is read.", Trait.ON_DEMAND
            self._add(document, root.scope, None, None, _UNAPPROVED if root.needs_approval else why, trait)
        self._list_imports(document, root.scope, 0)

    def _list_imports(self, importer: Document, scope: Scope, hops: int) -> None:
        if hops == MAX_HOPS or (importer.id, hops) in self._listed:
            return
        self._listed.add((importer.id, hops))
        for path in importer.imports:
            if document := self._found.documents.get(path):
                if document.id not in self.items:
                    why = _UNAPPROVED if self._barred(document, scope) else "It is sent only with the file above it."
                    self._add(document, scope, importer.id, None, why)
                self._list_imports(document, scope, hops + 1)

    def _send(self, path: Path, scope: Scope, parent: str | None, hops: int, as_rule: bool) -> bool:
        document = self._found.documents.get(path)
        if not document or hops > MAX_HOPS or document.real in self._sent or self._is_off(document, scope):
            return False
        if hops and self._barred(document, scope):
            return False
        self._sent.add(document.real)
        if as_rule and document.waits_for:
            note = f"It is sent only once a file that matches is read: {', '.join(document.waits_for)}"
            self._add(document, scope, parent, None, note, Trait.ON_DEMAND)
        else:
            self._add(document, scope, parent, path)
        for imported in document.imports:
            self._send(imported, scope, document.id, hops + 1, as_rule)
        return True

    def _barred(self, document: Document, scope: Scope) -> bool:
        return document.outside and scope is not Scope.USER and not self._outside_approved

    def _is_off(self, document: Document, scope: Scope) -> bool:
        return scope is not Scope.MANAGED and self._excludes.match(document.spellings)

    def _add(
        self,
        document: Document,
        scope: Scope,
        parent: str | None,
        sent_as: Path | None,
        note: str = "",
        trait: Trait = Trait.NONE,
    ) -> None:
        off = self._is_off(document, scope)
        named = document.path if off else sent_as
        by_policy = scope is Scope.MANAGED or (off and self._policy.match(document.spellings))
        self.items[document.id] = Item(
            id=document.id,
            kind=Kind.RULE,
            name=document.name,
            scope=scope,
            parent=parent,
            path=document.path,
            state=State.OFF if off else State.ON,
            lock=POLICY_LOCK if by_policy else None,
            heading=file_heading(named, _LABEL_CHARS[scope]) if named else "",
            text=f"{document.text}\n\n" if named else "",
            on_demand_text=document.text if trait else None,
            notes=(note,) if note and not off else (),
            traits=trait,
            since=document.since,
        )
