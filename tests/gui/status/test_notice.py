from tare.core.model.intents import State
from tests.support import cursor
from tests.support.files import lay_out
from tests.support.gui import click, open_window, texts, tick

FILES = {".cursor/skills-cursor/own/SKILL.md": cursor.skill()}


def test_one_click_switches_restored_skills_off_and_leaves_the_pending_plan(qtbot, setup, home, project):
    lay_out(home, FILES)
    lay_out(project, {"AGENTS.md": "Be brief."})
    cursor.run(setup, "off", "skill:builtin:own")
    lay_out(home, FILES)
    window = open_window(project, "cursor", qtbot=qtbot)
    session = window.workspace.session
    assert "brought back 1 built-in skill" in texts(window)
    tick(window, "rule:project:AGENTS.md")
    click(window, "Switch off again")
    assert session.baseline.by_id["skill:builtin:own"].state is State.MANUAL
    assert "brought back" not in texts(window) and "tokens off for now" in texts(window)
    assert (project / "AGENTS.md").exists() and len(session.plan.intents) == 1
