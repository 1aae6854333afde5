"""The SQLite file that keeps one host's history after the host has deleted its transcripts."""

import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from tare.core.formats.files import make_private_folder
from tare.core.formats.stored import check_version
from tare.core.history.worker import Row, ThreadRows
from tare.core.hosts.kit.transcript import Reader
from tare.core.model.activity import Origin
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine

FORMAT = 2
_LOCK_WAIT_SECONDS = 60
_ROWS_A_STATEMENT = 55  # Within the 999 values that any SQLite takes.

# Keys are 64-bit hashes of the host's ids. `baseline` is the size of a thread's first call, made at `started`.
_TABLES = (
    "files (path BLOB PRIMARY KEY, stamp TEXT, written REAL, end INT, tail INT, skipped INT, torn INT) WITHOUT ROWID",
    """threads (id INTEGER PRIMARY KEY, conversation TEXT, agent TEXT, origin TEXT, project TEXT, started REAL,
        baseline INT, UNIQUE (conversation, agent, origin))""",
    """calls (thread INT, subagent INT, key INT, request INT, model TEXT, context INT, at REAL, input INT,
        write_5m INT, write_1h INT, read INT, output INT, PRIMARY KEY (key, subagent, request)) WITHOUT ROWID""",
    "prompts (thread INT, key INTEGER PRIMARY KEY, at REAL)",
    "uses (thread INT, key INTEGER PRIMARY KEY, at REAL, trace TEXT)",
    "compactions (thread INT, key INTEGER PRIMARY KEY, at REAL, automatic INT, before INT, after INT, seconds REAL)",
)
# From format 1, which is what `_TABLES` makes. Every transcript that is left is then read again. A call whose
# transcript has gone keeps its figures, and no `added`. A thread's `revision` is -1 until it has been read again.
_UPGRADE = (
    "ALTER TABLE threads ADD type TEXT DEFAULT ''",
    "ALTER TABLE threads ADD revision INT DEFAULT -1",
    *(f"ALTER TABLE calls ADD {column} INT DEFAULT 0" for column in ("terms", "searches", "looks")),
    *(f"ALTER TABLE calls ADD {column}" for column in ("after INT", "rebuild TEXT", "added BLOB")),
    "UPDATE files SET (stamp, written, end, tail) = ('', 0, 0, 0)",
    f"PRAGMA user_version = {FORMAT}",
)
_ADD_THREAD = """
    INSERT INTO threads VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 0) ON CONFLICT (conversation, agent, origin) DO UPDATE SET
        revision = revision + 1,
        type = coalesce(nullif(excluded.type, ''), type),
        project = CASE WHEN revision < 0 THEN coalesce(excluded.project, project)
            ELSE coalesce(project, excluded.project) END,
        started = CASE WHEN started IS NULL OR excluded.started < started THEN excluded.started ELSE started END,
        baseline = CASE WHEN started IS NULL OR excluded.started < started THEN excluded.baseline ELSE baseline END"""
# A call belongs to the time when its answer was complete. Where the host keeps no usage, it may keep no times either,
# and the file's stands in: then the earliest reading is the nearest. `added` is MessagePack, whose None is c0.
_ADD_CALL = """
    INSERT INTO calls VALUES {} ON CONFLICT (key, subagent, request) DO UPDATE SET
        at = CASE WHEN excluded.output THEN max(at, excluded.at) ELSE min(at, excluded.at) END,
        model = coalesce(nullif(excluded.model, ''), model),
        (context, input, write_5m, write_1h, read, output) =
            (excluded.context, excluded.input, excluded.write_5m, excluded.write_1h, excluded.read, excluded.output),
        (terms, searches, looks) = (terms | excluded.terms, excluded.searches, excluded.looks),
        rebuild = coalesce(excluded.rebuild, rebuild),
        after = CASE WHEN nullif(added, x'c0') IS NULL THEN excluded.after ELSE after END,
        added = coalesce(nullif(added, x'c0'), excluded.added)
    WHERE excluded.output >= output"""
_KEEP_EARLIEST = "VALUES {} ON CONFLICT (key) DO UPDATE SET at = min(at, excluded.at)"
_DROP_COPIES = """
    DELETE FROM calls WHERE subagent
        AND EXISTS (SELECT 1 FROM calls AS main WHERE main.key = calls.key AND main.subagent = 0)"""


class FileState(NamedTuple):
    """How far a file has been read. `stamp` is its size and time when it was read to the end, and else empty."""

    stamp: str = ""
    written: float = 0
    end: int = 0
    tail: int = 0
    skipped: int = 0
    torn: bool = False


class Index:
    """Holds no connection between calls, so any thread may use it, and any number of Tares."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def of(cls, machine: Machine, host_id: str, reader: Reader) -> "Index":
        moved = machine.env.get(getattr(reader, "HOME_VARIABLE", ""))
        suffix = f"-{zlib.crc32(os.fsencode(Path(moved).absolute())):08x}" if moved else ""
        return cls(machine.data_dir / "history" / f"{host_id}{suffix}.sqlite")

    def query(self, statement: str, *values: object) -> Iterator[Any]:
        """No rows where nothing has been stored yet."""
        if self.path.exists():
            with self._connect() as connection:
                if version := self._version(connection):
                    if version < FORMAT:
                        self._begin(connection)
                        connection.execute("COMMIT")
                    connection.execute("PRAGMA threads = 2")  # For sorting.
                    yield from connection.execute(statement, values)

    def files(self) -> dict[bytes, FileState]:
        return {row[0]: FileState(*row[1:]) for row in self.query("SELECT * FROM files")}

    def store(self, threads: Iterable[ThreadRows], files: dict[bytes, FileState]) -> None:
        """One transaction. Storing the same rows again changes nothing."""
        make_private_folder(self.path.parent)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        with self._connect() as connection:
            connection.execute("PRAGMA cache_size = -16000")
            self._begin(connection)
            _add(connection, threads)
            connection.execute(_DROP_COPIES)
            states = ((path, *state) for path, state in files.items())
            connection.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", states)
            connection.execute("COMMIT")

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        if not self.path.is_file():
            raise Unreadable(self.path, "it is not an ordinary file")
        try:
            with closing(sqlite3.connect(self.path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)) as connection:
                yield connection
        except sqlite3.OperationalError as error:
            raise Unreadable(self.path, str(error)) from error
        except sqlite3.DatabaseError as error:
            advice = "Move it away, and Tare will read the transcripts that are left into a new one"
            raise Unreadable(self.path, f"the history index is damaged ({error}). {advice}") from error

    def _begin(self, connection: sqlite3.Connection) -> None:
        """Opens a transaction in which the tables are those of today's format."""
        connection.execute("BEGIN IMMEDIATE")
        version = self._version(connection)
        for table in () if version else _TABLES:
            connection.execute(f"CREATE TABLE {table}")
        for statement in _UPGRADE if version < FORMAT else ():
            connection.execute(statement)

    def _version(self, connection: sqlite3.Connection) -> int:
        """0 for a file that has no tables yet."""
        found = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        version, tables = connection.execute(found).fetchone()
        if tables:
            check_version(self.path, version or None, FORMAT)
        return int(version) if tables else 0


def _add(connection: sqlite3.Connection, threads: Iterable[ThreadRows]) -> None:
    calls: list[Row] = []
    prompts: list[Row] = []
    uses: list[Row] = []
    compactions: list[Row] = []
    for rows in threads:
        connection.execute(_ADD_THREAD, rows.thread)
        find = "SELECT id FROM threads WHERE (conversation, agent, origin) = (?, ?, ?)"
        thread = connection.execute(find, rows.thread[:3]).fetchone()
        for table in ("calls", "prompts", "compactions") if rows.copied else ():
            connection.executemany(
                f"DELETE FROM {table} WHERE (thread, key) = (?, ?)", map(thread.__add__, rows.copied)
            )
        caller = (*thread, int(rows.thread[2] == Origin.SUBAGENT))
        calls += map(caller.__add__, rows.calls)
        prompts += map(thread.__add__, rows.prompts)
        uses += map(thread.__add__, rows.uses)
        compactions += map(thread.__add__, rows.compactions)
    # In the order of their keys, rows go in much faster. Equal keys keep their order, so the first still wins.
    _insert(connection, _ADD_CALL, sorted(calls, key=itemgetter(2)))
    _insert(connection, f"INSERT INTO uses {_KEEP_EARLIEST}", sorted(uses, key=itemgetter(1)))
    _insert(connection, f"INSERT INTO prompts {_KEEP_EARLIEST}", prompts)
    _insert(connection, "INSERT OR IGNORE INTO compactions VALUES {}", compactions)


def _insert(connection: sqlite3.Connection, statement: str, rows: list[Row]) -> None:
    """Many rows to a statement, which is quicker than `executemany`. SQLite still takes them one by one, in order."""
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        some = rows[start : start + _ROWS_A_STATEMENT]
        marks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        connection.execute(statement.format(marks), tuple(chain.from_iterable(some)))
