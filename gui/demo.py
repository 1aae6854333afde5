"""The demo's temporary folder, and the note that says that it is open."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from tare.core.model.machine import Setup
from tare.core.system.places import folder_outside_home
from tare.gui.kit.cards import Card
from tare.gui.kit.layout import STRETCH, row
from tare.gui.kit.text import Label, button


class DemoFolder:
    def __init__(self) -> None:
        self._folder: TemporaryDirectory[str] | None = None

    def lay_out(self) -> Setup:
        """Afresh each time. Slow."""
        from tare.core.demo import lay_out_demo

        self.remove()
        self._folder = TemporaryDirectory(prefix="tare-demo-", ignore_cleanup_errors=True, dir=folder_outside_home())
        return lay_out_demo(Path(self._folder.name).resolve())

    def remove(self) -> None:
        if self._folder:
            self._folder.cleanup()


def demo_note(leave: Callable[[], object]) -> Card:
    text = Label("A sample setup in a temporary folder.", "caption", wrap=True)
    way_out = row(button("Leave the demo", leave, "inline"), STRETCH)
    note = Card(Label("Demo", "pill", tone="info"), text, way_out, gap=4, margins=10)
    note.hide()
    return note
