"""`tare advise`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from tare.core.cli.changing import DryRun, Scope, Tracked, add_all, carry_out
from tare.core.cli.options import Common, with_common
from tare.core.cli.output import say, say_json, warn
from tare.core.costs.figures import compact, count, plural
from tare.core.model.errors import TareError
from tare.core.model.intents import Reach

if TYPE_CHECKING:
    from tare.core.advice.suggestions import Advice, Suggestion
    from tare.core.history.history import History
    from tare.core.workbench import Workbench


def advise(
    common: Common,
    apply: Annotated[bool, typer.Option("--apply", help="Apply the safe suggestions, as one change.")] = False,
    fit: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Instead, propose what brings the baseline under N tokens.")
    ] = None,
    scope: Scope = Reach.PROJECT,
    dry_run: DryRun = False,
    tracked: Tracked = False,
) -> None:
    """Suggest what to switch off, by weekly saving."""
    from tare.core.advice import suggestions
    from tare.core.history.history import History
    from tare.core.history.pace import Pace, habits_for

    bench = common.workbench()
    bench.set_reach(scope)
    history = History.load(common.machine, bench.host.id)
    for problem in history.problems:
        warn(problem)
    if fit is not None:
        _fit(common, bench, history, fit, dry_run or not apply, tracked)
        return
    pace = Pace(habits_for(history, bench.setup), bench.preferences.workload)
    advice = suggestions.advise(bench, history, pace.workload)
    listed = {
        "suggestions": [_as_json(suggestion) for suggestion in advice.suggestions],
        "safe_tokens_saved": advice.safe_plan.tokens_saved,
    }
    if apply:
        add_all(bench, advice.safe_plan.intents)
        carry_out(common, bench, dry_run=dry_run, extra=listed)
    elif common.json:
        say_json(listed)
    else:
        _print(advice)


def _fit(common: Common, bench: "Workbench", history: "History", budget: int, dry_run: bool, tracked: bool) -> None:
    from tare.core.advice.budget import fit_budget

    fit = fit_budget(bench, history, budget)
    if not fit.fits:
        raise TareError(fit.sentence)
    add_all(bench, fit.plan.intents)
    ids = [action.item_id for action in fit.plan.actions if action.item_id]
    carry_out(common, bench, dry_run=dry_run, tracked=tracked, extra={"items": ids})


def _as_json(suggestion: "Suggestion") -> dict[str, Any]:
    names = ("topic", "title", "item_ids", "evidence", "gives_up", "tokens_saved", "weekly_tokens_saved", "safe")
    return {
        name: getattr(suggestion, name)
        for name in (*names, "held_back", "cautions", "diff", "id", "weekly_dollars_saved")
    }


def _print(advice: "Advice") -> None:
    for suggestion in advice.suggestions:
        say(f"{suggestion.title}  [{suggestion.handling}]")
        if suggestion.tokens_saved < 0:
            say(f"  Adds {count(-suggestion.tokens_saved)} to each request.")
        elif suggestion.weekly_tokens_saved:
            say(f"  Saves {count(suggestion.tokens_saved)} here, {compact(suggestion.weekly_tokens_saved)} a week.")
        say(f"  {suggestion.evidence} {suggestion.held_back or ''}".rstrip())
        if suggestion.intents:
            say(f"  You give up: {suggestion.gives_up}")
            say(f"  Ids: {' '.join(suggestion.item_ids)}" if suggestion.item_ids else "  Apply it on the Advice page.")
        say()
    if advice.caveat:
        say(advice.caveat)
    if advice.safe:
        say(
            f"`tare advise --apply` takes the {plural(len(advice.safe), 'safe one')}: "
            f"{count(advice.safe_plan.tokens_saved)} tokens a request, {compact(advice.safe_weekly_tokens)} a week."
        )
    else:
        say("None is safe to apply unasked." if advice.suggestions else "There is nothing to suggest.")


def register(app: typer.Typer) -> None:
    app.command()(with_common(advise))
