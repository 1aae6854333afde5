"""The Help menu's dialogs."""

from PySide6.QtWidgets import QFormLayout, QWidget

from tare.core.model.items import Basis
from tare.gui.kit.dialogs import Dialog, tell
from tare.gui.kit.text import Label


def version() -> str:
    from importlib import metadata

    try:
        return metadata.version("agent-tare")
    except metadata.PackageNotFoundError:
        return "(version unknown)"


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
