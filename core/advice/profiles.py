"""Named sets of switches, stored as TOML that is fit to commit."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from msgspec import Struct
from msgspec.structs import replace

from tare.core.changes.journal import Entry
from tare.core.changes.plan import Plan
from tare.core.costs.figures import plural
from tare.core.formats import stored
from tare.core.formats.files import write_atomic
from tare.core.formats.leftovers import clear_leftovers
from tare.core.formats.secrets import mask
from tare.core.model.baseline import Baseline
from tare.core.model.edits import RemoveFromList, Syntax
from tare.core.model.errors import TareError
from tare.core.model.intents import Reach, State, Switch
from tare.core.model.machine import Machine
from tare.core.preferences import set_entry
from tare.core.workbench import Workbench

FORMAT = 1
_LONGEST_NAME = 60
_MACHINE_PATH = re.compile(r"(?:^|[:\s])(?:/|[A-Za-z]:[\\/]|\\\\)")


class Profile(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Item ids by the state that they should be in. Those in `everywhere` were off in every project."""

    name: str
    host: str
    off: tuple[str, ...] = ()
    manual: tuple[str, ...] = ()
    on: tuple[str, ...] = ()
    everywhere: tuple[str, ...] = ()

    @property
    def states(self) -> dict[str, State]:
        groups = ((State.ON, self.on), (State.MANUAL, self.manual), (State.OFF, self.off))
        return {item_id: state for state, ids in groups for item_id in ids}


@dataclass(frozen=True)
class Difference:
    """What applying a profile would do here.

    `unknown` items are here but not in the profile, and stay as they are. `absent` ones are in the profile but not
    here. `skipped` says, for each switch that is left out, why.
    """

    plan: Plan
    unknown: tuple[str, ...]
    absent: tuple[str, ...]
    skipped: tuple[str, ...]

    @property
    def notes(self) -> list[str]:
        listed = (
            ("Not in the profile, so left as they are", self.unknown),
            ("In the profile, but not here", self.absent),
        )
        return [*self.skipped, *(f"{label}: {', '.join(ids)}." for label, ids in listed if ids)]

    def carried_out_by(self, entry: Entry) -> bool:
        """Whether that change holds all of this one, or waits to."""
        done = {action.item_id for action in entry.actions}
        return entry.request is not None or all(action.item_id in done for action in self.plan.switched)


@dataclass(frozen=True)
class Standing:
    """The saved profiles, the one last saved or applied here, and the items that have since moved away from it."""

    names: tuple[str, ...] = ()
    active: str | None = None
    drift: tuple[str, ...] = ()


def profile_of(baseline: Baseline, name: str) -> Profile:
    items = [item for item in baseline.items if item.switchable and stored.is_storable(item.id)]

    def ids(state: State) -> tuple[str, ...]:
        return tuple(sorted(item.id for item in items if item.state is state))

    return Profile(name.strip(), baseline.host, ids(State.OFF), ids(State.MANUAL), ids(State.ON))


def profile_names(machine: Machine, host_id: str) -> list[str]:
    return sorted((unquote(path.stem) for path in _folder(machine, host_id).glob("*.toml")), key=str.casefold)


def save_profile(machine: Machine, profile: Profile) -> None:
    stored.save(_path(machine, profile.host, profile.name), profile, FORMAT)


def save_current(bench: Workbench, name: str) -> Profile:
    """The switches as they show, pending ones included. It becomes the active profile."""
    profile = profile_of(bench.plan.after, name)
    held = [bench.baseline.by_id.get(item_id) for item_id in (*profile.off, *profile.manual)]
    actions = [*(action for item in held if item for action in bench.holders(item)), *bench.plan.switched]
    wide = {action.item_id for action in actions if action.item_id and action.reach is Reach.USER}
    profile = replace(profile, everywhere=tuple(sorted(wide - set(profile.on))))
    save_profile(bench.setup.machine, profile)
    set_active(bench, profile.name)
    return profile


def load_profile(machine: Machine, host_id: str, name: str) -> Profile:
    profile = stored.load(_existing(machine, host_id, name), Profile, FORMAT)
    assert profile
    return replace(profile, name=name.strip())


def delete_profile(machine: Machine, host_id: str, name: str) -> None:
    _existing(machine, host_id, name).unlink()


def export_profile(profile: Profile, path: Path, home: Path) -> list[str]:
    """Returns the ids that were left out, as they hold a path of this machine or look like a secret."""
    private = [
        found for found in profile.states if _MACHINE_PATH.search(found) or str(home) in found or mask(found) != found
    ]
    off, manual, on = (
        tuple(found for found in ids if found not in private) for ids in (profile.off, profile.manual, profile.on)
    )
    clear_leftovers(path.parent)
    write_atomic(path, stored.dump(Profile(profile.name, profile.host, off, manual, on), FORMAT, Syntax.TOML))
    return private


def exported(path: Path, left_out: list[str]) -> str:
    remark = f" Left out, as particular to this machine: {plural(len(left_out), 'item')}." if left_out else ""
    return f"Wrote {path}.{remark}"


def import_profile(machine: Machine, path: Path, name: str | None = None) -> Profile:
    """Stores it without applying it. It never replaces a different profile of the same name."""
    profile = stored.load(path, Profile, FORMAT, Syntax.TOML)
    if profile is None:
        raise TareError(f"There is no file at {path}.")
    profile = replace(profile, name=(name or profile.name).strip())
    if len(profile.states) < len(set(profile.on)) + len(set(profile.manual)) + len(set(profile.off)):
        raise TareError(f"{path} lists an item under more than one of on, off and manual.")
    taken = _path(machine, profile.host, profile.name).exists()
    if taken and load_profile(machine, profile.host, profile.name) != profile:
        raise TareError(f"There is a different profile called {profile.name!r}. Delete it, or import under a new name.")
    save_profile(machine, profile)
    return profile


def drift(baseline: Baseline, profile: Profile) -> list[Switch]:
    """The switches that would bring the items here in line with the profile."""
    return [
        Switch(item_id, state)
        for item_id, state in profile.states.items()
        if (item := baseline.by_id.get(item_id)) and item.state is not state
    ]


def difference(bench: Workbench, profile: Profile) -> Difference:
    baseline, states = bench.baseline, profile.states
    switches = []
    for switch in drift(baseline, profile):
        held_widely = any(action.reach is Reach.USER for action in bench.holders(baseline.by_id[switch.item_id]))
        switches.append(
            replace(switch, reach=Reach.USER) if held_widely or switch.item_id in profile.everywhere else switch
        )
    # An item can be out of sight while its parent is off, and still be held off itself.
    switches += [
        Switch(action.item_id, State.ON, action.reach, restores=action.id)
        for action in bench.journal.switched(profile.host)
        if action.item_id in profile.on and action.item_id not in baseline.by_id and action.reaches(bench.setup.project)
        if action.subject is None
        or not action.subject.is_relative_to(action.project)
        or action.project == bench.setup.project
    ]
    plan = bench.preview(switches)
    skipped = [refusal.reason for refusal in plan.refusals]
    denied = {
        action.item_id
        for action in plan.actions
        if not action.own and any(isinstance(step.edit, RemoveFromList) for step in action.steps)
    }
    if denied:
        skipped += [f"{item_id} stays off: you denied it yourself." for item_id in states if item_id in denied]
        plan = bench.preview(
            switch for switch in plan.intents if isinstance(switch, Switch) and switch.item_id not in denied
        )
    unknown = tuple(item.id for item in baseline.items if item.switchable and item.id not in states)
    absent = tuple(item_id for item_id in states if item_id not in baseline.by_id and item_id not in plan.after.by_id)
    return Difference(plan, unknown, absent, tuple(skipped))


def standing(bench: Workbench) -> Standing:
    machine, host_id = bench.setup.machine, bench.host.id
    names, active = tuple(profile_names(machine, host_id)), bench.preferences.active_profiles.get(_place(bench))
    if active is None or active not in names:
        return Standing(names)
    drifted = drift(bench.baseline, load_profile(machine, host_id, active))
    return Standing(names, active, tuple(switch.item_id for switch in drifted))


def set_active(bench: Workbench, name: str | None) -> None:
    bench.preferences = set_entry(bench.setup.machine, "active_profiles", _place(bench), name)


def _place(bench: Workbench) -> str:
    return f"{bench.host.id} {bench.setup.project}".encode(errors="backslashreplace").decode()


def _folder(machine: Machine, host_id: str) -> Path:
    if not re.fullmatch(r"[a-z0-9-]+", host_id):
        raise TareError(f"There is no host called {host_id!r}.")
    return machine.config_dir / "profiles" / host_id


def _path(machine: Machine, host_id: str, name: str) -> Path:
    name = name.strip()
    if not 0 < len(name) <= _LONGEST_NAME or re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", name):
        raise TareError(f"A profile's name must be 1 to {_LONGEST_NAME} printable characters.")
    return _folder(machine, host_id) / (
        re.sub(r"[^\w -]", lambda found: quote(found[0], safe="").replace(".", "%2E"), name) + ".toml"
    )


def _existing(machine: Machine, host_id: str, name: str) -> Path:
    path = _path(machine, host_id, name)
    if not path.is_file():
        known = ", ".join(profile_names(machine, host_id)) or "none"
        raise TareError(f"There is no profile called {name!r}. Saved profiles: {known}.")
    return path
