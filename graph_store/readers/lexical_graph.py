"""A whole property graph, whose chunks and documents are parted from its entities."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from graph_store.facts import Source
from graph_store.missing import missing_source
from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.layouts import Chunks, Layout, recognise
from graph_store.readers.property_graph import Edge, Node, facts_of_entities
from graph_store.readers.values import as_label, first_label


def facts_of_graph(nodes: Sequence[Node], edges: Sequence[Edge], context: ReaderContext) -> Facts:
    """The facts of a graph in any builder's layout, or in none. Chunks become their sources."""
    by_id = _by_id(nodes, edges, context)
    nodes = list(by_id.values())
    labels = {node.id: _labels(node) for node in nodes}
    layout = _layout(nodes, edges, labels)
    hidden = {node.id for node in nodes if layout.hides(labels[node.id], node.properties)}
    mentions: dict[str, list[Source]] = defaultdict(list)
    cited: dict[tuple[str, str | None], Source] = {}
    for chunks in layout.chunks:
        own = [by_id[i] for i in hidden if chunks.label in labels[i]]
        sources = _sources(chunks, own, by_id, edges)
        for edge in edges:
            entity, chunk = (edge.start, edge.end)[:: 1 if chunks.from_entity else -1]
            if chunk in sources and _type(edge) == chunks.mention:
                mentions[entity].append(sources[chunk])
        if citation := chunks.citation:
            keys = ((first_label(node.properties, [citation.key]), node.id) for node in own)
            cited |= {(citation.property, key): sources[i] for key, i in keys}

    places = {node: {s: at for at, s in enumerate(found)} for node, found in mentions.items()}

    def with_chunks(edge: Edge) -> Edge:
        citing = [chunks.citation.property for chunks in layout.chunks if chunks.citation]
        keys = [(name, key) for name in citing for key in _keys(edge.properties.get(name))]
        # A hub has many chunks and many edges, so only the other end's chunks are walked.
        start, end = (places.get(node, {}) for node in (edge.start, edge.end))
        shared = sorted(start.keys() & end.keys(), key=start.__getitem__)
        gone = [missing_source(edge.file or "the graph", key) for _, key in keys if cited]
        return edge._replace(chunks=[cited[key] for key in keys if key in cited] or gone or shared)

    if layout.hidden:
        nodes = [n._replace(chunks=mentions[n.id]) for n in nodes if n.id not in hidden]
        edges = [with_chunks(edge) for edge in edges if hidden.isdisjoint((edge.start, edge.end))]
    return facts_of_entities(nodes, edges, layout, context)


def _by_id(nodes: Sequence[Node], edges: Sequence[Edge], context: ReaderContext) -> dict[str, Node]:
    """The first node with each id, as Neo4j's import keeps. Repeated and missing ids are noted."""
    by_id: dict[str, Node] = {}
    for node in nodes:
        first = by_id.setdefault(node.id, node)
        if first is not node:
            context.repeated_id(node.id, node.file, node.place)
    for edge in edges if nodes else ():
        for end in (edge.start, edge.end):
            if end not in by_id:
                context.missing_id(end, edge.file, edge.place)
    return by_id


def _layout(
    nodes: Sequence[Node], edges: Sequence[Edge], labels: Mapping[str, Sequence[str]]
) -> Layout:
    properties: dict[str | None, set[str]] = defaultdict(set)
    for node in nodes:
        for label in labels[node.id]:
            properties[label].update(key for key, value in node.properties.items() if value != "")

    def has_link(label: str, link: str) -> bool:
        ends = (end for edge in edges if _type(edge) == link for end in (edge.start, edge.end))
        return any(label in labels.get(end, ()) for end in ends)

    return recognise(properties, has_link)


def _sources(
    chunks: Chunks, own: Sequence[Node], by_id: Mapping[str, Node], edges: Sequence[Edge]
) -> dict[str, Source]:
    documents = {
        edge.start: by_id[edge.end].properties
        for edge in edges
        if chunks.part_of and _type(edge) == chunks.part_of and edge.end in by_id
    }
    return {
        node.id: chunks.source(
            node.properties,
            documents.get(node.id, {}),
            Source(node.file or node.id, f"chunk {node.id}"),
        )
        for node in own
    }


def _labels(node: Node) -> Sequence[str]:
    """Formats that have no labels keep them in a property."""
    if node.labels:
        return node.labels
    listed = _keys(node.properties.get("labels") or node.properties.get("type"))
    return [label for joined in listed for label in joined.split(":") if label]


def _type(edge: Edge) -> str | None:
    return edge.type or first_label(edge.properties, ("relationship_name", "label", "type"))


def _keys(value: Any) -> list[str]:
    """CSV and GraphML hold a list as its JSON text."""
    if isinstance(value, str) and value.startswith("["):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return list(filter(None, map(as_label, value if isinstance(value, list) else [value])))
