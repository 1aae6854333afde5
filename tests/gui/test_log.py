from PySide6.QtGui import QDesktopServices

from tare.core.formats.log import log_path
from tests.support.gui import choose_menu, open_window
from tests.support.setups import claude_setup


def test_the_menu_opens_the_log(qtbot, machine, home, project, monkeypatch):
    claude_setup(home, project)
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))

    choose_menu(open_window(project, qtbot=qtbot), "Open the log")

    assert opened == [log_path(machine).as_posix()]
    assert "Python" in log_path(machine).read_text()
