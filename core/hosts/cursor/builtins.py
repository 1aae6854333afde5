"""What comes with Cursor: its fixed part, and the toggles in its settings."""

from functools import cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.cursor import descriptors, settings
from tare.core.hosts.cursor.servers import namespace
from tare.core.hosts.kit.findings import Findings, Found, gathered
from tare.core.hosts.kit.fixed_sizes import shipped_table
from tare.core.hosts.kit.items import group_item, new_item, state_of
from tare.core.hosts.kit.untyped import dig, tables
from tare.core.model.items import Basis, Item, Kind, Scope, Trait
from tare.core.model.machine import Mode, Setup

SYSTEM_PROMPT = "system:builtin:system-prompt"
TOOLS = "tool:builtin:tools"
SUBAGENTS = "agent:builtin:subagents"
ACCOUNT_RULES = "rule:account:rules"
BROWSER = "tool:builtin:browser"
IMPORT = "system:user:third-party-import"
BROWSER_SERVER = "cursor-ide-browser"

_NO_SWITCH = "Cursor has no switch for it."


class Size(Struct, frozen=True):
    """The published size of a part of the request that Cursor's servers write."""

    tokens: int
    chars: int


class _Published(Struct):
    sizes: dict[str, Size]


class Toggle(NamedTuple):
    """A field of the settings object."""

    name: str
    keys: tuple[str, ...]
    on: object
    off: object


TOGGLES = {
    BROWSER: Toggle("Browser", ("lastBrowserConnectionMode",), "editor", "none"),
    "tool:builtin:web-search": Toggle("Web Search", ("composerState", "isWebSearchToolEnabled3"), True, False),
    "tool:builtin:web-fetch": Toggle("Web Fetch", ("composerState", "isWebFetchToolEnabled"), True, False),
}


@cache
def size(name: str) -> Size:
    return shipped_table("cursor", _Published).sizes[name]


def estimate(item_id: str, name: str, size_name: str, lock: str | None = _NO_SWITCH) -> Item:
    (kind, _, key), published = item_id.split(":", 2), size(size_name)
    item = new_item(Kind(kind), Scope.BUILTIN, name, key, lock=lock, basis=Basis.ESTIMATED, traces=())
    return replace(item, tokens=published.tokens, chars=published.chars)


@gathered
def built_in(view: View, setup: Setup, editor: settings.Editor) -> Found:
    yield estimate(SYSTEM_PROMPT, "System prompt", "system prompt")
    yield replace(estimate(TOOLS, "Tool definitions", "tools"), traits=Trait.ESSENTIAL)
    yield estimate("system:builtin:mcp", "How to find MCP tools", "mcp")
    yield estimate(SUBAGENTS, "Built-in subagents", "subagents")
    yield _account_rules(settings.text_row(view, editor.database, settings.OLD_USER_RULES, Findings()))
    if setup.mode is Mode.INTERACTIVE:
        yield from (_toggle(view, setup, editor, item_id) for item_id in TOGGLES)
        yield from (_import(editor), _docs(editor))


def _toggle(view: View, setup: Setup, editor: settings.Editor, item_id: str) -> Item:
    toggle = TOGGLES[item_id]
    value = dig(editor.settings, *toggle.keys)
    is_off = type(value) is type(toggle.off) and value == toggle.off
    item = estimate(
        item_id, toggle.name, toggle.name.lower(), settings.NOT_STARTED if editor.settings is None else None
    )
    item = replace(item, state=state_of(not is_off))
    if item_id != BROWSER:
        called = toggle.name.replace(" ", "")
        note = f"Recent versions send only its name. Some send the whole definition, about {item.tokens} tokens."
        item = replace(item, on_demand_tokens=item.tokens, notes=(note,), traces=(f"tool:{called}",))
        return replace(item, text=f", {called}", tokens=None, chars=None)
    item = replace(item, traces=(f"tool:mcp__{BROWSER_SERVER}__*",))
    if listing := descriptors.described(view, setup, BROWSER_SERVER):
        names = ", ".join(tool["name"] for tool in listing.tools)
        text = namespace(BROWSER_SERVER, listing.instructions, names)
        return replace(item, text=text, tokens=None, chars=None, basis=Basis.COUNTED)
    return item


def _import(editor: settings.Editor) -> Item:
    note = (
        "While it is on, Cursor also reads other agents' files, such as CLAUDE.md. They are weighed in their own rows."
    )
    item = group_item(Kind.SYSTEM, Scope.USER, "Third-party import", "third-party-import", on=editor.third_party)
    return replace(item, lock=None if editor.database else settings.NOT_STARTED, notes=(note,))


def _docs(editor: settings.Editor) -> Item:
    names = [str(doc.get("name", "")) for doc in tables(dig(editor.settings, "personalDocs"))]
    lock = "Docs cost nothing until you mention one. Manage them in Cursor Settings, under Indexing & Docs."
    item = group_item(Kind.TOOL, Scope.ACCOUNT, "Indexed Docs", "indexed-docs", lock=lock, basis=Basis.ESTIMATED)
    return replace(item, notes=(f"Indexed: {', '.join(names)}.",) if names else (), traits=Trait.ON_DEMAND)


def _account_rules(old_copy: str | None) -> Item:
    lock = "They are kept on your account. Change them in Cursor Settings, under Rules, or in the team dashboard."
    note = "Your user and team rules, and those that Cursor adds. A chat in this project reveals their size."
    item = new_item(Kind.RULE, Scope.ACCOUNT, "Account rules", "rules", lock=lock, notes=(note,))
    if not old_copy:
        return item
    notes = (*item.notes, "This is an older local copy of your user rules, which may be out of date.")
    return replace(item, text=f"<user_rule>{old_copy}</user_rule>", basis=Basis.ESTIMATED, notes=notes)
