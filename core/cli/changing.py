"""What the commands that write have in common: show the diff, apply it, say how it went."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tare.core.cli.options import Common
from tare.core.cli.output import say, say_json, warn
from tare.core.costs.figures import count
from tare.core.model.errors import TareError
from tare.core.model.intents import Intent, Reach

if TYPE_CHECKING:
    from tare.core.workbench import Workbench

Scope = Annotated[Reach, typer.Option(help="This project, or everywhere.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the diff and write nothing.")]
Tracked = Annotated[bool, typer.Option("--tracked", help="Allow changes to files that git tracks.")]


def followed(bench: "Workbench") -> "Workbench":
    """For a command that takes Tare's switches back, which may have been made before the project was moved."""
    for notice in (notices := bench.follow_moves()):
        warn(notice)
    if notices:
        bench.refresh()
    return bench


def add_all(bench: "Workbench", intents: Iterable[Intent]) -> None:
    if refusals := bench.add(intents):
        raise TareError("\n".join(refusal.reason for refusal in refusals))


def carry_out(
    common: Common,
    bench: "Workbench",
    *,
    dry_run: bool = False,
    tracked: bool = False,
    guards: Iterable[str] = (),
    extra: dict[str, Any] | None = None,
    unmet: Sequence[str] = (),
) -> None:
    """Applies the pending plan. `extra` is added to the JSON. With `unmet`, why parts were left out, it fails."""
    from tare.core.changes.journal import Consent, Status

    plan, review = bench.plan, bench.review()
    if not common.json:
        for file in review.files:
            say(file.diff)
    notes = [
        f"{file.path} also changes what {', '.join(file.other_hosts)} sends."
        for file in review.files
        if file.other_hosts
    ]
    if dry_run:
        notes += [f"git tracks {path}: this needs --tracked." for path in review.tracked if not tracked]
    for note in (*review.cautions, *notes, *unmet):
        warn(f"Note: {note}")
    entry = None if dry_run or not plan.actions else bench.apply(Consent(tracked, frozenset(guards)), rescan=False)
    waiting = entry is not None and entry.status is Status.WAITING
    if waiting:
        warn(f"{bench.host.title} is open, so this change waits. Close it, then run any `tare` command to apply it.")
    if unmet and not dry_run:
        rest = " The rest is." if entry and not waiting else ""
        raise TareError(f"Not everything is back. {' '.join(unmet)}{rest}")
    if common.json:
        figures = {
            "before_tokens": plan.before.total_tokens,
            "after_tokens": plan.after.total_tokens,
            "before_chars": plan.before.total_chars,
            "after_chars": plan.after.total_chars,
            "files": [] if waiting else plan.paths,
            "diff": "".join(file.diff for file in review.files),
            "cautions": [*review.cautions, *notes],
            "applied": entry is not None and not waiting,
            "waiting": waiting,
        }
        say_json(figures | (extra or {}))
    elif not plan.actions:
        say("Nothing to change.")
    else:
        change = count(-plan.tokens_saved, signed=True)
        say(f"{count(plan.before.total_tokens)} → {count(plan.after.total_tokens)} tokens per request ({change}).")
        if not waiting:
            say("Nothing was written." if dry_run else f"Applied. {bench.host.takes_effect} `tare undo` takes it back.")
