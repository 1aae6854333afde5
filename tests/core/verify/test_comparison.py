import pytest

from tare.core.model.baseline import Baseline
from tare.core.model.items import Item, Kind, Scope
from tare.core.probe.protocol import Part, Recording
from tare.core.verify.comparison import compare
from tests.support.cli import tare
from tests.support.systems import program


def item(name, text=None, **fields):
    fields.setdefault("chars", None if text is None else len(text))
    return Item(id=name, kind=Kind.RULE, name=name, scope=Scope.USER, text=text, **fields)


def differences(items, parts, **unchecked):
    result = compare(Baseline("host", "model", tuple(items)), Recording(tuple(parts), unchecked))
    return result, {
        found.id or found.name: (found.predicted_chars, found.recorded_chars) for found in result.differences
    }


def test_texts_are_found_inside_a_larger_part():
    items = [item("prompt", chars=10), item("short", "rule"), item("long", "rule two")]
    result, found = differences(items, [Part("01234rule two56789rule", "prompt")])
    assert (found, result.matched, result.predicted_chars, result.recorded_chars) == ({}, 3, 22, 22)


def test_every_kind_of_difference_is_told_apart():
    items = [item("gone", "missing"), item("off", "x", chars=0, enabled=False), item("unknown"), item("grown", "abc")]
    parts = [Part("still here", "off"), Part("printed", "unknown"), Part("abcdefg", "grown"), Part("stray", name="new")]
    result, found = differences(items, parts)
    assert found == {"gone": (7, 0), "off": (0, 10), "unknown": (None, 7), "grown": (3, 7), "new": (0, 5)}
    assert len({difference.message for difference in result.differences}) == 5
    assert (result.predicted_chars, result.recorded_chars) == (10, 29)


def test_an_unchecked_item_takes_its_children_out_of_both_totals():
    items = [item("server", "instructions"), item("tool", "name", parent="server"), item("rule", "kept")]
    result, found = differences(items, [Part("kept", "rule")], server="Not started.")
    assert (found, result.predicted_chars, result.recorded_chars) == ({}, 4, 4)


def test_the_hosts_wording_counts_with_the_item_that_it_follows():
    items = [item("memory", "notes"), item("warning", chars=7, parent="memory")]
    assert differences(items, [Part("notesWARNING", "memory")])[1] == {}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--host", "claude-code"], "Claude Code is not installed"),
        (["--host", "claude-code", "--program", "absent"], "is not a program"),
        (["--host", "claude-desktop"], "cannot be verified"),
        (["--host", "cursor"], "set TARE_CURSOR_SDK"),
        (["--host", "cursor", "--program", "."], "does not hold node_modules/@cursor/sdk"),
    ],
)
def test_with_nothing_to_run_it_says_so(arguments, cause):
    result = tare("verify", *arguments)
    assert result.code == 1
    assert cause in result.err


def test_a_program_that_sends_nothing_is_quoted(tmp_path):
    result = tare(
        "verify",
        "--host",
        "claude-code",
        "--mode",
        "headless",
        "--program",
        program(tmp_path / "claude", "Out of order", 4),
    )
    assert result.code == 1
    assert "code 4. It said: Out of order" in result.err
