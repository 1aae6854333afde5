"""The journal as one project felt it: changes grouped into sittings, and what each took off a request, over time."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from tare.core.changes.git import workspace_of
from tare.core.changes.journal import Action, Entry, Journal, Status
from tare.core.hosts.registry import get_host
from tare.core.model.errors import Unreadable
from tare.core.model.intents import State
from tare.core.model.items import Scope
from tare.core.model.machine import Machine, Mode, Setup
from tare.core.timeline import Snapshot, Timeline, load_timeline

PAUSE_SECONDS = 2 * 3600
"""A longer pause between two changes ends a sitting."""
_TITLES = 2


@dataclass(eq=False)
class Sitting:
    """Changes and undos made one after another. Figures are tokens taken off each request.

    `promised` is their net effect. `levels` follow what its own changes take off, from each moment on, and it
    `stands` while any of them does.
    """

    entries: list[Entry]
    promised: int = 0
    levels: list[tuple[float, float]] = field(default_factory=list)
    stands: bool = False

    @property
    def start(self) -> float:
        return self.entries[0].at.timestamp()

    @property
    def end(self) -> float:
        return self.entries[-1].at.timestamp()

    @property
    def title(self) -> str:
        more = len(self.entries) - _TITLES
        return "; ".join(entry.title for entry in self.entries[:_TITLES]) + f"; then {more} more" * (more > 0)

    def level(self, at: float = float("inf")) -> float:
        return next((level for since, level in reversed(self.levels) if since <= at), 0)

    def lose(self, tokens: float, since: float) -> None:
        steps = sorted([*self.levels, (since, self.level(since))], key=lambda step: step[0])
        self.levels = [(at, level - tokens * (at >= since)) for at, level in steps]


@dataclass(frozen=True)
class _Figures:
    """`weights` are the items' tokens before, and `saved` what each lost, both with its children."""

    before: Snapshot
    after: Snapshot
    weights: dict[str, int]
    saved: dict[str, int]


class Trail:
    """With no `machine` it knows the entries alone, and not the figures or the timeline that are kept beside them."""

    def __init__(
        self,
        host_id: str,
        entries: Iterable[Entry],
        project: Path,
        mode: Mode,
        machine: Machine | None = None,
        model: str | None = None,
    ) -> None:
        self.project, self.mode = project, mode
        self._machine, self._model = machine, model
        self._anywhere = not get_host(host_id).has_projects
        self._comes_back = get_host(host_id).comes_back
        concerned = (entry for entry in entries if entry.concerns(host_id, None if self._anywhere else project))
        self.entries = sorted(concerned, key=lambda entry: entry.at)
        self.timeline, self.problem = Timeline(), ""
        try:
            if machine:
                self.timeline = load_timeline(host_id, Setup(machine, project, model, mode))
        except Unreadable as error:
            self.problem = str(error)

    @cached_property
    def sittings(self) -> list[Sitting]:
        """Oldest first. One that only takes changes back has no levels."""
        found: list[Sitting] = []
        worth: dict[str, tuple[Sitting, float]] = {}
        lifts: dict[str, str] = {}
        standing: dict[str, Action | None] = {}
        actions = {action.id: action for entry in self.entries for action in entry.actions}

        def move(key: str | None, stands: bool, at: float) -> float:
            if key is None or (key in standing) == stands:
                return 0
            standing.update({key: actions.get(key)}) if stands else standing.pop(key)
            moved = 0.0
            if key in worth:
                owner, tokens = worth[key]
                moved = tokens if stands else -tokens
                owner.levels.append((at, owner.level() + moved))
            return moved + move(lifts.get(key), not stands, at)

        for entry in filter(self._matters, self.entries):
            at = entry.at.timestamp()
            if not found or at - found[-1].end > PAUSE_SECONDS:
                found.append(Sitting([]))
            sitting = found[-1]
            sitting.entries.append(entry)
            lifting = {action.id: action.lifts for action in entry.actions if action.lifts}
            lifts |= lifting or ({entry.id: entry.reverts} if entry.reverts else {})
            moved = sum(move(key, True, at) for key in lifting or ([entry.id] if entry.reverts else []))
            for key, tokens in self._worth(entry, moved).items():
                worth[key] = sitting, tokens
                moved += move(key, True, at)
            sitting.promised += round(moved)
        back = self._back_on()
        for key in standing.keys() & worth.keys():
            (owner, tokens), action = worth[key], standing[key]
            is_off = action and action.state in (State.OFF, State.MANUAL)
            if action and is_off and (since := back.get(action.item_id or "", 0)) > owner.end:
                owner.lose(tokens, since)  # It was switched on again without Tare.
            else:
                owner.stands = True
        return found

    @property
    def weightless(self) -> list[Entry]:
        """The changes that are in no sitting."""
        return [entry for entry in self.entries if not self._matters(entry) and not entry.reverts]

    def level(self, at: float) -> float:
        return sum(sitting.level(at) for sitting in self.sittings)

    def is_own(self, entry: Entry) -> bool:
        """Whether its totals are this setup's, and not those of another project, mode or model."""
        known = self.timeline.before(entry.at.timestamp())
        model = self._model or (known and known.model)
        is_here = self._anywhere or entry.project == self.project
        return is_here and entry.mode is self.mode and (not model or entry.model in (None, model))

    def first_known(self) -> Snapshot | None:
        """The baseline when Tare first saw the project, which a journal from before the timeline may tell."""
        first = self.timeline.points[0] if self.timeline.points else None
        for entry in self.entries:
            is_earlier = first is None or entry.at.timestamp() < first.at
            if is_earlier and self.is_own(entry) and (figures := self._figures(entry.id)):
                return figures.before
        return self.timeline.snapshot(first) if first else None

    def left_by(self, sitting: Sitting) -> Snapshot | None:
        """The baseline at its end. None for one made elsewhere before Tare had seen this project."""
        own = [entry for entry in sitting.entries if self.is_own(entry) and not entry.reverts]
        if own and (total := own[-1].after_tokens) is not None:
            at, rest = own[-1].at.timestamp(), sitting.entries[sitting.entries.index(own[-1]) + 1 :]
            if figures := self._figures(own[-1].id):
                left = figures.after
            elif (point := self.timeline.after(at)) and point.total == total:
                left = self.timeline.snapshot(point)
            else:
                return Snapshot(sitting.end, round(total + self.level(at) - self.level(sitting.end)), None)
        elif point := self.timeline.before(sitting.start):
            left, rest = (
                self.timeline.snapshot(point),
                [each for each in self.entries if each.at.timestamp() > point.at],
            )
        else:
            return None
        sizes = dict(left.sizes or {})
        for entry in rest:
            if entry.at.timestamp() <= sitting.end:
                sizes |= self._carried_over(entry, sizes)
        sizes = {key: tokens for key, tokens in sizes.items() if tokens != 0}
        return left._replace(at=sitting.end, total=sum(filter(None, sizes.values())), sizes=sizes)

    def switched_off(self, sitting: Sitting) -> set[str]:
        """The items that its changes took out of the request, and that it left out."""
        gone = {action.item_id for entry in sitting.entries for action in entry.actions if action.item_id}
        for figures in filter(None, (self._figures(entry.id) for entry in sitting.entries)):
            gone |= (figures.before.sizes or {}).keys() - (figures.after.sizes or {}).keys()
        left = self.left_by(sitting)
        return gone - set((left and left.sizes) or ())

    def _matters(self, entry: Entry) -> bool:
        """A setting that weighs nothing, such as the status line, is no occasion to measure from.

        Nor is a switch that the host will undo by itself.
        """
        if entry.actions and len(self._passing(entry)) == sum(not action.housekeeping for action in entry.actions) > 0:
            return False
        return entry.before_tokens != entry.after_tokens or any(action.item_id for action in entry.actions)

    def _passing(self, entry: Entry) -> list[Action]:
        return [action for action in entry.actions if action.item_id and self._comes_back(action.item_id)]

    def _worth(self, entry: Entry, restored: float) -> dict[str, float]:
        """What each of its new actions takes off a request here. `restored` is the effect of its other actions."""
        fresh = [action for action in entry.actions if not action.lifts and not action.housekeeping]
        whole = (entry.before_tokens or 0) - (entry.after_tokens or 0) - restored
        if not entry.actions and not entry.reverts:
            return {entry.id: whole}
        is_own, passing = self.is_own(entry), self._passing(entry)
        figures = self._figures(entry.id) if len(fresh) > 1 or not is_own or passing else None
        if passing and figures:
            # In a full list others take up the room, so that less is saved than the items weighed.
            lost = sum(figures.saved.get(key or "", 0) for key in {action.item_id for action in passing})
            whole = max(whole - lost, min(whole, 0))
            fresh = [action for action in fresh if action not in passing]
        parts = [abs(figures.saved.get(action.item_id or "", 0)) if figures else 1 for action in fresh]
        if unnamed := [place for place, action in enumerate(fresh) if not action.item_id and figures]:
            rest = max(round(abs(whole)) - sum(parts), 0) // len(unnamed)
            parts = [rest if place in unnamed else part for place, part in enumerate(parts)]
        total = sum(parts)
        found = {}
        for action, part in zip(fresh, parts, strict=True):
            if action in passing:
                continue
            share = whole * part / total if total else whole / len(fresh)
            if is_own:
                found[action.id] = share
            elif action.project == self.project != entry.project and figures:
                found[action.id] = figures.weights.get(action.item_id or "", 0) * (action.state is not State.ON)
            elif action.reaches(self.project) and self._is_shared(entry, action.item_id or ""):
                found[action.id] = share
        return found

    def _is_shared(self, entry: Entry, item_id: str) -> bool:
        """One id can name another file in each project."""
        is_local = item_id.split(":")[1:2] in ([Scope.PROJECT], [Scope.LOCAL])
        return not is_local or workspace_of(entry.project) == workspace_of(self.project)

    def _carried_over(self, entry: Entry, sizes: dict[str, int | None]) -> Iterator[tuple[str, int | None]]:
        """What an undo, or a change made elsewhere, did to the sizes here."""
        if figures := self._figures(entry.reverts or entry.id):
            sides = (figures.before.sizes or {}, figures.after.sizes or {})
            old, new = reversed(sides) if entry.reverts else sides
            for key in {*old, *new}:
                if sizes.get(key, 0) == old.get(key, 0) != new.get(key, 0) and self._is_shared(entry, key):
                    yield key, new.get(key, 0)
        for action in entry.actions:
            if action.item_id and action.state in (State.OFF, State.MANUAL) and action.reaches(self.project):
                yield action.item_id, 0

    def _back_on(self) -> dict[str, float]:
        """Since when each item that is sent now has been."""
        since: dict[str, float] = {}
        for point in self.timeline.points:
            for key, tokens in point.changed.items():
                since.pop(key, None) if tokens == 0 else since.setdefault(key, point.at)
        return since

    def _figures(self, entry_id: str) -> _Figures | None:
        entry = next((each for each in self.entries if each.id == entry_id), None)
        if entry and self._machine:
            with suppress(Unreadable, LookupError):
                return _kept_figures(self._machine, entry.id, entry.host, entry.at.timestamp())
        return None


@lru_cache(maxsize=32)
def _kept_figures(machine: Machine, entry_id: str, host_id: str, at: float) -> _Figures:
    """They never change. Their absence may, so that is raised, and not remembered."""
    named = Entry(id=entry_id, status=Status.APPLIED, title="", host=host_id, project=machine.home)
    if (found := Journal(machine).figures(named)) is None:
        raise LookupError(entry_id)
    before, after = (baseline.tokens_with_children for baseline in found)
    saved = {key: before.get(key, 0) - after.get(key, 0) for key in {*before, *after}}
    return _Figures(Snapshot.of(found[0], at), Snapshot.of(found[1], at), before, saved)
