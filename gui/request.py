"""What the window is opened on."""

from pathlib import Path
from typing import NamedTuple

from tare.core.model.machine import Mode


class Request(NamedTuple):
    """What the command line asked for. None leaves the choice to Tare."""

    host: str | None = None
    project: Path | None = None
    home: Path | None = None
    model: str | None = None
    mode: Mode | None = None
    demo: bool = False
    debug: bool = False
