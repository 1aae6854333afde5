import pytest

from tare.core.hosts.claude_code.host import HOST
from tare.core.hosts.claude_code.paths import slug
from tare.core.model.edits import SetContent, Target
from tare.core.model.errors import TareError
from tare.core.model.intents import Amendment, State, Switch
from tare.core.model.items import Kind, Trait
from tests.support.claude_home import LOCAL, USER
from tests.support.files import git


def test_a_file_is_sent_without_its_frontmatter_and_comments(user, project):
    user.write({"CLAUDE.md": "---\na: b\n---\n<!-- note -->\nBe brief.\n", ".claude/rules/a.mdc": "Not read."})
    assert user.sent(Kind.RULE) == {"rule:project:CLAUDE.md": "Be brief.\n\n"}
    heading = f"Contents of {project / 'CLAUDE.md'} ({'x' * 47}):\n\n"
    item = user.scan().by_id["rule:project:CLAUDE.md"]
    assert item.chars == len(heading + item.text) and item.find_in(heading + item.text) == slice(0, item.chars)
    assert item.find_in(heading.replace("CLAUDE", "AGENTS") + item.text) is None


def test_a_rule_with_paths_is_on_demand_and_saves_nothing(user):
    item = (
        user.write({".claude/rules/b.md": '---\npaths: ["src/**"]\n---\nUse tabs.'})
        .scan()
        .by_id["rule:project:.claude/rules/b.md"]
    )
    assert (item.tokens, item.traits, item.on_demand_tokens > 0) == (0, Trait.ON_DEMAND, True)
    assert user.plan(item.id).tokens_saved == 0


def test_imports_are_children_for_four_hops_and_go_with_their_file(user):
    user.write({"CLAUDE.md": "@1.md", **{f"{n}.md": f"@{n + 1}.md @CLAUDE.md" for n in range(1, 5)}, "5.md": "Far."})
    assert list(user.sent(Kind.RULE)) == [f"rule:project:{n}.md" for n in ("CLAUDE", 1, 2, 3, 4)]
    after = user.plan("rule:project:1.md").after
    assert [item.name for item in after.items if item.kind is Kind.RULE and item.chars] == ["CLAUDE.md"]
    assert after.by_id["rule:project:2.md"].parent == "rule:project:1.md"


def test_an_import_stays_while_another_file_brings_it_in(user):
    user.write({"CLAUDE.md": "@a.md", "CLAUDE.local.md": "@a.md", "a.md": "Shared."})
    item = user.plan("rule:project:CLAUDE.md").after.by_id["rule:project:a.md"]
    assert (item.enabled, item.parent) == (True, "rule:local:CLAUDE.local.md")


def test_an_import_from_outside_waits_for_approval(user, project):
    user.write({"CLAUDE.md": "@~/notes.md", "~/notes.md": "Mine."})
    assert "rule:project:~/notes.md" not in user.sent(Kind.RULE)
    user.write({"~/.claude.json": {"projects": {project.as_posix(): {"hasClaudeMdExternalIncludesApproved": True}}}})
    assert "rule:project:~/notes.md" in user.sent(Kind.RULE)


def test_agents_md_steps_in_and_can_cost_more(user):
    user.write({"CLAUDE.md": "Short.", "AGENTS.md": "Long. " * 100})
    assert list(user.sent(Kind.RULE)) == ["rule:project:CLAUDE.md"]
    assert user.plan("rule:project:CLAUDE.md").tokens_saved < 0


def test_a_missing_import_is_named(user):
    user.write({"CLAUDE.md": "Read @gone.md and @here.md. Ask @alice about @types/node.", "here.md": "Here."})
    assert [problem.message for problem in user.scan().problems] == [
        "@gone.md imports nothing: there is no such file.",
        "@here.md. imports nothing: the “.” is read as part of the name.",
    ]


def test_globs_in_a_rule_can_be_turned_into_paths(user):
    (problem,) = user.write({".claude/rules/a.md": "\ufeff---\r\nglobs: *.ts\r\n---\r\nglobs: x\r\n"}).scan().problems
    user.apply(problem.fix)
    assert user.path(".claude/rules/a.md").read_bytes() == "\ufeff---\r\npaths: *.ts\r\n---\r\nglobs: x\r\n".encode()
    assert user.sent(Kind.RULE) == {}


def test_an_exclusion_is_personal_and_names_one_file(user, project):
    user.write({".claude/rules/[ab].md": "One.", ".claude/rules/a.md": "Two."})
    git(project, "add", "-A")
    assert user.apply("rule:project:.claude/rules/[ab].md").tracked == []
    assert user.read(LOCAL) == {"claudeMdExcludes": [f"{project.as_posix()}/.claude/rules/[[]ab[]].md"]}
    assert list(user.sent(Kind.RULE)) == ["rule:project:.claude/rules/a.md"]


def test_only_an_exclusion_of_that_very_file_is_lifted(user, project):
    user.write({"CLAUDE.md": "Text.", LOCAL: {"claudeMdExcludes": ["**/*.md"]}})
    assert "wider entry '**/*.md'" in user.refusal("rule:project:CLAUDE.md", State.ON)
    user.write({LOCAL: {"claudeMdExcludes": [f"{project.as_posix()}/CLAUDE.md", "/other.md"]}})
    user.apply(Switch("rule:project:CLAUDE.md", State.ON))
    assert user.read(LOCAL) == {"claudeMdExcludes": ["/other.md"]}


def test_memory_is_cut_at_200_lines_and_goes_with_auto_memory(user, project):
    user.write({f"~/.claude/projects/{slug(project)}/memory/MEMORY.md": "note\n" * 300})
    assert user.sent(Kind.MEMORY)["memory:local:MEMORY.md"].count("> note") == 200
    user.apply("memory:local:MEMORY.md")
    assert (user.read(LOCAL), user.sent(Kind.MEMORY)) == ({"autoMemoryEnabled": False}, {})


def test_only_the_chosen_output_style_is_sent(user):
    user.write({f"~/.claude/output-styles/{name}.md": "Be so." for name in "ab"} | {USER: {"outputStyle": "b"}})
    assert user.sent(Kind.RULE) == {"rule:user:output-style:b": "# Output Style: b\nBe so.\n\n"}
    user.apply("rule:user:output-style:b")
    assert user.read(LOCAL) == {"outputStyle": "default"}


@pytest.mark.parametrize(
    ("form", "item_id", "line"),
    [
        ("Skill", "skill:project:db", '- db: Use for: "SQL" --- and more\n'),
        ("Path-scoped rule", "rule:project:.claude/rules/db.md", ""),
    ],
)
def test_text_moved_to_an_on_demand_file_is_no_longer_sent(user, setup, form, item_id, line):
    source = user.write({"CLAUDE.md": "Text."}).scan().by_id["rule:project:CLAUDE.md"]
    path, header = HOST.on_demand_file(setup, source, form, "db", 'Use for: "SQL" ---\nand more', ("*.sql",))
    user.apply(Amendment("Move", (SetContent(Target(path), header + "Moved."),)))
    item = user.scan().by_id[item_id]
    assert (item.text, item.on_demand_text) == (line, "Moved.")


def test_a_path_scoped_rule_needs_a_narrow_pattern(user, setup):
    source = user.write({"CLAUDE.md": "Text."}).scan().by_id["rule:project:CLAUDE.md"]
    with pytest.raises(TareError, match="pattern"):
        HOST.on_demand_file(setup, source, "Path-scoped rule", "db", "", ("**",))
