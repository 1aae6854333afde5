"""`tare off`, `tare on` and `tare undo`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from tare.core.cli.changing import DryRun, Scope, Tracked, add_all, carry_out, followed
from tare.core.cli.options import Common, with_common
from tare.core.cli.output import say, say_json, warn
from tare.core.model.intents import Reach, State, Switch

Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Ids from `tare scan`.")]


def off(
    common: Common,
    ids: Ids,
    scope: Scope = Reach.PROJECT,
    dry_run: DryRun = False,
    tracked: Tracked = False,
    keep_command: Annotated[
        bool, typer.Option("--keep-command", help="Hide a skill from the model, but keep /name working.")
    ] = False,
) -> None:
    """Switch items off."""
    bench = common.workbench()
    bench.set_reach(scope)
    add_all(bench, (Switch(item_id, State.MANUAL if keep_command else State.OFF) for item_id in dict.fromkeys(ids)))
    carry_out(common, bench, dry_run=dry_run, tracked=tracked)


def on(
    common: Common,
    ids: Ids,
    scope: Scope = Reach.PROJECT,
    dry_run: DryRun = False,
    tracked: Tracked = False,
    remove_deny: Annotated[
        list[str] | None,
        typer.Option(metavar="ENTRY", help="Allow removing this deny entry, which Tare did not write."),
    ] = None,
) -> None:
    """Switch items on."""
    bench = followed(common.workbench())
    bench.set_reach(scope)
    add_all(bench, (Switch(item_id, State.ON) for item_id in dict.fromkeys(ids)))
    for item_id in () if dry_run else bench.withdraw(ids):
        warn(f"The change to {item_id} that was waiting is called off.")
    carry_out(common, bench, dry_run=dry_run, tracked=tracked, guards=remove_deny or ())


def undo(common: Common) -> None:
    """Take back the last change, this project's first. --host and --project narrow which one that is."""
    from tare.core.changes import applying
    from tare.core.system.places import true_path

    machine, here = common.machine, common.project
    with suppress(FileNotFoundError):  # The current folder may be the one that was deleted.
        here = true_path(here or Path.cwd())
    for notice in (*applying.recover(machine), *(applying.follow_moves(machine, here) if here else ())):
        warn(notice)
    undone = applying.undo(machine, applying.last_change(machine, common.host, common.project, here), here)
    if common.json:
        say_json({"files": undone.files, "title": undone.change.title, "notes": undone.notes})
    else:
        say("\n  ".join((f"{undone.verb}: {undone.change.title}", *map(str, undone.files))))
    for note in undone.notes:
        (warn if common.json else say)(note)


def register(app: typer.Typer) -> None:
    for command in (off, on, undo):
        app.command()(with_common(command))
