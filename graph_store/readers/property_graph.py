"""Nodes and edges with properties, whichever format they came in."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from graph_store.errors import InputError
from graph_store.facts import Entity, Fact, Source, make_fact
from graph_store.memory import sources_at
from graph_store.phrasing import phrase
from graph_store.readers.columns import RELATED, fact_of, origin_of
from graph_store.readers.prose import PIECE_CHARS, closest_first, describe, describe_edge
from graph_store.readers.reading import Facts, Reading
from graph_store.readers.records import listed_sources
from graph_store.readers.values import as_label, composed, first_label

_NAME_KEYS = ("name", "title", "label", "entity_id", "id")
_KIND_KEYS = ("entity_type", "type", "kind", "labels", "labelv")
_PREDICATE_KEYS = ("predicate", "relation", "relationship", "label", "labele", "type", "name")
_DOCUMENT_KEYS = ("document", "source", "file_name", "file_path")
_PASSAGE_KEYS = ("passage", "evidence", "sentence")
_NOT_FACTS = frozenset(
    {"id", "key", "weight", "x", "y", "z", "r", "g", "b", "pos", "aliases", "sources", "locator"}
    | {*_DOCUMENT_KEYS, *_PASSAGE_KEYS}
)
_KNOWN_KEYS = _NOT_FACTS.union(_NAME_KEYS, _KIND_KEYS, _PREDICATE_KEYS, ["description"])
_VECTOR_LENGTH = 16


class Node(NamedTuple):
    """`place` is a line, or words that locate the node in `file`."""

    id: str
    labels: Sequence[str]
    properties: Mapping[str, Any]
    file: str | None = None
    place: int | str | None = None


class Edge(NamedTuple):
    """Without a `type`, the predicate is looked for among the properties."""

    start: str
    type: str | None
    end: str
    properties: Mapping[str, Any]
    file: str | None = None
    place: int | str | None = None


def facts_of_graph(nodes: Sequence[Node], edges: Sequence[Edge], reading: Reading) -> Facts:
    """Edges become relations, and a node's properties its values. Chunks of text become sources."""
    nodes = [node._replace(properties=_lowered(node.properties)) for node in nodes]
    edges = [edge._replace(properties=_lowered(edge.properties)) for edge in edges]
    name_keys = _name_keys(nodes, reading)
    if edges and all(edge.properties.keys() >= {"kind", "predicate", "text"} for edge in edges):
        yield from _exported(nodes, edges)
        return
    lexical, chunks = _lexical_graph(nodes, edges)
    entities = {}
    for node in nodes:
        if node.id not in lexical:
            name_key = _first_key(node.properties, name_keys)
            entities[node.id] = entity = _entity(node, name_key)
            yield from _values(node, entity, name_key, chunks.get(node.id, []))
    reading.entities.extend(entities.values())
    for edge in edges:
        if edge.start not in lexical and edge.end not in lexical:
            start, end = (entities.get(i) or Entity(i, i) for i in (edge.start, edge.end))
            at_end = set(chunks.get(edge.end, ()))
            shared = [chunk for chunk in chunks.get(edge.start, ()) if chunk in at_end]
            yield from _relation(edge, start, end, shared)


def _name_keys(nodes: Sequence[Node], reading: Reading) -> tuple[str, ...]:
    if reading.name_property is None:
        return _NAME_KEYS
    keys = {key for node in nodes for key in node.properties}
    (wanted,) = _lowered({reading.name_property: None})
    if wanted not in keys:
        raise InputError(
            f"No node has the property {reading.name_property!r}. "
            f"Set name_property to one of: {', '.join(sorted(keys)[:30])}."
        )
    return (wanted, *_NAME_KEYS)


def _entity(node: Node, name_key: str | None) -> Entity:
    labels = [label for label in node.labels if not label.startswith("__")]
    kind = labels[0] if labels else first_label(node.properties, _KIND_KEYS)
    name = as_label(node.properties[name_key]) if name_key else None
    unnamed = f"{kind} {node.id}" if kind and node.id.isdecimal() else node.id
    aliases = tuple(_scalars(node.properties.get("aliases")))
    return Entity(node.id, name or composed(unnamed), aliases, kind and kind.lstrip(":"))


def _values(node: Node, entity: Entity, name_key: str | None, chunks: list[Source]) -> Facts:
    sources = _own_sources(node, chunks)
    for key, value in _stated(node.properties, {name_key, "labels", "labelv"}):
        if key == "description" or len(value) > PIECE_CHARS:
            yield from describe(entity, value, sources)
        else:
            yield make_fact(
                entity.label,
                key,
                value,
                subject_id=entity.id,
                object_id=f'"{value}"',  # The year 1964 is not the node whose id is 1964.
                kind="literal",
                sources=closest_first(value, sources),
            )


def _relation(edge: Edge, start: Entity, end: Entity, chunks: list[Source]) -> Facts:
    key = None if edge.type else _first_key(edge.properties, _PREDICATE_KEYS)
    predicate = edge.type or (key and as_label(edge.properties[key])) or RELATED
    sources = _own_sources(edge, chunks)
    if description := as_label(edge.properties.get("description")):
        yield from describe_edge(start, predicate, end, description, sources)
        return
    details = "; ".join(
        f"{name}: {value}"
        for name, value in _stated(edge.properties, {key})
        if len(value) <= PIECE_CHARS and value != predicate
    )
    sentence = phrase(start.label, predicate, end.label)
    yield make_fact(
        start.label,
        predicate,
        end.label,
        subject_id=start.id,
        object_id=end.id,
        text=f"{sentence.removesuffix('.')} ({details})." if details else None,
        sources=closest_first(sentence, sources),
    )


def _own_sources(item: Node | Edge, chunks: list[Source]) -> Sequence[Source]:
    fields = {
        "document": first_label(item.properties, _DOCUMENT_KEYS) or "",
        "locator": first_label(item.properties, ["locator"]) or "",
        "passage": first_label(item.properties, _PASSAGE_KEYS) or "",
    }
    listed = listed_sources(item.properties.get("sources"))
    return listed or chunks or sources_at(*origin_of(fields, item.file, item.place))


def _lexical_graph(
    nodes: Sequence[Node], edges: Sequence[Edge]
) -> tuple[set[str], dict[str, list[Source]]]:
    """The ids of chunks and documents, and each entity's chunks, as graph builders lay them out."""
    by_id = {node.id: node for node in nodes}
    documents = {edge.start: edge.end for edge in edges if edge.type == "FROM_DOCUMENT"}
    links = [(edge.start, edge.end) for edge in edges if edge.type == "FROM_CHUNK"]
    links += [(edge.end, edge.start) for edge in edges if edge.type == "MENTIONS"]
    lexical: set[str] = set()
    chunks = defaultdict(list)
    for entity_id, chunk_id in links:
        chunk = by_id.get(chunk_id)
        if chunk and {"Chunk", "Document"} & set(chunk.labels) and "text" in chunk.properties:
            document = by_id.get(documents.get(chunk_id, ""), chunk)
            name = (
                first_label(document.properties, (*_DOCUMENT_KEYS, "path", "title")) or chunk.file
            )
            text = as_label(chunk.properties["text"])
            chunks[entity_id].append(Source(name or document.id, f"chunk {chunk_id}", text))
            lexical.add(chunk_id)
    if lexical:
        lexical.update(documents, documents.values())
    return lexical, chunks


def _exported(nodes: Sequence[Node], edges: Sequence[Edge]) -> Iterator[Fact]:
    """Our own GraphML, where each edge is one whole fact."""
    labels = {node.id: as_label(node.properties.get("label")) or node.id for node in nodes}
    for edge in edges:
        fields = {key: as_label(value) or "" for key, value in edge.properties.items()}
        fields |= {"subject": labels.get(edge.start, edge.start), "subject_id": edge.start}
        fields |= {"object": labels.get(edge.end, edge.end), "object_id": edge.end}
        yield fact_of(fields, _own_sources(edge, []))


def _stated(properties: Mapping[str, Any], used: set[str | None]) -> Iterator[tuple[str, str]]:
    for key, value in properties.items():
        if key not in used and key not in _NOT_FACTS and not key.startswith("_"):
            yield from ((key, scalar) for scalar in _scalars(value) if "embedding" not in key)


def _scalars(value: Any) -> list[str]:
    values = list(value) if isinstance(value, list | tuple) else [value]
    if len(values) > _VECTOR_LENGTH and isinstance(values[0], float):
        return []
    return list(filter(None, map(as_label, values)))


def _first_key(properties: Mapping[str, Any], keys: Sequence[str]) -> str | None:
    return next((key for key in keys if as_label(properties.get(key))), None)


def _lowered(properties: Mapping[Any, Any]) -> dict[str, Any]:
    """Keys with a meaning of their own match in any case. The rest are labels, and keep theirs."""
    return {
        (str(key).lower() if str(key).lower() in _KNOWN_KEYS else str(key)): value
        for key, value in properties.items()
    }
