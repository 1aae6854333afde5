"""Slims the user's own subagents, by what their runs show. No run proves what the next will need, so none is safe."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tare.core.advice.ideas import Idea, Situation, Topic
from tare.core.changes.git import workspace_of
from tare.core.costs.figures import count, plural
from tare.core.history.slices import load_threads
from tare.core.model.activity import Origin
from tare.core.model.baseline import Baseline
from tare.core.model.errors import TareError
from tare.core.model.intents import Amendment
from tare.core.model.items import Item, Kind, Scope, Trait

ENOUGH_RUNS = 10
_WORTH_TOKENS = 100  # In each of its calls.
_WRITING = {"Edit", "MultiEdit", "Write", "NotebookEdit"}


class _Runs(NamedTuple):
    number: int
    traces: set[str]

    def named(self, kind: str) -> set[str]:
        return {trace.removeprefix(f"{kind}:") for trace in self.traces if trace.startswith(f"{kind}:")}


class _Cut(NamedTuple):
    amendment: Amendment | None
    evidence: str
    gives_up: str


def slimming(situation: Situation) -> Iterator[Idea]:
    """One idea for each subagent. Its cuts are separate changes, so any of them can be taken out of the plan."""
    bench, history = situation.bench, situation.history
    names = bench.host.subagents(situation.baseline)
    agents = [
        item
        for item in situation.removable
        if item.kind is Kind.AGENT and item.scope in (Scope.USER, Scope.PROJECT) and item.name in names and item.chars
        if Trait.WORKS_UNSEEN not in item.traits
    ]
    if not agents or history.unread:
        return
    for agent, runs in _runs(situation, agents):
        if runs.number >= ENOUGH_RUNS and runs.named("tool"):
            # A header that cannot be changed safely is left alone.
            with suppress(TareError):
                yield from _idea(situation, agent, runs)


def _runs(situation: Situation, agents: list[Item]) -> Iterator[tuple[Item, _Runs]]:
    """A project's subagent counts its runs there alone. A namesake's tools are kept, which can only leave it more."""
    if not (index := situation.history.index):
        return
    traces: dict[str, set[str]] = defaultdict(set)
    query = "SELECT DISTINCT type, trace FROM uses JOIN threads ON threads.id = thread WHERE type != ''"
    for name, trace in index.query(query):
        traces[name].add(trace)
    threads = [thread for thread in load_threads(index).values() if thread.origin is Origin.SUBAGENT]
    workspace = workspace_of(situation.bench.setup.project)
    for agent in agents:
        folders = [thread.project for thread in threads if thread.agent_type == agent.name]
        here = [folder for folder in folders if folder and folder.is_relative_to(workspace)]
        yield agent, _Runs(len(folders if agent.scope is Scope.USER else here), traces[agent.name])


def _idea(situation: Situation, agent: Item, runs: _Runs) -> Iterator[Idea]:
    bench = situation.bench
    before = bench.baseline_of_agent(agent.name)

    def after(*amendments: Amendment) -> int:
        return bench.baseline_of_agent(agent.name, bench.preview(amendments)).total_tokens

    cuts = [
        (cut.amendment, cut)
        for cut in _cuts(situation, agent, runs, before)
        if cut.amendment and before.total_tokens - after(cut.amendment) >= _WORTH_TOKENS
    ]
    if cuts:
        amendments = tuple(amendment for amendment, _ in cuts)
        sizes = (
            f"Each of its calls would start at {count(after(*amendments))} tokens, not {count(before.total_tokens)}."
        )
        yield Idea(
            Topic.SUBAGENT,
            f"Slim the subagent {agent.name}",
            (agent.id,),
            " ".join((*(cut.evidence for _, cut in cuts), sizes)),
            " ".join(cut.gives_up for _, cut in cuts),
            amendments,
        )


def _cuts(situation: Situation, agent: Item, runs: _Runs, baseline: Baseline) -> Iterator[_Cut]:
    bench, prompt = situation.bench, (agent.on_demand_text or "").casefold()
    slim, where = bench.host.slim_subagent, (bench.view, bench.setup, agent)
    span = plural(runs.number, "run")
    # A server's resources and prompts leave only its name.
    used = {name.removesuffix("__") for name in runs.named("tool")}
    yield _Cut(
        slim(*where, used=used), f"In {span} it used only {', '.join(sorted(used))}.", "It loses its other tools."
    )

    files = [item for item in baseline.items if item.kind is Kind.RULE and item.tokens]
    wanted = any(
        item.id in situation.protected or (item.path and item.path.name.casefold() in prompt) for item in files
    )
    if not wanted and used.isdisjoint(_WRITING):
        evidence = f"It used no editing tool in {span}, and its prompt names no instruction file."
        gives_up = "It no longer sees your instruction files or memory index, with any rule there on what not to do."
        yield _Cut(slim(*where, instructions=False), evidence, gives_up)

    read = [Path(path) for path in runs.named("read")]
    idle = [
        item.name
        for item in baseline.items
        if item.tokens and item.parent and item.kind in (Kind.SKILL, Kind.COMMAND) and item.path
        if baseline.by_id[item.parent].kind is item.kind and item.parent not in situation.protected
        if item.name.rpartition(":")[2].casefold() not in prompt
        if not any(path.is_relative_to(item.path.parent) for path in read)
    ]
    if idle:
        skills = ", ".join(idle)
        evidence = f"It preloads {skills}, which its prompt does not name, and from whose folder it read nothing."
        gives_up = f"It starts without the text of {skills}. History cannot show whether it followed that text."
        yield _Cut(slim(*where, unloaded=idle), evidence, gives_up)
