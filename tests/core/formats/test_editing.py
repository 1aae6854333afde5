from pathlib import Path

import pytest

from tare.core.formats import documents, editing
from tare.core.model.edits import AddLine, AddToList, RemoveValue, ReplaceText, SetValue, Syntax, Target
from tare.core.model.errors import Conflict, Unreadable

FILE = Target(Path("/nowhere/settings.json"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, b'{\n  "a": {\n    "b": true\n  }\n}\n'),
        (b'{"z":1}', b'{"z":1,"a":{"b":true}}'),
        (b'{"z": 1e+21, "a": {}}', b'{"z": 1e+21, "a": {"b": true}}'),
        (b'{"a": {"b": 1}, "a": {"b": 2}}', b'{"a": {"b": 1}, "a": {"b": true}}'),
        (
            b'\xef\xbb\xbf{\r\n\t"a": {\r\n\t\t"z": 1\r\n\t}\r\n}',
            b'\xef\xbb\xbf{\r\n\t"a": {\r\n\t\t"z": 1,\r\n\t\t"b": true\r\n\t}\r\n}',
        ),
        (b'{"a": {\n  "z": 1 // why\n}}', b'{"a": {\n  "z": 1, // why\n  "b": true\n}}'),
        (b'{"a": {\n  "z": 1,\n}}', b'{"a": {\n  "z": 1,\n  "b": true,\n}}'),
    ],
)
def test_a_value_is_set_in_the_layout_of_the_file(before, after):
    assert editing.apply(SetValue(FILE, ("a", "b"), True, Syntax.JSONC), before) == after


def test_removing_a_key_does_not_bring_its_duplicate_to_life():
    assert editing.apply(RemoveValue(FILE, ("a",)), b'{"a": 1, "b": 2, "a": 3}') == b'{"b": 2}'


def test_toml_keeps_its_comments_bom_and_line_ends():
    before = b'\xef\xbb\xbf# mine\r\n[servers.a]\r\ncommand = "x"  # why\r\n'
    after = editing.apply(SetValue(FILE, ("servers", "a", "enabled"), False, Syntax.TOML), before)
    assert after == before + b"enabled = false\r\n"


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"", "empty"),
        (b'{"mcpServers":{"a":', "line 1"),
        (b'{"a": 1} // comment', "not valid JSON"),
        (b'{"a": NaN}', "NaN"),
        ('{"a": 1}'.encode("utf-16"), "UTF-8"),
        (b"[" * 101 + b"]" * 101, "nested deeper"),
        (b"[" * 1_000_000, "nested deeper"),
        (b"[]", "top level"),
        (b'{"list": "text"}', "not a list"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_what_cannot_be_read_is_not_written_over(raw, cause):
    with pytest.raises(Unreadable, match=cause):
        editing.apply(AddToList(FILE, ("list",), 1), raw)


@pytest.mark.parametrize("raw", [b"[,]", b"{,}", b"[1,,]", b'{"a": 1} /* open'])
def test_jsonc_is_no_looser_than_comments_and_one_trailing_comma(raw):
    with pytest.raises(Unreadable):
        documents.parse(FILE.path, raw, Syntax.JSONC)


def test_text_is_replaced_only_where_it_is_unambiguous():
    edit = ReplaceText(FILE, "name: a\n", "name: a\nhidden: true\n")
    once = editing.apply(edit, b"---\nname: a\n---\n")
    assert once == b"---\nname: a\nhidden: true\n---\n"
    assert editing.apply(edit, once) == once
    for changed in (b"name: b\n", b"name: a\nname: a\n"):
        with pytest.raises(Conflict):
            editing.apply(edit, changed)


def test_a_line_is_added_once_and_on_a_line_of_its_own():
    once = editing.apply(AddLine(FILE, "/x"), b"a\r\nb")
    assert once == b"a\r\nb\r\n/x\r\n" == editing.apply(AddLine(FILE, "/x"), once)


def test_a_table_is_added_to_a_toml_array_and_taken_out_again():
    before = b'[other]\r\nx = 1\r\n\r\n[[skills.config]]\r\nname = "a"\r\n'
    edit = AddToList(FILE, ("skills", "config"), {"name": "b"}, Syntax.TOML)
    after = editing.apply(edit, before)
    assert after == before + b'\r\n[[skills.config]]\r\nname = "b"\r\n'
    assert editing.apply(*editing.inverse(edit, before), after) == before
