"""Everything that the files and switches say Cursor sends, put together."""

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.cursor import extras, mcp_config, rules, skill_list, state, toggles
from tare.core.hosts.cursor.plugin_parts import plugin_parts
from tare.core.hosts.cursor.plugins import plugins
from tare.core.hosts.cursor.servers import servers
from tare.core.hosts.cursor.skills import skills
from tare.core.hosts.cursor.third_party import without_import
from tare.core.hosts.findings import Findings, unique_id
from tare.core.model.intents import State
from tare.core.model.items import Item
from tare.core.model.machine import Setup

_SHARED = "It is sent once for all of them, and goes when the last is switched off."


def inventory(view: View, setup: Setup, window: int) -> Findings:
    found = Findings()
    editor = state.editor(view, setup, found)
    found.add(toggles.built_in(view, setup, editor))
    for part in (rules.rules, skills, extras.subagents, extras.hooks):
        found.add(view.remember(part, setup, editor.third_party))
    found.add(view.remember(extras.commands, setup))
    declared = declared_servers(view, setup, editor, found)
    found.add(servers(view, setup, editor, declared))
    taken: set[str] = set()
    for index, item in enumerate(found.items):
        if (item_id := unique_id(item.id, taken)) != item.id:
            found.items[index] = replace(item, id=item_id)
    cut = {item.id: item for item in skill_list.fitted(_tagged(sent(found.items), skill_list.TAG), window)}
    found.items = [cut.get(item.id, item) for item in found.items]
    found.items += wrappings(sent(found.items))
    return found


def declared_servers(view: View, setup: Setup, editor: state.Editor, found: Findings) -> list[mcp_config.Declared]:
    """Also adds the plugins, which declare some of them, to `found`."""
    declared, problems = view.remember(mcp_config.configured, setup)
    found.problems += problems
    for plugin in plugins(view, setup, editor, found):
        parts, own = view.remember(plugin_parts, setup, plugin)
        if plugin.source == "claude" and not editor.third_party:
            parts = Findings([without_import(parts.items[0]), *parts.items[1:]])
        found.add(parts)
        declared = declared + own
    return declared


def sent(items: list[Item]) -> list[Item]:
    """Those that are on, and whose parents are."""
    on: dict[str | None, Item] = {}
    for item in items:
        if item.enabled and item.state is State.ON and (item.parent is None or item.parent in on):
            on[item.id] = item
    return list(on.values())


def wrappings(on: list[Item]) -> list[Item]:
    """Cursor's own wording around the rules and skills."""
    always, requested, listed = (_tagged(on, tag) for tag in (rules.ALWAYS_TAG, rules.REQUESTED_TAG, skill_list.TAG))
    needed = (
        ("rules", "Introduction to the rules", always or requested),
        ("always rules", "Heading of the always-applied rules", always),
        ("requested rules", "Heading of the agent-requested rules", requested),
        ("skills", "Introduction to the skills", listed),
        ("skills left out", "Notice of the skills left out", any(skill_list.is_left_out(item) for item in on)),
    )
    return [
        toggles.estimate(f"system:builtin:{size_name.replace(' ', '-')}", name, size_name, _SHARED)
        for size_name, name, is_needed in needed
        if is_needed
    ]


def _tagged(items: list[Item], tag: str) -> list[Item]:
    return [item for item in items if item.text and item.text.startswith(tag)]
