"""How items are made and named."""

from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.kit.renaming import OFF_SUFFIX
from tare.core.model.intents import State
from tare.core.model.items import Basis, Item, Kind, Scope, Trait

# The mark that a use leaves in history, unless the host says otherwise.
_TRACES = {
    Kind.TOOL: "tool:{}",
    Kind.SKILL: "skill:{}",
    Kind.COMMAND: "slash:{}",
    Kind.AGENT: "agent:{}",
    Kind.MCP_SERVER: "tool:mcp__{}__*",
}


def new_item(
    kind: Kind, scope: Scope, name: str, key: str = "", *, on: bool = True, barred: str | None = None, **fields: Any
) -> Item:
    """Its id ends in `key`, or else its name. `on` is its own switch, and `barred` says why it is unsent even so."""
    if not on:
        fields["state"] = State.OFF
    if "traces" not in fields and kind in _TRACES:
        fields["traces"] = (_TRACES[kind].format(name),)
    item = Item(id=f"{kind}:{scope}:{key or name}", kind=kind, name=name, scope=scope, **fields)
    return unsent(item, barred) if barred else item


def file_item(view: View, kind: Kind, scope: Scope, name: str, path: Path, key: str = "", **fields: Any) -> Item:
    """One that is as old as its file, and off while that is renamed."""
    fields.setdefault("on", not path.name.endswith(OFF_SUFFIX))
    fields["since"] = fields.get("since") or view.since(path)
    return new_item(kind, scope, name, key, path=path, **fields)


def sized_item(kind: Kind, name: str, size: Sequence[int], basis: Basis, key: str = "", **fields: Any) -> Item:
    """One of the host's own, of which Tare keeps only the size: its characters, then its tokens."""
    return new_item(
        kind, fields.pop("scope", Scope.BUILTIN), name, key, basis=basis, chars=size[0], tokens=size[1], **fields
    )


def system_item(key: str, name: str, lock: str | None, **fields: Any) -> Item:
    """Text of the host's own."""
    return new_item(Kind.SYSTEM, Scope.BUILTIN, name, key, lock=lock, **fields)


def group_item(kind: Kind, scope: Scope, name: str, key: str, **fields: Any) -> Item:
    """One that sends nothing, and stands for a switch over other items."""
    return new_item(kind, scope, name, key, text="", traces=(), **fields)


def on_demand(item: Item, note: str, stub: str = "") -> Item:
    """Its text is sent only once something calls for it, as the note says. Until then, `stub` is."""
    return replace(item, text=stub, on_demand_text=item.text, notes=(note,), traits=item.traits | Trait.ON_DEMAND)


def state_of(is_on: bool) -> State:
    return State.ON if is_on else State.OFF


def sent(items: Iterable[Item], parents_on: Iterable[str] = ()) -> list[Item]:
    """Those that are on, and whose parents are."""
    found, on = [], {None, *parents_on}
    for item in items:
        if item.enabled and item.state is State.ON and item.parent in on:
            found.append(item)
            on.add(item.id)
    return found


def free_id(wanted: str, taken: Container[str]) -> str:
    """The second of a name is numbered."""
    found, number = wanted, 1
    while found in taken:
        number += 1
        found = f"{wanted}#{number}"
    return found


def unique_id(wanted: str, taken: set[str]) -> str:
    """A `free_id`, which is then taken."""
    taken.add(found := free_id(wanted, taken))
    return found


def unsent(item: Item, why: str) -> Item:
    return replace(item, enabled=False, notes=(why, *item.notes))
