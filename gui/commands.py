"""`tare [PROJECT]` and `tare demo`."""

from pathlib import Path
from typing import Annotated

import typer

from tare.core.cli.options import Common, with_common

_WINDOW = "window"


def register(app: typer.Typer) -> None:
    app.command("demo")(with_common(_demo))
    app.command(_WINDOW, hidden=True)(with_common(_window))


def with_default_command(app: typer.Typer, words: list[str]) -> list[str]:
    """An option or a path opens the window. Any other word is left to be named as a mistyped command."""
    first = words[0]
    names = {each.name for each in app.registered_commands} | {each.name for each in app.registered_groups}
    if first in names or first in ("-h", "--help", "--version"):
        return words
    is_path = Path(first).name != first or Path(first).exists()
    return [_WINDOW, *words] if is_path or first.startswith("-") else words


def _window(
    common: Common,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[PROJECT]", exists=True, file_okay=False, resolve_path=True)
    ] = None,
) -> None:
    """Open the window."""
    from tare.gui.launch import Request, launch

    project = folder or common.project
    raise typer.Exit(launch(Request(common.host, project, common.home, common.model, common.mode, debug=common.debug)))


def _demo(common: Common) -> None:
    """Open the window on a sample setup in a temporary folder."""
    from tare.gui.launch import Request, launch

    raise typer.Exit(launch(Request(common.host, model=common.model, mode=common.mode, demo=True, debug=common.debug)))
