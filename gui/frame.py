"""What the contents of the main window and its menus may ask of it."""

from contextlib import suppress
from importlib import import_module

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMainWindow

from tare.core.model.errors import TareError
from tare.core.model.machine import Machine
from tare.core.preferences import update_preferences
from tare.gui.request import Request


class Frame(QMainWindow):
    filled = Signal()
    """The workspace has taken its place."""

    def __init__(self, machine: Machine, request: Request) -> None:
        super().__init__()
        self.machine, self.request = machine, request

    def set_theme(self, choice: str) -> None:
        import_module("tare.gui.kit.theme").apply(choice)
        self._remember(theme=choice)

    def quit(self) -> None:
        self.close()

    def _remember(self, **settings: str) -> None:
        if not self.request.demo:
            with suppress(TareError, OSError):
                update_preferences(self.machine, **settings)
