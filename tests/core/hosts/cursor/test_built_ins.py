"""Built-in skills, which stay off only until Cursor's next sync."""

import pytest

from tare.core.history.history import History
from tare.core.hosts.cursor.host import HOST
from tare.core.model.intents import State
from tare.core.week import Week
from tare.core.workbench import Workbench
from tests.support import cursor
from tests.support.cli import tare
from tests.support.cursor import mdc, skill, weighed
from tests.support.files import lay_out, snapshot

OWN, RULE = "skill:builtin:own", "rule:project:a"


@pytest.fixture
def sync(home, project):
    def restore(description="Helps with Cursor."):
        lay_out(home / ".cursor/skills-cursor", {f"{name}/SKILL.md": skill(description) for name in ("own", "other")})

    lay_out(project, {".cursor/rules/a.mdc": mdc("alwaysApply: true")})
    restore()
    return restore


def test_the_switch_says_how_long_it_lasts_and_undoes_exactly(sync, setup, home):
    before = snapshot(home)
    result = cursor.run(setup, "off", OWN)
    assert result["after_tokens"] < result["before_tokens"] and "until Cursor's next sync" in result["cautions"][0]
    cursor.run(setup, "undo")
    assert snapshot(home) == before


@pytest.mark.parametrize("description", ["Helps with Cursor.", "A newer text."])
def test_status_says_when_they_are_back_and_mends_that(sync, setup, project, home, description):
    cursor.run(setup, "off", OWN)
    assert cursor.run(setup, "status")["notices"] == []
    sync(description)
    synced = snapshot(home)
    assert "brought back 1 built-in skill" in tare("status", "--host", "cursor", "--project", project).out
    assert cursor.run(setup, "status", "--mend")["applied"]
    assert not weighed(setup).by_id[OWN].enabled and cursor.run(setup, "status")["notices"] == []
    cursor.run(setup, "on", OWN)
    assert snapshot(home) == synced and cursor.run(setup, "status")["notices"] == []


def test_the_change_can_be_let_go_after_a_sync(sync, setup):
    cursor.run(setup, "off", OWN)
    sync("A newer text.")
    cursor.run(setup, "undo")
    assert cursor.run(setup, "status")["notices"] == []


@pytest.mark.parametrize("together", [True, False])
def test_the_saving_is_kept_apart_from_the_promised_one(sync, setup, together):
    before = weighed(setup)
    for ids in [(OWN, RULE)] if together else [(OWN,), (RULE,)]:
        cursor.run(setup, "off", *ids)
    status, passing = cursor.run(setup, "status"), before.by_id[OWN].tokens
    assert status["passing_tokens"] == passing
    assert status["promised_tokens"] == before.total_tokens - status["total_tokens"] - passing


def test_neither_the_week_nor_advice_counts_on_it(sync, setup, machine):
    bench = Workbench(HOST, setup)
    bench.refresh()
    bench.switch([OWN], State.OFF)
    assert bench.plan.tokens_saved > 0 == Week(bench, History.load(machine, "cursor")).of_plan(bench.plan).tokens
    assert OWN not in str(cursor.run(setup, "advise"))
