import shutil

import pytest

from tare.core.formats.view import View
from tare.core.model.intents import State
from tare.core.model.items import Kind, Trait
from tests.support import cursor
from tests.support.cursor import skill, weighed
from tests.support.files import lay_out


def skills(setup, view=None):
    return {item.id.removeprefix("skill:"): item for item in weighed(setup, view).items if item.kind is Kind.SKILL}


def section_chars(setup):
    return sum(item.chars for item in weighed(setup).items if "skill" in item.id)


def test_only_the_line_is_baseline(setup, home):
    path = home / ".cursor/skills/notes/SKILL.md"
    for body in ("Short.", "word " * 800):
        lay_out(home, {path: skill("Draft notes.", "name: other\n", body)})
        assert skills(setup)["user:notes"].text == f'<agent_skill fullPath="{path}">Draft notes.</agent_skill>\n\n'


def test_where_skills_are_found(setup, home, project):
    found = [".cursor/rules/a", ".cursor/skills/group/b", ".claude/skills/c", ".codex/skills/d", ".agents/skills/e"]
    skipped = [".cursor/skills/.hidden", ".cursor/skills/node_modules/x", ".codex/skills/imagegen", "skills/y"]
    lay_out(project, {f"{folder}/SKILL.md": skill() for folder in (*found, *skipped, "api/.cursor/skills/n")})
    lay_out(home, {".grok/skills/a/SKILL.md": skill(), ".cursor/skills-cursor/canvas/SKILL.md": skill()})
    listed = skills(setup)
    assert set(listed) == {*(f"project:{name}" for name in "abcde"), "project:api/n", "user:a", "builtin:canvas"}
    assert listed["project:api/n"].tokens == 0
    assert listed["builtin:canvas"].tokens and "next sync" in listed["builtin:canvas"].notes[0]


def test_copies_at_the_same_place_or_real_path_are_one_skill(setup, home, project, machine):
    lay_out(home, {".claude/skills/pdf/SKILL.md": skill(), ".agents/skills/pdf/SKILL.md": skill()})
    (project / ".agents/skills").mkdir(parents=True)
    lay_out(project, {".claude/skills/s/SKILL.md": skill()})
    (project / ".agents/skills/link").symlink_to(project / ".claude/skills/s")
    assert {key: item.path.parts[-4] for key, item in skills(setup).items()} == {
        "user:pdf": ".claude",
        "project:s": ".claude",
    }
    cursor.global_database(machine, {"cursor/thirdPartyExtensibilityEnabled": "false"})
    assert [(item.path.parts[-4], item.enabled) for item in skills(setup).values()] == [(".agents", True)] * 2


@pytest.mark.parametrize(
    ("header", "is_listed"),
    [
        ("disable-model-invocation: true", False),
        ("disable-model-invocation: True", False),
        ("disable-model-invocation: yes", True),
        ('disable-model-invocation: "true"', True),
        ("user-invocable: false", True),
        ("paths: [src/**]", False),
        ("metadata:\n  surfaces: [sdk]", False),
        ("metadata:\n  surfaces: [ide]", True),
        ("disabled-environments: [local]", False),
        ("metadata:\n  environments: cloud", False),
    ],
)
def test_header_fields(setup, home, header, is_listed):
    lay_out(home, {".cursor/skills/a/SKILL.md": skill(header=header + "\n")})
    assert bool(skills(setup)["user:a"].tokens) is is_listed


def test_always_apply_sends_the_whole_file_in_spite_of_the_flag(setup, home):
    text = skill(header="alwaysApply: true\ndisable-model-invocation: true\n")
    lay_out(home, {".cursor/skills/a/SKILL.md": text})
    item = skills(setup)["user:a"]
    assert text in item.text and item.state is State.ON


def test_a_colon_in_a_description_is_a_fault_whose_repair_keeps_bom_and_crlf(setup, home):
    path = home / ".cursor/skills/a/SKILL.md"
    lay_out(home, {path: "\ufeff---\r\ndescription: Use for [ref: X]\r\n---\r\nSteps.\r\n"})
    assert Trait.UNDESCRIBED in skills(setup)["user:a"].traits
    [problem] = weighed(setup).problems
    after = View().over(problem.fix.edits)
    assert after.read(path) == '\ufeff---\r\ndescription: "Use for [ref: X]"\r\n---\r\nSteps.\r\n'.encode()
    assert ">Use for [ref: X]<" in skills(setup, after)["user:a"].text


def test_a_full_list_cuts_descriptions_to_the_largest_cap_that_fits(setup, home):
    lay_out(home, {f".cursor/skills/s{n:02}/SKILL.md": skill("d" * 600) for n in range(40)})
    lay_out(
        home, {".cursor/skills-cursor/canvas/SKILL.md": skill("c" * 600), ".cursor/skills/z/SKILL.md": skill("Short.")}
    )
    listed = skills(setup)
    assert 16_000 - 40 < section_chars(setup) <= 16_000
    assert "d...<" in listed["user:s00"].text and Trait.CROWDED_OUT in listed["user:s00"].traits
    assert "c" * 600 in listed["builtin:canvas"].text and Trait.CROWDED_OUT not in listed["user:z"].traits
    result = cursor.run(setup, "off", "skill:user:s00")
    assert abs(result["before_chars"] - result["after_chars"]) < 40


@pytest.mark.parametrize(("count", "left_out"), [(100, False), (300, True)])
def test_then_descriptions_go_then_skills_from_the_end(setup, home, project, count, left_out):
    lay_out(home, {f".cursor/skills/s{n:03}/SKILL.md": skill("d" * 80) for n in range(count)})
    lay_out(project, {".cursor/skills/a/SKILL.md": skill()})
    listed = skills(setup)
    assert listed["user:s000"].text.endswith('SKILL.md" />\n\n')
    assert (listed["project:a"].text == "") is left_out
    assert ("system:builtin:skills-left-out" in weighed(setup).by_id) is left_out
    assert section_chars(setup) <= 16_000


def test_the_published_skills_are_all_described(setup, home, shared):
    shutil.copytree(shared / "samples/skills", home / ".cursor/skills")
    assert [item.traits for item in skills(setup).values()] == [Trait.CAN_BE_MANUAL] * 14
