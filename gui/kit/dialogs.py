"""Dialogs. None blocks: each calls back, so that jobs and tests carry on behind it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QPushButton, QWidget

from tare.gui.kit import theme
from tare.gui.kit.layout import STRETCH, Part, add, column, row
from tare.gui.kit.text import Label, button


class Dialog(QDialog):
    """A title, a sentence, `body` and a `footer` of buttons. Show it with `open()`; it deletes itself on closing."""

    def __init__(self, parent: QWidget | None, title: str, text: str = "", *parts: Part, width: int = 480) -> None:
        super().__init__(parent)
        if parent is None:
            theme.dress(self)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.title, self.text = Label(title, "title", wrap=True), Label("", "muted", wrap=True)
        self.body, self.footer = column(*parts), row(STRETCH)
        self.setLayout(column(column(self.title, self.text, gap=4), (self.body, 1), self.footer, gap=14, margins=20))
        self.text.set(text)

    def open(self) -> None:
        if not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            # Qt would leave room for wrapping the text at a much smaller width.
            self.ensurePolished()
            width = max(self.minimumWidth(), self.minimumSizeHint().width())
            self.fit(width, self.heightForWidth(width))
        super().open()

    def fit(self, width: int, height: int) -> None:
        """That large, where the screen has the room."""
        self.resize(QSize(width, height).boundedTo(self.screen().availableSize() - QSize(40, 60)))

    def add_buttons(self, action: str = "", act: Callable[[], object] | None = None) -> QPushButton:
        """Cancel and `action`, which is returned and accepts unless `act` is given. With no action, only Close."""
        self.dismiss = button("Cancel" if action else "Close", self.reject)
        main = button(action, act or self.accept, "primary") if action else self.dismiss
        add(self.footer, *dict.fromkeys((self.dismiss, main)))
        main.setDefault(True)
        return main


def tell(parent: QWidget | None, title: str, text: str) -> Dialog:
    dialog = Dialog(parent, title, text)
    dialog.add_buttons()
    dialog.open()
    return dialog


def confirm(parent: QWidget, title: str, text: str, action: str, then: Callable[[], object]) -> Dialog:
    dialog = Dialog(parent, title, text)
    dialog.add_buttons(action)
    dialog.accepted.connect(then)
    dialog.open()
    return dialog


def ask_text(
    parent: QWidget, title: str, text: str, action: str, then: Callable[[str], object], value: str = ""
) -> Dialog:
    field = QLineEdit(value)
    field.setAccessibleName(title)
    dialog = Dialog(parent, title, text, field)
    main = dialog.add_buttons(action)
    main.setEnabled(bool(value))
    field.textChanged.connect(lambda typed: main.setEnabled(bool(typed.strip())))
    dialog.accepted.connect(lambda: then(field.text().strip()))
    dialog.open()
    return dialog


def choose_files(parent: QWidget, title: str, filters: str, then: Callable[[list[Path]], object]) -> QFileDialog:
    """`filters` as Qt writes them: `Runs (*.csv *.json);;All files (*)`."""
    dialog = _file_dialog(parent, title, QFileDialog.FileMode.ExistingFiles, filters)
    dialog.filesSelected.connect(lambda names: then([Path(name) for name in names]))
    dialog.open()
    return dialog


def choose_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> QFileDialog:
    dialog = _file_dialog(parent, title, QFileDialog.FileMode.Directory, "")
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    dialog.open()
    return dialog


def choose_target(
    parent: QWidget, title: str, name: str, formats: Sequence[tuple[str, str]], then: Callable[[Path], object]
) -> QFileDialog:
    """A file to save. `formats` are (title, extension) pairs; a name with no extension gets the chosen one."""
    filters = {f"{label} (*.{extension})": extension for label, extension in formats}
    dialog = _file_dialog(parent, title, QFileDialog.FileMode.AnyFile, ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(formats[0][1])
    dialog.selectFile(f"{name}.{formats[0][1]}")
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    dialog.fileSelected.connect(lambda chosen: then(Path(chosen)))
    dialog.open()
    return dialog


def open_outside(path: Path) -> None:
    """In the program that the desktop has for it. What might run when opened is shown in its folder instead."""
    real = path.resolve()
    harmless = real.suffix.lower() in (".md", ".mdc", ".json", ".jsonc", ".toml", ".txt", ".csv", ".html", ".pdf")
    QDesktopServices.openUrl(QUrl.fromLocalFile(real if harmless else real.parent))


def _file_dialog(parent: QWidget, title: str, mode: QFileDialog.FileMode, filters: str) -> QFileDialog:
    dialog = QFileDialog(parent, title, "", filters)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(mode)
    return dialog
