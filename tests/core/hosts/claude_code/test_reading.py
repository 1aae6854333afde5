"""The small readers: frontmatter, Markdown, patterns and paths."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tare.core.hosts.claude_code import markdown
from tare.core.hosts.claude_code.frontmatter import read_page
from tare.core.hosts.claude_code.paths import slug
from tare.core.hosts.claude_code.patterns import Denials, Excludes, agent_entry, exclude_entry


@pytest.mark.parametrize(
    ("header", "description"),
    [
        ("description: Use for [ref: X]", "Use for [ref: X]"),
        ("description: Use for [ref: X]\r\nname: a\r", "Use for [ref: X]"),
        ("description: yes", "yes"),
        ("description: a # comment", "a"),
        ("description: a\ndescription: b", "b"),
        ("description: a --- b", "a"),
        ("description: >-\n  one\n  two", "one two"),
        ("description: [a, b]", ""),
        ('description: "a" and "b"', ""),
        ("description: a: b\n  more", ""),
        ("description:", ""),
    ],
)
def test_a_description_is_read_as_the_host_reads_it(header, description):
    assert read_page(f"---\n{header}\n---\nBody").text("description") == description


def test_hostile_frontmatter_is_survived():
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))
    assert read_page(f"---\n{bomb}description: *a29\npaths: *a29\n---\n").paths == []
    assert read_page("---\ndescription:\n " + "- " * 50_000 + "x\n---\n").fault


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("@a.md and @docs/b\\ c.md#part", ["a.md", "docs/b c.md"]),
        ("**@a.md** or [@b.md](x)", ["a.md", "b.md"]),
        ("`x @a.md` me@b.md (@c.md)", []),
        ("```\n@a.md\n```\n\n    @b.md\n\n<!--\n@c.md\n-->\n@d.md", ["d.md"]),
        ("- item\n    - @a.md", ["a.md"]),
    ],
)
def test_imports_are_found_in_prose_only(body, names):
    assert markdown.imports(body) == names


def test_only_comments_that_start_a_block_are_dropped():
    body = "a\n<!-- x -->\n\nb <!-- y -->\n\n- c\n  <!-- z -->\n\n```\n<!-- w -->\n```\n<!-- v --> rest"
    assert markdown.without_comments(body, older=False) == body.replace("<!-- x -->\n\n", "").replace("<!-- v -->", "")


@given(st.text("ab[](){}*?|+!@, ", min_size=1, max_size=8), st.text("ab, ", min_size=1, max_size=4))
def test_an_exclusion_matches_its_own_file_and_no_other(name, other):
    excludes = Excludes([exclude_entry(Path(f"/p/{name}.md"))])
    assert excludes.match([f"/p/{name}.md"])
    assert excludes.match([f"/p/{other}.md"]) == (name == other)


def test_exclusions_may_be_globs():
    excludes = Excludes(["**/.claude/rules/**", "/p/{a,b}.md", "CLAUDE.md", "*/*.md"])
    paths = ["/p/.claude/rules/x/y.md", "/p/b.md", "/p/CLAUDE.md"]
    assert [excludes.match([path]) for path in paths] == [True, True, False]


def test_only_some_deny_rules_take_something_out():
    denials = Denials(["Bash(rm:*)", "Edit(*)", "Cron*", "mcp__a", "mcp__b__*", "Task(x)", agent_entry("y (z)"), 3])
    tools = ["Bash", "Edit", "CronList", "mcp__a__t", "mcp__ab__t", "mcp__b__t"]
    assert list(filter(denials.has_tool, tools)) == ["Edit", "CronList", "mcp__a__t", "mcp__b__t"]
    assert denials.agents == {"x", "y (z)"}


def test_a_slug_counts_utf_16_units():
    assert slug(Path("/a b/商🙂")) == "-a-b----"
