"""Single values in the `ItemTable` of an editor's SQLite database."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tare.core.model.errors import Conflict, Unreadable

_LOCK_WAIT_SECONDS = 2


@contextmanager
def reading(path: Path, briefly: bool = False) -> Iterator[sqlite3.Connection]:
    """Read-only, but not `immutable`, which would miss what is still in the write-ahead log.

    A reader leaves an empty log beside a closed database. One that reads `briefly` can do without, and leaves nothing.
    """
    how = "mode=ro&immutable=1" if briefly and not Path(f"{path}-wal").exists() else "mode=ro"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?{how}", uri=True, timeout=_LOCK_WAIT_SECONDS)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise Unreadable(path, str(error)) from error


def _select(connection: sqlite3.Connection, key: str) -> bytes | None:
    row = connection.execute("SELECT CAST(value AS BLOB) FROM ItemTable WHERE key = ?", (key,)).fetchone()
    return None if row is None or row[0] is None else bytes(row[0])


def read_row(path: Path, key: str) -> bytes | None:
    if not path.is_file():
        return None
    with reading(path) as connection:
        return _select(connection, key)


def write_row(path: Path, key: str, expected: bytes | None, value: bytes | None) -> None:
    """Swaps one value in one transaction. A value that was a BLOB stays one; any other is written as TEXT."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, timeout=_LOCK_WAIT_SECONDS)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            if _select(connection, key) != expected:
                raise Conflict(f"{path}: another program changed {key} just now.")
            if value is None:
                connection.execute("DELETE FROM ItemTable WHERE key = ?", (key,))
            elif not connection.execute(
                "UPDATE ItemTable SET value = CASE typeof(value) WHEN 'blob' THEN ? ELSE ? END WHERE key = ?",
                (value, value.decode(), key),
            ).rowcount:
                connection.execute("INSERT INTO ItemTable (key, value) VALUES (?, ?)", (key, value.decode()))
            connection.commit()
    except sqlite3.Error as error:
        raise Unreadable(path, str(error)) from error
