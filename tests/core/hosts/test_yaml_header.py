import pytest
from hypothesis import given
from hypothesis import strategies as st

from tare.core.hosts.kit import yaml_header


def read(header):
    return yaml_header.read(f"---\n{header}\n---\nBody.\n")


@pytest.mark.parametrize(("value", "expected"), [("true", True), ("True", True), ("yes", "yes"), ('"true"', "true")])
def test_only_yaml_1_2_booleans_are_booleans(value, expected):
    assert read(f"flag: {value}") == {"flag": expected}


@pytest.mark.parametrize(
    "header",
    ["a: Use for [ref: X]", "a: *.py", "a: b\na: c", "a: " + "[" * 20_000, "a: \x01"],
    ids=lambda h: ascii(h[:20]),
)
def test_what_strict_yaml_refuses(header):
    with pytest.raises(yaml_header.BadHeader):
        read(header)


def test_aliases_do_not_multiply():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    assert read("\n".join(["a0: &a0 [x]", *levels, "description: d"]))["description"] == "d"


@given(st.text("ab :#'\"-[,", max_size=8))
def test_the_short_cut_for_plain_lines_agrees_with_the_library(value):
    def outcome(header):
        try:
            return read(header)
        except yaml_header.BadHeader:
            return None

    assert outcome(f"key: a{value}") == outcome(f"# A comment takes the long way.\nkey: a{value}")
