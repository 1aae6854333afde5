from PySide6.QtCore import Qt

from tests.support.gui import click, dialog, open_page, open_window, tick
from tests.support.setups import PDF, claude_setup


def test_the_change_in_view_is_reverted_after_the_list_is_sorted(qtbot, home, project):
    claude_setup(home, project)
    window = open_window(project, "claude-code", qtbot=qtbot)
    tick(window, PDF)
    click(window, "Review and apply")
    click(dialog(), "Apply")
    page = open_page(window, "changes")
    page.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
    click(page, "Revert…")
    click(dialog(), "Revert")
    assert window.workspace.session.baseline.by_id[PDF].enabled
