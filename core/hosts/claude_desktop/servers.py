"""The local servers, parked ones and extensions, each weighed as if all of its schemas were sent."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.claude_desktop import layout, parking, paths, plugins
from tare.core.hosts.kit.findings import Findings
from tare.core.hosts.kit.items import new_item, unique_id
from tare.core.hosts.kit.servers import looks_disabled, started
from tare.core.hosts.kit.untyped import TEXTS, compact, dig, string, strings, table
from tare.core.mcp.cache import cached_listing
from tare.core.model.errors import Unreadable
from tare.core.model.intents import State, Switch
from tare.core.model.items import Basis, Item, Kind, Scope
from tare.core.model.machine import Machine
from tare.core.model.servers import Listing

EXTENSION = "mcp_server:plugin:"

_SHAPE = {layout.KEY: {"*": {"args": TEXTS, "env": dict}}}
_TOOL_LOCK = "Claude Desktop keeps this switch on your account. Change it in its settings, under Connectors."
_LOWER_BOUND = "Only its manifest is known, which has no schemas. It weighs more: let Tare ask the server."


class LocalServers(Findings):
    def __init__(self, view: View, machine: Machine) -> None:
        super().__init__()
        self._view, self._machine = view, machine
        self._ids: set[str] = set()
        self._tools_off: set[str] = set()
        folder = paths.folder(view, machine)
        with self.reading():
            accounts = table(view.document(folder / "mcp-user-tool-toggles.json"), "owners").values()
            # Which account is signed in cannot be told, so a tool is off only if it is off in all of them.
            self._tools_off = set.intersection(*(set(_words(account)) for account in accounts)) if accounts else set()
        live: dict[str, Any] = {}
        with self.reading():
            live = self._configured(folder / paths.CONFIG)
        with self.reading():
            self._parked(live)
        with self.reading():
            for entry in view.entries(folder / "Claude Extensions"):
                with self.reading():
                    self._extension(entry.path)

    def _configured(self, config: Path) -> dict[str, Any]:
        document = self._view.document(config)
        if document is not None and not (isinstance(document, dict) and isinstance(document.get(layout.KEY, {}), dict)):
            raise Unreadable(config, f"it must be an object, and `{layout.KEY}` too")
        self.check_types(config, table(document), _SHAPE)
        for name, entry in table(document, layout.KEY).items():
            if not string(dig(entry, "command")):
                message = f"Claude Desktop skips {name}: it has no `command`. Add a remote server as a connector."
                self.problem(config, message)
                continue
            self._add(item := self._item(name, name, Scope.USER, config, True), entry)
            if looks_disabled(entry):
                message = f"Claude Desktop ignores `disabled` and `enabled`, so the server {name} is still on."
                self.problem(config, message, item.id, Switch(item.id, State.OFF))
        return table(document, layout.KEY)

    def _parked(self, live: dict[str, Any]) -> None:
        parked, problems = parking.parked(self._view, self._machine)
        self.problems += problems
        for one in parked:
            if live.get(one.name) != one.entry:
                key = f"{one.name}#{one.number}" if f"mcp_server:user:{one.name}" in self._ids else one.name
                item = self._item(key, one.name, Scope.USER, one.path, False)
                self._add(replace(item, notes=(f"Tare keeps its entry in {one.path}.",)), table(one.entry))

    def _extension(self, package: Path) -> None:
        if found := plugins.read(self._view, self._machine, package):
            item = self._item(package.name, found.name, Scope.PLUGIN, found.manifest, found.is_on)
            self._add(item, found.launch, found.refusal, found.promised)

    def _item(self, key: str, name: str, scope: Scope, path: Path, is_on: bool) -> Item:
        item = new_item(Kind.MCP_SERVER, scope, name, key, path=path, on=is_on, traces=())
        return replace(item, id=unique_id(item.id, self._ids))

    def _add(
        self, item: Item, entry: dict[str, Any], refusal: str | None = None, promised: Listing | None = None
    ) -> None:
        self.servers.append(
            server := started(item.id, item.name, entry | {"url": None}, self._machine.home, refusal=refusal)
        )
        said = cached_listing(self._view, self._machine, server)
        if not (listing := said or promised):
            self.items.append(
                replace(item, notes=(*item.notes, "Its tools are not known yet. Let Tare ask the server."))
            )
            return
        basis, notes = (Basis.COUNTED, item.notes) if said else (Basis.ESTIMATED, (_LOWER_BOUND,))
        self.items.append(replace(item, text=listing.instructions, basis=basis, notes=notes))
        for name, tool in {str(tool.get("name")): tool for tool in listing.tools}.items():
            definition = {"name": name, "description": tool.get("description") or ""}
            definition |= {"input_schema": tool["inputSchema"]} if "inputSchema" in tool else {}
            key, is_on = f"{item.id.split(':', 2)[2]}/{name}", f"local:{item.name}:{name}" not in self._tools_off
            row = new_item(Kind.MCP_TOOL, item.scope, name, key, parent=item.id, on=is_on, lock=_TOOL_LOCK, basis=basis)
            self.items.append(replace(row, text=compact(definition)))


def _words(account: object) -> list[str]:
    return strings(account) + [word for value in table(account).values() for word in _words(value)]
