"""The Help menu's entries."""

from PySide6.QtWidgets import QFormLayout, QWidget

from tare.core.formats.log import log_path, note_versions
from tare.core.formats.log import version as version
from tare.core.model.items import Basis
from tare.core.model.machine import Machine
from tare.gui.kit.dialogs import Dialog, open_outside, tell
from tare.gui.kit.text import Label


def open_log(parent: QWidget, machine: Machine) -> None:
    note_versions()  # So there is always a file, and it ends with what a report of a fault needs.
    if (path := log_path(machine)).is_file():
        open_outside(path)
    else:
        tell(parent, "There is no log", f"Tare cannot write {path}.")


def show_about(parent: QWidget) -> None:
    text = (
        "Tare weighs what a coding agent resends with every request, and switches off what is not worth its weight.\n\n"
        "It has no account and no telemetry. It uses the network only to ask your MCP servers, when you say so.\n\n"
        "MIT licence. The window is made with Qt, used under the LGPL."
    )
    tell(parent, f"Tare {version()}", text)


def show_key(parent: QWidget) -> None:
    form = QFormLayout()
    form.setSpacing(10)
    terms = [(basis.label.capitalize(), basis.explanation) for basis in Basis]
    terms += [
        ("≈1,200", "All or part of the figure is estimated."),
        ("1,200+", "Part of the row is unknown, so it weighs at least this much."),
        ("Never", "A use would have left a trace in your history, and there is none."),
        ("Can't tell", "A use leaves no trace, or your history is too short to judge by."),
        ("On demand", "It is sent only once something calls for it."),
        ("Crowded out", "The host's list is full, so the description is cut or dropped."),
        ("By name only", "The model is not told of it. You can still call it."),
    ]
    for term, meaning in terms:
        form.addRow(Label(term, "strong"), Label(meaning, wrap=True))
    text = "The baseline is what the host sends with every request, before you type a word."
    dialog = Dialog(parent, "How to read the figures", text, form, width=580)
    dialog.add_buttons()
    dialog.open()
