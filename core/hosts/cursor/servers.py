"""MCP servers and their tools. Cursor sends a server's name, its tools' names and its instructions, but no schemas."""

import dataclasses
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.cursor import descriptors, paths, settings
from tare.core.hosts.cursor.server_configs import Declared
from tare.core.hosts.kit.findings import Findings
from tare.core.hosts.kit.items import file_item, unsent
from tare.core.hosts.kit.paths import git_root
from tare.core.hosts.kit.untyped import compact, dig, strings, table
from tare.core.mcp.cache import cached_listing
from tare.core.model.intents import State, Switch
from tare.core.model.items import Item, Kind, Scope
from tare.core.model.machine import Mode, Setup
from tare.core.model.servers import Listing

TAG = '<namespace name="'

_UNAPPROVED = "This project's server has not been approved. Approve it in Cursor first, if you trust it."
_NO_TOOL_SWITCH = "Cursor's command line has no switch for a single tool."
_UNKNOWN = "Its tools are not known yet. Open the project in Cursor, or let Tare ask the server."


def namespace(identifier: str, instructions: str, tools: str | None) -> str:
    listed = "" if tools is None else f' tools="{tools}"'
    guide = f' namespaceUseInstructions="{instructions}"' if instructions else ""
    return f'{TAG}{identifier}"{listed}{guide} source="mcp" />\n'


def command_line_switches(setup: Setup, view: View | None = None) -> Path:
    """They are the whole repository's."""
    root = git_root(view or View(), setup.project) or setup.project
    return paths.project_folder(setup.machine, root) / "mcp-disabled.json"


def servers(view: View, setup: Setup, editor: settings.Editor, declared: list[Declared]) -> Findings:
    found = Findings()
    if not declared:
        return found
    off_here, off_everywhere, approved = _lists(view, setup, editor, found)
    names: set[str] = set()
    for one in declared:
        is_off = one.identifier in (off_here if one.scope is Scope.PROJECT else off_everywhere)
        is_approved = not one.approvals or any(entry in approved for entry in one.approvals)
        listing = listing_of(view, setup, one)
        tools = _tools(view, setup, editor, one, listing)
        names_sent = "" if any(tool.state is State.ON for tool in tools) else None
        item = replace(
            file_item(view, Kind.MCP_SERVER, one.scope, one.server.name, one.path, parent=one.parent, on=not is_off),
            id=one.server.item_id,
            lock=_lock(setup, editor, one) if is_approved else _UNAPPROVED,
            text=namespace(one.identifier, listing.instructions, names_sent) if listing else None,
            notes=() if listing else (_UNKNOWN,),
            traces=_traces(one, "*"),
        )
        if not is_approved:
            item = unsent(item, _UNAPPROVED)
        elif one.repeats:
            item = unsent(item, f"Cursor takes {one.repeats} instead, which has the same address.")
        elif one.identifier in names:
            item = unsent(item, "The project has a server of the same name, which the command line takes instead.")
        elif one.looks_disabled and item.state is State.ON:
            message = f"Cursor ignores `disabled` and `enabled` in this file, so the server {item.name} is still on."
            item = replace(item, notes=(*item.notes, message))
            found.problem(one.path, message, item.id, Switch(item.id, State.OFF) if item.switchable else None)
        names.add(one.identifier)
        found.items += [item, *tools]
        found.servers.append(one.server if is_approved else dataclasses.replace(one.server, refusal=_UNAPPROVED))
    return found


def listing_of(view: View, setup: Setup, one: Declared) -> Listing | None:
    return (
        descriptors.described(view, setup, one.identifier)
        or descriptors.described(view, setup, one.editor_identifier)
        or view.remember(cached_listing, setup.machine, one.server)
    )


def tool_groups(view: View, setup: Setup, one: Declared, name: str) -> tuple[str, ...]:
    """The group whose policy applies to a tool. Both, where nothing says whether the tool only reads."""
    own = view.remember(cached_listing, setup.machine, one.server)
    for listing in (listing_of(view, setup, one), own):
        for tool in listing.tools if listing else ():
            if tool.get("name") == name and table(tool, "annotations"):
                return ("reads",) if tool["annotations"].get("readOnlyHint") is True else ("writes",)
    return ("reads", "writes")


def _lists(
    view: View, setup: Setup, editor: settings.Editor, found: Findings
) -> tuple[list[str], list[str], list[str]]:
    """What is off among the project's servers and among the others, and what is approved."""
    if setup.mode is Mode.HEADLESS:
        off, approved = [], []
        with found.reading():
            off = strings(view.document(command_line_switches(setup, view)))
        with found.reading():
            approved = strings(view.document(command_line_switches(setup, view).with_name("mcp-approvals.json")))
        return off, off, approved
    here = strings(settings.row(view, editor.workspace, settings.OFF_HERE, found))
    everywhere = settings.row(view, editor.database, settings.OFF_EVERYWHERE, found)
    approved = strings(settings.row(view, editor.database, settings.APPROVED, found))
    return here, here if everywhere is None else strings(everywhere), approved


def _lock(setup: Setup, editor: settings.Editor, one: Declared) -> str | None:
    if setup.mode is Mode.HEADLESS or editor.workspace:
        return None
    if one.scope is Scope.PROJECT:
        return settings.NOT_OPENED
    return None if editor.database else settings.NOT_STARTED


def _traces(one: Declared, tool: str) -> tuple[str, ...]:
    return tuple(f"tool:mcp__{name}__{tool}" for name in dict.fromkeys((one.editor_identifier, one.server.name)))


def _tools(view: View, setup: Setup, editor: settings.Editor, one: Declared, listing: Listing | None) -> list[Item]:
    if listing is None:
        return []
    prefix = f"{one.identifier}|"
    entries = strings(dig(editor.settings, "mcpDisabledTools"))
    listed = [entry.removeprefix(prefix) for entry in entries if entry.startswith(prefix)]
    policy = table(editor.settings, "mcpToolGroupPolicy", one.identifier)
    lock = _NO_TOOL_SWITCH if setup.mode is Mode.HEADLESS else settings.NOT_STARTED if editor.settings is None else None
    known = view.remember(_tool_items, setup, one, lock)
    # Cursor may leave a tool that is off out of its cache.
    known = known | {name: _tool_item(one, {"name": name}, lock) for name in listed if name not in known}
    items, is_first = [], True
    for name, item in known.items():
        modes = [policy.get(group) for group in tool_groups(view, setup, one, name)] if policy else [None]
        if all(mode == "off" or (mode != "all" and name in listed) for mode in modes):
            item = replace(item, state=State.OFF)
        elif is_first:
            item, is_first = replace(item, text=name), False
        items.append(item)
    return items


def _tool_items(view: View, setup: Setup, one: Declared, lock: str | None) -> dict[str, Item]:
    listing = listing_of(view, setup, one)
    tools = [tool for tool in (listing.tools if listing else ()) if isinstance(tool.get("name"), str)]
    return {tool["name"]: _tool_item(one, tool, lock) for tool in tools}


def _tool_item(one: Declared, tool: dict[str, Any], lock: str | None) -> Item:
    definition = {key: tool[key] for key in ("name", "description", "inputSchema") if key in tool}
    return Item(
        id=f"mcp_tool:{one.server.item_id.partition(':')[2]}/{tool['name']}",
        kind=Kind.MCP_TOOL,
        name=tool["name"],
        scope=one.scope,
        parent=one.server.item_id,
        lock=lock,
        text=f", {tool['name']}",
        on_demand_text=compact(definition) if len(tool) > 1 else None,
        traces=_traces(one, tool["name"]),
    )
