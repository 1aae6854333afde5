"""The demo's Cursor databases: its settings, and a few weeks of chats."""

import json
import random
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from tare.core.demo.samples import DAYS, write_files
from tare.core.hosts.cursor import paths, settings
from tare.core.model.machine import Machine

_MODEL = "composer-2.5"
_RECORDED = {
    "shop": {"system_prompt": 470, "tools": 8120, "rules": 1840, "skills": 1930, "mcp": 2640, "subagents": 850},
    "forecast": {"system_prompt": 470, "tools": 8120, "rules": 910, "skills": 1830, "mcp": 2590, "subagents": 825},
}


def write_cursor_state(machine: Machine, projects: list[Path], now: datetime) -> None:
    rows = {
        settings.SETTINGS: {"composerState": {}, "lastBrowserConnectionMode": "editor"},
        settings.APPROVED: ["project-0-shop-database"],
        settings.OFF_EVERYWHERE: [],
    }
    chats = dict(row for project in projects for row in _chats(machine, project, now))
    _write_database(paths.global_database(machine), rows, chats)
    for project in projects:
        folder = paths.editor_folder(machine) / "workspaceStorage" / project.name
        write_files(folder, {"workspace.json": {"folder": project.as_uri()}})
        _write_database(folder / "settings.vscdb", {}, {})


def _chats(machine: Machine, project: Path, now: datetime) -> Iterator[tuple[str, object]]:
    chance = random.Random(project.name)
    tools: list[tuple[str, dict[str, str]]] = [
        *[(name, {}) for name in ("Read", "Grep", "StrReplace", "Shell")] * 6,
        ("WebSearch", {}),
        ("CallMcpTool", {"server": "user-tracker", "toolName": "get_ticket"}),
        ("Read", {"path": str(machine.home / ".cursor" / "skills" / "explain-diff" / "SKILL.md")}),
    ]
    categories = [{"id": name, "estimatedTokens": tokens} for name, tokens in _RECORDED[project.name].items()]
    for age in range(DAYS - 1, 0, -2 if project.name == "shop" else -5):
        chat, start = f"{project.name}-{age}", int((now - timedelta(age)).timestamp() * 1000)
        bubbles: list[dict[str, object]] = []
        for _ in range(chance.randint(6, 16)):
            bubbles.append({"type": 1, "text": "Carry on."})
            for name, arguments in chance.choices(tools, k=chance.randint(1, 5)):
                bubbles.append({"type": 2, "toolFormerData": {"name": name, "params": arguments}})
            bubbles.append({"type": 2, "text": "Done."})
        for index, bubble in enumerate(bubbles):
            yield f"bubbleId:{chat}:{index:03}", {**bubble, "createdAt": start + index * 30_000}
        about = {
            "createdAt": start,
            "lastUpdatedAt": start + len(bubbles) * 30_000,
            "modelConfig": {"modelName": _MODEL},
            "contextTokenLimit": 200_000,
            "promptTokenBreakdown": {"categories": categories},
            "workspaceIdentifier": {"uri": {"fsPath": str(project)}},
        }
        yield f"composerData:{chat}", about


def _write_database(path: Path, items: Mapping[str, object], chats: Mapping[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        for table, rows in (("ItemTable", items), ("cursorDiskKV", chats)):
            connection.execute(f"CREATE TABLE {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
            values = ((key, json.dumps(value, separators=(",", ":"))) for key, value in rows.items())
            connection.executemany(f"INSERT INTO {table} VALUES (?, ?)", values)
