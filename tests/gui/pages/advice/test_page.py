import subprocess
import time
from dataclasses import replace
from datetime import timedelta

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QRadioButton, QScrollArea

from tare.core.model.edits import AddLine, Target
from tare.core.model.errors import TareError
from tare.core.model.intents import Amendment, State, Switch
from tare.core.preferences import update_preferences
from tare.gui.kit.diff import DiffView
from tare.gui.kit.jobs import JobBar
from tare.gui.profiles.button import ProfileButton
from tests.support.files import lay_out, snapshot
from tests.support.gui import choose_file, click, dialog, open_page, open_window, settle, texts, wait_until
from tests.support.habits import backdate, work_for_a_month
from tests.support.setups import PDF, claude_setup
from tests.support.transcripts import START, Session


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
        assert not page.detail.isVisible() and "safe suggestions" not in texts(page)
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


def tick_row(table, row):
    index = table.model().index(table.rows.index(row), 0)
    table.scrollTo(index)
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualRect(index).center())
    settle()


def test_ticks_are_priced_together_in_advice_in_the_review_and_in_the_confirmation(window):
    page, session = open_page(window, "advice"), window.workspace.session
    first, second, third = page.advice.safe[:3]
    assert page.total.saving.text() == "Save " + page.advice.safe_weekly.figures()[0]
    tick_row(page.table, first)
    tick_row(page.table, second)
    page.table.select(third)
    QTest.keyClick(page.table, Qt.Key.Key_Space)
    settle()
    assert page.total.saving.text() == "Save " + page.advice.together([first, second, third]).weekly.figures()[0]
    shown = [each.text() for each in window.findChildren(QAbstractButton) if each.isVisible()]
    assert shown.count("Review and apply") == 1 and "Untick" in shown

    click(window, "Review and apply")
    review, rows = dialog(), dialog().changes.rows
    for row in (rows[0], rows[1], rows[1]):
        tick_row(review.changes, row)
    promise = "Saves {}, or gives {}".format(*page.advice.together([second, third]).weekly.figures())
    assert review.saving.text() == promise and review.changes.rows == rows and promise.startswith("Saves $")
    click(review, "Apply")
    assert promise in texts(window.workspace.toast)
    assert [item(window, each.item_ids[0]).enabled for each in (first, second, third)] == [True, False, False]
    assert not session.plan.intents


def test_a_suggestion_that_is_partly_pending_says_so_and_a_pin_unticks_it(qtbot):
    window = open_window(qtbot=qtbot, demo=True)
    page = open_page(window, "advice")
    several = next(found for found in page.table.rows if len(found.intents) > 1)
    window.workspace.session.add(several.intents[:1])
    settle()
    page.table.select(several)
    assert page.table.currentIndex().data(Qt.ItemDataRole.CheckStateRole) == Qt.CheckState.PartiallyChecked
    click(page.detail, "Never suggest")
    assert not window.workspace.has_pending


def test_the_share_of_the_plan_can_lead(qtbot, window, machine, project):
    update_preferences(machine, lead="plan")
    page = open_page(open_window(project, "claude-code", qtbot=qtbot), "advice")
    assert page.total.saving.text().endswith("more work from the same plan")
    header = page.table.header()
    assert header.model().headerData(header.logicalIndex(2), Qt.Orientation.Horizontal) == "More work"


def test_tab_goes_through_the_review_from_top_to_bottom(window, project):
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    subprocess.run(["git", "add", "CLAUDE.md"], cwd=project, check=True)
    edit = Amendment("Add a line", (AddLine(Target(project / "CLAUDE.md"), "More."),))
    window.workspace.session.add([Switch(PDF, State.OFF), edit], review=True)
    settle()
    review = dialog()
    click(review.tracked)
    review.here.setFocus()
    stops = []
    while review.focusWidget() is not review.apply:
        assert review.focusNextChild() and len(stops) < 20
        stops.append(review.focusWidget())
    diffs = sorted(review.findChildren(DiffView), key=lambda view: view.mapTo(review, QPoint()).y())
    wanted = [review.changes, *diffs, review.tracked, review.dismiss, review.apply]
    assert [stop for stop in stops if not isinstance(stop, QScrollArea | QRadioButton)] == wanted
    click(review, "Not yet")
    click(window, "Discard")


def test_another_page_can_open_it_on_a_suggestion(window):
    session = window.workspace.session
    session.show_page("advice", f"item:{PDF}")
    settle()
    page = window.workspace.pages["advice"]
    assert PDF in page.table.current.item_ids
    session.show_page("advice", "topic:hook,unused")
    assert page.table.current == next(found for found in page.table.rows if found.topic == "unused")
    session.show_page("advice", "topic:hook")
    assert "no fix for that" in texts(window.workspace.toast)
    session.show_page("advice", "safe")
    settle()
    assert session.plan.after.total_tokens == page.advice.safe_plan.after.total_tokens
    assert page.table.current == page.advice.safe[0]
    click(window, "Discard")


def test_a_habit_counts_in_the_total_and_a_trial_opens_an_experiment(qtbot, home, project):
    for day in range(7):
        chat = Session(home, project, START + timedelta(day)).prompt()
        chat.call(write=20_000).call(read=20_000, write=130_000, output=60_000).wait(hours=2).prompt()
        chat.call(write=211_000).call(read=211_000, write=1_000).save()
    window = open_window(project, "claude-code", qtbot=qtbot)
    page = open_page(window, "advice")
    found = {each.id: each for each in page.table.rows}
    habit = found["fresh-start"]
    tick_row(page.table, habit)
    assert habit.examples[0].text in texts(page.detail) and not window.workspace.has_pending
    assert page.total.saving.text() == "Save " + habit.weekly.figures()[0]

    page.table.select(found["effort"])
    click(page.detail, "Compare it on real tasks…")
    assert window.workspace.pages["experiments"].isVisible()


def test_a_large_file_opens_in_the_editor_and_the_review_names_what_grows(qtbot):
    window = open_window(qtbot=qtbot, demo=True)
    page, session = open_page(window, "advice"), window.workspace.session
    session.show_page("advice", "topic:large_file")
    click(page.detail, "Edit the file…")
    assert dialog().page.typed.startswith("# Shop")
    click(dialog(), "Cancel")

    click(page, "Apply the safe ones")
    assert "grows by" not in texts(dialog())
    tick_row(dialog().changes, ("tool:builtin:Workflow", None, State.OFF))
    assert "With this choice, Workflow grows by" in texts(dialog())
    click(dialog(), "Not yet")
    click(window, "Discard")
