"""`tare off`, `tare on` and `tare undo`."""

from typing import Annotated

import typer

from tare.core.cli.changing import DryRun, Scope, Tracked, add_all, carry_out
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
    bench = common.workbench()
    bench.set_reach(scope)
    add_all(bench, (Switch(item_id, State.ON) for item_id in dict.fromkeys(ids)))
    for item_id in () if dry_run else bench.withdraw(ids):
        warn(f"The change to {item_id} that was waiting is called off.")
    carry_out(common, bench, dry_run=dry_run, tracked=tracked, guards=remove_deny or ())


def undo(common: Common) -> None:
    """Take back the last change. --host and --project narrow which one that is."""
    from tare.core.changes import applying

    for notice in applying.recover(common.machine):
        warn(notice)
    entry = applying.last_change(common.machine, common.host, common.project)
    undone = applying.revert(common.machine, entry)
    files = undone.files if undone else []
    if common.json:
        say_json({"files": files, "title": entry.title})
    else:
        say("\n  ".join((f"{'Took back' if undone else 'Called off'}: {entry.title}", *map(str, files))))


def register(app: typer.Typer) -> None:
    for command in (off, on, undo):
        app.command()(with_common(command))
