"""`tare advise`."""

from shlex import quote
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
    from tare.core.week import Weekly
    from tare.core.workbench import Workbench


def advise(
    common: Common,
    apply: Annotated[
        bool, typer.Option("--apply", help="Apply the named suggestions, or else the safe ones, as one change.")
    ] = False,
    fit: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Instead, propose what brings the baseline under N tokens.")
    ] = None,
    scope: Scope = Reach.PROJECT,
    dry_run: DryRun = False,
    tracked: Tracked = False,
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Suggestions to price together, with their diff.")
    ] = None,
) -> None:
    """Suggest what to switch off, set or do differently, by weekly saving."""
    from tare.core.advice import suggestions
    from tare.core.history.history import History
    from tare.core.history.pace import Pace, habits_for

    if ids and fit is not None:
        raise typer.BadParameter("--fit chooses for itself, so it takes no suggestion's id.")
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
        "safe_weekly_dollars_saved": _rounded(advice.safe_weekly_dollars),
    }
    if ids:
        _take(common, bench, advice, ids, dry_run or not apply, tracked)
    elif apply:
        add_all(bench, advice.safe_plan.intents)
        carry_out(common, bench, dry_run=dry_run, extra=listed)
    elif common.json:
        say_json(listed)
    else:
        _print(advice, bench.preferences.lead)


def _take(common: Common, bench: "Workbench", advice: "Advice", ids: list[str], dry_run: bool, tracked: bool) -> None:
    by_id = {suggestion.id: suggestion for suggestion in advice.suggestions}
    if unknown := [each for each in ids if each not in by_id]:
        raise TareError(f"There is no suggestion {unknown[0]!r} now. `tare advise` lists the ids.")
    chosen = [by_id[each] for each in dict.fromkeys(ids)]
    by_hand = [
        f"Tare cannot apply “{each.title}”. {each.held_back or 'It is for you to do.'}"
        for each in chosen
        if not each.intents
    ]
    if by_hand and not dry_run and len(by_hand) == len(chosen):
        raise TareError("\n".join(by_hand))
    choice = advice.together(chosen)
    add_all(bench, (*choice.plan.intents, *(refusal.intent for refusal in choice.plan.refusals)))
    for note in by_hand:
        warn(f"Note: {note}")
    if not common.json:
        for each in chosen:
            say(f"{each.title}. You give up: {each.gives_up}")
        say(f"{'Together they save' if chosen[1:] else 'It saves'} {_week(choice.weekly, bench.preferences.lead)}.\n")
    figures = {"suggestions": [_as_json(each) for each in chosen], "weekly_tokens_saved": choice.weekly.tokens}
    carry_out(common, bench, dry_run=dry_run, tracked=tracked, extra=figures | _week_as_json(choice.weekly))


def _fit(common: Common, bench: "Workbench", history: "History", budget: int, dry_run: bool, tracked: bool) -> None:
    from tare.core.advice.budget import fit_budget

    fit = fit_budget(bench, history, budget)
    if not fit.fits:
        raise TareError(fit.sentence)
    add_all(bench, fit.plan.intents)
    ids = [action.item_id for action in fit.plan.actions if action.item_id]
    carry_out(common, bench, dry_run=dry_run, tracked=tracked, extra={"items": ids})


def _as_json(suggestion: "Suggestion") -> dict[str, Any]:
    names = ("id", "topic", "title", "item_ids", "evidence", "gives_up", "tokens_saved", "weekly_tokens_saved", "safe")
    return {
        **{name: getattr(suggestion, name) for name in (*names, "held_back", "cautions", "diff")},
        **_week_as_json(suggestion.weekly),
        "examples": [{"conversation": each.conversation, "text": each.text} for each in suggestion.examples],
    }


def _week_as_json(weekly: "Weekly | None") -> dict[str, Any]:
    return {
        "subagent_tokens_saved": weekly.subagent_tokens if weekly else 0,
        "weighted_tokens_saved": round(weekly.weighted) if weekly else 0,
        "weekly_dollars_saved": _rounded(weekly.dollars if weekly else None),
        "weekly_share_saved": _rounded(weekly.share if weekly else None),
    }


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(figure, 6)


def _week(weekly: "Weekly", lead: str) -> str:
    """A change of price saves no tokens, only their weight."""
    tokens = (
        f"{compact(weekly.all_tokens)} tokens"
        if weekly.all_tokens > 0
        else f"{compact(weekly.weighted)} weighted tokens"
    )
    if weekly.dollars is None and not weekly.share:
        return f"{tokens} a week"
    inside = f", {compact(weekly.subagent_tokens)} of them in subagents" * (weekly.subagent_tokens > 0)
    return f"{weekly.words(lead)} ({tokens} a week{inside})"


def _print_saving(suggestion: "Suggestion", lead: str) -> None:
    tokens = suggestion.tokens_saved
    here = f"{plural(tokens, 'token')} a request here"
    if suggestion.weekly and suggestion.saves:
        say(f"  Saves {_week(suggestion.weekly, lead)}." + f" {here}." * (tokens > 0))
    elif suggestion.at_stake:
        say(f"  Saves up to {_week(suggestion.at_stake, lead)}, which is what all of it costs.")
    elif tokens > 0:
        say(f"  Saves {here}, but by itself nothing in your week.")
    if tokens < 0:
        say(f"  Adds {count(-tokens)} to each request.")


def _print(advice: "Advice", lead: str) -> None:
    for suggestion in advice.suggestions:
        say(f"{suggestion.title}  [{suggestion.handling}]")
        _print_saving(suggestion, lead)
        say(f"  {suggestion.evidence} {suggestion.held_back or ''}".rstrip())
        for example in suggestion.examples:
            say(f"    {example.text} (conversation {example.conversation[:8]})")
        if suggestion.intents or suggestion.weekly or suggestion.trial:
            say(f"  You give up: {suggestion.gives_up}")
        if suggestion.intents and suggestion.item_ids:
            say(f"  Ids: {' '.join(suggestion.item_ids)}")
        if suggestion.intents:
            say(f"  Apply: tare advise --apply {quote(suggestion.id)}")
        elif suggestion.weekly:
            say(f"  Price it with others: tare advise {quote(suggestion.id)} ID...")
        if suggestion.trial:
            say("  The window's Advice page offers an A/B run for it.")
        say()
    if advice.caveat:
        say(advice.caveat)
    if sum(suggestion.saves for suggestion in advice.suggestions) > 1:
        say("Savings overlap, so do not add them up: `tare advise ID ID...` prices any of them together.")
    if advice.safe:
        say(
            f"`tare advise --apply` takes the {plural(len(advice.safe), 'safe one')}: "
            f"{count(advice.safe_plan.tokens_saved)} tokens a request, {_week(advice.safe_weekly, lead)}."
        )
    else:
        say("None is safe to apply unasked." if advice.suggestions else "There is nothing to suggest.")


def register(app: typer.Typer) -> None:
    app.command()(with_common(advise))
