import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest

from tare.gui.pages.advice.editor import EditorDialog, open_editor
from tests.support.files import lay_out
from tests.support.gui import click, dialog, open_window, settle, texts, wait_until

LINE = "Tag it, then wait for the build.\r\n"
STORED = "\ufeff# Style 🎨\r\nTabs,\u00a0always. 🙂 See `src/gone.py`.\r\n# Release\r\n" + LINE * 40


@pytest.fixture
def source(home, project):
    (home / ".claude").mkdir(exist_ok=True)
    return lay_out(project, {"CLAUDE.md": STORED}) / "CLAUDE.md"


@pytest.fixture
def window(qtbot, project, source):
    return open_window(project, "claude-code", qtbot=qtbot)


@pytest.fixture
def editor(window):
    open_editor(window.workspace, window.workspace.session, "rule:project:CLAUDE.md")
    settle()
    opened = dialog()
    yield opened
    if dialog():
        opened.done(0)


def type_in(editor, text):
    before = editor.reading
    editor.page.moveCursor(QTextCursor.MoveOperation.End)
    QTest.keyClicks(editor.page, text)
    QTest.keyClick(editor.page, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    wait_until(lambda: editor.reading is not before)
    settle()


def test_typing_is_weighed_reviewed_saved_and_undone(window, editor, source):
    assert [heading.text for heading in editor.headings.rows] == ["Style 🎨", "Release"]
    click(editor, "1 dead path")
    assert editor.page.textCursor().selectedText() == "src/gone.py" and "There is no src/gone.py." in texts(editor)
    assert not editor.save.isEnabled()

    type_in(editor, "# Tests")
    assert editor.headings.rows[-1].text == "Tests" and editor.change.text().startswith("+")
    assert editor.page.blockCount() == editor.page.typed.count("\n") + 1
    click(editor, "Review and save")
    click(dialog(), "Not yet")
    assert dialog() is editor and not window.workspace.has_pending

    click(editor, "Review and save")
    click(dialog(), "Apply")
    assert dialog() is None and source.read_bytes().decode() == STORED + "# Tests\r\n"
    click(window.workspace.toast, "Undo")
    assert source.read_bytes().decode() == STORED


@pytest.mark.parametrize("under_review", [False, True])
def test_a_change_on_disk_is_refused_and_what_was_typed_stays(editor, source, under_review):
    type_in(editor, "Mine.")
    if under_review:
        click(editor, "Review and save")
    source.write_text("Theirs.\n")
    if under_review:
        click(dialog(), "Apply")
        dialog().reject()
        settle()
    else:
        click(editor, "Review and save")
    assert dialog() is editor and "has changed since you opened it" in texts(editor)
    assert source.read_text() == "Theirs.\n" and not editor.save.isEnabled()

    click(editor, "Load theirs")
    assert editor.page.typed == "Theirs.\n"
    editor.page.undo()
    wait_until(editor.save.isEnabled)
    click(editor, "Review and save")
    click(dialog(), "Apply")
    assert source.read_text().endswith("build.\nMine.\n")


def test_closing_asks_first(editor):
    type_in(editor, "Mine.")
    QTest.keyClick(editor, Qt.Key.Key_Escape)
    click(dialog(), "Cancel")
    assert isinstance(dialog(), EditorDialog)
    click(editor, "Cancel")
    click(dialog(), "Discard")
    assert dialog() is None


def test_text_is_moved_with_what_was_typed(editor, project, source):
    type_in(editor, "Then tell support.")
    click(editor, "Move text…")
    dialog().headings.topLevelItem(1).setCheckState(0, Qt.CheckState.Checked)
    settle()
    click(dialog(), "Review")
    click(dialog(), "Apply")
    assert dialog() is None and source.read_bytes().decode() == STORED.partition("# Release")[0]
    assert (project / ".claude/skills/release/SKILL.md").read_text().endswith("Then tell support.\n")
