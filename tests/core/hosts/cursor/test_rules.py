import os
import shutil
from dataclasses import replace

import pytest

from tare.core.formats.view import View
from tare.core.hosts.cursor import mdc as parser
from tare.core.hosts.cursor.host import HOST
from tare.core.model import limits
from tare.core.model.errors import TareError
from tare.core.model.items import Kind, Scope, Trait
from tests.support import cursor
from tests.support.cursor import mdc, weighed
from tests.support.files import lay_out

ALWAYS = mdc("alwaysApply: true")


def rules(setup, view=None):
    items = weighed(setup, view).items
    return {item.name: item for item in items if item.kind is Kind.RULE and item.scope is not Scope.ACCOUNT}


def sent(setup):
    return {name for name, item in rules(setup).items() if item.tokens}


def test_what_each_type_sends(setup, project):
    folder = project / ".cursor" / "rules"
    lay_out(folder, {"style.mdc": ALWAYS, "db.mdc": mdc("description: Migrations"), "py.mdc": mdc("globs: *.py")})
    lay_out(folder, {"ask.mdc": mdc("")})
    found = rules(setup)
    tag = "always_applied_workspace_rule"
    assert found["style"].text == f'<{tag} name="{folder / "style.mdc"}">Use tabs.</{tag}>\n\n'
    assert ">Migrations<" in found["db"].text and "tabs" not in found["db"].text
    assert found["db"].traces == (f"read:{folder / 'db.mdc'}",)
    for name in ("py", "ask"):
        assert (found[name].tokens, found[name].on_demand_tokens) == (0, 3)
        assert Trait.ON_DEMAND in found[name].traits


def test_shared_wording_is_counted_once_and_only_while_needed(setup, project):
    def wording():
        return {item.id: item.chars for item in weighed(setup).items if item.kind is Kind.SYSTEM and "rules" in item.id}

    lay_out(project, {".cursor/rules/py.mdc": mdc("globs: *.py")})
    assert wording() == {}
    lay_out(project, {".cursor/rules/a.mdc": ALWAYS, ".cursor/rules/b.mdc": ALWAYS})
    assert wording() == {"system:builtin:rules": 270, "system:builtin:always-rules": 150}


def test_the_listing_enters_hidden_folders_and_ignores_the_extensions_case(setup, project):
    lay_out(project / ".cursor/rules", {".off/a.mdc": ALWAYS, "B.MDC": ALWAYS, "c.md": ALWAYS, "d/RULE.md": ALWAYS})
    assert sent(setup) == {".off/a", "B"}


@pytest.mark.parametrize(
    ("ignored", "left"), [(".cursor/", {"a", "sub/b"}), ("a.mdc", {"a", "sub/b"}), ("sub/\n!\n[z-a]", {"a"})]
)
def test_git_ignoring_hides_only_a_subfolder(setup, project, ignored, left):
    lay_out(project, {".cursor/rules/a.mdc": ALWAYS, ".cursor/rules/sub/b.mdc": ALWAYS, ".gitignore": ignored})
    assert sent(setup) == left


def test_cursorignore_hides_instruction_files_but_not_rules(setup, project):
    lay_out(project, {"AGENTS.md": "A.", ".cursor/rules/a.mdc": ALWAYS, ".cursorignore": "AGENTS.md\n*.mdc\n"})
    assert sent(setup) == {"a"}


def test_instruction_files_are_sent_whole_and_others_are_not_read(setup, project, home):
    lay_out(project, {"AGENTS.md": "---\nalwaysApply: false\n---\n@x.md", "x.md": "X.", "CLAUDE.local.md": "L."})
    lay_out(project, {".cursorrules": "Old.", ".claude/CLAUDE.md": "No.", ".claude/rules/r.md": "No."})
    lay_out(home, {".claude/CLAUDE.md": "No."})
    assert sent(setup) == {"AGENTS.md", "CLAUDE.local.md", ".cursorrules"}
    assert "---\nalwaysApply: false\n---\n@x.md<" in rules(setup)["AGENTS.md"].text


def test_a_long_instruction_file_is_cut(setup, project):
    lay_out(project, {"AGENTS.md": "é " * 60_000})
    assert rules(setup)["AGENTS.md"].text.count("é") == 102_400 // 3


def test_of_equal_instruction_files_the_shallower_wins_then_agents_md(setup, project):
    lay_out(project, {"AGENTS.md": "Same.", "CLAUDE.md": "\nSame.\n"})
    assert sent(setup) == {"AGENTS.md"}
    lay_out(project.parent, {"CLAUDE.md": "Same."})
    assert sent(setup) == {"../CLAUDE.md"}
    assert not rules(setup)["../CLAUDE.md"].switchable


def test_switching_agents_md_off_brings_its_twin_back(setup, project):
    lay_out(project, {"AGENTS.md": "Same.", "CLAUDE.md": "Same."})
    result = cursor.run(setup, "off", "rule:project:AGENTS.md")
    assert result["before_chars"] == result["after_chars"]
    assert sent(setup) == {"CLAUDE.md"}


def test_third_party_import_off_drops_only_claudes_files(setup, project, machine):
    lay_out(project, {"AGENTS.md": "A.", "CLAUDE.md": "C."})
    cursor.global_database(machine, {"cursor/thirdPartyExtensibilityEnabled": b"false"})
    assert sent(setup) == {"AGENTS.md"}


def test_cursorrules_is_read_only_at_the_git_root(setup, project):
    lay_out(project, {".cursorrules": "Root.", "api/.cursorrules": "Inner."})
    assert sent(replace(setup, project=project / "api")) == {"../.cursorrules"}


def test_the_home_folders_rules_reach_only_projects_below_it(setup, home, tmp_path):
    lay_out(home, {".cursor/rules/mine.mdc": ALWAYS})
    assert rules(setup)["mine"].id == "rule:user:mine"
    assert "may not" in rules(setup)["mine"].notes[0]
    assert rules(replace(setup, project=lay_out(tmp_path / "elsewhere", {"x": ""}))) == {}


def test_nested_rules_are_on_demand(setup, project):
    lay_out(project, {"api/AGENTS.md": "A.", "api/.cursor/rules/a.mdc": ALWAYS, ".gitignore": "vendor/"})
    lay_out(project, {f"{name}/AGENTS.md": "No." for name in ("node_modules/x", "vendor", "api/gen")})
    lay_out(project, {"api/.ignore": "/gen"})
    (project / "loop").symlink_to(project)
    (project / "self").symlink_to("self")
    assert {name: (item.tokens, item.on_demand_tokens > 0) for name, item in rules(setup).items()} == {
        "api/AGENTS.md": (0, True),
        "api/a": (0, True),
    }


def test_neither_the_home_folder_nor_a_folder_outside_git_is_searched(setup, project, home):
    lay_out(project, {"api/AGENTS.md": "A."})
    shutil.move(project / ".git", home / ".git")
    assert rules(replace(setup, project=home)) == {}
    shutil.rmtree(home / ".git")
    assert rules(setup) == {}


def test_a_project_too_large_to_search_says_so_and_is_not_watched(setup, project, monkeypatch):
    monkeypatch.setattr(limits, "WALK_ENTRIES", 50)
    lay_out(project, {"AGENTS.md": "A.", **{f"src/{n}/a.py": "" for n in range(60)}})
    view = View()
    baseline = weighed(setup, view)
    assert ["too large" in problem.message for problem in baseline.problems] == [True]
    assert baseline.by_id["rule:project:AGENTS.md"].tokens
    assert not any("src" in folder.removeprefix(str(project)) for folder in view.listed)


def test_a_link_out_of_the_project_is_followed_only_to_markdown(setup, project, home):
    lay_out(home, {"key": "PRIVATE", "notes.md": ALWAYS})
    (project / ".cursor/rules").mkdir(parents=True)
    (project / "AGENTS.md").symlink_to(home / "key")
    (project / ".cursor/rules/a.mdc").symlink_to(home / "notes.md")
    assert sent(setup) == {"a"}
    assert "PRIVATE" not in repr(weighed(setup))


def test_bad_files_are_named_and_the_rest_loads(setup, project):
    folder = lay_out(project / ".cursor/rules", {"good.mdc": ALWAYS, "huge.mdc": b"x" * (limits.PROSE_BYTES + 1)})
    os.mkfifo(folder / "pipe.mdc")
    (folder / "loop.mdc").symlink_to("loop.mdc")
    assert sent(setup) == {"good"}
    assert {problem.path.name for problem in weighed(setup).problems} == {"huge.mdc", "pipe.mdc", "loop.mdc"}


@pytest.mark.parametrize(
    ("name", "broken", "mended"),
    [
        ("a.mdc", mdc('alwaysApply: "true" # x'), mdc("alwaysApply: true # x")),
        ("a.mdc", mdc("alwaysApply: True"), ALWAYS),
        ("a.mdc", mdc("alwaysapply: true"), ALWAYS),
        ("a.mdc", mdc('globs: ["*.ts", "*.{a,b}"]'), mdc("globs: *.ts, *.{a,b}")),
        ("a.mdc", mdc('globs: "*.ts", "*.tsx"'), mdc("globs: *.ts, *.tsx")),
        ("a.mdc", mdc("globs: [*.ts, *.tsx]"), mdc("globs: *.ts, *.tsx")),
        ("a.mdc", mdc("description: d\nglobs: []"), mdc("description: d\nglobs:")),
        ("a.mdc", mdc("globs: null"), mdc("globs:")),
        ("a.mdc", mdc('globs:\n- "*.ts"\n- b'), mdc('globs:\n  - "*.ts"\n  - b')),
        ("a.mdc", mdc("description: >-\n  long\n  text"), mdc("description: long text")),
        ("a.mdc", "Use tabs.\n", ALWAYS),
        ("a.md", mdc("globs: *.py"), mdc("globs: *.py")),
        ("a.md", "Use tabs.\n", ALWAYS),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "bom-crlf"])
def test_a_fault_comes_with_its_repair(setup, project, name, broken, mended, saved):
    folder = lay_out(project / ".cursor/rules", {name: saved(broken)})
    [problem] = weighed(setup).problems
    after = View().over(problem.fix.edits)
    assert after.read(folder / "a.mdc") == saved(mended).encode()
    assert weighed(setup, after).problems == ()


@pytest.mark.parametrize(
    "header", ["globs: [ab]*.ts, *.[ch]", 'globs: "*.ts"', "alwaysApply: true\nglobs: []", "alwaysApply: false"]
)
def test_sound_rules_have_no_problem(setup, project, header):
    lay_out(project / ".cursor/rules", {"a.mdc": mdc(header), "README.md": "About."})
    assert weighed(setup).problems == ()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_rule_saved_as_utf_16_loads_and_is_edited_in_that_encoding(setup, project, encoding):
    path = lay_out(project, {".cursor/rules/a.mdc": ALWAYS.encode(encoding)}) / ".cursor/rules/a.mdc"
    assert ">Use tabs.<" in rules(setup)["a"].text and weighed(setup).problems == ()
    cursor.run(setup, "off", "rule:project:a", "--keep-command")
    assert path.read_bytes() == ALWAYS.replace("alwaysApply", "# alwaysApply").encode(encoding)
    cursor.run(setup, "undo")
    assert path.read_bytes() == ALWAYS.encode(encoding)


def test_the_published_rules_load_and_their_repairs_hold(setup, project, shared):
    shutil.copytree(shared / "samples/cursor-rules", project / ".cursor/rules")
    assert len(rules(setup)) == len(list(project.glob(".cursor/rules/*.mdc"))) == 52
    assert all(parser.parse(item.path.read_text()) for item in rules(setup).values())
    edits = [edit for problem in weighed(setup).problems for edit in problem.fix.edits]
    assert edits and weighed(setup, View().over(edits)).problems == ()


@pytest.mark.parametrize(("form", "is_listed"), [("Skill", True), ("Glob rule", False), ("Agent-requested rule", True)])
def test_on_demand_files_are_read_back_as_meant(setup, project, form, is_listed):
    lay_out(project, {"AGENTS.md": "A."})
    description = "Use when: a 'test' fails # often"
    path, header = HOST.on_demand_file(setup, rules(setup)["AGENTS.md"], form, "tests", description, ("*.{a,b}", "c"))
    lay_out(project, {path: header + "The moved text.\n"})
    baseline = weighed(setup)
    [item] = [item for item in baseline.items if item.path == path]
    assert (f">{description}<" in item.text, "moved" in item.text, baseline.problems) == (is_listed, False, ())


def test_a_glob_rule_needs_a_glob(setup, project):
    lay_out(project, {"AGENTS.md": "A."})
    with pytest.raises(TareError, match="pattern"):
        HOST.on_demand_file(setup, rules(setup)["AGENTS.md"], "Glob rule", "a", "d", ())
