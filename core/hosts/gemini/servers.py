"""MCP servers, whose every tool Gemini CLI declares in full."""

import re
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tare.core.formats.view import View
from tare.core.hosts.fixed_sizes import Fixed, Size
from tare.core.hosts.gemini.extensions import MANIFEST, Extension
from tare.core.hosts.gemini.policies import Policies
from tare.core.hosts.gemini.settings import NOT_TRUSTED, Layer, Settings
from tare.core.hosts.gemini.starting import as_started
from tare.core.hosts.survey import NOT_ASKED, Survey, state_of
from tare.core.hosts.untyped import as_strings, compact, dig, string, table
from tare.core.mcp.cache import cached_listing
from tare.core.model.baseline import Problem
from tare.core.model.edits import Edit, RemoveValue, SetValue, Syntax, Target
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Item, Kind, Scope
from tare.core.model.machine import Machine
from tare.core.model.servers import Server

_EXCLUDED, _ALLOWED = ("mcp", "excluded"), ("mcp", "allowed")
_NAME_CHARS = 63
_IGNORED_SWITCHES = {"disabled": True, "enabled": False}


@dataclass(frozen=True)
class _Entry:
    """`layer` holds its settings. An extension's server needs none."""

    name: str
    values: dict[str, Any]
    path: Path
    scope: Scope
    layer: Layer | None
    extension: Extension | None = None


class _Tool(NamedTuple):
    name: str
    sent_name: str
    text: str
    has_parameters: bool


def tool_name(server: str, tool: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_.:-]", "_", "mcp_" + f"{server}_{tool}".removeprefix("mcp_"))
    return name if len(name) <= _NAME_CHARS else f"{name[:30]}...{name[-30:]}"


def declaration(server: str, tool: dict[str, Any]) -> str:
    """Without the parameter that Gemini CLI adds to every tool."""
    schema = table(tool.get("inputSchema")) | {"properties": table(dig(tool, "inputSchema", "properties"))}
    name = tool_name(server, string(tool.get("name")))
    return compact({"name": name, "description": string(tool.get("description")), "parametersJsonSchema": schema})


def _tools(view: View, machine: Machine, server: Server) -> list[_Tool]:
    listing = cached_listing(view, machine, server)
    named = {string(tool.get("name")): tool for tool in (listing.tools if listing else ())}
    return [
        _Tool(
            name,
            tool_name(server.name, name),
            declaration(server.name, tool),
            bool(dig(tool, "inputSchema", "properties")),
        )
        for name, tool in named.items()
    ]


@dataclass
class Servers:
    survey: Survey
    settings: Settings
    fixed: Fixed
    policies: Policies
    has_instructions: bool = False
    _has_resources: bool = False
    _running: set[str] = field(default_factory=set)

    @property
    def _switches(self) -> Path:
        return self.settings.home / "mcp-server-enablement.json"

    def add_all(self, extensions: list[Extension]) -> None:
        for entry in self._entries(extensions):
            if any(entry.values.get(key) for key in ("command", "url", "httpUrl")):
                self._add(entry)
            elif entry.extension or not any(entry.name in table(each.manifest, "mcpServers") for each in extensions):
                message = f"Gemini CLI cannot start the MCP server {entry.name}: it has no `command` or `url`."
                self.survey.problems.append(Problem(entry.path, message))
        names = [name for name in self.fixed.names("+resources:") if not self.policies.hides(name)]
        if self._has_resources and names:
            size = Size()
            for name in names:
                size = size.plus(self.fixed.size(f"+resources:{name}"))
            self.survey.add(
                self.fixed.wrapper("mcp-resources", "Tools for MCP resources", size, "the servers that have any")
            )

    def _entries(self, extensions: list[Extension]) -> list[_Entry]:
        def of(layer: Layer) -> dict[str, _Entry]:
            servers = table(layer.values.get("mcpServers")).items()
            return {name: _Entry(name, table(values), layer.path, layer.scope, layer) for name, values in servers}

        own = {name: entry for layer in self.settings.layers for name, entry in of(layer).items()}
        entries = []
        for extension in extensions:
            for name, values in table(extension.manifest.get("mcpServers")).items():
                entry = _Entry(name, table(values), extension.folder / MANIFEST, Scope.PLUGIN, None, extension)
                if name in own and not any(own[name].values.get(key) for key in ("command", "url", "httpUrl")):
                    excluded = [
                        *as_strings(entry.values.get("excludeTools")),
                        *as_strings(own[name].values.get("excludeTools")),
                    ]
                    entry = replace(
                        entry,
                        values=entry.values | own[name].values | {"excludeTools": excluded},
                        layer=own[name].layer,
                    )
                entries.append(entry)
        ignored = {} if self.settings.project in self.settings.layers else of(self.settings.project)
        return [*own.values(), *entries, *ignored.values()]

    def _add(self, entry: _Entry) -> None:
        survey, name = self.survey, entry.name
        allowed = self._allow_lists()
        is_on = name not in self.settings.entries(*_EXCLUDED) and all(name in names for _, names in allowed)
        is_on &= dig(survey.document(self._switches), name.lower().strip(), "enabled") is not False
        note = "Another server of this name takes its place." if name in self._running else None
        note = note if self.settings.loads_project else NOT_TRUSTED
        item = Item(
            id=f"mcp_server:{entry.scope}:{name}",
            kind=Kind.MCP_SERVER,
            name=name,
            scope=entry.scope,
            parent=entry.extension.item_id if entry.extension else None,
            path=entry.path,
            state=state_of(is_on),
            enabled=note is None,
            notes=(note,) if note else (),
            traces=(f"tool:mcp__{name}__*",),
            since=survey.view.modified(entry.path),
        )
        item_id = survey.add(item, partial(self._switch, name))
        # A project's entry may also only add variables or arguments to an extension's server.
        is_projects = entry.layer is not None and entry.layer.scope is Scope.PROJECT
        server = as_started(survey, self.settings, survey.items[item_id], entry.values, entry.extension)
        if is_projects and not self.settings.trusted:
            server = replace(server, refusal=NOT_TRUSTED)
        survey.servers.append(server)
        self._check(entry, item_id)
        if is_sent := survey.is_sent(item_id):
            self._running.add(name)
        listing = cached_listing(survey.view, survey.setup.machine, server)
        if listing is None:
            survey.change(item_id, notes=(*item.notes, NOT_ASKED))
            return
        said = listing.instructions
        size = self.fixed.beside(name + said, self.fixed.size("server-frame")) if said else Size()
        survey.change(item_id, text=said, chars=size.chars, tokens=size.tokens)
        self.has_instructions |= is_sent and bool(said)
        self._has_resources |= is_sent and listing.resources
        for tool in survey.view.remember(_tools, survey.setup.machine, server):
            self._add_tool(entry, item_id, tool)

    def _allow_lists(self) -> list[tuple[Layer, list[str]]]:
        lists = ((layer, as_strings(dig(layer.values, *_ALLOWED))) for layer in self.settings.layers)
        return [(layer, names) for layer, names in lists if names]

    def _check(self, entry: _Entry, item_id: str) -> None:
        for layer in self.settings.setting(*_EXCLUDED) if self.survey.is_sent(item_id) else ():
            for given in as_strings(dig(layer.values, *_EXCLUDED)):
                if given.strip().lower() == entry.name.lower() and layer.scope is not Scope.MANAGED:
                    respelled = self.settings.amendment(f"Exclude {entry.name}", [layer.add(_EXCLUDED, entry.name)])
                    message = f"{entry.name} is still on: `mcp.excluded` has {compact(given)}, and must match exactly."
                    self.survey.problems.append(Problem(layer.path, message, item_id, respelled))
        for key, value in _IGNORED_SWITCHES.items():
            if entry.layer and entry.values.get(key) is value and self.survey.is_sent(item_id):
                removal = RemoveValue(Target(entry.layer.path), ("mcpServers", entry.name, key), Syntax.JSONC)
                edits: list[Edit] = [removal, entry.layer.add(_EXCLUDED, entry.name)]
                fix = (
                    None
                    if entry.layer.scope is Scope.MANAGED
                    else self.settings.amendment(f"Exclude {entry.name} with mcp.excluded", edits)
                )
                message = (
                    f'{entry.name} is still on: Gemini CLI ignores `"{key}": {compact(value)}`. `mcp.excluded` works.'
                )
                self.survey.problems.append(Problem(entry.layer.path, message, item_id, fix))

    def _add_tool(self, entry: _Entry, parent: str, tool: _Tool) -> None:
        name, text = tool.name, tool.text
        names = (tool.sent_name, entry.name, name)
        included = entry.values.get("includeTools")
        is_on = included is None or name in [given.partition("(")[0] for given in as_strings(included)]
        is_on &= name not in as_strings(entry.values.get("excludeTools")) and not self.policies.hides(*names)
        size = self.fixed.beside(text, self.fixed.size("tool-parameter"))
        item = self.fixed.item(
            Kind.MCP_TOOL,
            f"{entry.name}:{name}",
            name,
            size if tool.has_parameters else size.plus(Size(len(",")), -1),
            scope=entry.scope,
            parent=parent,
            path=entry.path,
            text=text,
            state=state_of(is_on),
            lock=self.policies.lock(*names),
            notes=("Gemini CLI adds a parameter of its own to every tool, which is counted too.",),
            traces=(f"tool:mcp__{entry.name}__{name}",),
            since=self.survey.items[parent].since,
        )
        self.survey.add(item, partial(self._switch_tool, entry, name))

    def _switch(self, name: str, state: State, reach: Reach) -> Amendment:
        edits: list[Edit] = [self.settings.target(reach).add(_EXCLUDED, name)]
        if state is State.ON:
            edits = self.settings.removals(_EXCLUDED, name.__eq__)
            edits += [layer.add(_ALLOWED, name) for layer, names in self._allow_lists() if name not in names]
            if dig(self.survey.document(self._switches), key := name.lower().strip(), "enabled") is False:
                edits.append(SetValue(Target(self._switches), (key, "enabled"), True))
        return self.settings.amendment(f"Switch the server {name}", edits)

    def _switch_tool(self, entry: _Entry, name: str, state: State, reach: Reach) -> Amendment:
        """In the server's own entry: one in a stronger file would replace it whole."""
        layer, keys = entry.layer or self.settings.target(reach), ("mcpServers", entry.name)
        edits: list[Edit] = [layer.add((*keys, "excludeTools"), name)]
        if state is State.ON:
            edits = self.policies.lifting(tool_name(entry.name, name), entry.name, name)
            if name in as_strings(dig(layer.values, *keys, "excludeTools")):
                edits.append(layer.remove((*keys, "excludeTools"), name, guard=True))
            if dig(layer.values, *keys, "includeTools") is not None:
                edits.append(layer.add((*keys, "includeTools"), name))
        return self.settings.amendment(f"Switch the tool {name}", edits)
