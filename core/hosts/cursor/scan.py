"""Everything that the files and switches say Cursor sends, put together."""

from collections.abc import Iterator

from tare.core.formats.view import View
from tare.core.hosts.cursor import builtins, instructions, server_configs, settings, skill_list
from tare.core.hosts.cursor.agents import displaced, subagents
from tare.core.hosts.cursor.hooks import hooks
from tare.core.hosts.cursor.plugin_parts import plugin_parts
from tare.core.hosts.cursor.plugins import plugins
from tare.core.hosts.cursor.servers import servers
from tare.core.hosts.cursor.settings import without_import
from tare.core.hosts.cursor.skills import commands, skills
from tare.core.hosts.kit.findings import Findings
from tare.core.hosts.kit.items import sent
from tare.core.hosts.kit.survey import Survey
from tare.core.model.items import Item
from tare.core.model.machine import Setup

_SHARED = "It is sent once for all of them, and goes when the last is switched off."


def add_all(survey: Survey, window: int) -> None:
    view, setup, found = survey.view, survey.setup, Findings()
    editor = settings.editor(view, setup, survey)
    survey.take(builtins.built_in(view, setup, editor))
    for part in (instructions.rules, skills, subagents, hooks):
        survey.take(view.remember(part, setup, editor.third_party))
    survey.take(view.remember(commands, setup))
    declared = declared_servers(view, setup, editor, found)
    survey.take(found)
    survey.take(servers(view, setup, editor, declared))
    on = sent(survey.items.values())
    changed = (*displaced(on), *skill_list.fitted(_tagged(on, skill_list.TAG), window))
    survey.items |= {item.id: item for item in changed}
    survey.take(Findings(wrappings(sent(survey.items.values()))))


def inventory(view: View, setup: Setup, window: int) -> Findings:
    add_all(survey := Survey(view, setup), window)
    found = Findings(survey.items.values(), survey.problems)
    found.servers = survey.servers
    return found


def declared_servers(
    view: View, setup: Setup, editor: settings.Editor, found: Findings
) -> list[server_configs.Declared]:
    """Also adds the plugins, which declare some of them, to `found`."""
    declared, problems = view.remember(server_configs.configured, setup)
    found.problems += problems
    addresses: dict[str, str] = {}
    for plugin in plugins(view, setup, editor, found):
        parts, own = view.remember(plugin_parts, setup, plugin)
        if plugin.source == "claude" and not editor.third_party:
            parts = Findings([without_import(parts.items[0]), *parts.items[1:]])
        found.add(parts)
        declared = [*declared, *(_once(own, addresses) if sent(parts.items[:1]) else own)]
    return declared


def _once(own: list[server_configs.Declared], addresses: dict[str, str]) -> Iterator[server_configs.Declared]:
    for one in own:
        first = addresses.setdefault(one.server.url.rstrip("/"), one.identifier) if one.server.url else one.identifier
        yield one if first == one.identifier else one._replace(repeats=first)


def wrappings(on: list[Item]) -> list[Item]:
    """Cursor's own wording around the rules and skills."""
    always, requested, listed = (
        _tagged(on, tag) for tag in (instructions.ALWAYS_TAG, instructions.REQUESTED_TAG, skill_list.TAG)
    )
    needed = (
        ("rules", "Introduction to the rules", always or requested),
        ("always rules", "Heading of the always-applied rules", always),
        ("requested rules", "Heading of the agent-requested rules", requested),
        ("skills", "Introduction to the skills", listed),
        ("skills left out", "Notice of the skills left out", any(skill_list.is_left_out(item) for item in on)),
    )
    return [
        builtins.estimate(f"system:builtin:{size_name.replace(' ', '-')}", name, size_name, _SHARED)
        for size_name, name, is_needed in needed
        if is_needed
    ]


def _tagged(items: list[Item], tag: str) -> list[Item]:
    return [item for item in items if item.text and item.text.startswith(tag)]
