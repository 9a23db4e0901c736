"""Rows of a user's own database as facts, read as an export of it to a file would be."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from graph_store.facts import Source
from graph_store.memory import MemoryStore
from graph_store.neo4j.connection import Connection, Row
from graph_store.neo4j.schema import Schema
from graph_store.readers.lightrag import facts_with_chunks, read_chunks
from graph_store.readers.property_graph import Edge, Node, facts_of_graph
from graph_store.readers.reading import Reading

_NAME = "_name"
_CHUNKS_PER_FACT = 10
_CHUNKS = """
UNWIND $elements AS element
MATCH (chunk) WHERE elementId(chunk) = element
OPTIONAL MATCH (chunk)-[:FROM_DOCUMENT]->(document)
RETURN element, chunk.text AS text, chunk.index AS index,
  coalesce(document.path, document.title, document.name) AS document
"""
_NO_PASSAGES = (
    "LightRAG keeps its chunks outside Neo4j. To see their text, set WORKING_DIR to its working "
    "folder (the workspace's folder, if it has one)."
)


def properties_of(item: str) -> str:
    """The expression for pairs of key and value. Embeddings never leave the server."""
    return (
        f"[key IN keys({item}) WHERE NOT toLower(key) CONTAINS 'embedding' AND "
        f"CASE WHEN {item}[key] IS :: LIST<FLOAT> THEN size({item}[key]) <= 16 ELSE true END "
        f"| [key, {item}[key]]]"
    )


class RowReader:
    """Writes the expressions for nodes and relationships, and reads what they return."""

    def __init__(self, connection: Connection, schema: Schema) -> None:
        self._connection = connection
        self._schema = schema
        self.notices: list[str] = []
        self._lightrag_chunks: Mapping[str, Source] = {}
        if schema.is_lightrag:
            folder = os.environ.get("WORKING_DIR")
            self._lightrag_chunks = read_chunks(Path(folder) if folder else None, Reading())
            self.notices += [] if self._lightrag_chunks else [_NO_PASSAGES]

    def node(self, node: str, *, whole: bool = False) -> str:
        """The expression for a node. Only a `whole` one brings its properties."""
        schema = self._schema
        keys = ", ".join(key.value(node) for key in schema.keys)
        parts = f"element: elementId({node}), name: {schema.name(node)}, keys: [{keys}]"
        if whole:
            parts += f", properties: {properties_of(node)}, chunks: {self._chunks(node)}"
        return f"{{{parts}, labels: labels({node})}}"

    def relationship(self, relationship: str, near: str, far: str) -> str:
        """The expression for a relationship, whose chunks are those that both ends came from."""
        start, end = f"startNode({relationship})", f"endNode({relationship})"
        shared = self._chunks(far, f" WHERE EXISTS {{ ({near})-[:FROM_CHUNK]->(chunk) }}")
        return (
            f"{{ends: [side IN [{start}, {end}] | {self.node('side')}], "
            f"type: type({relationship}), properties: {properties_of(relationship)}, "
            f"chunks: {shared}}}"
        )

    def id_of(self, node: Row) -> str:
        """A key of the user's if there is one: Neo4j reuses the element ids of deleted nodes."""
        for key, value in zip(self._schema.keys, node["keys"], strict=True):
            if isinstance(value, str | int):
                return json.dumps([*key, value], ensure_ascii=False)
        return json.dumps([node["element"], node["name"]], ensure_ascii=False)

    def graph(self, nodes: Iterable[Row] = (), relationships: Sequence[Row] = ()) -> MemoryStore:
        """The part of the graph that these rows hold."""
        ends = (end for relationship in relationships for end in relationship["ends"])
        by_id = {self.id_of(node): node for node in (*ends, *nodes)}
        if not by_id:
            return MemoryStore(())
        chunks = self._read_chunks([*by_id.values(), *relationships])
        origin = self._connection.name
        vertices = [
            Node(i, sorted(node["labels"]), self._node_properties(node, chunks), origin)
            for i, node in by_id.items()
        ]
        edges = [
            Edge(self.id_of(start), row["type"], self.id_of(end), _properties(row, chunks), origin)
            for row in relationships
            for start, end in [row["ends"]]
        ]
        reading = Reading(name_property=_NAME)
        if self._schema.is_lightrag:
            facts = facts_with_chunks(vertices, edges, self._lightrag_chunks, reading)
        else:
            facts = facts_of_graph(vertices, edges, reading)
        return MemoryStore(facts, reading.entities)

    def _node_properties(self, node: Row, chunks: Mapping[str, Row]) -> Row:
        properties = _properties(node, chunks)
        kind = min((label for label in node["labels"] if label[:2] != "__"), default="node")
        name = node["name"] or f"{kind} {node['element'].rpartition(':')[2]}"
        if self._schema.is_lightrag:
            return {**properties, "entity_id": name}
        for key in self._schema.names:
            if key.property in properties and key.label in (None, *node["labels"]):
                value = properties.pop(key.property)
                if isinstance(value, list):
                    properties.setdefault("aliases", value[1:])
                break
        return {**properties, _NAME: name}

    def _chunks(self, node: str, condition: str = "") -> str:
        if not self._schema.has_chunks:
            return "[]"
        return (
            f"COLLECT {{ MATCH ({node})-[:FROM_CHUNK]->(chunk){condition} RETURN elementId(chunk) "
            f"ORDER BY chunk.index, elementId(chunk) LIMIT {_CHUNKS_PER_FACT} }}"
        )

    def _read_chunks(self, rows: Sequence[Row]) -> dict[str, Row]:
        elements = sorted({element for row in rows for element in row.get("chunks", ())})
        return {
            chunk["element"]: {
                "document": chunk["document"] or self._connection.name,
                "locator": None if chunk["index"] is None else f"chunk {chunk['index']}",
                "passage": chunk["text"],
            }
            for chunk in (self._connection.read(_CHUNKS, elements=elements) if elements else ())
        }


def _properties(row: Row, chunks: Mapping[str, Row]) -> Row:
    properties = {key: _plain(value) for key, value in sorted(row.get("properties", ()))}
    if sources := [chunks[element] for element in row.get("chunks", ()) if element in chunks]:
        properties["sources"] = sources
    return properties


def _plain(value: Any) -> Any:
    """The driver's own types, some of which are tuples, as text."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, str | int | float):
        return value
    if hasattr(value, "iso_format"):
        return value.iso_format().replace(".000000000", "")
    if hasattr(value, "latitude"):
        return f"latitude {value.latitude}, longitude {value.longitude}"
    return ", ".join(map(str, value)) if isinstance(value, tuple) else None
