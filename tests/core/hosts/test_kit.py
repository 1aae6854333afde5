from dataclasses import replace

import pytest

from tare.core.formats.view import View
from tare.core.hosts.kit.findings import Findings
from tare.core.hosts.kit.items import new_item
from tare.core.hosts.kit.paths import find_program
from tare.core.hosts.kit.survey import Survey
from tare.core.hosts.registry import get_host
from tare.core.model.baseline import Problem
from tare.core.model.items import Kind, Scope, Trait
from tests.support.files import lay_out


@pytest.mark.parametrize(
    ("wins", "sent"), [(None, [False, True, True]), ("first", [False, True, False]), ("last", [False, False, True])]
)
def test_of_one_name_the_host_sends_all_or_the_first_or_last_that_is_on(setup, wins, sent):
    survey = Survey(View(), setup)
    ids = [survey.add(new_item(Kind.SKILL, Scope.USER, "pdf", on=on), wins=wins) for on in (False, True, True)]
    assert ids == ["skill:user:pdf", "skill:user:pdf#2", "skill:user:pdf#3"]
    assert list(map(survey.is_sent, ids)) == sent


def test_a_problem_follows_its_item_to_a_numbered_id(setup, home):
    survey = Survey(View(), setup)
    first, second = (new_item(Kind.SKILL, Scope.USER, "pdf", path=home / name) for name in "ab")
    survey.take(Findings([first, second], [Problem(item.path, "Bad.", item.id) for item in (first, second)]))
    assert [problem.item_id for problem in survey.problems] == list(survey.items) == [first.id, f"{first.id}#2"]


def test_a_relative_entry_of_the_path_supplies_no_program(machine, tmp_path):
    program = lay_out(tmp_path / "bin", {"codex": "", "codex.exe": ""})
    for path in program.iterdir():
        path.chmod(0o755)
    assert find_program(replace(machine, env={"PATH": "bin"}), "codex") is None
    assert find_program(replace(machine, env={"PATH": str(program)}), "codex").parent == program


def test_an_extension_with_commands_works_unseen(setup, home):
    files = {f"{name}/gemini-extension.json": {"name": name} for name in "ab"} | {"a/commands/go.toml": ""}
    lay_out(home / ".gemini/extensions", files)
    found = get_host("gemini").scan(View(), setup).by_id
    assert [found[f"plugin:user:{name}"].traits for name in "ab"] == [Trait.WORKS_UNSEEN, Trait.NONE]
