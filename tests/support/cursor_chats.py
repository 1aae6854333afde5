"""Writes a Cursor chat as a transcript, or as the store that the command line keeps."""

import hashlib
import json
import sqlite3
from contextlib import closing

from tare.core.hosts.cursor import paths
from tests.support.files import lay_out


def user(text):
    return {"role": "user", "message": {"content": [{"type": "text", "text": text}]}}


def answer(*tools):
    blocks = [{"type": "tool_use", "name": name, "input": given} for name, given in tools]
    return {"role": "assistant", "message": {"content": blocks}}


def transcript(machine, project, name, *rows):
    folder = paths.project_folder(machine, project) / "agent-transcripts"
    lay_out(folder, {name: "".join(row if isinstance(row, str) else json.dumps(row) + "\n" for row in rows)})
    return folder / name


def asks(text):
    return {"role": "user", "content": [{"type": "text", "text": f"<user_query>\n{text}\n</user_query>"}]}


def calls(*tools):
    parts = [{"type": "tool-call", "toolName": name, "args": given} for name, given in tools]
    return {"role": "assistant", "content": parts or "Done."}


def field(number, value):
    """One protobuf field."""

    def varint(n):
        return bytes([n]) if n < 0x80 else bytes([n & 0x7F | 0x80]) + varint(n >> 7)

    if isinstance(value, int):
        return varint(number * 8) + varint(value)
    return varint(number * 8 + 2) + varint(len(value)) + value


def store_folder(machine, project, chat_id):
    return paths.dot_folder(machine) / "chats" / hashlib.md5(str(project).encode()).hexdigest() / chat_id


def store(folder, at, messages, summarized=(), unlisted=(), root=b"", cwd=None, **meta):
    """`root` are more fields for the root blob. A message that is bytes is stored as it is."""
    blobs = {}

    def put(data):
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        blobs[hashlib.sha256(data).hexdigest()] = data
        return hashlib.sha256(data).digest()

    def listed(some):
        return b"".join(field(1, put(message)) for message in some)

    listed(unlisted)
    top = put(listed(messages) + root + (field(13, put(listed(summarized))) if summarized else b""))
    meta = {"agentId": folder.name, "createdAt": int(at * 1000), "latestRootBlobId": top.hex()} | meta
    lay_out(folder, {"meta.json": {"cwd": str(cwd)} if cwd else {}})
    with closing(sqlite3.connect(folder / "store.db")) as connection, connection:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("CREATE TABLE IF NOT EXISTS blobs (id TEXT PRIMARY KEY, data BLOB)")
        connection.execute("CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT)")
        connection.executemany("REPLACE INTO blobs VALUES (?, ?)", blobs.items())
        connection.execute("REPLACE INTO meta VALUES ('0', ?)", (json.dumps(meta).encode().hex(),))
    return folder / "store.db"
