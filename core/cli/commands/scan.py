"""`tare scan`."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tare.core.cli.options import Common, with_common
from tare.core.cli.output import say, say_json, say_table, warn
from tare.core.cli.repeating import repeatable
from tare.core.costs.figures import count
from tare.core.formats.secrets import mask
from tare.core.hosts.registry import HOST_IDS
from tare.core.model.baseline import Baseline, Problem
from tare.core.model.errors import Unreadable
from tare.core.model.items import Item, Layer

if TYPE_CHECKING:
    from tare.core.workbench import Workbench

_OVER_BUDGET = 3
_HEAVIEST = 5


def scan(
    common: Common,
    text: Annotated[bool, typer.Option("--text", help="Include the text that each item sends.")] = False,
    probe: Annotated[
        bool, typer.Option("--probe", help="First start your MCP servers and ask for their tools.")
    ] = False,
    budget: Annotated[int | None, typer.Option(min=0, metavar="N", help="Exit with 3 if over N tokens.")] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="Weigh this subagent's first request, without its task.")
    ] = None,
) -> None:
    """Weigh the baseline, item by item."""
    bench = common.workbench()
    failures = _probe(bench, _weighed(bench, agent)) if probe else []
    baseline = _weighed(bench, agent)
    over_budget = budget is not None and baseline.total_tokens > budget
    title = bench.host.title if agent is None else f"{bench.host.title}, subagent {agent}"
    # The text of the user's files is not copied into the cache.
    with repeatable(common.machine) if not (probe or text) and _can_repeat(bench, common) else nullcontext():
        _report(title, baseline, failures, common.json, text)
        if budget is not None and over_budget:
            _warn_of_budget(baseline, budget)
    if over_budget:
        raise typer.Exit(_OVER_BUDGET)


def _weighed(bench: "Workbench", agent: str | None) -> Baseline:
    return bench.baseline if agent is None else bench.baseline_of_agent(agent)


def _can_repeat(bench: "Workbench", common: Common) -> bool:
    """A default host depends on those before it being absent, and a waiting change on which programs are running."""
    host = bench.host
    is_sure = bool(common.host) or (host.id == HOST_IDS[0] and host.installed(common.machine))
    try:
        return host.repeatable and is_sure and bench.journal.is_settled()
    except Unreadable:
        return False


def _report(title: str, baseline: Baseline, failures: list[Problem], as_json: bool, text: bool) -> None:
    problems = [{"path": found.path, "message": mask(found.message)} for found in (*baseline.problems, *failures)]
    if as_json:
        say_json(_as_json(baseline, text) | {"problems": problems})
    else:
        _print(title, baseline, text)
        for problem in problems:
            say(
                f"Problem: {problem['path']}: {problem['message']}"
                if problem["path"]
                else f"Problem: {problem['message']}"
            )


def _warn_of_budget(baseline: Baseline, budget: int) -> None:
    warn(f"Over the budget of {count(budget)} by {count(baseline.total_tokens - budget)} tokens. The heaviest items:")
    for item in _heaviest(baseline):
        warn(f"  {count(baseline.tokens_with_children[item.id]):>8}  {item.id}")


def _heaviest(baseline: Baseline) -> list[Item]:
    """The user's own and the host's are ranked apart, as big built-in tools would crowd out what was just added."""
    weights = baseline.tokens_with_children
    tops = [item for item in baseline.children.get(None, []) if item.switchable and weights[item.id]]
    tops.sort(key=lambda item: -weights[item.id])
    named = [item for fixed in (False, True) for item in [top for top in tops if top.fixed is fixed][:_HEAVIEST]]
    return sorted(named, key=lambda item: -weights[item.id])


def _probe(bench: "Workbench", baseline: Baseline) -> list[Problem]:
    """Returns why each server that did not answer did not."""
    from tare.core.formats.programs import guarded_setup
    from tare.core.mcp.consent import confirm, describe, unconfirmed
    from tare.core.mcp.probing import probe_servers

    machine, items = guarded_setup(bench.setup).machine, baseline.by_id
    servers = [server for server in baseline.servers if server.refusal or items[server.item_id].enabled]
    for server in unconfirmed(servers, machine):
        warn(f"Starting {server.name}: {describe(server)}")
    confirm(servers, machine)
    outcomes = probe_servers(servers, machine)
    bench.refresh()
    return [
        Problem(items[outcome.server.item_id].path, f"{outcome.server.name}: {outcome.error}")
        for outcome in outcomes
        if outcome.error
    ]


def _as_json(baseline: Baseline, with_text: bool) -> dict[str, Any]:
    return {
        "host": baseline.host,
        "model": baseline.model,
        "version": baseline.version,
        "context_window": baseline.context_window,
        "total_tokens": baseline.total_tokens,
        "total_chars": baseline.total_chars,
        "fixed_tokens": baseline.fixed_tokens,
        "record": baseline.record,
        "caveats": baseline.caveats,
        "unmeasured": baseline.unmeasured,
        "items": [_item_as_json(item) | ({"text": _sent(item)} if with_text else {}) for item in baseline.items],
    }


def _item_as_json(item: Item) -> dict[str, Any]:
    plain = ("id", "kind", "name", "parent", "path", "scope", "enabled", "switchable", "basis", "tokens", "chars")
    return {name: getattr(item, name) for name in (*plain, "on_demand_tokens", "state")} | {
        "lock": item.lock and mask(item.lock),
        "notes": [mask(note) for note in item.notes],
    }


def _sent(item: Item) -> str | None:
    return None if item.text is None else mask(item.text) if item.enabled else ""


def _print(title: str, baseline: Baseline, with_text: bool) -> None:
    say(f"{title}, {baseline.model}: {count(baseline.total_tokens)} tokens per request")
    say(f"{count(baseline.fixed_tokens)} come with the host, {count(baseline.configured_tokens)} from your setup.")
    if baseline.unmeasured:
        say(f"{baseline.unmeasured} has not been measured, so the host's part is an estimate. Run `tare verify`.")
    if record := baseline.record:
        say(
            " ".join(
                (
                    f"Recorded by the host on {record.taken_at.astimezone():%Y-%m-%d}: {count(record.tokens)}.",
                    *record.outdated,
                )
            )
        )
    say()
    say_table(("tokens", "", "how known", "id"), _rows(baseline), "><<<")
    say()
    for caveat in baseline.caveats:
        say(caveat)
    if baseline.unknown:
        say("Unknown sizes are left out of the total. `--probe` asks MCP servers for theirs.")
    for item in baseline.items if with_text else ():
        if sent := _sent(item):
            say(f"\n--- {item.id}\n{sent}")


def _rows(baseline: Baseline) -> Iterator[tuple[str, ...]]:
    def below(item: Item, depth: int) -> Iterator[tuple[str, ...]]:
        mark = "off" if not item.enabled else "" if item.switchable else "locked"
        yield count(item.tokens), mark, item.basis, "  " * depth + item.id
        for child in baseline.children.get(item.id, []):
            yield from below(child, depth + 1)

    for layer in Layer:
        if tops := [item for item in baseline.children.get(None, []) if item.own_layer is layer]:
            yield count(baseline.tokens_by_layer[layer]), "", "", layer.upper()
            for item in sorted(tops, key=lambda top: -baseline.tokens_with_children[top.id]):
                yield from below(item, 1)


def register(app: typer.Typer) -> None:
    app.command()(with_common(scan))
