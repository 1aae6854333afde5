"""Puts Cursor's own figures in place of estimates, and names what Tare's rows leave unexplained."""

import re
from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.cursor import builtins, descriptors, instructions, servers
from tare.core.hosts.cursor.chats import Chat, last_chat
from tare.core.hosts.cursor.plugins import claude_settings, project_settings
from tare.core.hosts.cursor.scan import inventory, wrappings
from tare.core.hosts.cursor.settings import IMPORT_OFF
from tare.core.hosts.kit.items import sent, system_item
from tare.core.hosts.kit.renaming import live_path
from tare.core.model.baseline import Record
from tare.core.model.intents import State
from tare.core.model.items import Basis, Item, Kind, Scope
from tare.core.model.machine import Setup
from tare.core.tokens import counter_for

UNEXPLAINED = "system:builtin:unexplained"

_CHARS_PER_TOKEN = 4
_USER_RULES = re.compile(r"<user_rules\b.*?</user_rules>", re.S)
_REST_OF = {
    "system_prompt": builtins.SYSTEM_PROMPT,
    "tools": builtins.TOOLS,
    "rules": builtins.ACCOUNT_RULES,
    "subagents": builtins.SUBAGENTS,
}


class Measured(NamedTuple):
    """`items` replace the estimates with their ids."""

    record: Record
    items: dict[str, Item]
    unexplained: Item


def measured(view: View, setup: Setup, model: str, window: int) -> Measured | None:
    """Give it the view of the disk, so that none of this moves with a plan."""
    chat = view.remember(last_chat, setup)
    if chat is None:
        return None
    items = inventory(view, setup, window).items
    then, changes = _as_recorded(view, setup, items, chat)
    count = counter_for(chat.model, setup.machine).count
    rest = Counter(chat.tokens)
    for item in then:
        if _REST_OF.get(category := _category(item)) != item.id and category in rest:
            rest[category] -= item.tokens if item.tokens is not None else count(item.text or "")
    outdated = [f"It was recorded with the model {chat.model}."] * (model != chat.model)
    if changes:
        more = f" and {len(changes) - 3} more" if len(changes) > 3 else ""
        outdated.append(f"The setup may have changed since: {', '.join(changes[:3])}{more}.")
    basis = Basis.MEASURED if model == chat.model else Basis.ESTIMATED
    replaced = {}
    for item in items:
        if _REST_OF.get(category := _category(item)) == item.id and category in chat.tokens:
            tokens = max(0, rest[category])
            rest[category] -= tokens
            text = found[0] if category == "rules" and (found := _USER_RULES.search(chat.prompt)) else None
            notes = (_note(category),)
            replaced[item.id] = replace(
                item, text=text, tokens=tokens, chars=tokens * _CHARS_PER_TOKEN, basis=basis, notes=notes
            )
    record = Record(datetime.fromtimestamp(chat.at, UTC), sum(chat.tokens.values()), chat.model, None, tuple(outdated))
    return Measured(record, replaced, _unexplained(rest.total(), Basis.ESTIMATED if outdated else Basis.MEASURED))


def _note(category: str) -> str:
    less = f", less the {category} that are listed separately" if category in ("rules", "subagents") else ""
    return f"Cursor's own figure in this project's last chat{less}."


def _unexplained(tokens: int, basis: Basis) -> Item:
    note = "What Cursor recorded beyond the other rows: its own MCP tools, say, or plugins and skills on your account."
    if tokens < 0:
        note = f"Nothing is missing: Tare's rows add up to {-tokens:,} tokens more than Cursor recorded."
    item = system_item("unexplained", "Unexplained", "No file shows what it is.", basis=basis, notes=(note,))
    return replace(item, tokens=max(0, tokens), chars=max(0, tokens) * _CHARS_PER_TOKEN)


def _category(item: Item) -> str:
    if item.id == builtins.SYSTEM_PROMPT:
        return "system_prompt"
    if item.id == builtins.TOOLS:
        return "tools"
    name = item.id if item.kind is Kind.SYSTEM else ""
    if item.kind is Kind.RULE or "rules" in name or (item.text or "").startswith(instructions.ALWAYS_TAG):
        return "rules"
    if item.kind is Kind.SKILL or "skills" in name:
        return "skills"
    return "subagents" if item.kind is Kind.AGENT else "mcp"


def _as_recorded(view: View, setup: Setup, items: list[Item], chat: Chat) -> tuple[list[Item], list[str]]:
    """The items that the chat probably carried, and the names of what has changed since.

    Without this, whatever was switched off after the chat would come back as unexplained, and nothing would be saved.
    """
    on = {item.id for item in sent(items)}
    then: dict[str | None, Item] = {}
    changes = []
    for item in items:
        is_on = item.id in on
        was_on = _was_sent(view, setup, item, is_on, chat) and (item.parent is None or item.parent in then)
        if was_on:
            then[item.id] = item
        is_edited = is_on and (item.since or 0) > chat.at and item.scope is not Scope.BUILTIN
        is_guess = item.kind in (Kind.TOOL, Kind.MCP_TOOL) and item.id != builtins.BROWSER
        if item.text != "" and not is_guess and (was_on != is_on or is_edited):
            changes.append(item.name)
    carried = list(then.values())
    return list((then | {item.id: item for item in wrappings(carried)}).values()), changes


def _was_sent(view: View, setup: Setup, item: Item, is_on: bool, chat: Chat) -> bool:
    """The stored prompt tells. Failing that, a switch's own age does, and one with no age is taken for recent."""
    text = item.text or ""
    if text.startswith(servers.TAG) or item.id == builtins.BROWSER:
        identifier = text.split('"')[1] if text else builtins.BROWSER_SERVER
        if chat.prompt:
            return f'name="{identifier}"' in chat.prompt
        # Cursor clears a server's cache when it starts with the server off.
        cached = view.remember(descriptors.folders, setup)
        return is_on or (item.enabled and (identifier in cached or not cached))
    if item.path and item.kind in (Kind.RULE, Kind.SKILL) and text and chat.prompt:
        return "/".join(live_path(item.path).parts[-2:]).lower() in chat.prompt.replace("\\", "/").lower()
    if is_on or item.kind in (Kind.TOOL, Kind.MCP_TOOL):
        return True
    if IMPORT_OFF in item.notes and item.state is State.ON:
        return not chat.prompt or item.name in chat.prompt
    if not item.enabled or item.state is State.ON:
        return item.enabled
    places = (item.path, item.path.parent) if item.path else ()
    switches = (project_settings(setup), *claude_settings(setup)) if item.kind is Kind.PLUGIN else places
    return any((view.modified(place) or 0) > chat.at for place in switches)
