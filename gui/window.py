"""The main window. Its frame shows at once; all that fills it is imported behind it, off the GUI thread."""

import threading
from contextlib import suppress
from importlib import import_module
from types import TracebackType
from typing import TYPE_CHECKING

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QByteArray, QSize, Signal
from PySide6.QtGui import QCloseEvent, QColor, QPaintEvent, QPalette

from tare.core.model.errors import TareError
from tare.core.model.machine import Machine
from tare.core.preferences import Preferences, load_preferences
from tare.gui.frame import Frame
from tare.gui.kit.colors import DARK, LIGHT
from tare.gui.request import Request

if TYPE_CHECKING:
    from tare.gui.workspace import Workspace


class MainWindow(Frame):
    _imported = Signal()

    def __init__(self, machine: Machine, request: Request) -> None:
        super().__init__(machine, request)
        self.workspace: Workspace | None = None
        self._importer = threading.Thread(target=self._import_kit, daemon=True)
        preferences = Preferences()
        with suppress(TareError):  # The scan names the problem.
            preferences = load_preferences(machine)
        self._theme = preferences.theme
        self._imported.connect(self._dress)
        self.setWindowTitle("Tare")
        if self._theme != "system":
            self.setPalette(QPalette(QColor((DARK if self._theme == "dark" else LIGHT).window)))
        if not self.restoreGeometry(QByteArray.fromBase64(preferences.geometry.encode())):
            self.resize(self.screen().availableSize().boundedTo(QSize(1360, 860)))

    def show_crash(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        from tare.gui.dialogs.crash import show_crash

        show_crash(self, error, self.machine.home)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._importer.ident is None:
            self._importer.start()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workspace and event.spontaneous() and self.workspace.has_pending:
            event.ignore()
            self.quit()
            return
        self._remember(geometry=bytes(self.saveGeometry().toBase64().data()).decode())
        if self._importer.is_alive():
            self._importer.join()  # Python crashes if it ends while a thread is inside PySide.
        import_module("tare.gui.kit.jobs").stop_all()
        if self.workspace:
            self.workspace.shut_down()

    def quit(self) -> None:
        """Asks first where ticks would be lost."""
        self.workspace.after_discarding("Quit", self.close) if self.workspace else self.close()

    def _import_kit(self) -> None:
        try:
            from tare.core.formats.log import start_log

            start_log(self.machine, self.request.debug)
            # PySide builds each class when it is first named, and another thread can catch one half built.
            # So all are built here, while the GUI thread has nothing to do.
            for module in (QtCore, QtGui, QtWidgets):
                for name in dir(module):
                    getattr(module, name, None)
            import_module("tare.gui.kit.jobs")
        finally:
            self._imported.emit()  # A failure then comes up again on the GUI thread, where it is shown.

    def _dress(self) -> None:
        from tare.gui.kit import jobs, theme

        if self.isVisible():
            self.setPalette(QPalette())
            theme.apply(self._theme)
            theme.dress(self)
            jobs.Job(self, lambda _: import_module("tare.gui.menus"), self._fill)

    def _fill(self, _: object) -> None:
        from tare.gui.menus import fill_menus
        from tare.gui.workspace import Workspace

        self.workspace = workspace = Workspace(self)
        self.filled.connect(lambda: fill_menus(self, workspace))
        workspace.start(self, self.request)
