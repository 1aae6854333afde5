"""`tare report`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from tare.core.cli.changing import Scope
from tare.core.cli.options import Common, with_common
from tare.core.cli.output import say, say_json
from tare.core.costs.projection import MOST_PROMPTS, MOST_TURNS
from tare.core.model.errors import TareError
from tare.core.model.intents import Reach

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
    from tare.core import api
    from tare.core.report.export import export
    from tare.core.report.sources import bench_for

    if more and not off:
        raise typer.BadParameter(f"put --off before {more[0]}")
    bench = common.workbench()
    sources = [item.path for item in bench.baseline.items if item.path]
    subject: api.Plan | api.Entry
    if off:
        subject = api.switch(api.Project(bench), [*off, *(more or ())], reach=scope)
    else:
        # A change made elsewhere is reported on only from a folder that has none of its own.
        journal, folder = bench.journal, bench.setup.project
        here = bool(common.project) or any(entry.project == folder for entry in journal.entries)
        entry = (here and journal.last(common.host, folder)) or (not common.project and journal.last(common.host))
        if not entry:
            raise TareError("No change has been applied yet. Name items with --off to see what they would save.")
        bench, subject = bench_for(bench, entry, here), entry
    document = api.report(api.Project(bench), subject, prompts=prompts, turns=turns)
    export(document, out, common.machine.home, sources, full)
    if common.json:
        say_json({**{key: document.data[key] for key in _KEYS}, "file": out.absolute()})
    else:
        for figure in document.figures:
            say(f"{figure.label}: {'; '.join(filter(None, (figure.value, figure.note)))}")
        say(f"Wrote {out}.")


def register(app: typer.Typer) -> None:
    app.command()(with_common(report))
