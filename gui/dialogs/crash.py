"""What is shown when Tare meets an error that it did not expect."""

import logging
import platform
import sys
import traceback
from pathlib import Path

from PySide6.QtCore import qVersion
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from tare.core.formats.secrets import mask
from tare.gui.dialogs.about import version
from tare.gui.kit.dialogs import Dialog
from tare.gui.kit.text import CodeView, button


class CrashDialog(Dialog):
    def __init__(self, parent: QWidget, details: str) -> None:
        self.details = CodeView(details, "Details", wrap=False)
        text = (
            "This is a fault in Tare. A change is written whole or not at all, so your files are sound. "
            "You can carry on; if you report it, include these details."
        )
        super().__init__(parent, "Something went wrong", text, self.details, width=680)
        self.copy = button("Copy details", lambda: QGuiApplication.clipboard().setText(details))
        self.footer.addWidget(self.copy)
        self.add_buttons()


def show_crash(parent: QWidget, error: BaseException, home: Path) -> None:
    versions = f"Tare {version()}, Python {platform.python_version()}, Qt {qVersion()}, {platform.platform()}"
    trace = "".join(traceback.format_exception(error))
    details = mask(f"{versions}\n\n{trace}").replace(str(home), "~")
    print(details, file=sys.stderr)
    logging.getLogger(__name__).error("%s", details)
    # A fault in painting would otherwise open dialogs without end.
    if not parent.findChild(CrashDialog):
        CrashDialog(parent, details).open()
