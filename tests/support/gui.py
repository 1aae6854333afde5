"""Opens the real window on a throwaway home, and drives it as a user would."""

import time
from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QLabel

from tare.core.model.machine import Machine
from tare.gui.kit import jobs, theme
from tare.gui.launch import Request
from tare.gui.pages.baseline.detail import DetailPane
from tare.gui.window import MainWindow


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while True:
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if result := condition():
            return result
        assert time.monotonic() < deadline, "the window did not get there in time"
        time.sleep(0.005)


def settle():
    """Waits until no job runs, nor has set off another."""
    for _ in range(3):
        wait_until(lambda: not jobs.busy() and not any(pane.waiting for pane in _detail_panes()))


def _detail_panes():
    return [pane for window in QApplication.topLevelWidgets() for pane in window.findChildren(DetailPane)]


def open_window(project=None, host=None, *, qtbot=None, machine=None, demo=False, size=(1280, 720)):
    """Scanned and settled. With `qtbot` it is closed when the test ends."""
    window = MainWindow(machine or Machine.detect(), Request(host, project, demo=demo))
    if qtbot:
        qtbot.addWidget(window)
    window.resize(*size)
    window.show()
    wait_until(lambda: window.workspace)
    settle()
    return window


def open_page(window, name):
    click(window.workspace.sidebar.buttons[name])
    return window.workspace.pages[name]


def click(widget, text=None):
    """Clicks a button, or the visible one inside `widget` that has this text, and settles."""
    if text is not None:
        found = [each for each in widget.findChildren(QAbstractButton) if each.isVisible() and _text(each) == text]
        assert found, f"no button {text!r} among {[_text(each) for each in widget.findChildren(QAbstractButton)]}"
        widget = found[0]
    assert widget.isEnabled(), f"{_text(widget)!r} is disabled"
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=QPoint(10, widget.height() // 2))
    settle()


def tick(window, key):
    """Clicks the checkbox of a row of the Baseline page."""
    tree = window.workspace.pages["baseline"].tree
    tree.scrollTo(tree.rows.index_of(key))
    QTest.mouseClick(tree.viewport(), Qt.MouseButton.LeftButton, pos=tree.box_of(key))
    settle()


def pick(picker, text):
    index = picker.findText(text)
    assert index >= 0, f"no choice {text!r}"
    picker.setCurrentIndex(index)
    picker.activated.emit(index)
    settle()


def choose_menu(window, text):
    (action,) = [each for each in window.menuBar().findChildren(QAction) if each.text().replace("&", "") == text]
    assert action.isEnabled(), f"{text!r} is disabled"
    action.trigger()
    settle()


def dialog():
    """The dialog on top, or None."""
    found = QApplication.activeModalWidget()
    return found if isinstance(found, QDialog) else None


def choose_file(*paths):
    """Answers the file dialog that is open."""
    chooser = dialog()
    assert isinstance(chooser, QFileDialog)
    chooser.hide()
    chooser.filesSelected.emit([str(path) for path in paths])
    chooser.fileSelected.emit(str(paths[0]))
    chooser.reject()
    settle()


def texts(widget):
    """All that its visible labels say, one to a line."""
    return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible() and label.text())


def screenshot(widget, path, scheme=None):
    """`scheme` is light or dark."""
    if scheme:
        theme.apply(scheme)
    settle()
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    assert widget.grab().save(str(path))


def _text(button):
    return button.text().strip().replace("&&", "&") or button.accessibleName()
