"""Nodes and edges with properties, whichever format they came in."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from graph_store.errors import InputError
from graph_store.facts import NO_RELATION, Entity, Fact, Source, make_fact
from graph_store.memory import sources_at
from graph_store.missing import SUPERSEDED
from graph_store.phrasing import phrase
from graph_store.readers.columns import GEPHI_TYPES, fact_of, origin_of
from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.layouts import Layout
from graph_store.readers.prose import PIECE_CHARS, closest_first, describe, describe_edge
from graph_store.readers.records import listed_sources
from graph_store.readers.values import as_label, as_mapping, composed, first_label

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
    chunks: Sequence[Source] = ()


class Edge(NamedTuple):
    """Without a `type`, the predicate is looked for among the properties."""

    start: str
    type: str | None
    end: str
    properties: Mapping[str, Any]
    file: str | None = None
    place: int | str | None = None
    chunks: Sequence[Source] = ()


def facts_of_entities(
    nodes: Sequence[Node], edges: Sequence[Edge], layout: Layout, context: ReaderContext
) -> Facts:
    """Edges become relations, and a node's properties its values."""
    nodes = [node._replace(properties=_lowered(node.properties)) for node in nodes]
    edges = [edge._replace(properties=_lowered(edge.properties)) for edge in edges]
    name_keys = (*_chosen_name(nodes, context), *layout.names, *_NAME_KEYS)
    if edges and all(edge.properties.keys() >= {"kind", "predicate", "text"} for edge in edges):
        yield from _exported(nodes, edges)
        return
    if any(map(_has_two_predicates, edges)):
        context.note(
            "The label and the type of an edge could each be its predicate. The label was taken; "
            'for the type, rename it "predicate".'
        )
    entities = {}
    for node in nodes:
        name_key = _first_key(node.properties, name_keys)
        entities[node.id] = entity = _entity(node, name_key, layout)
        if entity.kind not in layout.value_labels:
            yield from _values(node, entity, name_key, layout)
    context.entities.extend(entities.values())
    for edge in edges:
        start, end = (entities.get(i) or Entity(i, i) for i in (edge.start, edge.end))
        yield from _relation(edge, start, end, layout)


def predicate_of_property(key: str, layout: Layout) -> str | None:
    """The predicate of the facts that a node's property states, if it states any."""
    key = _lowered_key(key)
    if key in layout.descriptions:
        return "description"
    if key in _NOT_FACTS or key in ("labels", "labelv") or key.startswith("_"):
        return None
    return None if "embedding" in key.lower() or layout.is_bookkeeping(key) else key


def _chosen_name(nodes: Sequence[Node], context: ReaderContext) -> tuple[str, ...]:
    if context.name_property is None:
        return ()
    keys = {key for node in nodes for key in node.properties}
    wanted = _lowered_key(context.name_property)
    if wanted not in keys:
        raise InputError(
            f"No node has the property {context.name_property!r}. "
            f"Set name_property to one of: {', '.join(sorted(keys)[:30])}."
        )
    return (wanted,)


def _entity(node: Node, name_key: str | None, layout: Layout) -> Entity:
    kinds = [*node.labels, first_label(node.properties, _KIND_KEYS)]
    kind = next((k for k in kinds if k and k[:2] != "__" and k not in layout.entity_labels), None)
    name = as_label(node.properties[name_key]) if name_key else None
    unnamed = f"{kind} {node.id}" if kind and node.id.isdecimal() else node.id
    aliases = tuple(_scalars(node.properties.get("aliases")))
    return Entity(node.id, name or composed(unnamed), aliases, kind and kind.lstrip(":"))


def _values(node: Node, entity: Entity, name_key: str | None, layout: Layout) -> Facts:
    sources = _own_sources(node)
    for key, value in _stated(node.properties, {name_key}, layout):
        if layout.signs and (key, value) == ("description", entity.label):
            continue  # Cognee describes each type by its own name.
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


def _relation(edge: Edge, start: Entity, end: Entity, layout: Layout) -> Facts:
    keys = layout.predicates if edge.type else (*layout.predicates, *_PREDICATE_KEYS)
    key = _first_key(edge.properties, keys)
    predicate = (key and as_label(edge.properties[key])) or edge.type or NO_RELATION
    sources = _own_sources(edge)
    period = _time(edge, layout.valid_from), _time(edge, layout.valid_until) or _mark(edge, layout)
    description = first_label(edge.properties, ("description", *layout.descriptions))
    if description and (description != predicate or not layout.signs):
        yield from describe_edge(start, predicate, end, description, sources, period)
        return
    used = {key, *layout.valid_from, *layout.valid_until}
    details = "; ".join(
        f"{name}: {value}"
        for name, value in _stated(edge.properties, used, layout)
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
        valid_from=period[0],
        valid_until=period[1],
    )


def _has_two_predicates(edge: Edge) -> bool:
    if edge.type or _first_key(edge.properties, _PREDICATE_KEYS) != "label":
        return False
    return as_label(edge.properties.get("type")) not in (
        None,
        edge.properties["label"],
        *GEPHI_TYPES,
    )


def _time(edge: Edge, keys: Sequence[str]) -> str | None:
    """In one spelling, whether Neo4j, APOC or Python wrote it."""
    if (written := first_label(edge.properties, keys)) is None:
        return None
    try:
        moment = datetime.fromisoformat(written.partition("[")[0])
        return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()
    except (ValueError, OverflowError):
        raise InputError(
            f"{edge.file or 'The graph'}: the {keys[0]} of a relationship is {written[:40]!r}. "
            "Write it as an ISO 8601 date, such as 2025-01-31."
        ) from None


def _mark(edge: Edge, layout: Layout) -> str | None:
    with suppress(ValueError, TypeError, RecursionError):
        marks = (
            json.loads(first_label(edge.properties, layout.marks) or "[]") if layout.marks else ()
        )
        if any(as_mapping(mark).get("status") == SUPERSEDED for mark in marks):
            return SUPERSEDED
    return None


def _own_sources(item: Node | Edge) -> Sequence[Source]:
    fields = {
        "document": first_label(item.properties, _DOCUMENT_KEYS) or "",
        "locator": first_label(item.properties, ["locator"]) or "",
        "passage": first_label(item.properties, _PASSAGE_KEYS) or "",
    }
    listed = listed_sources(item.properties.get("sources"))
    return listed or item.chunks or sources_at(*origin_of(fields, item.file, item.place))


def _exported(nodes: Sequence[Node], edges: Sequence[Edge]) -> Iterator[Fact]:
    """Our own GraphML, where each edge is one whole fact."""
    labels = {node.id: as_label(node.properties.get("label")) or node.id for node in nodes}
    for edge in edges:
        fields = {key: as_label(value) or "" for key, value in edge.properties.items()}
        fields |= {"subject": labels.get(edge.start, edge.start), "subject_id": edge.start}
        fields |= {"object": labels.get(edge.end, edge.end), "object_id": edge.end}
        yield fact_of(fields, _own_sources(edge))


def _stated(
    properties: Mapping[str, Any], used: set[str | None], layout: Layout
) -> Iterator[tuple[str, str]]:
    for key, value in properties.items():
        if key not in used and (predicate := predicate_of_property(key, layout)):
            yield from ((predicate, scalar) for scalar in _scalars(value))


def _scalars(value: Any) -> list[str]:
    values = list(value) if isinstance(value, list | tuple) else [value]
    if len(values) > _VECTOR_LENGTH and isinstance(values[0], float):
        return []
    return list(filter(None, map(as_label, values)))


def _first_key(properties: Mapping[str, Any], keys: Sequence[str]) -> str | None:
    return next((key for key in keys if as_label(properties.get(key))), None)


def _lowered(properties: Mapping[Any, Any]) -> dict[str, Any]:
    return {_lowered_key(str(key)): value for key, value in properties.items()}


def _lowered_key(key: str) -> str:
    """Keys with a meaning of their own match in any case. The rest are labels, and keep theirs."""
    return key.lower() if key.lower() in _KNOWN_KEYS else key
