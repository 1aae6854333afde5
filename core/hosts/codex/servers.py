"""MCP servers: one line each on the models that defer tools, and every schema on the others."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tare.core.formats.view import View
from tare.core.hosts.codex.budget import share_out, shortened
from tare.core.hosts.codex.builtins import deferred_room
from tare.core.hosts.codex.config import NOT_TRUSTED, Config, Layer, merge
from tare.core.hosts.codex.plugins import Plugin
from tare.core.hosts.codex.schemas import declaration, plain_name
from tare.core.hosts.fixed_sizes import Fixed
from tare.core.hosts.survey import NOT_ASKED, Survey, state_of
from tare.core.hosts.untyped import as_strings, compact, dig, string, string_table, table
from tare.core.mcp.cache import cached_listing
from tare.core.model.baseline import Problem
from tare.core.model.edits import AddToList, Edit, RemoveFromList, Syntax, Target
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Item, Kind, Scope, Trait
from tare.core.model.machine import Machine
from tare.core.model.servers import Server

_LINE_CHARS = 250
_LIST_BYTES = 4096
_TRANSPORTS = ("command", "url")
# A URL with no room for a key, which may therefore be copied into a project.
_PLAIN_URL = re.compile(r"https?://[\w.:-]+(?:/[a-z][a-z0-9]{0,9}){0,3}/?")


@dataclass(frozen=True)
class _Entry:
    """`keys` lead to its table. `owner` is the layer that says how to start it; a plugin's server has none."""

    name: str
    keys: tuple[str, ...]
    values: dict[str, Any]
    path: Path
    scope: Scope
    owner: Layer | None = None
    plugin: Plugin | None = None
    refusal: str | None = None


def add_servers(survey: Survey, config: Config, fixed: Fixed, plugins: list[Plugin]) -> None:
    defers = "tool-list" in fixed
    summaries: dict[str, tuple[str, str]] = {}
    running: set[str] = set()
    for entry in _entries(survey, config, plugins):
        item_id, instructions, is_offered = _add_server(survey, config, fixed, entry, entry.name in running)
        if survey.is_sent(item_id):
            running.add(entry.name)
            if is_offered and defers:
                summaries[item_id] = (plain_name(entry.name), instructions.strip().partition("\n")[0].strip())
    _write_lines(survey, summaries, _LIST_BYTES - deferred_room(survey, fixed).chars)
    if running and "+mcp_resources" in fixed:
        size = fixed.size("+mcp_resources")
        survey.add(fixed.wrapper("mcp-resources", "Tools for MCP resources", size, "the MCP servers"))


def _entries(survey: Survey, config: Config, plugins: list[Plugin]) -> list[_Entry]:
    entries = []
    for name, values in table(config.get("mcp_servers")).items():
        keys: tuple[str, ...] = ("mcp_servers", name)
        owners = [layer for layer in config.layers if any(dig(layer.values, *keys, key) for key in _TRANSPORTS)]
        if owners:
            entries.append(_Entry(name, keys, table(values), owners[0].path, owners[0].scope, owners[0]))
        if sum(bool(dig(values, key)) for key in _TRANSPORTS) != 1:
            extra = owners[1:] if owners else config.setting(*keys)
            fix = config.amendment(f"Remove the extra table of {name}", [layer.unset(keys) for layer in extra])
            message = f"Codex does not start unless the MCP server {name} has either a `command` or a `url`."
            survey.problems.append(Problem(config.setting(*keys)[-1].path, message, fix=fix if extra else None))
    for layer in config.ignored:
        for name, values in table(layer.values.get("mcp_servers")).items():
            if any(dig(values, key) for key in _TRANSPORTS):
                entries.append(_Entry(name, (), values, layer.path, layer.scope, refusal=NOT_TRUSTED))
    for plugin in plugins:
        for name, values in plugin.servers.items():
            keys = ("plugins", plugin.key, "mcp_servers", name)
            if any(dig(values, key) for key in _TRANSPORTS):
                merged = merge(values, table(config.get(*keys)))
                entries.append(_Entry(name, keys, merged, plugin.servers_path, Scope.PLUGIN, plugin=plugin))
    return entries


def _server(survey: Survey, config: Config, entry: _Entry, item_id: str) -> Server:
    values, environment = entry.values, survey.setup.machine.env
    server = partial(Server, item_id, entry.name, refusal=entry.refusal, client_offers=frozenset({"elicitation"}))
    if url := string(values.get("url")):
        named = string_table(values.get("env_http_headers"))
        headers = string_table(values.get("http_headers"))
        headers |= {header: environment[name] for header, name in named.items() if name in environment}
        if token := environment.get(string(values.get("bearer_token_env_var"))):
            headers["Authorization"] = f"Bearer {token}"
        return server("http", url=url, headers=headers)
    env = {name: environment[name] for name in as_strings(values.get("env_vars")) if name in environment}
    folder = string(values.get("cwd"))
    # In a project that is not trusted, a command such as `npx` could pick up the project's own code.
    start = survey.setup.project if config.trust == "trusted" else survey.setup.machine.home
    return server(
        "stdio",
        command=string(values.get("command")),
        args=tuple(as_strings(values.get("args"))),
        env=env | string_table(values.get("env")),
        cwd=(entry.plugin.folder if entry.plugin and folder else start) / folder,
    )


def _add_server(survey: Survey, config: Config, fixed: Fixed, entry: _Entry, is_taken: bool) -> tuple[str, str, bool]:
    """Its id, its instructions, and whether it offers the model any tool."""
    item = Item(
        id=f"mcp_server:{entry.scope}:{entry.name}",
        kind=Kind.MCP_SERVER,
        name=entry.name,
        scope=entry.scope,
        parent=entry.plugin.item_id if entry.plugin else None,
        path=entry.path,
        state=state_of(entry.values.get("enabled") is not False),
        enabled=not (entry.refusal or is_taken),
        lock=entry.refusal,
        notes=("Another server of this name takes its place.",) if is_taken else (),
        traces=(f"tool:mcp__{entry.name}__*",),
        since=survey.view.modified(entry.path),
    )
    item_id = survey.add(item, partial(_switch_server, config, entry))
    server = _server(survey, config, entry, item_id)
    survey.servers.append(server)
    if entry.values.get("disabled") is True and entry.owner and item.state is State.ON:
        layer = config.setting(*entry.keys, "disabled")[-1]
        edits = [layer.unset((*entry.keys, "disabled")), *config.edits((*entry.keys, "enabled"), False, layer)]
        message = f"{entry.name} is still on: Codex ignores `disabled = true`. `enabled = false` works."
        survey.problems.append(
            Problem(layer.path, message, item_id, config.amendment(f"Set enabled = false on {entry.name}", edits))
        )
    known = survey.view.remember(_declarations, survey.setup.machine, server, entry.plugin.name if entry.plugin else "")
    if known is None:
        survey.change(item_id, notes=(*item.notes, NOT_ASKED))
        return item_id, "", False
    instructions, tools = known
    offered = [name for name, text in tools.items() if _add_tool(survey, config, fixed, entry, item_id, name, text)]
    if offered and "tool-list" not in fixed:
        name = f"mcp__{plain_name(entry.name)}"
        description = instructions.strip() or f"Tools in the {name} namespace."
        text = compact({"type": "namespace", "name": name, "description": description, "tools": []})
        survey.change(item_id, text=text, chars=len(text) + len(offered) - 1)
    else:
        survey.change(item_id, text="")
    return item_id, instructions, bool(offered)


def _declarations(view: View, machine: Machine, server: Server, plugin: str) -> tuple[str, dict[str, str]] | None:
    listing = cached_listing(view, machine, server)
    if listing is None:
        return None
    return listing.instructions, {string(tool.get("name")): declaration(tool, plugin) for tool in listing.tools}


def _add_tool(survey: Survey, config: Config, fixed: Fixed, entry: _Entry, parent: str, name: str, text: str) -> bool:
    defers = "tool-list" in fixed
    allowed = entry.values.get("enabled_tools")
    is_on = name not in as_strings(entry.values.get("disabled_tools")) and (
        allowed is None or name in as_strings(allowed)
    )
    item = Item(
        id=f"mcp_tool:{entry.scope}:{entry.name}:{name}",
        kind=Kind.MCP_TOOL,
        name=name,
        scope=entry.scope,
        parent=parent,
        path=entry.path,
        state=state_of(is_on),
        lock=entry.refusal,
        text="" if defers else text,
        on_demand_text=text if defers else None,
        notes=("This model is sent a tool only after it has searched for it.",) if defers else (),
        traits=Trait.ON_DEMAND if defers else Trait.NONE,
        traces=(f"tool:mcp__{entry.name}__{name}",),
        since=survey.items[parent].since,
    )
    survey.add(item, partial(_switch_tool, config, entry, name))
    return is_on


def _write_lines(survey: Survey, summaries: dict[str, tuple[str, str]], room: int) -> None:
    lines = sorted((name, summary[: _LINE_CHARS + 1], item_id) for item_id, (name, summary) in summaries.items())

    def line(index: int, length: int) -> str:
        name, summary, _ = lines[index]
        return f"- mcp__{name}: {shortened(summary, length)}\n" if length else f"- mcp__{name}\n"

    lengths = [min(len(summary), _LINE_CHARS) for _, summary, _ in lines]
    kept = share_out(lengths, lambda index, length: len(line(index, length).encode(errors="replace")), room)
    for index, length in enumerate(kept):
        survey.change(lines[index][2], text=line(index, length))


def _switch_server(config: Config, entry: _Entry, state: State, reach: Reach) -> Amendment:
    target = config.target(reach)
    edits: list[Edit] = []
    if entry.owner and entry.owner.scope is Scope.PROJECT:
        target = entry.owner
    elif entry.owner and target is not entry.owner:
        # A table with no way to start the server stops Codex wherever the other table is missing: on a colleague's
        # computer, or here once the server is removed. So the new table repeats the command or the URL.
        key = "url" if entry.values.get("url") else "command"
        if key == "url" and target is not config.user and not _PLAIN_URL.fullmatch(string(entry.values[key])):
            target = config.user
        if target is not entry.owner:
            edits.append(target.set((*entry.keys, key), entry.values[key]))
    edits += config.edits((*entry.keys, "enabled"), state is State.ON, target)
    return config.amendment(f"Switch the server {entry.name}", edits)


def _switch_tool(config: Config, entry: _Entry, name: str, state: State, reach: Reach) -> Amendment:
    """In the server's own table, as a second table would have to repeat how it is started, and could go stale."""
    home = entry.owner if entry.owner and entry.owner.scope is not Scope.MANAGED else config.target(reach)

    def place(key: str) -> tuple[Target, tuple[str, ...]]:
        # Lists do not merge: the strongest is the one to change.
        layers = config.setting(*entry.keys, key)
        return Target((layers[-1] if layers else home).path), (*entry.keys, key)

    edits: list[Edit] = []
    if state is State.OFF:
        # A plugin may bring a list of its own, which the new one replaces.
        own = as_strings(dig(entry.plugin.servers, entry.name, "disabled_tools")) if entry.plugin else []
        names = [*(each for each in as_strings(entry.values.get("disabled_tools")) if each in own), name]
        edits += [AddToList(*place("disabled_tools"), each, Syntax.TOML) for each in names]
    else:
        edits.append(RemoveFromList(*place("disabled_tools"), name, Syntax.TOML, guard=True))
        if "enabled_tools" in entry.values:
            edits.append(AddToList(*place("enabled_tools"), name, Syntax.TOML))
    return config.amendment(f"Switch the tool {name}", edits)
