"""The on-disk cache of model calls: one SQLite file, shared safely between processes."""

import hashlib
import json
import os
import sqlite3
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graph_store.errors import ServiceError

CACHE_VERSION = 1
_LOCK_WAIT_SECONDS = 30


def cache_path() -> Path:
    """The cache file: under `KG_EXPLAIN_CACHE`, or else in the user's cache folder."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("KG_EXPLAIN_CACHE") or home / "kg-explain") / "calls.sqlite"


def call_key(identity: Mapping[str, object], request: object) -> str:
    """A digest of everything that changes a call's output. Prompts themselves are not stored."""
    return hashlib.sha256(json.dumps([identity, request], sort_keys=True).encode()).hexdigest()


class CallCache:
    """Results by key. A cache that fails while explaining warns once and is passed over."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or cache_path()
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._broken = False

    def get(
        self, keys: Sequence[str], restore: Callable[[Any], Any] = lambda stored: stored
    ) -> dict[str, Any]:
        """The results that are stored under any of these keys, each as `restore` makes it.

        A row that is not JSON, or that `restore` cannot use, is dropped, to be computed again.
        """
        found = {}
        for key in keys:
            for (result,) in self._try("SELECT CAST(result AS BLOB) FROM calls WHERE key = ?", key):
                try:
                    found[key] = restore(json.loads(result))
                except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
                    self._try("DELETE FROM calls WHERE key = ?", key)
        return found

    def put(self, key: str, model: str, result: object) -> None:
        """Store one result at once, so that an interrupted run keeps it."""
        self._try("INSERT OR IGNORE INTO calls VALUES (?, ?, ?)", key, model, json.dumps(result))

    def counts(self) -> dict[str, int]:
        """The number of stored calls for each model."""
        if not os.path.exists(self.path):  # noqa: PTH110  Path.exists raises on a long name.
            return {}
        with self._database() as database:
            return dict(
                database.execute("SELECT CAST(model AS TEXT), count(*) FROM calls GROUP BY 1")
            )

    def clear(self) -> int:
        """Forget every call, and return how many there were."""
        try:
            count = sum(self.counts().values())
            if count:
                with self._database() as database:
                    database.executescript("DELETE FROM calls; VACUUM")
        except ServiceError as error:
            if type(error.__cause__) is not sqlite3.DatabaseError:
                raise
            # Damaged beyond reading, so the only way to clear it is to start again.
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            return 0
        return count

    def _try(self, statement: str, *values: str) -> list[Any]:
        if self._broken:
            return []
        try:
            with self._database() as database:
                return database.execute(statement, values).fetchall()
        except ServiceError as error:
            self._broken = True
            warnings.warn(f"{error} Going on without it.", stacklevel=1)
            return []

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock:
                if self._connection is None:
                    self._connection = self._connect()
                yield self._connection
        except (sqlite3.Error, OSError) as error:
            raise ServiceError(
                f"The cache at {self.path} cannot be used ({error}). "
                "Run `kg-explain cache clear`, or set KG_EXPLAIN_CACHE to another folder."
            ) from error

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        connection = sqlite3.connect(
            self.path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        weakref.finalize(self, connection.close)
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > CACHE_VERSION:
            raise sqlite3.NotSupportedError("a newer kg-explain wrote it")
        if version == 0:
            _create(connection)
        connection.execute("PRAGMA synchronous = NORMAL")
        return connection


def _create(connection: sqlite3.Connection) -> None:
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            connection.executescript(
                "PRAGMA journal_mode = WAL;"
                "CREATE TABLE IF NOT EXISTS calls"
                " (key TEXT PRIMARY KEY, model TEXT NOT NULL, result TEXT NOT NULL);"
                f"PRAGMA user_version = {CACHE_VERSION}"
            )
            return
        except sqlite3.OperationalError as error:
            # A change of journal mode does not wait for other processes, as statements do.
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
