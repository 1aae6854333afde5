"""`tare compare`: benchmark runs side by side."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tare.core.cli.commands.report import OUT
from tare.core.cli.options import Common, with_common
from tare.core.cli.output import say, say_json, say_table, warn
from tare.core.model.errors import TareError

if TYPE_CHECKING:
    from tare.core.report.document import Document


def compare(
    common: Common,
    files: Annotated[list[Path], typer.Argument(help="A/B runs or self-reports, as CSV, JSON, text or a transcript.")],
    out: Annotated[Path | None, OUT] = None,
    arms: Annotated[tuple[str, str] | None, typer.Option(metavar="A B", help="The arms to compare, in order.")] = None,
) -> None:
    """Show benchmark runs side by side."""
    from tare.core.experiments import document, reading
    from tare.core.experiments.self_reports import document as self_report_document
    from tare.core.experiments.self_reports.analysis import Analysis
    from tare.core.report.export import export, masked

    found = reading.read_files(files)
    for problem in found.problems:
        warn(reading.describe(problem))
    if found.runs and found.reports:
        raise TareError("Some of these files hold A/B runs and some self-reports. Compare one kind at a time.")
    if found.runs:
        report = document.document(found.experiment("Experiment", arms or ()), found.names, common.machine)
    else:
        report = self_report_document.document(Analysis(found.reports))
    if out:
        export(report, out, common.machine.home, files)
    report = masked(report)
    if common.json:
        say_json({**report.data, "problems": [{"path": p.path, "message": p.message} for p in found.problems]})
        return
    _print(report)
    if out:
        say(f"\nWrote {out}.")


def _print(report: "Document") -> None:
    from tare.core.report.document import Bullets, Table

    say(report.subtitle)
    for section in report.sections:
        for block in section.blocks:
            if isinstance(block, Bullets):
                say("\n".join(["", section.title, *(f"- {item}" for item in block.items)]))
            elif isinstance(block, Table):
                say(f"\n{section.title}")
                say_table(*block.printed())


def register(app: typer.Typer) -> None:
    app.command("compare")(with_common(compare))
