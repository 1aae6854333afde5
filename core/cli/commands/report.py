"""`tare report`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tare.core.cli.changing import Scope, add_all
from tare.core.cli.options import Common, with_common
from tare.core.cli.output import say, say_json
from tare.core.costs.projection import MOST_PROMPTS, MOST_TURNS, Workload
from tare.core.model.errors import TareError
from tare.core.model.intents import Reach, State, Switch

if TYPE_CHECKING:
    from tare.core.history.history import History
    from tare.core.workbench import Workbench

_KEYS = (
    "before_tokens",
    "after_tokens",
    "weekly_tokens_saved",
    "subagent_tokens_saved",
    "weekly_dollars_saved",
    "share_of_week",
    "prompts",
    "turns",
)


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
    full: Annotated[bool, typer.Option("--full", help="Give every item, and not one page.")] = False,
) -> None:
    """Write a before and after report: of the named items, else of the last applied change."""
    from tare.core.report.export import export
    from tare.core.report.sources import bench_for, change_report, plan_report

    if more and not off:
        raise typer.BadParameter(f"put --off before {more[0]}")
    bench = common.workbench()
    sources = [item.path for item in bench.baseline.items if item.path]
    if off:
        bench.set_reach(scope)
        add_all(bench, (Switch(item_id, State.OFF) for item_id in dict.fromkeys([*off, *(more or ())])))
        history, workload, notes = _work(bench, prompts, turns)
        document = plan_report(bench, workload=workload, notes=notes, history=history)
    else:
        # A change made elsewhere is reported on only from a folder that has none of its own.
        journal, folder = bench.journal, bench.setup.project
        here = bool(common.project) or any(entry.project == folder for entry in journal.entries)
        entry = (here and journal.last(common.host, folder)) or (not common.project and journal.last(common.host))
        if not entry:
            raise TareError("No change has been applied yet. Name items with --off to see what they would save.")
        bench = bench_for(bench, entry, here)
        history, workload, notes = _work(bench, prompts, turns)
        document = change_report(bench, entry, workload=workload, notes=notes, history=history, here=here)
    export(document, out, common.machine.home, sources, full)
    if common.json:
        say_json({**{key: document.data[key] for key in _KEYS}, "file": out.absolute()})
    else:
        for figure in document.figures:
            say(f"{figure.label}: {'; '.join(filter(None, (figure.value, figure.note)))}")
        say(f"Wrote {out}.")


def _work(
    bench: "Workbench", prompts: float | None, turns: float | None
) -> tuple["History", Workload | None, list[str]]:
    """The options first, then the preferences, then history, which subagents always come from."""
    from tare.core.history.history import History
    from tare.core.history.pace import Pace, habits_for

    history = History.load(bench.setup.machine, bench.host.id)
    if prompts is None and turns is None:
        return history, None, []
    pace = Pace(habits_for(history, bench.setup), bench.preferences.workload)
    usual, origin = pace.workload, pace.source
    workload = Workload(usual.prompts if prompts is None else prompts, usual.turns if turns is None else turns)
    taken = "Prompts" if prompts is None else "Turns" if turns is None else ""
    return history, workload, [f"{taken}: {origin[0].lower()}{origin[1:]}"] if taken else []


def register(app: typer.Typer) -> None:
    app.command()(with_common(report))
