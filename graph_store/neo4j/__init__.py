"""Neo4j, read in place or loaded from another graph. The driver is imported on first use."""

from collections.abc import Callable
from contextlib import closing

from graph_store.store import Store


def open_neo4j(uri: str, name_property: str | None = None, database: str | None = None) -> Store:
    """Open a database for reading. `name_property` is the property that holds nodes' names."""
    from graph_store.neo4j.connection import Connection
    from graph_store.neo4j.store import Neo4jStore

    connection = Connection(uri, database)
    try:
        return Neo4jStore(connection, name_property)
    except BaseException:
        connection.close()
        raise


def load_into(
    store: Store,
    uri: str,
    database: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> int:
    """Add the store's facts to a database, and return how many it has to give.

    Facts that are already there are not added again. `progress` is told the count so far.
    """
    from graph_store.neo4j.connection import Connection
    from graph_store.neo4j.loading import load

    with closing(Connection(uri, database)) as connection:
        return load(store, connection, progress)
