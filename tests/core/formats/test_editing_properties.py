"""For any document and any edits: only the intended values change, twice is once, and undo gives the same bytes."""

import codecs
import copy
import json
import re
import tomllib
from pathlib import Path

import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from tare.core.changes import steps
from tare.core.formats import documents, editing
from tare.core.formats.view import View
from tare.core.model.edits import AddToList, RemoveFromList, RemoveValue, SetContent, SetValue, Syntax, Target

TARGET = Target(Path("/nowhere/settings"))
AWKWARD = ["a", "b", "a.b", "", "é", "設定", "//", "/* x */", '"', "\\", "}", ",]", "\u2028", "x y", "#"]
keys = st.sampled_from(AWKWARD)
scalars = st.booleans() | st.integers(-(2**40), 2**40) | st.sampled_from([*AWKWARD, "two\nlines", 1e21, 0.5])
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3), max_leaves=10
)
tables = st.dictionaries(keys, values, max_size=4)


@st.composite
def json_text(draw, value, comments):
    def gap():
        return draw(
            st.sampled_from(["", " ", "\n  ", "\n\t", *([' // note, "}\n', "/* note ] */"] if comments else [])])
        )

    def spelled(node):
        if not isinstance(node, dict | list):
            return json.dumps(node, ensure_ascii=draw(st.booleans()))
        if isinstance(node, dict):
            members = [f"{spelled(key)}{gap()}:{gap()}{spelled(child)}" for key, child in node.items()]
            if node and not comments and draw(st.booleans()):
                members.insert(0, f"{spelled(next(iter(node)))}: 0")
        else:
            members = [spelled(child) for child in node]
        comma = "," + gap() if comments and members and draw(st.booleans()) else ""
        inside = ",".join(gap() + member + gap() for member in members) + comma if members else gap()
        return f"{{{inside}}}" if isinstance(node, dict) else f"[{inside}]"

    return gap() + spelled(value) + gap()


@st.composite
def cases(draw):
    syntax, data = draw(st.sampled_from(Syntax)), draw(tables)
    if syntax is Syntax.TOML:
        text = "# note\n" + tomli_w.dumps(data)
    elif draw(st.booleans()):
        text = json.dumps(data, indent=draw(st.sampled_from([None, 2, 4, "\t"])), ensure_ascii=False) + "\n"
    else:
        text = draw(json_text(data, syntax is Syntax.JSONC))
    raw = (
        draw(st.sampled_from([b"", codecs.BOM_UTF8]))
        + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"]))).encode()
    )
    edits, expected = [], copy.deepcopy(data)
    for _ in range(draw(st.integers(1, 4))):
        path, node = (), expected
        while isinstance(node.get(key := draw(st.sampled_from(list(node) or ["a"]) | keys)), dict) and draw(
            st.booleans()
        ):
            path, node = (*path, key), node[key]
        path, value = (*path, key), draw(scalars)
        if isinstance(node.get(key), list) and node[key] and draw(st.booleans()):
            value = draw(st.sampled_from(node[key]))
            edits.append(RemoveFromList(TARGET, path, copy.deepcopy(value), syntax))
            node[key] = [entry for entry in node[key] if spelled(entry) != spelled(value)]
        elif isinstance(node.get(key, []), list) and draw(st.booleans()):
            edits.append(AddToList(TARGET, path, value, syntax))
            node[key] = node.get(key, []) + ([] if spelled(value) in map(spelled, node.get(key, [])) else [value])
        elif key in node and draw(st.booleans()):
            edits.append(RemoveValue(TARGET, path, syntax))
            del node[key]
        else:
            edits.append(SetValue(TARGET, path, value, syntax))
            node[key] = value
        if syntax is Syntax.TOML:
            break
    return syntax, raw, tuple(edits), expected


def spelled(value):
    return json.dumps(value, sort_keys=True)


def without_empties(node):
    if not isinstance(node, dict):
        return node
    return {key: kept for key, child in node.items() if (kept := without_empties(child)) not in ({}, [])}


def holding(raw):
    return View().over([SetContent(TARGET, raw.decode())])


@settings(max_examples=600)
@given(cases())
def test_only_the_intended_values_change_and_undo_is_exact(case):
    syntax, raw, edits, expected = case
    view, made = steps.make(holding(raw), edits)
    after = view.content(TARGET)

    found = documents.parse(TARGET.path, after, syntax)
    if syntax is Syntax.TOML:
        assert without_empties(tomllib.loads(after.decode("utf-8-sig"))) == without_empties(expected)
    else:
        assert spelled(found) == spelled(expected)
    assert after.startswith(codecs.BOM_UTF8) == raw.startswith(codecs.BOM_UTF8)
    if b"\r\n" in raw:
        assert not re.search(rb"(?<!\r)\n", after)
    if all(isinstance(edit, AddToList) for edit in edits):
        assert after.count(b"note") == raw.count(b"note")
    assert editing.apply(edits[-1], after) == after
    assert steps.take_back(view, made)[0].content(TARGET) == raw


@settings(max_examples=300)
@given(tables, st.sampled_from([2, 4, "\t"]), st.sampled_from(["\n", "\r\n"]), scalars)
def test_undo_leaves_what_another_program_added_and_nothing_of_ours(data, indent, newline, value):
    def saved(document):
        return (json.dumps(document, indent=indent, ensure_ascii=False) + "\n").replace("\n", newline).encode()

    data = {"first": 1, **data}
    view, made = steps.make(holding(saved(data)), (AddToList(TARGET, ("permissions", "deny"), value),))
    assert view.content(TARGET) == saved(data | {"permissions": {"deny": [value]}})

    theirs = view.over([SetValue(TARGET, ("hooks",), {"Stop": []})])

    assert steps.take_back(theirs, made)[0].content(TARGET) == saved(data | {"hooks": {"Stop": []}})
