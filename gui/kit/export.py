"""Saves a document in the format that the user picks."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QWidget

from tare.core.report.document import Document
from tare.core.report.export import FORMATS, export
from tare.gui.kit.dialogs import choose_target
from tare.gui.kit.jobs import Job

if TYPE_CHECKING:
    from tare.gui.session import Session


def export_document(
    parent: QWidget, session: "Session", name: str, build: Callable[[], Document], full: bool = False
) -> QFileDialog:
    """`name` has no extension. `build` runs off the GUI thread, once a file is chosen."""
    home = session.machine.home

    def write(path: Path) -> None:
        Job(parent, lambda _: export(build(), path, home, full=full), lambda _: session.exported.emit(path))

    formats = [(title, suffix.lstrip(".")) for suffix, title in FORMATS.items()]
    return choose_target(parent, "Export", name, formats, write)
