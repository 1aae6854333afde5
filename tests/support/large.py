"""A Claude Code setup of any size, in which every kind of item grows alike."""

from tare.core.hosts.registry import get_host
from tare.core.mcp.cache import store_listing
from tare.core.model.servers import Listing
from tare.core.workbench import Workbench
from tests.support.files import lay_out
from tests.support.setups import skill

_BUILT_IN = 60
_TOOLS = 19


def large_setup(setup, items):
    """About that many items, the host's own included: 40% skills, 20% MCP, 20% rules, and commands and subagents."""
    tenth = (items - _BUILT_IN) // 10

    def words(number):
        return f"Use when the task is about topic {number}, its files or its tests. " * (1 + number % 3)

    files = {
        f".claude/skills/skill-{n}/SKILL.md": skill(f"skill-{n}", words(n), words(n) * 9) for n in range(4 * tenth)
    }
    files |= {f".claude/commands/command-{n}.md": words(n) for n in range(tenth)}
    files |= {f".claude/agents/agent-{n}.md": skill(f"agent-{n}", words(n)) for n in range(tenth)}
    servers = {f"server-{n}": {"command": f"server-{n}"} for n in range(2 * tenth // (_TOOLS + 1))}
    lay_out(setup.machine.home, files | {".claude.json": {"mcpServers": servers}})
    lay_out(setup.project, {f".claude/rules/rule-{n}.md": words(n) * 3 for n in range(2 * tenth)})
    bench = Workbench(get_host("claude-code"), setup)
    bench.refresh()
    tools = [{"name": f"tool_{n}", "description": words(n), "inputSchema": {"type": "object"}} for n in range(_TOOLS)]
    for server in bench.baseline.servers:
        store_listing(setup.machine, server, Listing(tuple(tools)))
