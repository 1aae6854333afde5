"""Moved text and its imports, judged by the real Claude Code's requests."""

import json

import pytest

from tare.core.advice import sections
from tare.core.advice.sections import Destination
from tare.core.model.machine import Setup
from tare.core.probe.messages import Reply
from tests.support import claude
from tests.support.files import lay_out
from tests.support.setups import opened

IMPORTED = {"CHECKLIST", "NESTED", "STRESSED"}
FILES = {
    "CLAUDE.md": "# Style\nTabs.\n# Release\nMOVED: follow @docs/check\\ list.md and **@docs/bold.md** closely.\n",
    "docs/check list.md": "CHECKLIST @more/nested.md",
    "docs/more/nested.md": "NESTED",
    "docs/bold.md": "STRESSED",
    "src/a.ts": "let a",
}


def sent_after_moving(machine, form, call):
    project = lay_out(machine.home / "my shop", FILES)
    bench = opened(Setup(machine, project))
    item = bench.baseline.by_id["rule:project:CLAUDE.md"]
    assert sections.sections_of(bench, item)[1].imported > 0
    move = sections.move(bench, item, [1], Destination(form, "release", "When releasing.", "src/**"))
    bench.add([move.amendment])
    bench.apply()
    replies = [Reply("", [call(project)])]
    bodies, _ = claude.converse(machine.home, project, replies, flags=["--allowedTools", "Skill"])
    return move, [{word for word in {"MOVED", *IMPORTED} if word in json.dumps(body["messages"])} for body in bodies]


@pytest.mark.real_host
def test_a_skill_brings_its_imports_when_it_loads(machine):
    move, sent = sent_after_moving(machine, "Skill", lambda _: ("Skill", {"skill": "release"}))
    assert sent == [set(), {"MOVED", *IMPORTED}] and not move.amendment.cautions


@pytest.mark.real_host
def test_a_path_scoped_rule_sends_its_imports_at_once_and_tare_says_so(machine):
    move, sent = sent_after_moving(machine, "Path-scoped rule", lambda at: ("Read", {"file_path": f"{at}/src/a.ts"}))
    assert sent == [IMPORTED, {"MOVED", *IMPORTED}]
    assert "still sends what this text imports with every request: docs/check list.md" in move.amendment.cautions[0]
