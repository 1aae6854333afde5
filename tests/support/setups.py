"""Small setups that several tests start from, and the check of a plan over one."""

from tare.core.changes.journal import Consent
from tare.core.hosts.registry import get_host
from tare.core.workbench import Workbench
from tests.support import cursor
from tests.support.files import lay_out, snapshot

PDF, NOTES, REVIEWER = "skill:user:pdf", "mcp_server:user:notes", "agent:user:reviewer"
CURSOR_RULE = "rule:project:style"
SECRET = "open sesame, plainly"


def skill(name, description=None, body="Steps."):
    return f"---\nname: {name}\ndescription: {description or f'Use for anything about {name}.'}\n---\n{body}\n"


def claude_setup(home, project):
    lay_out(project, {"CLAUDE.md": "Use tabs, and run the tests before each commit.\n"})
    files = {
        ".claude/skills/pdf/SKILL.md": skill("pdf"),
        ".claude/skills/slides/SKILL.md": skill("slides"),
        ".claude/agents/reviewer.md": skill("reviewer"),
        ".claude.json": {"mcpServers": {"notes": {"command": "notes-mcp", "env": {"NOTES": SECRET}}}},
    }
    lay_out(home, files)


def cursor_setup(machine, project):
    lay_out(project, {".cursor/rules/style.mdc": "---\nalwaysApply: true\n---\nUse tabs.\n"})
    servers = {"mcpServers": {"notes": {"command": "notes-mcp", "env": {"NOTES": SECRET}}}}
    lay_out(machine.home, {".cursor/skills/pdf/SKILL.md": skill("pdf"), ".cursor/mcp.json": servers})
    cursor.descriptors(machine, project, "user-notes", ["find_note"], "Search first.")
    return [cursor.global_database(machine, openAIKey=SECRET), cursor.workspace_database(machine, project)]


def opened(setup, host_id="claude-code"):
    bench = Workbench(get_host(host_id), setup)
    bench.refresh()
    return bench


def state_of(home):
    """A snapshot in which the databases count by their rows, as SQLite's bytes never come back the same."""
    files = {name: content for name, content in snapshot(home).items() if "state.vscdb" not in name}
    return files, [cursor.rows_of(database) for database in sorted(home.rglob("state.vscdb"))]


def figures(baseline):
    return {item.id: (item.state, item.enabled, item.tokens, item.chars) for item in baseline.items}


def check_plan(setup, host_id, switches, reach):
    """The projection is what a fresh scan finds, twice is once, and undo is exact."""
    home, bench = setup.machine.home, opened(setup, host_id)
    before = state_of(home)
    bench.set_reach(reach)
    bench.add(switches)
    plan = bench.plan

    entry = bench.apply(Consent(tracked=True, guards=frozenset(plan.guards)))

    fresh = opened(setup, host_id).baseline
    differing = set(figures(fresh).items()) ^ set(figures(plan.after).items())
    assert not differing, sorted(differing, key=str)
    bench.add(plan.intents)
    assert bench.apply(Consent(tracked=True)) is None
    if entry:
        bench.revert(entry)
    assert state_of(home) == before
    return entry
