"""One thing that a host may put in every request."""

from collections.abc import Collection
from enum import Flag, StrEnum, auto
from pathlib import Path

from msgspec import Struct

from tare.core.model.intents import State

BLANK = "\0"
"""Stands for one character of a host's own wording, of which Tare keeps only the size."""


class Kind(StrEnum):
    SYSTEM = "system"  # The system prompt, its optional sections, and wrapping shared by several items.
    TOOL = "tool"
    RULE = "rule"  # Rules, instruction files such as CLAUDE.md, and their imports.
    MEMORY = "memory"  # What the agent writes for itself.
    SKILL = "skill"
    COMMAND = "command"
    AGENT = "agent"
    MCP_SERVER = "mcp_server"
    MCP_TOOL = "mcp_tool"
    PLUGIN = "plugin"
    HOOK = "hook"

    @property
    def noun(self) -> str:
        other = {"system": "feature", "agent": "subagent", "mcp_server": "MCP server", "mcp_tool": "MCP tool"}
        return other.get(self.value, self.value)


class Layer(StrEnum):
    """The groups of the chart and the tree, in their order. The values are their titles."""

    SYSTEM = "System prompt"
    TOOLS = "Built-in tools"
    RULES = "Rules and memory"
    SKILLS = "Skills and commands"
    AGENTS = "Subagents"
    MCP = "MCP servers"
    PLUGINS = "Plugins and hooks"


_LAYERS = {
    Kind.SYSTEM: Layer.SYSTEM,
    Kind.TOOL: Layer.TOOLS,
    Kind.RULE: Layer.RULES,
    Kind.MEMORY: Layer.RULES,
    Kind.SKILL: Layer.SKILLS,
    Kind.COMMAND: Layer.SKILLS,
    Kind.AGENT: Layer.AGENTS,
    Kind.MCP_SERVER: Layer.MCP,
    Kind.MCP_TOOL: Layer.MCP,
    Kind.PLUGIN: Layer.PLUGINS,
    Kind.HOOK: Layer.PLUGINS,
}


class Scope(StrEnum):
    BUILTIN = "builtin"
    MANAGED = "managed"
    ACCOUNT = "account"
    USER = "user"
    PROJECT = "project"
    LOCAL = "local"
    PLUGIN = "plugin"


class Basis(StrEnum):
    """How a figure is known."""

    MEASURED = "measured"
    COUNTED = "counted"
    ESTIMATED = "estimated"
    UNKNOWN = "unknown"

    @property
    def meaning(self) -> str:
        return {
            Basis.MEASURED: "from the host's own record or request",
            Basis.COUNTED: "text rebuilt from the files, then tokenized",
            Basis.ESTIMATED: "a published size or a ratio",
            Basis.UNKNOWN: "no file shows it, so it is left out of the total",
        }[self]

    @property
    def label(self) -> str:
        """For a reader, as `explanation` is. JSON and CSV keep the value."""
        return "from its text" if self is Basis.COUNTED else self.value

    @property
    def explanation(self) -> str:
        return {
            Basis.MEASURED: "The host itself reported this size, or Tare saw it in a real request.",
            Basis.COUNTED: "Tare rebuilt the text from your files, and counted its tokens.",
            Basis.ESTIMATED: "Close, but not exact: from a published size, a ratio or another model's way of counting.",
            Basis.UNKNOWN: "No file shows its size, so it is left out of the total.",
        }[self]


class Trait(Flag):
    NONE = 0
    ESSENTIAL = auto()  # An agent needs it to read, edit, search, run or load tools.
    HAS_HOOKS = auto()
    WORKS_UNSEEN = auto()  # It does more than its traces show, as a language server or the main agent does.
    CAN_BE_MANUAL = auto()
    ON_DEMAND = auto()  # Sent only once something calls for it.
    CROWDED_OUT = auto()  # The list is full, so its description is cut or dropped.
    OVERLONG = auto()  # The host cuts its description, full list or not.
    UNDESCRIBED = auto()
    SHAPES_WORK = auto()  # Without it the agent works differently with its user: questions, plans, subagents.
    NEEDS_COPY = auto()  # To switch it, a copy has to stand in for its plugin.


def tool_traits(name: str, essential: Collection[str], shape_work: Collection[str]) -> Trait:
    return Trait.ESSENTIAL if name in essential else Trait.SHAPES_WORK if name in shape_work else Trait.NONE


class Item(Struct, frozen=True, kw_only=True):
    """A host describes an item as if it were on; `tare.core.hosts.weighing` then fills in the figures.

    `text` is what it puts in every request: "" for nothing, None where we do not have the text. Then the host gives
    `tokens` and `chars`, or leaves them None for unknown. After weighing they are its own part of every request,
    children not included, and 0 while it is off.

    `state` is the item's own switch; `enabled` also looks at its parents. An item with a `lock` cannot be switched,
    and the lock says why and where to do it by hand.

    `traces` are the marks that a use would leave in history: `tool:NAME` as the model calls it (MCP tools as
    `tool:mcp__SERVER__TOOL`), `skill:NAME` (called by the model), `slash:NAME` (typed by the user), `agent:NAME` and
    `read:PATH`. A final `*` matches any ending. No traces mean that a use cannot be seen. `since` is when the item
    arrived, in seconds since the epoch. `needs` are traces of other items that it brings in by itself whenever it is
    used, such as the skills that a subagent preloads.
    """

    id: str
    kind: Kind
    name: str
    scope: Scope
    parent: str | None = None
    path: Path | None = None
    state: State = State.ON
    enabled: bool = True
    lock: str | None = None
    basis: Basis = Basis.COUNTED
    heading: str = ""
    """Sent just before `text`, and counted with it. The host's wording in it is `BLANK`."""
    text: str | None = None
    tokens: int | None = None
    chars: int | None = None
    on_demand_text: str | None = None
    on_demand_tokens: int | None = None
    notes: tuple[str, ...] = ()
    traits: Trait = Trait.NONE
    traces: tuple[str, ...] = ()
    since: float | None = None
    needs: tuple[str, ...] = ()

    def find_in(self, sent: str) -> slice | None:
        """Where its heading and text stand in a recorded request."""
        at = sent.find(self.text, len(self.heading)) if self.text else -1
        while self.text and at >= 0:
            start = at - len(self.heading)
            if all(ours in (theirs, BLANK) for ours, theirs in zip(self.heading, sent[start:at], strict=True)):
                return slice(start, at + len(self.text))
            at = sent.find(self.text, at + 1)
        return None

    @property
    def switchable(self) -> bool:
        return self.lock is None

    @property
    def fixed(self) -> bool:
        """Whether it comes with the host, as opposed to the user's configuration."""
        return self.scope is Scope.BUILTIN

    @property
    def own_layer(self) -> Layer:
        return _LAYERS[self.kind]
