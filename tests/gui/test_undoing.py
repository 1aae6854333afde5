"""The window says no more of an undo or a restore than is true."""

import shutil

from tests.gui.test_flow import apply
from tests.support.cli import tare
from tests.support.files import lay_out, snapshot
from tests.support.gui import choose_menu, click, dialog, open_window, texts, tick
from tests.support.setups import PDF, claude_setup


def test_an_item_that_stays_off_is_not_called_undone(qtbot, home, project):
    claude_setup(home, project)
    window = open_window(project, qtbot=qtbot)
    tick(window, PDF)
    apply(window)
    lay_out(home, {".claude/settings.json": {"skillOverrides": {"pdf": "off"}}})
    click(window.workspace.toast, "Undo")
    said = texts(window.workspace.toast)
    assert "pdf is still off" in said and "Undone" not in said
    assert window.workspace.session.plan is window.workspace.session.bench.plan


def test_a_moved_project_is_followed(qtbot, home, project):
    claude_setup(home, project)
    before = snapshot(project)
    tare("off", PDF, "--project", project)
    moved = project.rename(project.with_name("store"))
    window = open_window(moved, qtbot=qtbot)
    assert "has moved" in texts(window.workspace.toast)
    choose_menu(window, "Undo the last change…")
    click(dialog(), "Undo")
    assert snapshot(moved) == before


def test_restoring_lets_go_of_a_deleted_project(qtbot, home, project):
    claude_setup(home, project)
    blog = shutil.copytree(project, project.with_name("blog"))
    tare("off", PDF, "--project", blog)
    shutil.rmtree(blog)
    window = open_window(project, qtbot=qtbot)
    choose_menu(window, "Restore everything…")
    review = dialog()
    assert "no longer there" in texts(review)
    click(review, "Apply")
    assert "lets go" in texts(window.workspace.toast)
    assert not window.workspace.session.bench.restoring() and not blog.exists()
