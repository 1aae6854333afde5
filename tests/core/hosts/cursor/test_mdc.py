import pytest
from hypothesis import given
from hypothesis import strategies as st

from tare.core.hosts.cursor.mdc import Trigger, made_automatic, made_manual, parse
from tests.support.cursor import mdc

# Each result is that of Cursor's own parser.
VECTORS = [
    ("description: Use when: tests\nglobs: *.py, src/**/*.{ts,tsx}", Trigger.GLOB, ("*.py", "src/**/*.{ts,tsx}")),
    ("description: d\nglobs:\nalwaysApply: false", Trigger.REQUESTED, ()),
    ('description: d\nglobs: ""', Trigger.REQUESTED, ()),
    ("description: d\nglobs: []", Trigger.GLOB, ("[]",)),
    ("globs: null", Trigger.GLOB, ("null",)),
    ('globs: ["*.ts", "*.tsx"]', Trigger.GLOB, ('["*.ts"', '"*.tsx"]')),
    ('globs: "*.ts", "*.tsx"', Trigger.GLOB, ('*.ts"', '"*.tsx')),
    ('globs:\n  - "*.ts"\n  - a/**', Trigger.GLOB, ("*.ts", "a/**")),
    ('globs:\n- "*.ts"', Trigger.MANUAL, ()),
    ('alwaysApply: "true"', Trigger.MANUAL, ()),
    ("alwaysApply: True", Trigger.MANUAL, ()),
    ("alwaysApply: true # yes", Trigger.ALWAYS, ()),
    ("alwaysApply: true\nalwaysApply: false", Trigger.MANUAL, ()),
    ("  description: d\n  alwaysApply: true", Trigger.ALWAYS, ()),
    ("description: >\n  long text", Trigger.REQUESTED, ()),
    ("description: a --- b\nalwaysApply: true", Trigger.REQUESTED, ()),
    ("description: d\nglobs: # none yet", Trigger.REQUESTED, ()),
    ('globs: "a # b" # c', Trigger.GLOB, ("a # b",)),
    ('globs: "a # b', Trigger.GLOB, ('"a # b',)),
    ("", Trigger.MANUAL, ()),
    ("# only a comment", Trigger.MANUAL, ()),
]


@pytest.mark.parametrize(("header", "trigger", "globs"), VECTORS)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "bom-crlf"])
def test_vectors(header, trigger, globs, saved):
    rule = parse(saved(mdc(header)))
    assert (rule.trigger, rule.globs) == (trigger, globs)


def test_a_description_is_one_line_and_ends_at_three_dashes():
    assert parse(mdc("description: >\n  long text")).description == ">"
    assert parse(mdc("description: a # b")).description == "a # b"
    assert len(parse(mdc("description: " + "d" * 2000)).description) == 1536
    cut = parse(mdc("description: a --- b\nalwaysApply: true"))
    assert (cut.description, cut.body) == ("a", "b\nalwaysApply: true\n---\nUse tabs.")


@pytest.mark.parametrize(
    "text", ["Use tabs.", "", "---\nalwaysApply: true\n---", "Title\n---\nalwaysApply: true\n---\nx"]
)
def test_not_loaded(text):
    assert parse(text) is None


@pytest.mark.parametrize(
    ("metadata", "local"),
    [
        ("  environments: cloud", False),
        ("  environments: cloud, local", True),
        ("\tdisabledEnvironments:\n    - local", False),
        ("  environments:", True),
    ],
)
def test_environments(metadata, local):
    rule = parse(mdc(f"metadata:\n{metadata}\nalwaysApply: true"))
    assert (rule.always, rule.local) == (True, local)


@given(st.lists(st.sampled_from([header for header, *_ in VECTORS if "---" not in header]), max_size=3))
def test_made_manual_and_back(headers):
    text = mdc("\n".join(headers), "description: in the body\n")
    assert parse(made_manual(text))[:4] == (parse(text).body, False, (), "")
    assert made_automatic(made_manual(text)) == text
