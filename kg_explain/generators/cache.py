"""The on-disk cache: one SQLite file, shared safely between processes.

Calls are kept until the user clears them. What is cheaper to work out again, such as embeddings,
is in a second table, of which only the newest rows are kept.
"""

import hashlib
import json
import os
import sqlite3
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from graph_store.errors import ServiceError

CACHE_VERSION = 1
DERIVED_ROWS = 50_000
_LOCK_WAIT_SECONDS = 30
_ROWS_IN_A_STATEMENT = 400

Result = TypeVar("Result")
adapter_of: Callable[[type], TypeAdapter[Any]] = lru_cache(TypeAdapter)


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
                    self.forget([key])
        return found

    def put(self, key: str, model: str, result: object) -> None:
        """Store one result at once, so that an interrupted run keeps it."""
        self._try("INSERT OR IGNORE INTO calls VALUES (?, ?, ?)", key, model, json.dumps(result))

    def forget(self, keys: Sequence[str]) -> None:
        """Drop these results."""
        for key in keys:
            self._try("DELETE FROM calls WHERE key = ?", key)

    def get_derived(self, keys: Sequence[str]) -> dict[str, bytes]:
        """What `put_derived` stored under any of these keys, and is still kept."""
        query = "SELECT key, CAST(value AS BLOB) FROM derived WHERE key = ?"
        return dict(row for key in keys for row in self._try(query, key))

    def put_derived(self, values: Mapping[str, bytes]) -> None:
        """Store these, and drop the oldest rows beyond `DERIVED_ROWS`."""
        rows = list(values.items())
        for start in range(0, len(rows), _ROWS_IN_A_STATEMENT):
            batch = rows[start : start + _ROWS_IN_A_STATEMENT]
            marks = ", ".join(["(?, ?)"] * len(batch))
            self._try(f"REPLACE INTO derived VALUES {marks}", *(v for row in batch for v in row))
        newest = "(SELECT max(rowid) FROM derived)"
        self._try(f"DELETE FROM derived WHERE rowid <= {newest} - {DERIVED_ROWS}")

    def recall(self, key: str, kind: type[Result], compute: Callable[[], Result]) -> Result:
        """The derived value under this key, computed and stored if there is no sound one."""
        adapter: TypeAdapter[Result] = adapter_of(kind)
        with suppress(KeyError, ValueError):
            return adapter.validate_python(json.loads(self.get_derived([key])[key]))
        result = compute()
        self.put_derived({key: json.dumps(adapter.dump_python(result)).encode()})
        return result

    def counts(self) -> dict[str, int]:
        """The number of stored calls for each model."""
        if not os.path.exists(self.path):  # noqa: PTH110  Path.exists raises on a long name.
            return {}
        with self._database() as database:
            return dict(
                database.execute("SELECT CAST(model AS TEXT), count(*) FROM calls GROUP BY 1")
            )

    def clear(self) -> int:
        """Forget everything, and return how many calls there were."""
        try:
            count = sum(self.counts().values())
            if os.path.exists(self.path):  # noqa: PTH110
                with self._database() as database:
                    database.executescript("DELETE FROM calls; DELETE FROM derived; VACUUM")
        except ServiceError as error:
            if type(error.__cause__) is not sqlite3.DatabaseError:
                raise
            # Damaged beyond reading, so the only way to clear it is to start again.
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            return 0
        return count

    def _try(self, statement: str, *values: str | bytes) -> list[Any]:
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
        # Losing this table loses nothing, so it is no part of the versioned layout.
        connection.execute("CREATE TABLE IF NOT EXISTS derived (key TEXT PRIMARY KEY, value BLOB)")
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
