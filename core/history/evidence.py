"""Whether history shows an item in use. "Unused" is said only where a use could not have been missed."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from tare.core.changes.git import workspace_of
from tare.core.costs.figures import plural
from tare.core.history.history import History
from tare.core.history.slices import load_threads
from tare.core.model.baseline import Baseline
from tare.core.model.items import Item, Kind, Scope, Trait

ENOUGH_DAYS = 14
ENOUGH_PROMPTS = 20
_DAY_SECONDS = 86_400
_SERVER = re.compile(r"tool:(mcp__.+?__)")
_JUDGED_SECONDS = 30 * _DAY_SECONDS  # An item need be no older than this much of a longer history.


class Verdict(StrEnum):
    USED = "used"
    UNUSED = "unused"
    NO_EVIDENCE = "no evidence"


@dataclass(frozen=True)
class Finding:
    """`reason` is a sentence. `projects` are where the conversations that used it began; None is unknown."""

    verdict: Verdict
    reason: str
    uses: int = 0
    last_used: datetime | None = None
    projects: frozenset[Path | None] = frozenset()
    only_by_slash: bool = False


@dataclass(frozen=True)
class _Coverage:
    """`prompts` were made in `days`. An item that arrived after `cutoff` has not been there long enough."""

    days: int = 0
    prompts: int = 0
    cutoff: float = 0
    end: float = 0

    @property
    def enough(self) -> bool:
        return self.days >= ENOUGH_DAYS and self.prompts >= ENOUGH_PROMPTS

    def __str__(self) -> str:
        return f"{plural(self.prompts, 'prompt')} over {plural(self.days, 'day')}"


class Evidence:
    """Makes one query; after that an item costs a few look-ups. Give it the whole history, not a narrowed one."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._coverages: dict[Path | None, _Coverage] = {}
        self._arrivals: dict[tuple[str, Path | None], float | None] = {}
        self._uses: dict[str, list[tuple[Path | None, int, float]]] = defaultdict(list)
        if history.index:
            rows = list(history.index.query("SELECT trace, thread, count(*), max(at) FROM uses GROUP BY 1, 2"))
            threads = load_threads(history.index)
            for trace, thread, count, last in rows:
                self._uses[_spelling(trace)].append((threads[thread].project, count, last))
        self._traces = sorted(self._uses)

    def covers(self, project: Path | None = None) -> bool:
        """Whether there is enough history, in that project or in all, for the absence of a use to mean something."""
        return not self._history.unread and self._coverage(project).enough

    def of(self, item: Item, project: Path | None = None) -> Finding:
        """By the item's own traces: in one project, or else in all."""
        return self._judge(item, item.traces, item.since, project)

    def of_all(self, baseline: Baseline, project: Path, only_here: bool = False) -> dict[str, Finding]:
        """By item id. A child's use is its parent's too. A project's items are judged there alone, the others in all
        projects unless `only_here`.
        """
        project = workspace_of(project)  # A switch made in a subfolder reaches the whole repository.
        traces = {item.id: item.traces for item in baseline.items}
        for item in reversed(baseline.items):
            if item.parent:
                traces[item.parent] += traces[item.id]
        since: dict[str | None, float | None] = {None: None}
        local: dict[str | None, bool] = {None: only_here}
        findings = {}
        for item in baseline.items:
            since[item.id] = item.since or since[item.parent]
            local[item.id] = local[item.parent] or item.scope in (Scope.PROJECT, Scope.LOCAL)
            finding = self._judge(item, traces[item.id], since[item.id], project if local[item.id] else None)
            unseen = (child for child in baseline.children.get(item.id, ()) if not traces[child.id])
            if finding.verdict is Verdict.UNUSED and not item.traces and (child := next(unseen, None)):
                finding = replace(finding, verdict=Verdict.NO_EVIDENCE, reason=f"Using {child.name} leaves no trace.")
            findings[item.id] = finding
        return findings

    def _judge(self, item: Item, traces: Sequence[str], since: float | None, project: Path | None) -> Finding:
        uses = [
            (trace, *use)
            for trace in {found for pattern in traces for found in self._matching(_spelling(pattern))}
            for use in self._uses[trace]
            # A use in an unknown folder may have been here.
            if project is None or use[0] is None or use[0].is_relative_to(project)
        ]
        if uses:
            names, folders, counts, times = zip(*uses, strict=True)
            last = datetime.fromtimestamp(max(times)).astimezone()
            reason = f"Used {plural(sum(counts), 'time')}, last on {last.date()}."
            by_slash = all(name.startswith("slash:") for name in names)
            return Finding(Verdict.USED, reason, sum(counts), last, frozenset(folders), by_slash)
        coverage = self._coverage(project)
        if item.kind in (Kind.MCP_SERVER, Kind.MCP_TOOL):
            servers = {found[1] for trace in traces if (found := _SERVER.match(trace))}
            since = min(filter(None, (since, *(self._there_since(name, project) for name in servers))), default=None)
        if doubt := self._doubt(item, traces, since, coverage):
            return Finding(Verdict.NO_EVIDENCE, doubt)
        return Finding(Verdict.UNUSED, f"Never used in {coverage}{f' in {project.name}' if project else ''}.")

    def _doubt(self, item: Item, traces: Sequence[str], since: float | None, coverage: _Coverage) -> str | None:
        if not traces or any(trace.partition(":")[0] not in self._history.trace_kinds for trace in traces):
            return "Using it leaves no trace in history."
        if Trait.HAS_HOOKS in item.traits:
            return "Its hooks run without leaving a trace in history."
        if Trait.WORKS_UNSEEN in item.traits:
            return "It also works without leaving a trace in history."
        if self._history.unread:
            return "Some transcripts have not been read."
        if not coverage.enough:
            return f"History has only {coverage}; it takes {ENOUGH_PROMPTS} over {ENOUGH_DAYS} to tell."
        if not item.enabled:
            return "It is off, so it could not be used."
        if since is None:
            return None if item.fixed else "No file says how long it has been there."
        return "It was added or changed after this history began." if since > coverage.cutoff else None

    def _there_since(self, server: str, project: Path | None) -> float | None:
        """The host keeps rewriting the file that lists servers, so its date says nothing. History can: this is the
        start of the time, up to its end, in which the server was offered or used with no long break.
        """
        if (server, project) not in self._arrivals:
            traces = (*self._matching(f"offered:{server}"), *self._matching(f"tool:{server}*"))
            marks = [
                at
                for trace in traces
                for folder, _, at in self._uses[trace]
                if project is None or (folder and folder.is_relative_to(project))
            ]
            since, later = None, self._coverage(project).end
            for at in sorted(marks, reverse=True):
                if later - at > ENOUGH_DAYS * _DAY_SECONDS:
                    break
                since, later = at - _DAY_SECONDS, at  # It was there before the first conversation to mention it.
            self._arrivals[server, project] = since
        return self._arrivals[server, project]

    def _matching(self, pattern: str) -> Iterator[str]:
        if not pattern.endswith("*"):
            yield from {pattern} & self._uses.keys()
            return
        position = bisect_left(self._traces, pattern[:-1])
        while position < len(self._traces) and self._traces[position].startswith(pattern[:-1]):
            yield self._traces[position]
            position += 1

    def _coverage(self, project: Path | None) -> _Coverage:
        if project not in self._coverages:
            history = self._history.narrow(project=project)
            self._coverages[project] = _Coverage()
            if history.span:
                start, end = min(each.start for each in history.slices), max(each.end for each in history.slices)
                cutoff = max(start, end - _JUDGED_SECONDS)
                self._coverages[project] = _Coverage(history.span.days, history.totals.prompts, cutoff, end)
        return self._coverages[project]


def _spelling(trace: str) -> str:
    """Paths are spelled in several ways on Windows. Taking two files for one can only make an item look used."""
    return trace.replace("\\", "/").casefold() if trace.startswith("read:") else trace
