"""A run of edits to one long list or table, without reading the whole file again for each.

`values` makes the first, and checks it by parsing. Those that follow are spliced in by an index of the members, and
give the same bytes, which are parsed once at the end. Whatever the index is not sure of goes back to `values`.
"""

import codecs
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Protocol

from tare.core.formats import documents, values
from tare.core.model.edits import (
    AddToList,
    ContentEdit,
    Keys,
    RemoveFromList,
    RemoveValue,
    SetValue,
    Syntax,
    Target,
)
from tare.core.model.errors import Unreadable

_MemberEdit = SetValue | RemoveValue | AddToList | RemoveFromList
Spliced = tuple[bytes, tuple[ContentEdit, ...]]
"""The content after an edit, and the edits that take it back."""


class Text(Protocol):
    """A file's text, with the places of the members of the containers that it was asked to `index`."""

    text: str

    def index(self, keys: Keys, members: Any) -> bool: ...

    def append(self, keys: Keys, key: str | int, value: Any) -> bool: ...

    def remove(self, keys: Keys, position: int) -> bool: ...


@dataclass
class _Members:
    """`names` are a table's keys, or what stands for each value of a list."""

    is_list: bool
    names: list[Hashable]
    values: dict[Hashable, Any]


@dataclass
class _File:
    content: bytes
    syntax: Syntax
    text: Text
    data: Any
    containers: dict[Keys, _Members | None] = field(default_factory=dict)
    is_checked: bool = True


class Splicer:
    """For one thread."""

    def __init__(self) -> None:
        self._seen: set[tuple[Target, Keys]] = set()
        self._files: dict[Target, _File] = {}

    def spliced(self, edit: ContentEdit, before: bytes | None) -> Spliced | None:
        """None where the edit must be made the long way."""
        if before is None or not isinstance(edit, _MemberEdit) or getattr(edit, "at", None) is not None:
            return None
        keys = edit.keys[:-1] if isinstance(edit, SetValue | RemoveValue) else edit.keys
        if (edit.target, keys) not in self._seen:
            if all(isinstance(key, str) for key in edit.keys):
                self._seen.add((edit.target, keys))
            return None
        file = self._files.get(edit.target)
        if file is None or file.content is not before or file.syntax is not edit.syntax:
            self.check(edit.target)
            file = self._files[edit.target] = _opened(edit, before)
        if (members := _members(file, keys)) is None:
            return None
        undo = _made(edit, file.text, keys, members)
        if undo is None:
            return None
        if undo:
            bom = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
            file.content, file.is_checked = bom + file.text.text.encode(), False
        return file.content, undo

    def check(self, only: Target | None = None) -> None:
        """Raises `Unreadable` unless the files that were spliced differ in just the values meant."""
        for target, file in self._files.items():
            if file.is_checked or only not in (None, target):
                continue
            for keys, members in file.containers.items():
                if members:
                    meant = values.find(file.data, keys)
                    meant.clear()
                    meant.extend(members.values.values()) if members.is_list else meant.update(members.values)
            if not values.same(documents.parse(target.path, file.content, file.syntax), file.data):
                raise Unreadable(target.path, "so many values cannot be changed without disturbing the rest")
            file.is_checked = True

    def holds(self, edit: ContentEdit, content: bytes | None) -> bool:
        """Whether the value that the edit set is known to be there still."""
        file = self._files.get(edit.target)
        if not (isinstance(edit, SetValue) and file and file.content is content):
            return False
        members = file.containers.get(edit.keys[:-1])
        if members is None or members.is_list or edit.keys[-1] not in members.values:
            return False
        return _name(members.values[edit.keys[-1]]) == _name(edit.value)


def _opened(edit: _MemberEdit, content: bytes) -> _File:
    data, text = documents.parse(edit.target.path, content, edit.syntax), content.decode("utf-8-sig")
    if edit.syntax is Syntax.TOML:
        from tare.core.formats.toml_index import TomlIndex

        return _File(content, edit.syntax, TomlIndex(text), data)
    from tare.core.formats.json_index import JsonIndex

    return _File(content, edit.syntax, JsonIndex(text), data)


def _members(file: _File, keys: Keys) -> _Members | None:
    if keys not in file.containers:
        # An edit to a container would outdate what is known of one inside it, or around it.
        nested = any(known[: len(keys)] == keys[: len(known)] for known, members in file.containers.items() if members)
        found, members = values.find(file.data, keys), None
        if isinstance(found, list | dict) and not nested:
            named = {_name(value): value for value in found} if isinstance(found, list) else dict(found)
            if len(named) == len(found) and file.text.index(keys, found):
                members = _Members(isinstance(found, list), list(named), named)
        file.containers[keys] = members
    return file.containers[keys]


def _made(edit: _MemberEdit, text: Text, keys: Keys, members: _Members) -> tuple[ContentEdit, ...] | None:
    """The edit's inverse, which is empty where it changes nothing."""
    target, syntax = edit.target, edit.syntax
    in_list = isinstance(edit, AddToList | RemoveFromList)
    if in_list != members.is_list or not (in_list or (edit.keys and isinstance(edit.keys[-1], str))):
        return None
    if not isinstance(edit, RemoveValue) and not _is_plain(edit.value):
        return None
    name = _name(edit.value) if isinstance(edit, AddToList | RemoveFromList) else edit.keys[-1]
    if isinstance(edit, SetValue | AddToList):
        if name in members.values:
            return () if _name(members.values[name]) == _name(edit.value) else None
        if not text.append(keys, len(members.names) if in_list else edit.keys[-1], edit.value):
            return None
        members.names.append(name)
        members.values[name] = edit.value
        return (
            RemoveFromList(target, keys, edit.value, syntax) if in_list else RemoveValue(target, edit.keys, syntax),
        )
    if name not in members.values:
        return ()
    if not text.remove(keys, position := members.names.index(name)):
        return None
    del members.names[position]
    was = members.values.pop(name)
    if isinstance(edit, RemoveFromList):
        return (AddToList(target, keys, edit.value, syntax),)
    return (SetValue(target, edit.keys, was, syntax),)


def _is_plain(value: Any) -> bool:
    """What switches write: text, a flag, or a table of those."""
    if isinstance(value, dict):
        return all(type(key) is str and type(child) in (str, bool) for key, child in value.items())
    return type(value) in (str, bool)


def _name(value: Any) -> str:
    """Equal for plain values that are the same, in whatever order a table's keys are written."""
    return repr({key: value[key] for key in sorted(value)} if isinstance(value, dict) else value)
