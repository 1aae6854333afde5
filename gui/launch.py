"""Starts Qt and opens the window."""

import gc
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tare.core.model.machine import Machine
from tare.core.system.login import adopting_the_shells_environment
from tare.core.tokens import keep_apart
from tare.gui.request import Request as Request

# A worker thread that computes hands the interpreter to the GUI thread this soon. A repaint asks for it many times.
_SWITCH_SECONDS = 0.00005
# A full collection stops every thread for a tenth of a second, and by default start-up alone sets off several.
_COLLECT_AFTER = (10_000, 3, 150)
# Starting makes modules and widgets, which stay. Looking for garbage among them takes a tenth of its time.
_STARTING_MS = 3000


def launch(request: Request) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loader would report Ctrl+C as a broken library.
    try:
        with adopting_the_shells_environment():
            app = start_qt()
    except ImportError as error:
        from tare.gui.requirements import explain_import, tell

        tell(explain_import(error))
        return 1
    from tare.gui.window import MainWindow

    window = MainWindow(Machine.detect(request.home), request)
    sys.excepthook = window.show_crash
    window.show()
    with _ending_on_signals(app):
        code = int(app.exec())
    window.close()
    return code


@contextmanager
def _ending_on_signals(app: Any) -> Iterator[None]:
    """Ctrl+C then stops servers and removes the demo. An idle Qt runs no Python, so a socket has to wake it."""
    from PySide6.QtCore import QSocketNotifier

    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: app.exit(1))
        yield
        notifier.setEnabled(False)
        signal.set_wakeup_fd(-1)


def start_qt() -> Any:
    gc.disable()

    from PySide6.QtCore import QLibraryInfo, QTimer, QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    def leave_if_fatal(kind: QtMsgType, context: object, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            from tare.gui.requirements import explain_platform, tell

            plugins = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
            tell(explain_platform(plugins, message))
            os._exit(1)  # Qt aborts as soon as this returns.

    qInstallMessageHandler(leave_if_fatal)
    app = QApplication(["tare"])
    qInstallMessageHandler(None)
    app.setApplicationName("Tare")
    app.setDesktopFileName("tare")
    sys.setswitchinterval(_SWITCH_SECONDS)
    keep_apart()
    QTimer.singleShot(_STARTING_MS, app, _start_collecting)
    return app


def _start_collecting() -> None:
    gc.freeze()
    gc.set_threshold(*_COLLECT_AFTER)
    gc.enable()
