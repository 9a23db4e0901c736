"""Rows of a user's own database as facts, read as an export of it to a file would be."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from graph_store.facts import Source
from graph_store.memory import MemoryStore
from graph_store.missing import missing_source
from graph_store.neo4j.connection import Connection, Row
from graph_store.neo4j.native_chunks import ChunkReader
from graph_store.neo4j.schema import Schema
from graph_store.readers.context import ReaderContext
from graph_store.readers.lightrag import facts_with_chunks, read_chunks
from graph_store.readers.property_graph import Edge, Node, facts_of_entities

_NAME = "_name"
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
        self._chunks = ChunkReader(connection, schema)
        self.notices: list[str] = []
        self._lightrag_chunks: Mapping[str, Source] = {}
        if schema.is_lightrag:
            folder = os.environ.get("WORKING_DIR")
            self._lightrag_chunks = read_chunks(Path(folder) if folder else None, ReaderContext())
            self.notices += [] if self._lightrag_chunks else [_NO_PASSAGES]

    def node(self, node: str, *, whole: bool = False) -> str:
        """The expression for a node. Only a `whole` one brings its properties."""
        schema = self._schema
        keys = ", ".join(key.value(node) for key in schema.keys)
        parts = f"element: elementId({node}), name: {schema.name(node)}, keys: [{keys}]"
        if whole:
            parts += f", properties: {properties_of(node)}, chunks: {self._chunks.of_node(node)}"
        return f"{{{parts}, labels: labels({node})}}"

    def relationship(self, relationship: str, near: str, far: str) -> str:
        """The expression for a relationship between `near` and `far`."""
        start, end = f"startNode({relationship})", f"endNode({relationship})"
        return (
            f"{{ends: [side IN [{start}, {end}] | {self.node('side')}], "
            f"type: type({relationship}), properties: {properties_of(relationship)}, "
            f"chunks: {self._chunks.of_relationship(relationship, near, far)}}}"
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
        cited = [
            chunk for row in (*by_id.values(), *relationships) for chunk in row.get("chunks", ())
        ]
        sources = self._chunks.sources(cited)

        def origin(row: Row) -> tuple[str, None, list[Source]]:
            chunks = [sources[chunk] for chunk in row.get("chunks", ()) if chunk in sources]
            return self._connection.name, None, chunks or self._missing_chunks(row)

        vertices = [
            Node(i, sorted(node["labels"]), self._node_properties(node), *origin(node))
            for i, node in by_id.items()
        ]
        edges = [
            Edge(self.id_of(start), row["type"], self.id_of(end), _properties(row), *origin(row))
            for row in relationships
            for start, end in [row["ends"]]
        ]
        context = ReaderContext(name_property=_NAME)
        if self._schema.is_lightrag:
            facts = facts_with_chunks(vertices, edges, self._lightrag_chunks, context)
        else:
            facts = facts_of_entities(vertices, edges, self._schema.builder, context)
        return MemoryStore(facts, context.entities)

    def _missing_chunks(self, row: Row) -> list[Source]:
        """What a relationship cites in vain, where the database does hold such chunks."""
        schema, properties = self._schema, _properties(row) if "ends" in row else {}
        return [
            missing_source(self._connection.name, str(key))
            for kind in schema.builder.chunks
            if kind.citation and schema.properties.get(kind.label)
            for keys in [properties.get(kind.citation.property) or []]
            for key in (keys if isinstance(keys, list) else [keys])
        ]

    def _node_properties(self, node: Row) -> Row:
        properties = _properties(node)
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


def _properties(row: Row) -> Row:
    return {key: _plain(value) for key, value in sorted(row.get("properties", ()))}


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
