import os
import subprocess
import sys

import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QHeaderView, QLineEdit

from tare.core.model.machine import Mode
from tare.core.preferences import load_preferences, preferences_path
from tare.gui import entry, launch, requirements
from tare.gui.kit import dialogs, theme
from tare.gui.kit.chart import ChartView
from tare.gui.pages import PAGES
from tests.support import setups
from tests.support.files import lay_out, snapshot
from tests.support.gui import choose_menu, click, dialog, open_page, open_window, settle, texts, tick


def run_tare(*arguments, code="import sys; from tare.gui.entry import main; sys.exit(main())", **env):
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("QT_", "DISPLAY"))}
    return subprocess.run([sys.executable, "-c", code, *arguments], env=kept | env, capture_output=True, text=True)


def test_commands_never_import_qt():
    code = "import sys; from tare.gui.entry import main; assert main() == 0; assert 'PySide6' not in sys.modules"
    run = run_tare("scan", code=code)
    assert run.returncode == 0, run.stderr


def test_arguments_that_open_the_window(monkeypatch, project, home):
    asked = []
    monkeypatch.setattr(launch, "launch", lambda request: asked.append(request) or 0)
    for words in ([], [str(project), "--host", "cursor"], ["--mode", "headless", "--home", str(home)], ["demo"]):
        assert entry.main(words) == 0
    assert asked[0] == launch.Request()
    assert (asked[1].project, asked[1].host) == (project, "cursor")
    assert (asked[2].mode, asked[2].home) == (Mode.HEADLESS, home)
    assert asked[3].demo
    assert entry.main(["sacn"]) == entry.main(["./missing"]) == 2
    assert len(asked) == 4


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_is_a_message_and_not_an_abort():
    run = run_tare()
    assert run.returncode == 1
    assert "DISPLAY is not set" in run.stderr


@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libEGL.so.1", "libegl1"),
        ("libxcb-cursor.so.0", "libxcb-cursor0"),
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libdbus-1.so.3", "libdbus-1-3"),
        ("libglib-2.0.so.0", "libglib2.0-0"),
    ],
)
def test_a_missing_library_is_named_with_its_package(library, package, monkeypatch, tmp_path):
    error = f"{library}: cannot open shared object file: No such file or directory"
    assert f"apt install {package}\n" in requirements.explain_import(ImportError(error))

    def refuse(path):
        raise OSError(error)

    monkeypatch.setattr("ctypes.CDLL", refuse)
    monkeypatch.setenv("DISPLAY", ":unused")
    monkeypatch.delenv("QT_QPA_PLATFORM", raising=False)
    plugins = lay_out(tmp_path, {"platforms/libqxcb.so": ""})
    assert f"apt install {package}\n" in requirements.explain_platform(plugins, "")


def test_all_missing_libraries_are_named_in_one_command(monkeypatch):
    listed = b"""libQt6Widgets.so.6:
    libEGL.so.1 => not found
    libc.so.6 => /lib/libc.so.6 (0x7f)
    libglib-2.0.so.0 => not found
libqxcb.so:
    libEGL.so.1 => not found
    libgthread-2.0.so.0 => not found
    libxcb-cursor.so.0 => not found"""
    monkeypatch.setattr(subprocess, "run", lambda command, **_: subprocess.CompletedProcess(command, 0, listed))
    said = requirements.explain_import(ImportError("libEGL.so.1: cannot open shared object file"))
    assert "sudo apt install libegl1 libglib2.0-0 libxcb-cursor0\n" in said
    assert "dnf install 'libEGL.so.1()(64bit)' 'libglib-2.0.so.0()(64bit)' " in said


def test_with_no_host_it_offers_the_demo_which_leaves_nothing_behind(qtbot, home):
    files = snapshot(home)
    window = open_window(qtbot=qtbot)
    session = window.workspace.session
    assert "No coding agent found" in texts(window)
    click(window, "Try the demo")
    sample = session.machine.home
    assert session.baseline.configured_tokens > 0
    for name in window.workspace.sidebar.buttons:
        assert open_page(window, name).isVisible()
        assert window.minimumSizeHint().boundedTo(window.size()) == window.minimumSizeHint(), name
        assert (window.width(), window.height()) == (1280, 720), name
    open_page(window, "baseline")
    click(window, "Leave the demo")
    assert "No coding agent found" in texts(window)
    window.close()
    assert not sample.exists()
    assert snapshot(home) == files


def test_closing_at_the_first_paint_leaves_no_thread_inside_qt():
    code = """
import threading
from tare.core.model.machine import Machine
from tare.gui.launch import Request, start_qt
from tare.gui.window import MainWindow

app, window = start_qt(), MainWindow(Machine.detect(), Request())
window.grab()
window.close()
assert threading.active_count() == 1
"""
    run = run_tare(code=code, QT_QPA_PLATFORM="offscreen")
    assert run.returncode == 0, run.stderr


def test_it_reopens_as_it_was_left(qtbot, home, machine, project, monkeypatch):
    setups.claude_setup(home, project)
    setups.cursor_setup(machine, project)
    window = open_window(project, "cursor")
    choose_menu(window, "Dark")
    assert theme.colors().dark
    window.close()
    theme.apply("light")
    monkeypatch.chdir(home)
    session = open_window(qtbot=qtbot).workspace.session
    assert (session.host.id, session.setup.project, theme.colors().dark) == ("cursor", project, True)
    assert load_preferences(machine).geometry


def test_damaged_preferences_are_named_and_left_alone(qtbot, home, machine, project):
    setups.claude_setup(home, project)
    lay_out(home, {preferences_path(machine): "theme = "})
    window = open_window(project, qtbot=qtbot)
    assert "preferences are not used" in texts(window)
    window.close()
    assert preferences_path(machine).read_text() == "theme = "


def test_quitting_asks_before_ticks_are_lost(qtbot, home, project):
    setups.claude_setup(home, project)
    window = open_window(project, qtbot=qtbot)
    tick(window, setups.PDF)
    choose_menu(window, "Quit")
    assert window.isVisible()
    click(dialog(), "Quit")
    assert not window.isVisible()


def test_controls_have_names_for_screen_readers(qtbot, home, project):
    setups.claude_setup(home, project)
    window = open_window(project, qtbot=qtbot)
    controls = [
        control
        for kind in (QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit)
        for control in window.findChildren(kind)
        if control.isVisible() and not isinstance(control, QHeaderView)
        if not isinstance(control.parent(), QAbstractSpinBox | QLineEdit)
    ]
    assert len(controls) > 15
    assert [control for control in controls if not control.accessibleName()] == []


def test_every_page_fits_the_smallest_screen_and_draws_its_charts(qtbot):
    window, charts = open_window(qtbot=qtbot, demo=True), []
    for name in PAGES:
        page = open_page(window, name)
        assert page.isVisible()
        assert window.size().toTuple() == (1280, 720), name
        charts += [chart.plot.isVisible() for chart in page.findChildren(ChartView) if chart.isVisible()]
    assert charts
    assert all(charts)


def test_the_page_chosen_last_is_shown_however_fast_the_choices_come(qtbot):
    window = open_window(qtbot=qtbot, demo=True)
    for name in (*PAGES, "usage"):
        window.workspace.sidebar.buttons[name].click()
    settle()
    assert [name for name, page in window.workspace.pages.items() if page.isVisible()] == ["usage"]


@pytest.mark.parametrize("owned", [True, False])
def test_an_open_dialog_follows_the_theme(qtbot, owned):
    window = open_window(qtbot=qtbot)
    dialogs.tell(window if owned else None, "Title", "Text")
    for choice in ("dark", "light"):
        theme.apply(choice)
        assert dialog().grab().toImage().pixelColor(2, 2).name() == theme.colors().window
    dialog().close()


def test_a_crash_shows_masked_details_to_copy(qtbot, home):
    window = open_window(qtbot=qtbot)
    error = ValueError(f"{home}/notes has sk-ant-api03-abcdefghijklmnop1234")
    window.show_crash(ValueError, error, None)
    click(dialog(), "Copy details")
    assert "ValueError: ~/notes has ••••••" in QGuiApplication.clipboard().text()
