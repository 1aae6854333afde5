"""Lays out the demo: two projects, set up for Claude Code and Cursor."""

import os
import sys
from datetime import datetime, timedelta
from pathlib import Path

from tare.core.demo.cursor import write_cursor_state
from tare.core.demo.experiment import write_experiment
from tare.core.demo.samples import DAYS, MODEL, listing_of, sample, write_files
from tare.core.demo.transcripts import write_transcripts
from tare.core.formats.view import View
from tare.core.hosts.claude_code.paths import slug
from tare.core.hosts.registry import get_host
from tare.core.mcp.cache import store_listing
from tare.core.model.errors import TareError
from tare.core.model.machine import Machine, Setup
from tare.core.model.servers import Listing

_PLUGINS = {"ship-it": "1.4.0", "design-kit": "2.0.1"}
_HOOK = 'cat "${CLAUDE_PLUGIN_ROOT}/hooks/briefing.txt"'
_STEPS = "Ask for what is missing, work in small steps, and say how you checked the result."
_MEMORY = """# Memory

- The cart tests need the queue running; `pnpm dev` starts it.
- The warehouse API gives stock in grams for loose tea, and in units for everything else.
- Gift cards were moved out of the discounts table in the spring. Old orders still point there.
"""


def lay_out_demo(folder: Path) -> Setup:
    """Fills a new or empty folder, and gives the main project. Nothing outside the folder is read or written."""
    folder = folder.resolve()
    home = folder / "home"
    if home.exists():
        raise TareError(f"{home} is already there. The demo needs an empty folder.")
    machine = Machine(home, {"TARE_SYSTEM_ROOT": str(folder / "system")})
    projects = [home / "code" / "shop", home / "code" / "forecast"]
    now = datetime.now().astimezone()
    installed = now - timedelta(DAYS + 30)
    write_files(home, {**_texts(projects[0]), **_extras(), **_plugins(home, installed), **_settings(projects)})
    for project in projects:
        _start_repository(project)
    setups = [Setup(machine, project) for project in projects]
    # Before Cursor's chats are there, as scanning them would load a tokenizer.
    _store_listings(setups, now)
    write_cursor_state(machine, projects, now)
    # Only what is older than the history can be called unused.
    for path in home.rglob("*"):
        os.utime(path, (installed.timestamp(),) * 2)
    briefing = next(text for name, text in sample("files").items() if name.endswith("briefing.txt"))
    for setup in setups:
        write_transcripts(setup, now, (_HOOK, briefing.strip()))
    write_experiment(machine)
    return setups[0]


def _texts(shop: Path) -> dict[str, str]:
    files = sample("files")
    return {
        **files,
        f".claude/projects/{slug(shop)}/memory/MEMORY.md": _MEMORY,
        # Pasted into the project, and so sent twice.
        "code/shop/.claude/rules/commits.md": files[".claude/notes/git.md"],
        "code/shop/.cursor/rules/testing.mdc": "---\nalwaysApply: true\n---\n"
        + files["code/shop/.claude/rules/testing.md"],
    }


def _extras() -> dict[str, str]:
    places = {"skills": "{}/skills/{}/SKILL.md", "commands": "{}/commands/{}.md", "agents": "{}/agents/{}.md"}
    files = {}
    for kind, place in places.items():
        for folder, described in sample("extras")[kind].items():
            for name, description in described.items():
                header = ("" if kind == "commands" else f"name: {name}\n") + f'description: "{description}"'
                files[place.format(folder, name)] = f"---\n{header}\n---\n{description}\n\n{_STEPS}\n"
    return files


def _plugins(home: Path, installed: datetime) -> dict[str, object]:
    roots = {name: f".claude/plugins/cache/teahouse/{name}/{version}" for name, version in _PLUGINS.items()}
    index = {
        f"{name}@teahouse": [{"scope": "user", "installPath": str(home / root), "installedAt": installed.isoformat()}]
        for name, root in roots.items()
    }
    market = ".claude/plugins/marketplaces/teahouse"
    source = {"source": "git", "url": "https://teahouse.invalid/plugins.git"}
    known = {"source": source, "installLocation": str(home / market), "lastUpdated": installed.isoformat()}
    listed = [{"name": name, "source": f"./{name}"} for name in _PLUGINS]
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": _HOOK}]}]}
    return {
        ".claude/plugins/installed_plugins.json": {"version": 2, "plugins": index},
        ".claude/plugins/known_marketplaces.json": {"teahouse": known},
        f"{market}/.claude-plugin/marketplace.json": {"name": "teahouse", "owner": {"name": "Demo"}, "plugins": listed},
        f"{roots['ship-it']}/hooks/hooks.json": {"hooks": hooks},
        **{f"{root}/.claude-plugin/plugin.json": {"name": name} for name, root in roots.items()},
    }


def _settings(projects: list[Path]) -> dict[str, object]:
    def server(name: str, **more: bool) -> dict[str, object]:
        return {name: {"command": sys.executable, "args": ["-m", "tare.core.demo.server", name], **more}}

    # `disabled` looks like a switch, and is none.
    shared = server("browser") | server("monitoring") | server("wiki", disabled=True)
    return {
        ".claude/settings.json": {
            "model": MODEL,
            "cleanupPeriodDays": 90,
            "autoCompactWindow": 450_000,
            "enabledPlugins": {f"{name}@teahouse": True for name in _PLUGINS},
            "permissions": {"deny": ["Read(./.env)"]},
        },
        ".claude.json": {
            "mcpServers": server("tracker", alwaysLoad=True) | shared,
            "projects": {project.as_posix(): {"hasTrustDialogAccepted": True} for project in projects},
        },
        "code/shop/.mcp.json": {"mcpServers": server("database")},
        "code/shop/.claude/settings.local.json": {"enabledMcpjsonServers": ["database"]},
        ".cursor/mcp.json": {"mcpServers": server("tracker") | shared},
        "code/shop/.cursor/mcp.json": {"mcpServers": server("database")},
    }


def _start_repository(project: Path) -> None:
    """An empty one, made without git."""
    write_files(project, {".git/HEAD": "ref: refs/heads/main\n", ".git/info/exclude": "settings.local.json\n"})
    for name in ("objects", "refs"):
        (project / ".git" / name).mkdir()


def _store_listings(setups: list[Setup], now: datetime) -> None:
    # As the hosts would start them, since that is what the cache goes by.
    view = View()
    for host_id in ("claude-code", "cursor"):
        for setup in setups:
            for server in get_host(host_id).scan(view, setup).servers:
                store_listing(setup.machine, server, Listing(*listing_of(server.name), now.timestamp()))
