"""Queries through the official driver, with a time limit and with errors a user can act on."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import neo4j
from neo4j import exceptions

from graph_store.addresses import Address
from graph_store.errors import InputError, KGExplainError, ServiceError

RETRY_SECONDS = 3.0
READ_SECONDS = 60.0
BULK_SECONDS = 3600.0
"""For work over the whole graph: counting, exporting and loading."""

LARGE_GRAPH = 50_000
"""Past this many nodes, a store has its queries planned as it opens, not at the first question."""
_PARAMETER = re.compile(r"`[^`]*`|\$(\w+)")

Row = dict[str, Any]

# With no handler, Python prints each of the driver's retries above our one line of explanation.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Connection:
    """Credentials come from the address, or else from NEO4J_USERNAME and NEO4J_PASSWORD."""

    def __init__(self, uri: str, database: str | None) -> None:
        address = Address.parse(uri)
        self.name = address.name
        self.database = database or os.environ.get("NEO4J_DATABASE") or None
        self._reached = False
        username = address.username or os.environ.get("NEO4J_USERNAME") or "neo4j"
        password = address.password or os.environ.get("NEO4J_PASSWORD")
        self._has_password = bool(password)
        try:
            self._driver = neo4j.GraphDatabase.driver(
                address.url,
                auth=(username, password) if password else None,
                connection_timeout=10,
                connection_acquisition_timeout=20,
                max_transaction_retry_time=RETRY_SECONDS,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError):
            raise InputError(
                f"{self.name} is not a Neo4j address. Write bolt://host:7687 or neo4j+s://host."
            ) from None

    def read(self, query: str, **parameters: Any) -> list[Row]:
        """Run a query in a transaction in which the server refuses to write."""
        # The server plans a query anew for each length of a list parameter, to the power of ten,
        # and planning takes longer than running. It does not look inside a map.
        lists = {name: value for name, value in parameters.items() if isinstance(value, list)}
        query = _PARAMETER.sub(lambda m: f"$lists.{m[1]}" if m[1] in lists else m[0], query)
        parameters = {name: v for name, v in parameters.items() if name not in lists}
        return self._run(
            query, parameters | {"lists": lists}, neo4j.RoutingControl.READ, READ_SECONDS
        )

    def stream(self, query: str, **parameters: Any) -> Iterator[Row]:
        """As `read`, for a query over the whole graph."""
        with (
            self._reaching(),
            self._driver.session(
                database=self.database, default_access_mode=neo4j.READ_ACCESS
            ) as session,
            session.begin_transaction(timeout=BULK_SECONDS) as transaction,
        ):
            yield from map(dict, transaction.run(query, parameters))

    def write(self, query: str, **parameters: Any) -> list[Row]:
        """Run a query that is committed whole or not at all."""
        return self._run(query, parameters, neo4j.RoutingControl.WRITE, BULK_SECONDS)

    def close(self) -> None:
        self._driver.close()

    def _run(
        self, query: str, parameters: Row, routing: neo4j.RoutingControl, seconds: float
    ) -> list[Row]:
        with self._reaching():
            limited = neo4j.Query(query, timeout=seconds)
            result = self._driver.execute_query(limited, parameters, routing, self.database)
        return [dict(record) for record in result.records]

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            if not self._reached:
                self._driver.verify_connectivity()  # Fails at once, where a query would retry.
                self._reached = True
            yield
        except (exceptions.Neo4jError, exceptions.DriverError, OSError) as error:
            raise self._explained(error) from None

    def _explained(self, error: Exception) -> KGExplainError:
        if not isinstance(error, exceptions.Neo4jError):
            if self._reached:
                return ServiceError(
                    f"Lost the connection to Neo4j at {self.name}. Start it and run this again."
                )
            return ServiceError(
                f"Cannot reach Neo4j at {self.name}. Check that it is running, that this is its "
                "Bolt port (usually 7687), and whether it needs the scheme neo4j+s."
            )
        code = error.code or ""
        if code.endswith(".Forbidden"):
            return InputError(f"Neo4j at {self.name} does not let this user do that. Use another.")
        if ".Security." in code:
            cause = (
                "refused the user name or password" if self._has_password else "needs a password"
            )
            if code.endswith("CredentialsExpired"):
                cause = "requires you to change its initial password"
            elif code.endswith("RateLimit"):
                cause = "has had too many wrong passwords, and is locked for a short time"
            return InputError(
                f"Neo4j at {self.name} {cause}. Set NEO4J_USERNAME and NEO4J_PASSWORD."
            )
        if code.endswith(".DatabaseNotFound"):
            return InputError(
                f"Neo4j at {self.name} has no database {self.database!r}. "
                "Name one with --graph-option database=NAME."
            )
        if "TimedOut" in code:
            return ServiceError(
                f"Neo4j at {self.name} ran past the time limit on a query. "
                "Give its names a uniqueness constraint, or try when it is less busy."
            )
        detail = " ".join((error.message or code).split())[:200].rstrip(".")
        return ServiceError(f"Neo4j at {self.name} failed on a query ({detail}). See its log.")


def quoted(name: str) -> str:
    r"""A label or property key as it stands in a query, where it cannot be a parameter.

    Cypher reads a Unicode escape of a backtick as a backtick.

    >>> print(quoted(r"a`b\u0060c"))
    `a``b\u005Cu0060c`
    """
    return "`" + re.sub(r"\\", r"\\u005C", name).replace("`", "``") + "`"
