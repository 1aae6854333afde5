"""Whether MCP tools are sent by name only, and how to have them so."""

import re

from msgspec.structs import replace

from tare.core.hosts.claude_code import server_configs, switches
from tare.core.hosts.claude_code.plugins import find_plugins
from tare.core.hosts.claude_code.survey import Survey
from tare.core.model.edits import SetValue, Target
from tare.core.model.errors import TareError
from tare.core.model.intents import Amendment, Reach
from tare.core.model.items import Item, Kind, Scope

_VARIABLE = "ENABLE_TOOL_SEARCH"
_SEARCH_TOOL = "ToolSearch"
# With `auto`, the host weighs all deferrable schemas, its own among them, against a share of the window.
_AUTO_PERCENT = 10
_AUTO_CHARS_PER_TOKEN = 2.5
_OWN_DEFERRABLE_CHARS = 25_000


def searches(survey: Survey, schema_chars: int) -> bool:
    choice = survey.variable(_VARIABLE).strip()
    if survey.flag(_VARIABLE) is False or survey.flag("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS"):
        return False
    if auto := re.fullmatch(r"auto(?::(\d{1,3}))?", choice):
        threshold = survey.fixed.context_window * int(auto[1] or _AUTO_PERCENT) / 100 * _AUTO_CHARS_PER_TOKEN
        return schema_chars + _OWN_DEFERRABLE_CHARS >= threshold
    endpoint = survey.variable("ANTHROPIC_BASE_URL")
    return bool(choice) or not (survey.older and endpoint and "//api.anthropic.com" not in endpoint)


def defer(survey: Survey, item: Item) -> Amendment | None:
    """None too where only a managed file or a plugin's own could do it."""
    if item.kind is not Kind.MCP_SERVER:
        return None
    change = switches.Change(survey, Reach.PROJECT)
    found = server_configs.configs(survey, survey.view.remember(find_plugins, survey.places))
    config = next((each for each in found if (each.name, each.path) == (item.name, item.path)), None)
    if config and config.entry.get("alwaysLoad") is True:
        if config.scope not in (Scope.PROJECT, Scope.USER, Scope.LOCAL):
            return None
        if config.scope is not Scope.PROJECT:
            change.cautions.append("A running Claude Code may write .claude.json back as it was. Close it first.")
        change.edits.append(SetValue(Target(config.path), (*config.keys, "alwaysLoad"), False))
    try:
        if not searches(survey, 0):
            change.set(("env", _VARIABLE), "true")
            change.cautions.append("This defers the tools of every server. A proxy must pass tool references on.")
        switches.allow_tool(change, _SEARCH_TOOL)
    except TareError:
        return None
    amendment = change.amendment(f"Send the tools of {item.name} by name only")
    everywhere = item.scope is Scope.USER and any(edit.target.path == item.path for edit in change.edits)
    return replace(amendment, everywhere=amendment.everywhere or everywhere) if change.edits else None
