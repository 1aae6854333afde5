"""`tare usage`."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tare.core.cli.changing import DryRun, Tracked, add_all, carry_out
from tare.core.cli.commands.report import OUT
from tare.core.cli.options import Common, with_common
from tare.core.cli.output import say, say_json, say_table, warn
from tare.core.model.activity import Origin
from tare.core.model.errors import TareError

if TYPE_CHECKING:
    from tare.core.history.compaction import Study
    from tare.core.history.history import History
    from tare.core.history.usage import Usage
    from tare.core.report.document import Table


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError as error:
        raise typer.BadParameter(f"{text!r} is not a date. Write it as YYYY-MM-DD.") from error


def usage(
    common: Common,
    context: typer.Context,
    since: Annotated[date | None, typer.Option(parser=_day, metavar="D", help="The first day, as YYYY-MM-DD.")] = None,
    until: Annotated[date | None, typer.Option(parser=_day, metavar="D", help="The last day.")] = None,
    only: Annotated[list[Origin] | None, typer.Option(help="Only this kind of run. May be repeated.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Read Cursor's usage export instead.")] = None,
    compaction: Annotated[bool, typer.Option("--compaction", help="Replay history under each window.")] = False,
    out: Annotated[Path | None, OUT] = None,
    set_window: Annotated[
        int | None, typer.Option(metavar="N", help="Set the compaction window to N tokens; 0 removes it.")
    ] = None,
    dry_run: DryRun = False,
    tracked: Tracked = False,
) -> None:
    """Show where the tokens went: all of history, in all projects, unless narrowed."""
    from tare.core.history.usage import Choice, Usage, applied_changes

    if set_window is None and (dry_run or tracked):
        raise typer.BadParameter("--dry-run and --tracked go with --set-window.")
    if set_window is not None:
        if since or until or only or csv or compaction or out:
            raise typer.BadParameter("--set-window shows no usage. Ask for that in a command of its own.")
        return _set_window(common, set_window, dry_run, tracked)
    if since and until and since > until:
        raise typer.BadParameter("--since is after --until.")
    if csv and (common.project or common.host not in (None, "cursor")):
        raise typer.BadParameter("--csv reads Cursor's export, which names no project. Leave out --project and --host.")
    if getattr(context.get_parameter_source("mode"), "name", "") == "COMMANDLINE":
        only = [*(only or ()), Origin(common.mode.value)]
    choice = Choice(since, until, common.project, tuple(dict.fromkeys(only or ())), common.model or "")
    history = _load(common, csv)
    found = Usage(history, choice, applied_changes(common.machine) if out or not common.json else ())
    study = _study(common, found, insist=compaction) if compaction or out else None
    if out:
        _export(common, found, study, out, csv)
    if common.json and study:
        from tare.core.report.usage import study_json

        say_json(found.as_json() | {"compaction": study_json(study)})
    elif common.json:
        say_json(found.as_json())
    else:
        _print(found, study if compaction else None)
        if out:
            say(f"\nWrote {out}.")
    return None


def _load(common: Common, csv: Path | None) -> "History":
    from tare.core.history.history import History, first_host_with_history, reader_of

    if csv:
        from tare.core.history.cursor_csv import load_cursor_csv

        return load_cursor_csv(common.machine, csv)
    host_id = common.host or first_host_with_history(common.machine)
    if reader_of(host_id) is None:
        raise TareError(f"{host_id} keeps no transcripts on this computer, so it has no usage to show.")
    return History.load(common.machine, host_id)


def _study(common: Common, found: "Usage", insist: bool) -> "Study | None":
    from tare.core.history.compaction import REPLAYED_HOSTS, study

    result = None
    if found.history.host in REPLAYED_HOSTS:
        bench = replace(common, host=found.history.host, model=None).workbench()
        result = study(
            found.history, bench.host.compaction_window(bench.view, bench.setup), bench.baseline.context_window
        )
    if result is None and insist:
        raise TareError("There is nothing to replay. That takes Claude Code's history, with token counts.")
    return result


def _set_window(common: Common, tokens: int, dry_run: bool, tracked: bool) -> None:
    from tare.core.history.compaction import LEAST_WINDOW, MOST_WINDOW

    if tokens and not LEAST_WINDOW <= tokens <= MOST_WINDOW:
        raise typer.BadParameter(f"--set-window takes {LEAST_WINDOW} to {MOST_WINDOW} tokens, or 0 to remove it.")
    bench = common.workbench()
    amendment = bench.host.set_compaction_window(bench.view, bench.setup, tokens or None)
    if amendment is None:
        raise TareError(f"{bench.host.title} has no compaction window that Tare can set.")
    add_all(bench, [amendment])
    carry_out(common, bench, dry_run=dry_run, tracked=tracked)


def _export(common: Common, found: "Usage", study: "Study | None", out: Path, csv: Path | None) -> None:
    from tare.core.hosts.registry import get_host
    from tare.core.report.export import export
    from tare.core.report.usage import usage_document

    document = usage_document(found, get_host(found.history.host).title, study)
    export(document, out, common.machine.home, [csv] if csv else [])


def _print(found: "Usage", study: "Study | None") -> None:
    from tare.core.report import document
    from tare.core.report import usage as report

    if found.history.span is None:
        narrowed = found.choice != type(found.choice)()
        say("No history matches." if narrowed else f"No history was found for {found.history.host}.")
    else:
        say(f"{found.history.host}: {found.scope}")
        say(
            "; ".join(
                f"{each.label}: {each.value}" + f" ({each.note})" * bool(each.note) for each in report.headline(found)
            )
        )
        for block in (block for section in report.cause_sections(found) for block in section.blocks):
            if isinstance(block, document.Table):
                _print_table(block)
            elif isinstance(block, document.Paragraph):
                say(block.text)
        tables = report.totals_tables(found)
        _print_table(tables["Week"])
        for name in ("Project", "Model"):
            _print_table(replace(tables[name], total=None))
        if found.changes:
            _print_table(report.changes_table(found))
    if study:
        _print_table(report.windows_table(study))
        say("\n" + "\n".join(report.study_notes(study)))
    for note in found.history.caveats:
        warn(f"Note: {note}")


def _print_table(table: "Table") -> None:
    say()
    say_table(*table.printed())


def register(app: typer.Typer) -> None:
    app.command("usage")(with_common(usage))
