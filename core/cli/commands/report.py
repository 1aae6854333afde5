"""`tare report`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tare.core.cli.changing import Scope, add_all
from tare.core.cli.options import Common, with_common
from tare.core.cli.output import say, say_json
from tare.core.costs.projection import ASSUMED_MIX, MOST_PROMPTS, MOST_TURNS, CacheMix, Workload
from tare.core.model.errors import TareError
from tare.core.model.intents import Reach, State, Switch
from tare.core.model.machine import Setup

if TYPE_CHECKING:
    from tare.core.workbench import Workbench


def _known_format(path: Path | None) -> Path | None:
    if path:
        from tare.core.report.export import format_of

        try:
            format_of(path)
        except TareError as error:
            raise typer.BadParameter(str(error)) from error
    return path


def _a_number(value: float | None) -> float | None:
    """`nan` passes any check of a range."""
    if value is not None and math.isnan(value):
        raise typer.BadParameter("nan is not a number.")
    return value


OUT = typer.Option(metavar="FILE", help="Write a .html, .pdf, .md, .csv or .json report.", callback=_known_format)


def report(
    common: Common,
    out: Annotated[Path, OUT],
    off: Annotated[
        list[str] | None, typer.Option(metavar="ID...", help="Report on switching these off. Nothing is switched.")
    ] = None,
    more: Annotated[list[str] | None, typer.Argument(metavar="ID", hidden=True)] = None,
    scope: Scope = Reach.PROJECT,
    prompts: Annotated[
        float | None,
        typer.Option(
            metavar="N", min=0, max=MOST_PROMPTS, callback=_a_number, help="A week. Default: from your history."
        ),
    ] = None,
    turns: Annotated[
        float | None,
        typer.Option(
            metavar="N", min=0, max=MOST_TURNS, callback=_a_number, help="A prompt. Default: from your history."
        ),
    ] = None,
) -> None:
    """Write a before and after report: of the named items, else of the last applied change."""
    from tare.core.report.export import export
    from tare.core.report.sources import change_report, plan_report

    if more and not off:
        raise typer.BadParameter(f"put --off before {more[0]}")
    bench = common.workbench()
    if off:
        bench.set_reach(scope)
        add_all(bench, (Switch(item_id, State.OFF) for item_id in dict.fromkeys([*off, *(more or ())])))
        workload, mix, notes = _work(bench, bench.host.id, bench.setup, prompts, turns)
        document = plan_report(bench, workload=workload, mix=mix, notes=notes)
    elif entry := bench.journal.last(common.host, common.project):
        then = Setup(common.machine, entry.project, entry.model, entry.mode)
        workload, mix, notes = _work(bench, entry.host, then, prompts, turns)
        document = change_report(bench, entry, workload=workload, mix=mix, notes=notes)
    else:
        raise TareError("No change has been applied yet. Name items with --off to see what they would save.")
    export(document, out, common.machine.home, (item.path for item in bench.baseline.items if item.path))
    if common.json:
        keys = ("before_tokens", "after_tokens", "weekly_tokens_saved", "prompts", "turns")
        say_json({**{key: document.data[key] for key in keys}, "file": out.absolute()})
    else:
        for figure in document.figures:
            say(f"{figure.label}: {figure.value}; {figure.note}")
        say(f"Wrote {out}.")


def _work(
    bench: "Workbench", host_id: str, setup: Setup, prompts: float | None, turns: float | None
) -> tuple[Workload, CacheMix, list[str]]:
    """The options first, then the preferences, then history. Two options spare reading it."""
    from tare.core.history.history import History
    from tare.core.history.pace import Pace, habits_for

    if prompts is not None and turns is not None:
        return Workload(prompts, turns), ASSUMED_MIX, []
    pace = Pace(habits_for(History.load(setup.machine, host_id), setup), bench.preferences.workload)
    usual, origin = pace.workload, pace.source
    taken = "Prompts and turns" if prompts is turns is None else "Prompts" if prompts is None else "Turns"
    workload = Workload(usual.prompts if prompts is None else prompts, usual.turns if turns is None else turns)
    return workload, pace.mix, [f"{taken}: {origin[0].lower()}{origin[1:]}"]


def register(app: typer.Typer) -> None:
    app.command()(with_common(report))
