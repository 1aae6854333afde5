import os
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from tare.core.model.items import Layer
from tare.core.preferences import load_preferences
from tare.gui.kit import jobs
from tare.gui.pages.baseline.model import Field
from tests.support import setups, transcripts
from tests.support.files import lay_out
from tests.support.gui import choose_menu, click, dialog, open_window, pick, settle, texts, tick, wait_until
from tests.support.setups import NOTES, PDF, skill

SLIDES, SKILLS = "skill:user:slides", "/user/SKILLS"


@pytest.fixture
def opened(qtbot, home, project):
    setups.claude_setup(home, project)

    def open_now():
        window = open_window(project, qtbot=qtbot)
        return window, window.workspace.pages["baseline"], window.workspace.session

    return open_now


def cell(page, key, field=Field.NAME, role=Qt.ItemDataRole.DisplayRole):
    return page.tree.rows.data(page.tree.rows.index_of(key, field), role)


def check(page, key):
    return cell(page, key, role=Qt.ItemDataRole.CheckStateRole)


def test_the_model_keeps_qts_rules_through_ticks_sorting_and_search(opened, qtmodeltester):
    window, page, _ = opened()
    qtmodeltester.check(page.tree.rows)
    tick(window, PDF)
    page.tree.sortByColumn(Field.NAME, Qt.SortOrder.DescendingOrder)
    assert page.tree.rows.shown[SKILLS] == [SLIDES, PDF]
    page.search.setText("PDF user")
    assert page.tree.rows.shown[""] == ["/user", SKILLS]
    assert page.tree.rows.shown[SKILLS] == [PDF]
    page.search.setText("no such thing")
    assert "Nothing matches" in texts(page)
    qtmodeltester.check(page.tree.rows)


def test_a_tick_changes_rows_in_place_and_a_second_takes_it_back(opened, qtbot):
    window, page, session = opened()
    with qtbot.assertNotEmitted(page.tree.rows.modelReset):
        tick(window, PDF)
    assert (check(page, PDF), check(page, SKILLS)) == (Qt.CheckState.Unchecked, Qt.CheckState.PartiallyChecked)
    assert cell(page, PDF, Field.CHANGE) == f"−{session.baseline.by_id[PDF].tokens}"
    assert f"saves {session.plan.tokens_saved} tokens" in texts(page.detail)
    QTest.keyClick(page.tree, Qt.Key.Key_Space)
    settle()
    assert session.plan.intents == ()


def test_pointing_at_a_row_plans_its_tick_and_leaves_it_unmade(opened, qtbot):
    window, page, session = opened()
    unchanged = session.plan
    page.tree.scrollTo(page.tree.rows.index_of(PDF))
    with qtbot.waitSignal(page.tree.pointed):
        QTest.mouseMove(page.tree.viewport(), page.tree.box_of(PDF))
    settle()
    assert session.plan is unchanged
    with mock.patch("tare.core.workbench.weigh") as weigh:
        tick(window, PDF)
    weigh.assert_not_called()
    assert [intent.item_id for intent in session.plan.intents] == [PDF]


def test_a_tick_planned_ahead_is_not_used_once_a_file_has_changed(opened, home):
    window, page, session = opened()
    page.tree.pointed.emit(PDF)
    settle()
    lay_out(home, {".claude/skills/pdf/SKILL.md": skill("pdf", "Much longer now. " * 20)})
    session.refresh()
    settle()
    tick(window, PDF)
    assert session.baseline.by_id[PDF].tokens > 80
    assert cell(page, PDF, Field.CHANGE) == f"−{session.baseline.by_id[PDF].tokens}"


def test_a_screen_reader_hears_that_a_row_is_ticked(opened):
    _, page, _ = opened()
    page.tree.scrollTo(page.tree.rows.index_of(PDF))
    tree = QAccessible.queryAccessibleInterface(page.tree)
    cells = [tree.child(number) for number in range(tree.childCount())]
    (state,) = [each.state() for each in cells if each.text(QAccessible.Text.Name) == cell(page, PDF)]
    assert (state.checkable, state.checked) == (True, True)


def test_a_group_switches_what_the_search_shows_and_spares_essential_tools(opened):
    window, page, session = opened()
    page.search.setText("slides")
    tick(window, SKILLS)
    assert [intent.item_id for intent in session.plan.intents] == [SLIDES]
    click(window, "Discard")
    page.search.clear()
    tick(window, "/host/TOOLS")
    after = session.plan.after.by_id
    assert (after["tool:builtin:Read"].enabled, after["tool:builtin:WebFetch"].enabled) == (True, False)
    tick(window, "/host/TOOLS")
    assert session.plan.intents == ()


def test_unknown_is_not_zero_and_a_locked_row_says_why(opened):
    window, page, session = opened()
    assert cell(page, NOTES, Field.TOKENS) == cell(page, "/user/MCP", Field.TOKENS) == "unknown"
    assert cell(page, "/user", Field.TOKENS).endswith("+")
    assert "1 MCP server not weighed" in texts(page.notes)
    locked = next(item for item in session.baseline.items if item.lock and item.id not in session.baseline.children)
    tick(window, locked.id)
    assert check(page, locked.id) is None
    assert session.plan.intents == ()
    assert locked.lock[:20] in texts(page.detail)


def test_a_baseline_of_which_nothing_is_known_is_not_zero(qtbot, project):
    page = open_window(project, "claude-desktop", qtbot=qtbot).workspace.pages["baseline"]
    assert page.headline.before.text() == page.projection.week.text() == "unknown"
    assert "0 from" not in page.headline.parts.text()


def test_a_changed_file_keeps_ticks_selection_and_open_rows(opened, home):
    window, page, session = opened()
    tick(window, PDF)
    lay_out(home, {".claude/skills/new/SKILL.md": skill("new", "A much longer description. " * 9)})
    wait_until(lambda: page.tree.rows.index_of("skill:user:new").isValid())
    assert page.tree.rows.shown[SKILLS][0] == "skill:user:new"
    assert check(page, PDF) == Qt.CheckState.Unchecked
    assert page.tree.rows.row_at(page.tree.currentIndex()).key == PDF
    assert page.tree.isExpanded(page.tree.rows.index_of(SKILLS))
    assert len(session.plan.intents) == 1


def test_an_idle_window_does_not_scan_again(opened, qtbot):
    _, _, session = opened()
    with qtbot.assertNotEmitted(session.scanned, wait=900):
        assert not jobs.busy()


def test_markup_stays_text_and_secrets_are_masked(opened, home):
    name, key = "<img src=x><b>bold&", "sk-ant-api03-abcdefghijklmnop1234"
    lay_out(home, {".claude/agents/odd.md": skill(f'"{name}"', f"<h1>Use</h1> {key}")})
    window, page, session = opened()
    (item,) = [item for item in session.baseline.items if item.name == name]
    tick(window, item.id)
    assert cell(page, item.id) == page.detail.name.text() == name
    assert name in QTextDocumentFragment.fromHtml(cell(page, item.id, role=Qt.ItemDataRole.ToolTipRole)).toPlainText()
    assert "<h1>Use</h1>" in page.detail.text.toPlainText()
    assert key not in page.detail.text.toPlainText()
    click(window, "Review and apply")
    assert name in texts(dialog())
    assert {label.textFormat() for label in window.findChildren(QLabel) if label.text()} == {Qt.TextFormat.PlainText}


def test_a_click_on_a_bar_selects_its_layer(opened):
    _, page, session = opened()
    bars, tokens = page.headline.bars, session.baseline.tokens_by_layer
    middle = (tokens[Layer.SYSTEM] + tokens[Layer.TOOLS] / 2) / session.baseline.total_tokens
    QTest.mouseClick(bars.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(int(bars.width() * middle), 12))
    assert page.tree.key == "/host/TOOLS"


def test_by_name_only_and_pin(opened, machine):
    _, page, session = opened()
    page.reveal(PDF)
    settle()
    click(page.detail, "By name only")
    assert session.plan.after.by_id[PDF].state == "manual"
    click(page.detail, "Pin")
    assert load_preferences(machine).pinned == {"claude-code": (PDF,)}


def test_the_details_act_on_the_item_that_they_show(opened, machine):
    _, page, _ = opened()
    page.reveal(PDF)
    settle()
    page.reveal(SLIDES)
    click(page.detail, "Pin")
    assert load_preferences(machine).pinned == {"claude-code": (PDF,)}


def test_the_projection_follows_what_is_typed_and_keeps_it(opened, machine):
    window, page, session = opened()
    tick(window, "tool:builtin:Workflow")
    page.projection.prompts.setValue(343)
    page.projection.turns.setValue(5)
    settle()
    assert page.projection.week.toolTip() == f"{session.plan.tokens_saved * 343 * 5:,} tokens"
    assert load_preferences(machine).workload.prompts == 343
    click(page.projection, "Reset")
    assert load_preferences(machine).workload is None


def test_an_unknown_model_has_no_price_until_one_is_typed(opened):
    window, page, session = opened()
    pick(window.workspace.pickers.model, "Another model…")
    QTest.keyClicks(dialog().focusWidget() or dialog(), "claude-unheard-of")
    click(dialog(), "Weigh")
    assert "no price" in texts(page.projection)
    click(page.projection, "Price…")
    dialog().rates["input"].setValue(2)
    click(dialog(), "Save")
    assert f"${session.baseline.total_tokens * 200 * 5 * 2 / 1e6:.2f} without" in page.projection.money.text()


def test_history_feeds_the_workload_and_the_rows(opened, home, project):
    start = datetime.now(UTC) - timedelta(days=21)
    transcripts.weeks_of_work(home, project, start=start, tools=[("Skill", {"skill": "pdf"})])
    os.utime(home / ".claude/skills/slides/SKILL.md", (0, (start - timedelta(days=9)).timestamp()))
    _, page, _ = opened()
    assert (page.projection.prompts.value(), page.projection.turns.value()) == (14, 1.5)
    assert "42 prompts" in page.projection.source.text()
    assert cell(page, PDF, Field.USES) == "21"
    assert cell(page, SLIDES, Field.LAST_USED) == "never"
    assert cell(page, "rule:project:CLAUDE.md", Field.LAST_USED) == "can't tell"


def test_a_typed_total_anchors_the_headline(opened):
    window, page, _ = opened()
    choose_menu(window, "Type in a total…")
    dialog().total.setValue(1)
    click(dialog(), "Save")
    assert "Check the total" in texts(dialog())
    dialog().total.setValue(31_000)
    click(dialog(), "Save")
    assert page.headline.before.text() == "31,000"


def test_notes_name_problems(opened, project):
    lay_out(project, {".mcp.json": '{"mcpServers":{"a":'})
    assert ".mcp.json" in texts(opened()[1].notes)


def test_the_first_screen_says_what_has_grown(opened, home):
    opened()[0].close()
    lay_out(home, {".claude/skills/fresh/SKILL.md": skill("fresh")})
    _, page, session = opened()
    assert "fresh" in texts(page.status)
    assert str(session.baseline.by_id["skill:user:fresh"].tokens) in texts(page.status)
