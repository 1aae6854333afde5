"""What a subagent's header asks for, and the model that it then runs on."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from tare.core.hosts.claude_code.frontmatter import Page
from tare.core.hosts.claude_code.patterns import parse_rule
from tare.core.hosts.claude_code.sizes import LONG_MARK, MEMORY_FOLDERS
from tare.core.hosts.claude_code.survey import Survey

MODEL_VARIABLE = "CLAUDE_CODE_SUBAGENT_MODEL"
BUILT_IN_MODELS = {"Explore": "inherit", "Plan": "inherit", "statusline-setup": "sonnet", "claude-code-guide": "haiku"}
_MEMORY_TOOLS = ("Write", "Edit", "Read")


class Header(NamedTuple):
    """`tools` is None for all of them. `servers` are names, with the entry where the header defines the server."""

    tools: tuple[str, ...] | None = None
    barred: tuple[str, ...] = ()
    model: str = ""
    instructions: bool = True
    git_status: bool = True
    memory: str | None = None
    skills: tuple[str, ...] = ()
    servers: tuple[tuple[str, dict[str, Any] | None], ...] = ()
    plans: bool = False
    isolated: bool = False

    def allows(self, tool: str) -> bool:
        return not self.bars(tool) and (self.tools is None or _covers(self.tools, tool))

    def bars(self, tool: str) -> bool:
        return _covers(self.barred, tool)


def read_header(page: Page, older: bool, remembers: bool, of_plugin: bool) -> Header:
    tools = names(page, "tools")
    memory = page.text("memory") if remembers and page.text("memory") in MEMORY_FOLDERS else None
    servers: dict[str, dict[str, Any] | None] = {}
    listed = page.fields.get("mcpServers")
    for entry in listed if isinstance(listed, list) and not of_plugin else ():
        if isinstance(entry, str):
            servers[entry] = None
        elif isinstance(entry, dict):
            servers |= {name: value for name, value in entry.items() if isinstance(value, dict)}
    restricted = "tools" in page.fields and "*" not in tools
    tools += [name for name in _MEMORY_TOOLS if memory and name not in tools]
    return Header(
        tools=tuple(tools) if restricted else None,
        barred=tuple(names(page, "disallowedTools")),
        model=page.text("model").strip(),
        instructions=older or page.text("omitClaudeMd") not in ("true", "True", "TRUE"),
        memory=memory,
        skills=tuple(names(page, "skills")),
        servers=tuple(servers.items()),
        plans=page.text("permissionMode") == "plan" and not of_plugin,
        isolated=page.text("isolation") == "worktree",
    )


def names(page: Page, key: str) -> list[str]:
    return [name.strip() for entry in page.words(key) for name in re.findall(r"(?:\([^)]*\)?|[^ ,(])+", entry)]


def _covers(entries: Iterable[str], tool: str) -> bool:
    """Unlike a permission rule, `Bash(git:*)` stands for the whole tool here."""
    server = "__".join(tool.split("__")[:2])
    spellings = (tool, server, f"{server}__*") if tool.startswith("mcp__") else (tool,)
    return any(parse_rule(entry)[0] in spellings for entry in entries)


def imposed_model(survey: Survey) -> str:
    """The model that every subagent gets, whatever its header says."""
    chosen = survey.variable(MODEL_VARIABLE).strip()
    return chosen if chosen != "inherit" and (survey.older or survey.flag(f"{MODEL_VARIABLE}_FORCE")) else ""


def model_of(survey: Survey, asked: str, explores: bool = False) -> str:
    """An id or an alias. `survey` is the conversation's. The built-in Explore runs on nothing dearer than Opus."""
    parent = survey.fixed.model + LONG_MARK * survey.fixed.long_window
    asked = imposed_model(survey) or asked or survey.variable(MODEL_VARIABLE).strip() or "inherit"
    if asked.lower() == "inherit":
        if not (explores and re.search("fable|mythos", parent)):
            return parent
        asked = "opus"
    if asked.lower() not in ("opus", "sonnet", "haiku", "fable"):
        return asked
    # The alias of the conversation's own family means the conversation's model.
    return parent if asked.lower() in parent else survey.variable(f"ANTHROPIC_DEFAULT_{asked.upper()}_MODEL") or asked
