"""`tare status`."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from tare.core.cli.changing import DryRun, Scope, Tracked, add_all, carry_out
from tare.core.cli.options import Common, with_common
from tare.core.cli.output import say, say_json, say_table, warn
from tare.core.costs.figures import compact, count, money
from tare.core.formats.secrets import mask
from tare.core.model.intents import Reach

if TYPE_CHECKING:
    from tare.core.advice.prospect import Prospect
    from tare.core.status.summary import Status
    from tare.core.status.wording import Answer

_MOST_ROWS = 10


def status(
    common: Common,
    line: Annotated[
        bool, typer.Option("--line", help="One line for Claude Code's status line, from the JSON on standard input.")
    ] = False,
    install_line: Annotated[
        bool, typer.Option("--install-line", help="Make that Claude Code's status line, unless it has one.")
    ] = False,
    scope: Scope = Reach.USER,
    dry_run: DryRun = False,
    tracked: Tracked = False,
    mend: Annotated[bool, typer.Option("--mend", help="Make again the changes that no longer hold.")] = False,
) -> None:
    """Say what your changes saved, what has grown since, and what is worth doing now."""
    if install_line:
        from tare.core.status.installing import planned_line

        carry_out(common, planned_line(common.workbench(), scope), dry_run=dry_run, tracked=tracked)
    elif mend:
        from tare.core.status.notices import notices_of

        bench = common.workbench()
        add_all(bench, (intent for notice in notices_of(bench) for intent in notice.intents))
        carry_out(common, bench, dry_run=dry_run, tracked=tracked)
    elif line:
        from tare.core.cli.line import OPTIONS, show

        show({name: str(value) for name in OPTIONS if (value := getattr(common, name.removeprefix("--")))})
    else:
        _report(common)


def _report(common: Common) -> None:
    from tare.core.advice.prospect import prospect_of
    from tare.core.history.history import History
    from tare.core.history.pace import Pace, habits_for
    from tare.core.model.errors import Unreadable
    from tare.core.status.summary import status_of

    bench = common.workbench()
    try:
        history = History.load(common.machine, bench.host.id)
    except Unreadable as error:
        history = History(bench.host.id, problems=(str(error),))
    found, prospect = status_of(bench, history), None
    problems = dict.fromkeys((*history.problems, *found.problems))
    try:
        workload = Pace(habits_for(history, bench.setup), bench.preferences.workload).workload
        prospect = prospect_of(bench, history, workload)
    except Unreadable as error:
        problems[str(error)] = None
    for problem in problems:
        warn(problem)
    if common.json:
        say_json(found.as_json() | {"advice": prospect and prospect._asdict()})
    else:
        _print(found, prospect, bench.preferences.lead)


def _print(found: "Status", prospect: "Prospect | None", lead: str) -> None:
    from tare.core.advice.prospect import worth_doing
    from tare.core.status import wording

    growth, grown = found.growth, wording.grown(found.growth)
    say(f"Baseline {count(growth.now)} tokens a request.")
    if growth.lines:
        say(f"{grown.head}:")
        rows = [(f"  {count(each.tokens, True)}", each.name, each.what) for each in growth.lines[:_MOST_ROWS]]
        if rest := growth.lines[_MOST_ROWS:]:
            rows.append((count(sum(each.tokens for each in rest), True), f"and {len(rest)} more", ""))
        say_table(("tokens", "item", ""), rows, "><<")
    else:
        say(f"{grown.head} {grown.detail[0].lower()}{grown.detail[1:]}.")
    for notice in found.notices:
        say(f"\n{mask(notice.text)}\n{notice.action}: `tare status --mend`")
    _say(wording.saved(found))
    if len(found.outcomes) > 1:
        header = ("sitting", "promised", "seen", "saved", "money", "changes")
        sittings = [
            (
                str(date.fromtimestamp(each.sitting.start)),
                count(each.sitting.promised),
                "–" if each.told is None else count(each.told),
                compact(each.saved.tokens),
                money(each.saved.dollars),
                mask(each.sitting.title) + " (undone)" * bool(each.sitting.levels and not each.sitting.stands),
            )
            for each in found.outcomes[-_MOST_ROWS:]
        ]
        say_table(header, sittings, "<>>>><")
    if prospect:
        _say(worth_doing(prospect, found, lead))
        if prospect.safe or prospect.title:
            say("`tare advise` has the details.")


def _say(answer: "Answer") -> None:
    say(f"\n{answer.head}.\n{answer.detail}. {answer.more}".rstrip())


def register(app: typer.Typer) -> None:
    app.command()(with_common(status))
