"""What comes with Cursor: its fixed part, and the toggles in its settings."""

from typing import NamedTuple

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.cursor import descriptors, state
from tare.core.hosts.cursor.servers import namespace
from tare.core.hosts.cursor.sizes import size
from tare.core.hosts.findings import Findings
from tare.core.hosts.untyped import table
from tare.core.model.intents import State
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


def estimate(item_id: str, name: str, size_name: str, lock: str | None = _NO_SWITCH) -> Item:
    published = size(size_name)
    return Item(
        id=item_id,
        kind=Kind(item_id.partition(":")[0]),
        name=name,
        scope=Scope.BUILTIN,
        lock=lock,
        basis=Basis.ESTIMATED,
        tokens=published.tokens,
        chars=published.chars,
    )


def built_in(view: View, setup: Setup, editor: state.Editor) -> Findings:
    found = Findings(
        [
            estimate(SYSTEM_PROMPT, "System prompt", "system prompt"),
            replace(estimate(TOOLS, "Tool definitions", "tools"), traits=Trait.ESSENTIAL),
            estimate("system:builtin:mcp", "How to find MCP tools", "mcp"),
            estimate(SUBAGENTS, "Built-in subagents", "subagents"),
        ]
    )
    found.items.append(_account_rules(state.text_row(view, editor.database, state.OLD_USER_RULES, found)))
    if setup.mode is Mode.INTERACTIVE:
        found.items += [_toggle(view, setup, editor, item_id) for item_id in TOGGLES]
        found.items += [_import(editor), _docs(editor)]
    return found


def _toggle(view: View, setup: Setup, editor: state.Editor, item_id: str) -> Item:
    toggle = TOGGLES[item_id]
    value = table(editor.settings, *toggle.keys[:-1]).get(toggle.keys[-1])
    is_off = type(value) is type(toggle.off) and value == toggle.off
    item = estimate(item_id, toggle.name, toggle.name.lower(), state.NOT_STARTED if editor.settings is None else None)
    item = replace(item, state=State.OFF if is_off else State.ON)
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


def _import(editor: state.Editor) -> Item:
    note = (
        "While it is on, Cursor also reads other agents' files, such as CLAUDE.md. They are weighed in their own rows."
    )
    return Item(
        id=IMPORT,
        kind=Kind.SYSTEM,
        name="Third-party import",
        scope=Scope.USER,
        state=State.ON if editor.third_party else State.OFF,
        lock=None if editor.database else state.NOT_STARTED,
        text="",
        notes=(note,),
    )


def _docs(editor: state.Editor) -> Item:
    docs = table(editor.settings).get("personalDocs")
    names = [str(table(doc).get("name", "")) for doc in docs] if isinstance(docs, list) else []
    return Item(
        id="tool:account:indexed-docs",
        kind=Kind.TOOL,
        name="Indexed Docs",
        scope=Scope.ACCOUNT,
        lock="Docs cost nothing until you mention one. Manage them in Cursor Settings, under Indexing & Docs.",
        basis=Basis.ESTIMATED,
        text="",
        notes=(f"Indexed: {', '.join(names)}.",) if names else (),
        traits=Trait.ON_DEMAND,
    )


def _account_rules(old_copy: str | None) -> Item:
    item = Item(
        id=ACCOUNT_RULES,
        kind=Kind.RULE,
        name="Account rules",
        scope=Scope.ACCOUNT,
        lock="They are kept on your account. Change them in Cursor Settings, under Rules, or in the team dashboard.",
        notes=("Your user and team rules, and those that Cursor adds. A chat in this project reveals their size.",),
    )
    if not old_copy:
        return item
    notes = (*item.notes, "This is an older local copy of your user rules, which may be out of date.")
    return replace(item, text=f"<user_rule>{old_copy}</user_rule>", basis=Basis.ESTIMATED, notes=notes)
