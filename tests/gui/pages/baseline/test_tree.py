import os
from datetime import UTC, datetime, timedelta

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent, QFontMetrics
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from tare.gui.kit import theme
from tare.gui.pages.baseline.menu import REQUEST
from tare.gui.pages.baseline.model import Field
from tests.support import setups, transcripts
from tests.support.files import lay_out
from tests.support.gui import click, dialog, open_window, settle, texts, tick
from tests.support.setups import PDF, skill

SLIDES, MAPS, SKILLS = "skill:user:slides", "skill:user:maps", "/user/SKILLS"
_Modifier = Qt.KeyboardModifier


@pytest.fixture
def opened(qtbot, home, project):
    setups.claude_setup(home, project)
    lay_out(home, {".claude/skills/maps/SKILL.md": skill("maps", "Draws maps. " * 20)})

    def open_now():
        window = open_window(project, qtbot=qtbot)
        page = window.workspace.pages["baseline"]
        page.tree.expand(page.tree.rows.index_of(SKILLS))
        return window, page, window.workspace.session

    return open_now


def middle(tree, key):
    tree.scrollTo(tree.rows.index_of(key))
    return tree.visualRect(tree.rows.index_of(key)).center()


def press(tree, key, modifier=_Modifier.NoModifier):
    QTest.mouseClick(tree.viewport(), Qt.MouseButton.LeftButton, modifier, middle(tree, key))
    settle()


def menu_of(tree, key):
    at = middle(tree, key)
    QApplication.sendEvent(tree.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, tree.mapToGlobal(at)))
    menu = QApplication.activePopupWidget()
    menu.hide()
    return {action.text(): action for action in menu.actions() if action.text()}


def pending(session):
    return {intent.item_id for intent in session.plan.intents}


def tokens(page, key):
    return page.tree.rows.index_of(key, Field.TOKENS).data()


def test_never_used_shows_and_switches_only_what_history_proves_unused(opened, home, project):
    start = datetime.now(UTC) - timedelta(days=21)
    transcripts.weeks_of_work(home, project, start=start, tools=[("Skill", {"skill": "pdf"})])
    os.utime(home / ".claude/skills/slides/SKILL.md", (0, (start - timedelta(days=9)).timestamp()))
    window, page, session = opened()
    click(page.never_used)
    assert page.tree.rows.shown[SKILLS] == [SLIDES]
    tick(window, SKILLS)
    assert pending(session) == {SLIDES}


def test_never_used_without_history_says_why_it_is_empty(opened):
    _, page, _ = opened()
    click(page.never_used)
    assert "Nothing is known to be unused" in texts(page)


def test_filtered_groups_show_filtered_totals_and_enter_lands_on_the_first_match(opened):
    window, page, _ = opened()
    whole = tokens(page, SKILLS)
    page.search.setText("slides")
    assert tokens(page, "/user") == tokens(page, SKILLS) == tokens(page, SLIDES) != whole
    assert page.tree.rows.members(SKILLS) == "1 of 3"
    QTest.keyClick(page.search, Qt.Key.Key_Return)
    assert page.tree.keys == {SLIDES}
    tick(window, SLIDES)
    assert page.tree.rows.row(SKILLS).after == 0
    page.search.clear()
    assert tokens(page, SKILLS) == whole


def test_a_shift_range_is_ticked_together_and_outlasts_a_sort(opened):
    window, page, session = opened()
    first, second, third = page.tree.rows.shown[SKILLS]
    press(page.tree, SKILLS)
    press(page.tree, second, _Modifier.ShiftModifier)
    assert page.tree.keys == {SKILLS, first, second}
    assert "2 items" in page.detail.name.text()
    page.tree.sortByColumn(Field.TOKENS, Qt.SortOrder.AscendingOrder)
    tick(window, first)
    assert pending(session) == {first, second}
    tick(window, third)
    assert (pending(session), page.tree.keys) == ({first, second, third}, {third})


def test_the_menu_acts_on_the_selection_or_on_the_row_under_the_pointer(opened):
    _, page, session = opened()
    press(page.tree, PDF)
    press(page.tree, MAPS, _Modifier.ControlModifier)
    menu_of(page.tree, PDF)["Switch off (2)"].trigger()
    settle()
    assert pending(session) == {PDF, MAPS}
    menu_of(page.tree, SLIDES)["Pin"].trigger()
    settle()
    assert session.pinned == {SLIDES}


def test_ctrl_z_takes_back_ticks_and_a_discard_before_it_offers_to_undo_a_change(opened, qtbot):
    window, _, session = opened()
    with qtbot.waitActive(window):
        window.activateWindow()

    def undo():
        QTest.keyClick(window, Qt.Key.Key_Z, _Modifier.ControlModifier)
        settle()
        return pending(session)

    tick(window, PDF)
    tick(window, SLIDES)
    click(window, "Discard")
    assert [undo(), undo(), undo()] == [{PDF, SLIDES}, {PDF}, set()]
    tick(window, PDF)
    session.change(lambda bench: bench.apply())
    settle()
    assert undo() == set()
    assert "Undo the last change?" in texts(dialog())


def test_unknown_fits_its_column(opened):
    _, page, _ = opened()
    assert page.tree.columnWidth(Field.TOKENS) > QFontMetrics(theme.font(weight=600)).horizontalAdvance("unknown") + 9


def test_a_long_text_has_no_scroll_bar_inside_the_details_own(opened, project):
    lay_out(project, {"CLAUDE.md": "".join(f"Rule {number}.\n" for number in range(200))})
    _, page, _ = opened()
    page.reveal("rule:project:CLAUDE.md")
    settle()
    bar = page.detail.text.verticalScrollBar()
    assert bar.maximum() and not bar.isVisible()
    click(page.detail, "Show all")
    assert bar.maximum() == 0


def test_one_click_makes_a_cursor_rule_agent_requested(qtbot, project):
    rule = "---\nalwaysApply: true\n---\n# Testing\n" + "Write a test for every change. " * 40
    lay_out(project, {".cursor/rules/testing.mdc": rule})
    window = open_window(project, "cursor", qtbot=qtbot)
    page, session = window.workspace.pages["baseline"], window.workspace.session
    (item,) = [item for item in session.baseline.items if item.name == "testing"]
    assert REQUEST in menu_of(page.tree, item.id)
    settle()
    click(page.detail, REQUEST)
    assert session.plan.after.by_id[item.id].tokens < item.tokens / 2
    assert REQUEST not in menu_of(page.tree, item.id)


def test_the_menu_opens_the_editor(opened, project):
    _, page, _ = opened()
    menu_of(page.tree, "rule:project:CLAUDE.md")["Edit text…"].trigger()
    settle()
    assert (project / "CLAUDE.md").read_text() in [each.toPlainText() for each in dialog().findChildren(QPlainTextEdit)]
