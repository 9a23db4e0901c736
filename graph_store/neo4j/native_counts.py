"""The size of a user's own database, counted by the server.

A text counts once, though it is read in pieces, and a relationship counts as often as it is stored.
"""

from collections import Counter
from collections.abc import Iterator

from graph_store.neo4j.connection import Connection
from graph_store.neo4j.native_chunks import ChunkReader
from graph_store.neo4j.native_facts import properties_of
from graph_store.neo4j.schema import Schema
from graph_store.readers.lightrag import predicate_of_edge
from graph_store.readers.property_graph import predicate_of_property
from graph_store.readers.prose import PIECE_CHARS
from graph_store.store import GraphStats


def count_facts(connection: Connection, schema: Schema) -> GraphStats:
    """One row comes back for each relation type and property, and none for a fact."""
    nodes = f"MATCH (near) WHERE {schema.is_entity('near')}"
    relations: Counter[str] = Counter()
    for predicate, size in (*_links(connection, schema), *_values(connection, schema, nodes)):
        relations[predicate] += size
    entities = sum(row["size"] for row in connection.stream(f"{nodes} RETURN count(*) AS size"))
    documents = ChunkReader(connection, schema).count_documents()
    return GraphStats(relations.total(), entities, relations, documents)


def _links(connection: Connection, schema: Schema) -> Iterator[tuple[str, int]]:
    key = "link.keywords" if schema.is_lightrag else schema.predicate("link")
    query = (
        f"MATCH (near)-[link]->(far) WHERE {schema.is_entity('near')} "
        f"AND {schema.is_entity('far')} RETURN {key} AS keywords, count(*) AS size"
    )
    for row in connection.stream(query):
        yield predicate_of_edge(row) if schema.is_lightrag else row["keywords"], row["size"]


def _values(connection: Connection, schema: Schema, nodes: str) -> Iterator[tuple[str, int]]:
    name_key = " ".join(
        f"WHEN {key.value('near')} IS NOT NULL THEN $names[{at}]"
        for at, key in enumerate(schema.names)
    )
    query = (
        f"{nodes} WITH near, CASE {name_key} ELSE '' END AS name_key "
        f"UNWIND {properties_of('near')} AS pair WITH pair, name_key WHERE pair[0] <> name_key "
        "UNWIND [] + pair[1] AS value WITH pair[0] AS key, toStringOrNull(value) AS text "
        f"WHERE text <> '' RETURN key, size(text) > {PIECE_CHARS} AS is_long, count(*) AS size"
    )
    for row in connection.stream(query, names=[key.property for key in schema.names]):
        predicate = predicate_of_property(row["key"], schema.builder)
        if predicate and (predicate == "description" or not schema.is_lightrag):
            yield "description" if row["is_long"] else predicate, row["size"]
