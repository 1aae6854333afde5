"""Builds what Cursor leaves on disk: its databases, chats and descriptor cache."""

import base64
import hashlib
import json
import os
import sqlite3
from contextlib import closing

from tare.core.formats.view import View
from tare.core.hosts.cursor import paths
from tare.core.hosts.cursor.host import HOST
from tare.core.hosts.kit.weighing import weigh
from tare.core.model.machine import Machine
from tests.support.cli import tare
from tests.support.files import lay_out

SETTINGS = "src.vs.platform.reactivestorage.browser.reactiveStorageServiceImpl.persistentStorage.applicationUser"
CATEGORIES = {"system_prompt": 500, "tools": 8000, "rules": 3000, "skills": 1200, "mcp": 2600, "subagents": 800}


def put_rows(database, rows, table="ItemTable"):
    """Creates the database if need be. Text and bytes are stored as they are, anything else as compact JSON."""
    database.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("PRAGMA journal_mode = WAL")
        for name in ("ItemTable", "cursorDiskKV"):
            connection.execute(f"CREATE TABLE IF NOT EXISTS {name} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
        for key, value in rows.items():
            stored = value if isinstance(value, str | bytes) else json.dumps(value, separators=(",", ":"))
            connection.execute(f"INSERT INTO {table} VALUES (?, ?)", (key, stored))
    return database


def rows_of(database, table="ItemTable"):
    with closing(sqlite3.connect(database)) as connection:
        return dict(connection.execute(f"SELECT key, value FROM {table}"))


def global_database(machine, rows=None, **settings):
    """With the settings object, as after Cursor's first start. Keywords become its fields."""
    return put_rows(paths.global_database(machine), {SETTINGS: {"composerState": {}, **settings}, **(rows or {})})


def workspace_database(machine, project, rows=None):
    """As after the project was first opened."""
    folder = paths.editor_folder(machine) / "workspaceStorage" / hashlib.md5(str(project).encode()).hexdigest()
    lay_out(folder, {"workspace.json": {"folder": project.as_uri()}})
    return put_rows(folder / "state.vscdb", rows or {})


def multi_root_database(machine, file, roots, rows=None):
    """As after a `.code-workspace` file of those folders was first opened."""
    lay_out(file.parent, {file.name: {"folders": [{"path": os.path.relpath(root, file.parent)} for root in roots]}})
    folder = lay_out(
        paths.editor_folder(machine) / "workspaceStorage/multi", {"workspace.json": {"workspace": file.as_uri()}}
    )
    return put_rows(folder / "state.vscdb", rows or {})


def descriptors(machine, project, identifier, tools, instructions=""):
    """Cursor's cache of one server, such as `user-notes`, with the named tools."""
    files = {"SERVER_METADATA.json": {"serverIdentifier": identifier, "serverName": identifier.split("-")[-1]}}
    for name in tools:
        files[f"tools/{name}.json"] = {"name": name, "description": f"Does {name}.", "arguments": {"type": "object"}}
    if instructions:
        files["INSTRUCTIONS.md"] = instructions
    return lay_out(paths.project_folder(machine, project) / "mcps" / identifier, files)


def chat(machine, project, chat_id, at, categories=CATEGORIES, model="default", prompt=None, bubbles=(), **fields):
    """A chat last used `at` seconds since the epoch. `prompt` is the stored context message; `bubbles` are rows."""
    rows = {f"bubbleId:{chat_id}:b{index}": bubble for index, bubble in enumerate(bubbles)}
    data = {
        "composerId": chat_id,
        "createdAt": int(at * 1000),
        "lastUpdatedAt": int(at * 1000),
        "modelConfig": {"modelName": model},
        "contextTokenLimit": 200_000,
    }
    if project:
        data["workspaceIdentifier"] = {"uri": {"fsPath": str(project)}}
    if categories:
        listed = [{"id": name, "estimatedTokens": n} for name, n in {**categories, "conversation": 600}.items()]
        data["promptTokenBreakdown"] = {"categories": listed}
    if prompt is not None:
        state = b""
        for message in ({"role": "system", "content": "Invented."}, {"role": "user", "content": prompt}):
            blob = json.dumps(message).encode()
            rows[f"agentKv:blob:{hashlib.sha256(blob).hexdigest()}"] = blob
            state += b"\x0a\x20" + hashlib.sha256(blob).digest()
        data["conversationState"] = "~" + base64.b64encode(state).decode()
    return put_rows(paths.global_database(machine), {**rows, f"composerData:{chat_id}": data | fields}, "cursorDiskKV")


def weighed(setup, view=None):
    return weigh(HOST, view or View(), setup)


def run(setup, *arguments, code=0):
    """A `tare` command for Cursor in the setup's project and mode."""
    result = tare(*arguments, "--host", "cursor", "--project", setup.project, "--mode", setup.mode, "--json")
    assert result.code == code, result.err
    return result.json if code == 0 else result


def mdc(header, body="Use tabs."):
    return f"---\n{header}\n---\n{body}\n"


def skill(description="Draft release notes.", header="", body="Steps."):
    return f"---\ndescription: {description}\n{header}---\n{body}\n"


def one_of_everything(home, project):
    """With no chat: what one carried is worked out anew after a change, so those rows can move by a little."""
    machine, entry = Machine.detect(), {"command": "notes-mcp"}
    parts = {"skills/lint/SKILL.md": skill(), "rules/kit.mdc": mdc("alwaysApply: true"), "mcp.json": {"board": entry}}
    lay_out(home / ".cursor/plugins/local/kit", parts)
    for folder in (home, project):
        files = {
            ".cursor/rules/style.mdc": mdc("alwaysApply: true"),
            ".cursor/rules/release.mdc": mdc("description: How to release."),
            ".cursor/agents/reviewer.md": skill("Reviews."),
            ".cursor/mcp.json": {"mcpServers": {"notes": entry}},
            ".claude/skills/pdf/SKILL.md": skill(),
            "AGENTS.md": f"Work in {folder.name}.\n",
        }
        lay_out(folder, files)
    global_database(machine, {"cursor/approvedProjectMcpServers": [f"project-0-{project.name}-notes"]})
    workspace_database(machine, project)
    return project
