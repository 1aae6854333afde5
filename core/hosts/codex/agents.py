"""Custom agents, which Codex lists as roles in its tool for starting one."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.codex.builtins import SUBAGENTS
from tare.core.hosts.codex.settings import Config
from tare.core.hosts.kit.fixed_sizes import Fixed, Size
from tare.core.hosts.kit.items import file_item, unsent
from tare.core.hosts.kit.layers import Layer
from tare.core.hosts.kit.renaming import by_renaming, live_path
from tare.core.hosts.kit.shelves import Place, Shelf, Skipped, files_ending
from tare.core.hosts.kit.survey import Survey
from tare.core.hosts.kit.untyped import compact, dig, string, table
from tare.core.model.edits import Syntax
from tare.core.model.items import Item, Kind, Scope

PINS = ("model", "model_reasoning_effort")
_REQUIRED = ("name", "description", "developer_instructions")


def role_text(name: str, description: str) -> str:
    """As it stands in the tool's JSON."""
    return compact(f"\n{name}: {{\n{description}\n}}")[1:-1]


def add_agents(survey: Survey, config: Config, fixed: Fixed) -> None:
    listed = set()
    for layer in config.layers:
        for name, values, path in _roles(survey, layer):
            item = _item(survey, fixed, layer, name, values, path)
            switcher = None if item.lock else by_renaming(live_path(path), layer.scope is Scope.USER)
            if survey.is_sent(survey.add(item, switcher, wins="last")):
                listed.add(name)
    if "+role-list" in fixed and listed:
        size = fixed.size("+role-list", *(f"+agent:{name}" for name in fixed.names("+agent:") if name not in listed))
        survey.add(fixed.wrapper("role-list", "List of agent roles", size, "your own agents"))


def _roles(survey: Survey, layer: Layer) -> Iterator[tuple[str, dict[str, Any], Path]]:
    """Those that the layer declares, then the files beside it that it does not name."""
    claimed = []
    for name, values in table(layer.get("agents")).items():
        if file_name := string(dig(values, "config_file")):
            claimed.append(layer.path.parent / file_name)
            values = values | survey.document(claimed[-1], Syntax.TOML)
        if string(dig(values, "description")).strip():
            yield string(values.get("name")).strip() or name, values, layer.path
    yield from _FILES.gather(survey.view, [Place(layer.path.with_name("agents"), layer.scope)], survey, *claimed)


def _read(view: View, place: Place, path: Path, *claimed: Path) -> tuple[str, dict[str, Any], Path] | None:
    if path in claimed or not (values := view.document(path, Syntax.TOML)):
        return None
    if missing := [key for key in _REQUIRED if not string(values.get(key)).strip()]:
        raise Skipped(f"it has no `{missing[0]}`")
    return values["name"].strip(), values, path


_FILES = Shelf(files_ending(".toml", depth=8, renamed=True), _read, "Codex skips this agent")


def _item(survey: Survey, fixed: Fixed, layer: Layer, name: str, values: dict[str, Any], path: Path) -> Item:
    text, size = "", Size()
    if "+role-list" in fixed:
        text = role_text(name, values["description"].strip())
        pinned = {key: value for key in PINS if (value := string(values.get(key)))}
        size = fixed.beside(text + "".join(pinned.values()), fixed.size(f"+pinned:{','.join(pinned)}"))
    item = file_item(survey.view, Kind.AGENT, layer.scope, name, path, text=text, chars=size.chars, tokens=size.tokens)
    item = replace(item, on_demand_text=string(values.get("developer_instructions")) or None)
    if path == layer.path:
        lock = f"Codex has no switch for an agent that {path.name} declares. Comment its table out."
        item = replace(item, lock=lock, since=None)
    if layer.scope is Scope.MANAGED:
        item = replace(item, lock="Your administrator provides it.")
    return item if survey.is_sent(SUBAGENTS) else unsent(item, "Subagents are switched off.")
