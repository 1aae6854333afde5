"""Makes the pictures in docs/images from the demo: `xvfb-run -a python packaging/screenshots.py`."""

import sys
import tempfile
from pathlib import Path

from PIL import Image  # It comes with reportlab.
from PySide6.QtWidgets import QWidget

from tare.core.model.machine import Machine
from tare.gui.kit import theme
from tare.gui.launch import start_qt

ROOT = Path(__file__).parents[1]
UNTICKED = (
    "tool:builtin:Workflow",
    "tool:builtin:ScheduleWakeup",
    "tool:builtin:ReportFindings",
    "plugin:user:design-kit@teahouse",
    "mcp_server:user:wiki",
    "mcp_server:user:monitoring",
)


def save(widget: QWidget, name: str) -> None:
    """With a palette of 256 colours, which keeps the file small."""
    path = ROOT / "docs" / "images" / f"{name}.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    widget.grab().save(str(path))
    Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(path, optimize=True)


def main() -> None:
    sys.path.insert(0, str(ROOT))
    from tests.support import gui

    start_qt()
    with tempfile.TemporaryDirectory() as home:
        window = gui.open_window(machine=Machine(Path(home)), demo=True, size=(1280, 812))
        theme.apply("light")
        tree = window.workspace.pages["baseline"].tree
        for item in UNTICKED:
            gui.tick(window, item)
        tree.collapseAll()
        tree.expand(tree.rows.index_of("/user/MCP"))
        tree.scrollToTop()
        gui.settle()
        save(window, "baseline")
        gui.click(window, "Review and apply")
        save(gui.dialog(), "review")
        gui.click(gui.dialog(), "Not yet")
        gui.click(window, "Discard")
        theme.apply("dark")
        gui.open_page(window, "usage")
        save(window, "usage")
        window.close()


if __name__ == "__main__":
    main()
