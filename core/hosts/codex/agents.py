"""Custom agents, which Codex lists as roles in its tool for starting one."""

from pathlib import Path
from typing import Any

from tare.core.hosts.codex.builtins import SUBAGENTS
from tare.core.hosts.codex.config import Config, Layer
from tare.core.hosts.fixed_sizes import Fixed, Size
from tare.core.hosts.renaming import by_renaming, files_in
from tare.core.hosts.survey import Survey, state_of
from tare.core.hosts.untyped import compact, string, table
from tare.core.model.baseline import Problem
from tare.core.model.edits import Syntax
from tare.core.model.intents import State
from tare.core.model.items import Item, Kind, Scope

PINS = ("model", "model_reasoning_effort")
_REQUIRED = ("name", "description", "developer_instructions")
_DEPTH = 8


def role_text(name: str, description: str) -> str:
    """As it stands in the tool's JSON."""
    return compact(f"\n{name}: {{\n{description}\n}}")[1:-1]


def add_agents(survey: Survey, config: Config, fixed: Fixed) -> None:
    listed: dict[str, str] = {}
    for layer in config.layers:
        for name, values, live, path in _roles(survey, layer):
            is_declared = path == layer.path
            item = _item(survey, fixed, layer, name, values, path, state_of(live == path), is_declared)
            item_id = survey.add(item, None if is_declared else by_renaming(live, layer.scope is Scope.USER))
            if live == path:
                if name in listed:
                    survey.change(listed[name], enabled=False, notes=("Another agent of this name takes its place.",))
                listed[name] = item_id
    if "+role-list" in fixed and any(map(survey.is_sent, listed.values())):
        size = fixed.size("+role-list")
        for name in fixed.names("+agent:"):
            size = size if name in listed else size.plus(fixed.size(f"+agent:{name}"))
        survey.add(fixed.wrapper("role-list", "List of agent roles", size, "your own agents"))


def _roles(survey: Survey, layer: Layer) -> list[tuple[str, dict[str, Any], Path, Path]]:
    roles, claimed = [], set()
    for name, declared in table(layer.values.get("agents")).items():
        if isinstance(declared, dict):
            values = declared
            if file_name := string(declared.get("config_file")):
                claimed.add(layer.path.parent / file_name)
                values = declared | survey.document(layer.path.parent / file_name, Syntax.TOML)
            if string(values.get("description")).strip():
                roles.append((string(values.get("name")).strip() or name, values, layer.path, layer.path))
    with survey.reading():
        for live, path in survey.view.remember(files_in, layer.path.with_name("agents"), ".toml", _DEPTH):
            if path in claimed or not (values := survey.document(path, Syntax.TOML)):
                continue
            if missing := [key for key in _REQUIRED if not string(values.get(key)).strip()]:
                survey.problems.append(Problem(path, f"Codex skips this agent: it has no `{missing[0]}`."))
            else:
                roles.append((values["name"].strip(), values, live, path))
    return roles


def _item(
    survey: Survey,
    fixed: Fixed,
    layer: Layer,
    name: str,
    values: dict[str, Any],
    path: Path,
    state: State,
    is_declared: bool,
) -> Item:
    text, size = "", Size()
    if "+role-list" in fixed:
        text = role_text(name, values["description"].strip())
        pinned = {key: value for key in PINS if (value := string(values.get(key)))}
        size = fixed.beside(text + "".join(pinned.values()), fixed.size(f"+pinned:{','.join(pinned)}"))
    lock = (
        f"Codex has no switch for an agent that {path.name} declares. Comment its table out." if is_declared else None
    )
    has_tool = SUBAGENTS in survey.items and survey.is_sent(SUBAGENTS)
    return Item(
        id=f"agent:{layer.scope}:{name}",
        kind=Kind.AGENT,
        name=name,
        scope=layer.scope,
        path=path,
        state=state,
        enabled=has_tool,
        lock="Your administrator provides it." if layer.scope is Scope.MANAGED else lock,
        text=text,
        chars=size.chars,
        tokens=size.tokens,
        on_demand_text=string(values.get("developer_instructions")) or None,
        notes=() if has_tool else ("Subagents are switched off.",),
        traces=(f"agent:{name}",),
        since=None if is_declared else survey.view.modified(path),
    )
