"""Searching a user's database with the full-text and vector indexes that it already has."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from graph_store.names import fold
from graph_store.neo4j import layout
from graph_store.neo4j.connection import Connection, Row
from graph_store.neo4j.schema import Schema

_INDEXES = """
SHOW INDEXES YIELD name, type, entityType, properties, state, options
WHERE type IN ['FULLTEXT', 'VECTOR'] AND state = 'ONLINE'
RETURN name, type, entityType, properties, options.indexConfig['vector.dimensions'] AS dimensions
ORDER BY name
"""
_CALLS = {
    "FULLTEXT": "CALL db.index.fulltext.query%s($index, $words, {limit: $limit})",
    "VECTOR": "CALL db.index.vector.query%s($index, $limit, $vector)",
}
_COUNTS = """
CALL { MATCH (n) RETURN count(n) AS nodes }
CALL { MATCH ()-[link]->() RETURN count(link) AS links }
RETURN nodes, links
"""
_MOST_WORDS = 64
_NAMED_IN_CHUNK = 4


def counts(connection: Connection) -> tuple[int, int]:
    """The numbers of nodes and of relationships, which the server keeps."""
    (row,) = connection.read(_COUNTS)
    return row["nodes"], row["links"]


def names_near(
    connection: Connection, schema: Schema, text: str, vector: Sequence[float], limit: int
) -> list[str]:
    """The folded names of the entities that the indexes find. The indexes take turns."""
    # Folded words hold no punctuation and no capitals, so none of Lucene's syntax.
    words = " ".join(fold(text).split()[:_MOST_WORDS])
    parameters = {"words": words, "vector": list(vector), "limit": limit}
    found = [
        connection.read(_query(index, schema), index=index["name"], **parameters)
        for index in _usable(connection, schema, len(vector))
        if words or index["type"] == "VECTOR"
    ]
    names = (fold(row["name"] or "") for row in chain(*zip_longest(*found)) if row)
    return list(dict.fromkeys(filter(None, names)))[:limit]


def _usable(connection: Connection, schema: Schema, dimensions: int) -> Iterator[Row]:
    """An index of names alone adds nothing to linking, and vectors must be the encoder's size."""
    names = {key.property for key in schema.names}
    for index in connection.read(_INDEXES):
        if index["type"] == "VECTOR":
            if index["dimensions"] == dimensions:
                yield index
        elif index["name"] != layout.WORD_INDEX and (
            index["entityType"] != "NODE" or not names.issuperset(index["properties"])
        ):
            yield index


def _query(index: Row, schema: Schema) -> str:
    """A relationship stands for its two ends, and a chunk for some of the entities beside it."""
    if index["entityType"] == "NODE":
        hits = f"{_CALLS[index['type']] % 'Nodes'} YIELD node, score"
        beside = f"MATCH (node)--(far) WHERE {schema.is_entity('far')} RETURN far"
        ends = (
            f"CASE WHEN {schema.is_entity('node')} THEN [node] "
            f"ELSE COLLECT {{ {beside} LIMIT {_NAMED_IN_CHUNK} }} END"
        )
    else:
        hits = f"{_CALLS[index['type']] % 'Relationships'} YIELD relationship, score"
        ends = "[startNode(relationship), endNode(relationship)]"
    return (
        f"{hits} UNWIND {ends} AS near WITH near, score WHERE {schema.is_entity('near')} "
        f"RETURN {schema.name('near')} AS name ORDER BY score DESC, name"
    )
