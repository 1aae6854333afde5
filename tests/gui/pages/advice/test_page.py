import time
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from tare.core.model.errors import TareError
from tare.gui.kit.jobs import JobBar
from tare.gui.profiles.button import ProfileButton
from tests.support.files import lay_out, snapshot
from tests.support.gui import choose_file, click, dialog, open_page, open_window, settle, texts, wait_until
from tests.support.habits import backdate, work_for_a_month
from tests.support.setups import PDF, claude_setup


@pytest.fixture
def window(qtbot, home, project):
    claude_setup(home, project)
    lay_out(project, {"CLAUDE.md": "# Style\nTabs.\n# Release\n" + "Tag it, then wait for the build.\n" * 40})
    backdate(home)
    work_for_a_month(home, project, [("Skill", {"skill": "slides"})])
    return open_window(project, "claude-code", qtbot=qtbot)


def apply_review():
    click(dialog(), "Apply")
    if dialog():
        dialog().reject()
    settle()


def item(window, item_id):
    return window.workspace.session.baseline.by_id[item_id]


def choose(window, title):
    (action,) = (each for each in window.findChild(ProfileButton).menu.actions() if title in each.text())
    action.trigger()
    settle()


def test_the_safe_ones_spare_a_pin_and_a_profile_brings_everything_back(window, home):
    choose(window, "Save these")
    dialog().focusWidget().setText("full")
    click(dialog(), "Save")
    before, page = snapshot(home), open_page(window, "advice")
    page.table.select(next(found for found in page.table.rows if PDF in found.item_ids))
    assert "Never used in 30 prompts" in texts(page.detail)
    click(page.detail, "Never suggest")
    promised = page.advice.safe_plan.after.total_tokens

    click(page, "Apply the safe ones")
    apply_review()
    assert window.workspace.session.baseline.total_tokens == promised
    assert item(window, PDF).enabled and item(window, "skill:user:slides").enabled
    assert not item(window, "tool:builtin:Workflow").enabled

    choose(window, "drifted from full")
    click(dialog(), "Review")
    apply_review()
    assert snapshot(home) == before
    assert window.findChild(ProfileButton).button.text().strip() == "full"


def test_a_budget_is_met_and_restoring_takes_it_back(window, home):
    before = snapshot(home)
    click(open_page(window, "advice"), "Fit a budget…")
    dialog().budget.setValue(100)
    settle()
    assert "cannot be reached" in texts(dialog())
    dialog().budget.setValue(17_000)
    settle()
    click(dialog(), "Review")
    apply_review()
    assert window.workspace.session.baseline.total_tokens <= 17_000

    choose(window, "Restore everything")
    apply_review()
    assert snapshot(home) == before


def test_a_section_becomes_a_skill(window, project):
    click(open_page(window, "advice"), "Move text…")
    dialog().headings.topLevelItem(1).setCheckState(0, Qt.CheckState.Checked)
    settle()
    assert "Saves" in texts(dialog())
    click(dialog(), "Review")
    apply_review()
    assert (project / "CLAUDE.md").read_text() == "# Style\nTabs.\n"
    assert item(window, "skill:project:release").on_demand_tokens > 200


def test_a_profile_is_imported_without_being_applied(window, tmp_path):
    lay_out(tmp_path, {"team.toml": f'format = 1\nname = "<b>team</b> & co"\nhost = "claude-code"\noff = ["{PDF}"]\n'})
    choose(window, "Import")
    choose_file(tmp_path / "team.toml")
    choose(window, "<b>team</b> && co")
    assert "<b>team</b> & co" in texts(dialog()) and [row.item_id for row in dialog().table.rows] == [PDF]
    dialog().reject()
    assert item(window, PDF).enabled


ADVISE = "tare.gui.pages.advice.page.advise"


def until_cancelled(bench, history, workload, progress):
    while True:
        progress.check()
        time.sleep(0.01)


def test_another_project_shows_nothing_of_the_last_ones_advice_and_a_cancel_can_be_retried(
    window, tmp_path, monkeypatch
):
    page, session = open_page(window, "advice"), window.workspace.session
    assert page.detail.isVisible()
    (tmp_path / "other").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(ADVISE, until_cancelled)
        session.open(session.host, replace(session.setup, project=tmp_path / "other"))
        wait_until(page.findChild(JobBar).isVisible)
        assert not page.detail.isVisible() and "safe ones" not in texts(page)
        click(page, "Cancel")
    assert "You stopped it" in texts(page)
    click(page, "Try again")
    assert page.advice.safe_plan.before.total_tokens == session.baseline.total_tokens


def test_a_setup_with_no_history_is_not_called_lean(qtbot, home, project):
    (home / ".claude").mkdir(exist_ok=True)
    page = open_page(open_window(project, "claude-code", qtbot=qtbot), "advice")
    assert "Only history can tell what is unused." in texts(page)


def test_advice_that_fails_says_why(window, monkeypatch):
    def fail(*_):
        raise TareError("The journal cannot be read.")

    monkeypatch.setattr(ADVISE, fail)
    page = open_page(window, "advice")
    assert "The journal cannot be read." in texts(page) and "Working out" not in texts(page)


def test_a_saving_in_other_projects_is_not_called_nothing(window, home, project):
    (other := home / "code" / "blog").mkdir()
    work_for_a_month(home, other)
    window.workspace.look_again()
    settle()
    page = open_page(window, "advice")
    here = [each for found in page.advice.safe for each in found.intents if getattr(each, "project", None) is None]
    window.workspace.session.add(here, review=True)
    settle()
    apply_review()
    wait_until(lambda: page.advice)
    assert page.advice.safe_plan.tokens_saved == 0 < page.advice.safe_weekly_elsewhere
    assert any("tokens a week in other projects" in text for text in texts(page).splitlines())
