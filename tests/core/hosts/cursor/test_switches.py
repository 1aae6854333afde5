import json
from dataclasses import replace

import pytest

from tare.core.changes import applying
from tare.core.formats.view import View
from tare.core.hosts.cursor import paths
from tare.core.hosts.cursor.host import HOST
from tare.core.model.intents import Reach, State
from tare.core.model.machine import Mode
from tests.support import cursor
from tests.support.cursor import mdc, run, skill, weighed
from tests.support.files import git, lay_out, snapshot

FILES = [
    *(f"rule:project:{name}" for name in ("style", "db", "AGENTS.md", "CLAUDE.md", ".cursorrules")),
    *(f"skill:user:{name}" for name in ("pdf", "windows", "bare", "whole", "unflagged")),
    *("rule:user:mine", "agent:project:review", "plugin:project:acme", "plugin:user:tools", "skill:plugin:own:a"),
]
ROWS = [
    *("mcp_server:user:notes", "mcp_server:project:wiki", "mcp_tool:user:notes/find", "mcp_tool:project:wiki/read"),
    *("tool:builtin:browser", "tool:builtin:web-search", "tool:builtin:web-fetch", "system:user:third-party-import"),
]


@pytest.fixture(autouse=True)
def everything(machine, home, project):
    lay_out(
        project,
        {
            ".cursor/rules/style.mdc": "\ufeff---\r\nglobs:\r\n  - a\r\nalwaysApply: true\r\n---\r\nx\r\n",
            ".cursor/rules/db.mdc": mdc("description: Migrations"),
            ".cursor/agents/review.md": mdc("description: Reviews."),
            ".cursor/mcp.json": {"mcpServers": {"wiki": {"url": "https://wiki.example/mcp"}}},
            ".cursor/settings.json": '{\n\t// Ours.\n\t"plugins": {"acme": {"enabled": true}},\n}',
            "AGENTS.md": "Agents.",
            "CLAUDE.md": "Claude.",
            ".cursorrules": "Old.",
        },
    )
    installed = {"plugins": {"tools@m": [{"scope": "user", "installPath": str(home / ".claude/plugins/cache/t")}]}}
    lay_out(
        home,
        {
            ".cursor/rules/mine.mdc": mdc("alwaysApply: true"),
            ".claude/skills/pdf/SKILL.md": skill(body=skill()),
            ".cursor/skills/windows/SKILL.md": b"\xef\xbb\xbf---\r\ndescription: >\r\n  Caf\xe9\r\n---\r\nSteps.\r\n",
            ".cursor/skills/bare/SKILL.md": "No header.",
            ".cursor/skills/whole/SKILL.md": skill(header="alwaysApply: true\n"),
            ".cursor/skills/unflagged/SKILL.md": skill(header="disable-model-invocation: no # Sic.\n"),
            ".cursor/mcp.json": {"mcpServers": {"notes": {"command": "notes-mcp"}}},
            ".cursor/plugins/local/own/skills/a/SKILL.md": skill(),
            ".cursor/plugins/cache/m/acme/1/.cache-complete": "",
            ".cursor/plugins/cache/m/acme/1/skills/a/SKILL.md": skill(),
            ".claude/plugins/cache/t/skills/a/SKILL.md": skill(),
            ".claude/plugins/installed_plugins.json": installed,
            ".claude/settings.json": {"enabledPlugins": {"tools@m": True}},
        },
    )
    rows = {"cursor/approvedProjectMcpServers": ["project-0-shop-wiki"], "cursorAuth/accessToken": "SECRET"}
    policy = {"user-notes": {"reads": "all", "writes": "all"}}
    cursor.global_database(machine, rows, lastBrowserConnectionMode="other", apiKey="SECRET", mcpToolGroupPolicy=policy)
    cursor.workspace_database(machine, project)
    cursor.descriptors(machine, project, "user-notes", ["find", "delete"], "Search first.")
    cursor.descriptors(machine, project, "project-0-shop-wiki", ["read"])


def state_of(home):
    """Every byte, with databases as their rows."""
    files = {name: content for name, content in snapshot(home).items() if "state.vscdb" not in name}
    return files, [cursor.rows_of(database) for database in sorted(home.rglob("state.vscdb"))]


@pytest.mark.parametrize("item_id", FILES + ROWS)
def test_off_saves_what_it_promised_and_both_ways_back_are_exact(setup, home, item_id):
    original = state_of(home)
    for way_back in (["undo"], ["on", item_id]):
        result = run(setup, "off", item_id)
        after = weighed(setup)
        assert not after.by_id[item_id].enabled
        assert result["before_tokens"] > result["after_tokens"] == after.total_tokens
        run(setup, *way_back)
        assert state_of(home) == original


def test_all_at_once_and_back_in_the_same_order(setup, home):
    original = state_of(home)
    run(setup, "off", *FILES, *ROWS)
    assert weighed(setup).configured_tokens == 0
    run(setup, "on", *FILES, *ROWS)
    assert state_of(home) == original


def test_on_needs_no_journal(setup, machine):
    run(setup, "off", *FILES, *ROWS)
    machine.data_dir.rename(machine.data_dir.with_name("lost"))
    run(setup, "on", "system:user:third-party-import")
    run(setup, "on", *FILES, *ROWS)
    baseline = weighed(setup)
    assert [item_id for item_id in FILES + ROWS if not baseline.by_id[item_id].enabled] == []


def test_what_is_written(setup, machine, home, project):
    run(setup, "off", "skill:user:windows", "rule:project:db", *ROWS)
    expected = b"\xef\xbb\xbf---\r\ndescription: >\r\n  Caf\xe9\r\ndisable-model-invocation: true\r\n---\r\nSteps.\r\n"
    assert (home / ".cursor/skills/windows/SKILL.md").read_bytes() == expected
    assert (project / ".cursor/rules/db.mdc.off").is_file()
    rows = cursor.rows_of(paths.global_database(machine))
    assert json.loads(rows[cursor.SETTINGS]) == {
        "composerState": {"isWebSearchToolEnabled3": False, "isWebFetchToolEnabled": False},
        "lastBrowserConnectionMode": "none",
        "apiKey": "SECRET",
        "mcpToolGroupPolicy": {"user-notes": {"reads": "custom", "writes": "custom"}},
        "mcpDisabledTools": ["user-notes|find", "project-0-shop-wiki|read"],
    }
    assert (rows["cursor/thirdPartyExtensibilityEnabled"], rows["cursor/disabledGlobalMcpServers"]) == (
        "false",
        '["user-notes"]',
    )
    here = cursor.rows_of(paths.workspace_database(View(), machine, project))
    assert json.loads(here["cursor/disabledMcpServers"]) == ["user-notes", "project-0-shop-wiki"]


def test_a_rule_can_stay_for_use_by_name(setup, home, project):
    original = state_of(home)
    run(setup, "off", "rule:project:style", "--keep-command")
    assert weighed(setup).by_id["rule:project:style"].state is State.MANUAL
    assert b"# globs:\r\n#   - a\r\n# alwaysApply: true\r\n" in (project / ".cursor/rules/style.mdc").read_bytes()
    run(setup, "off", "rule:project:style")
    assert weighed(setup).by_id["rule:project:style"].state is State.OFF
    run(setup, "off", "rule:project:style", "--keep-command")
    run(setup, "on", "rule:project:style")
    assert state_of(home) == original


@pytest.mark.parametrize(("link", "target"), [("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md")])
def test_a_link_goes_off_and_on_with_its_file(setup, home, project, link, target):
    (project / link).unlink()
    (project / link).symlink_to(target)
    original = state_of(home)
    assert not weighed(setup).by_id[f"rule:project:{link}"].switchable
    run(setup, "off", f"rule:project:{target}")
    assert not any(item.tokens for item in weighed(setup).items if item.name in (link, target))
    run(setup, "on", f"rule:project:{target}")
    assert state_of(home) == original


def test_the_command_lines_switch(setup, machine, home, project):
    headless, original = replace(setup, mode=Mode.HEADLESS), state_of(home)
    run(headless, "off", "mcp_server:user:notes")
    assert json.loads((paths.project_folder(machine, project) / "mcp-disabled.json").read_text()) == ["notes"]
    assert weighed(setup).by_id["mcp_server:user:notes"].enabled
    run(headless, "on", "mcp_server:user:notes")
    assert state_of(home) == original


def test_a_database_is_not_written_while_cursor_is_open(setup, home, monkeypatch):
    original = state_of(home)
    monkeypatch.setattr(applying, "is_running", lambda *_: True)
    run(setup, "off", *ROWS)
    assert state_of(home) == original
    view, by_id = View(), weighed(setup).by_id
    assert all(HOST.switch(view, setup, by_id[one], State.OFF, Reach.PROJECT).needs_closed for one in ROWS)


def test_a_missing_settings_row_is_not_invented(setup, machine):
    database = paths.global_database(machine)
    database.unlink()
    cursor.put_rows(database, {})
    for item_id in ("tool:builtin:browser", "mcp_tool:user:notes/find"):
        assert "Start it once" in run(setup, "off", item_id, code=1).err
    assert cursor.rows_of(database) == {}


def test_a_tracked_rule_needs_a_yes(setup, project):
    git(project, "add", "AGENTS.md")
    assert "--tracked" in run(setup, "off", "rule:project:AGENTS.md", code=1).err


def test_no_secret_reaches_the_diff(setup):
    assert "SECRET" not in json.dumps(run(setup, "off", *ROWS, "--dry-run"))


@pytest.mark.parametrize(
    ("item_id", "reader", "everywhere"),
    [
        ("rule:project:style", None, False),
        ("rule:project:AGENTS.md", "Codex", False),
        ("skill:user:pdf", "Claude Code", True),
        ("plugin:user:tools", "Claude Code", False),
        ("mcp_server:user:notes", None, True),
        ("mcp_server:project:wiki", None, False),
    ],
)
def test_a_switch_says_how_far_it_reaches(setup, item_id, reader, everywhere):
    amendment = HOST.switch(View(), setup, weighed(setup).by_id[item_id], State.OFF, Reach.PROJECT)
    assert amendment.everywhere is everywhere
    assert [reader in caution for caution in amendment.cautions] == [True] * bool(reader)
