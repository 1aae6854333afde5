"""Codex's folder and the names of its tools, apart from the rest so that reading history imports little."""

from pathlib import Path

from tare.core.model.machine import Machine

# One setting takes away several tools, which are then one row.
_ROWS = {
    **dict.fromkeys(("exec_command", "write_stdin", "shell_command"), "shell"),
    **dict.fromkeys(("collaboration", "multi_agent_v1", "list_agent_models", "spawn_agent"), "subagents"),
    **dict.fromkeys(("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"), "mcp_resources"),
    **dict.fromkeys(("create_goal", "get_goal", "update_goal"), "goals"),
    "web": "web_search",
    "mcp__codex_tui": "codex_tui",
}


def codex_home(machine: Machine) -> Path:
    return machine.folder_from_env("CODEX_HOME", machine.home / ".codex")


def tool_name(sent: str) -> str:
    """The row that stands for a tool or a namespace."""
    return _ROWS.get(sent, sent)
