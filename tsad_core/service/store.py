"""The service's SQLite file, which the service writes and the dashboard reads."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tsad_core.errors import TsadError

FORMAT_VERSION = 1
FILE = "service.sqlite"
_BUSY_SECONDS = 30

# Stamps are the rows' own times, in nanoseconds. Other times are this computer's, in seconds since 1970.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS service (one INTEGER PRIMARY KEY CHECK (one = 1), beat REAL, every REAL);
CREATE TABLE IF NOT EXISTS machines (
    name TEXT PRIMARY KEY, watched INTEGER DEFAULT 1, checked REAL, patience REAL, behind INTEGER DEFAULT 0,
    last_row TEXT, state TEXT, score REAL, threshold REAL, trimmed INTEGER
);
CREATE TABLE IF NOT EXISTS checkpoints (machine TEXT PRIMARY KEY, state BLOB);
CREATE TABLE IF NOT EXISTS models (digest TEXT PRIMARY KEY, file BLOB);
CREATE TABLE IF NOT EXISTS layouts (number INTEGER PRIMARY KEY, about TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS rows (
    machine TEXT, stamp INTEGER, score REAL, state TEXT, layout INTEGER, readings BLOB, PRIMARY KEY (machine, stamp)
);
CREATE TABLE IF NOT EXISTS findings (
    number INTEGER PRIMARY KEY, machine TEXT, id TEXT, type TEXT, subject TEXT, open INTEGER, size REAL,
    sentence TEXT, details TEXT, chart TEXT, model TEXT, first_stamp INTEGER, last_stamp INTEGER, changed REAL,
    acknowledged REAL, shelved_until REAL, verdict TEXT DEFAULT '', note TEXT DEFAULT ''
);
CREATE INDEX IF NOT EXISTS findings_by_machine ON findings (machine, open, subject);
CREATE TABLE IF NOT EXISTS history (finding INTEGER, time REAL, field TEXT, old, new);
CREATE TABLE IF NOT EXISTS outbox (
    number INTEGER PRIMARY KEY AUTOINCREMENT, machine TEXT, recipient INTEGER, finding INTEGER, tone TEXT,
    title TEXT, body TEXT, queued REAL
);
"""


class Store:
    """Safe to share between threads and processes."""

    def __init__(self, folder: Path) -> None:
        self.path, self._local = folder / FILE, threading.local()

    def query(self, sql: str, *parameters: Any) -> list[sqlite3.Row]:
        with self._connected() as connection:
            return connection.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of the block's changes are kept, or none."""
        with self._connected() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            if not hasattr(self._local, "connection"):
                self._local.connection = self._connect()
            yield self._local.connection
        except sqlite3.Error as error:
            raise TsadError(f"Could not use the service's records in {self.path}: {error}.") from error

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)
        connection.row_factory = sqlite3.Row
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise TsadError(f"{self.path} has format version {version}. Upgrade tsad to open it.")
        if not version:
            connection.executescript(f"PRAGMA journal_mode = WAL; {_SCHEMA} PRAGMA user_version = {FORMAT_VERSION};")
        return connection
