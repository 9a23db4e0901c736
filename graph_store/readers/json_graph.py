"""Graphs in JSON or JSON Lines, told apart by their shape."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from graph_store.facts import Entity
from graph_store.names import fold
from graph_store.readers import browser, llama_index
from graph_store.readers.columns import names_parts
from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.json_text import read_json_records
from graph_store.readers.networks import facts_of_network
from graph_store.readers.property_graph import Edge, Node
from graph_store.readers.records import facts_of_records
from graph_store.readers.values import as_label, as_mapping, first_label

_Records = Iterable[tuple[int | str, Any]]
_EDGE_LISTS = ("rels", "relationships", "edges", "links")
_TRIPLE_LISTS = ("docs", "triples", "triplets", "facts", "evidence", *_EDGE_LISTS, "relations")


def read_json_graph(path: Path, context: ReaderContext) -> Facts:
    """Triples, an extractor's output, a LlamaIndex store, a Neo4j export or node-link data."""
    records = read_json_records(path, context.encoding, context.notices)
    top = list(islice(records, 4))
    values = [value for _, value in top]
    first = as_mapping(values[0]) if values else {}
    if "@context" in first or "@graph" in first or "@id" in first:
        raise InputError(f"{path} is JSON-LD. End its name with .jsonld, and open it again.")
    rest: _Records = chain(top, records)
    if len({line for line, _ in top}) < len(top):
        rest = _numbered(value for _, value in rest)  # All on one line, which locates nothing.
    if _apoc_type(first) in ("node", "relationship") and "id" in first:
        return _apoc(rest, path, context)
    if "nodes" not in first and any(map(browser.holds_elements, values)):
        return browser.facts_of_json(rest, path.name, context)
    if len(top) == 1 and first:
        return _lone_object(first, path, context)
    if len(top) == 3 and all(map(as_label, values)):
        rest = [(1, values)]
    return facts_of_records(rest, path.name, context)


def _lone_object(data: Mapping[str, Any], path: Path, context: ReaderContext) -> Facts:
    if llama_index.is_property_graph_store(data):
        return llama_index.facts_of_store(data, path.name, context)
    if isinstance(data.get("graph_dict"), dict):
        triples = (
            [subject, *pair] if isinstance(pair, list) else pair
            for subject, pairs in data["graph_dict"].items()
            for pair in _items(pairs)
        )
        return facts_of_records(_numbered(triples), path.name, context)
    if isinstance(bindings := as_mapping(data.get("results")).get("bindings"), list):
        return facts_of_records(_numbered(bindings), path.name, context)
    if data.keys() >= {"entities", "edges", "relations"} and "nodes" not in data:
        # KGGen, whose "edges" are only the names of its predicates.
        for name, cluster in as_mapping(data.get("entity_clusters")).items():
            aliases = sorted(filter(None, map(as_label, _items(cluster))))
            context.entities.append(Entity(name, name, tuple(a for a in aliases if a != name)))
        return facts_of_records(_numbered(_items(data["relations"])), path.name, context)
    edges = next((data[key] for key in _EDGE_LISTS if key in data), None)
    has_pairs = any(isinstance(as_mapping(e).get("source_id"), list) for e in _items(edges)[:1])
    if has_pairs and "nodes" in data:
        return _hetionet(data, path, context)
    if "nodes" in data and edges is not None:
        return _node_link(_items(data["nodes"]), _items(edges), path, context)
    if names_parts(list(data), context.columns) or data.keys() & {"passage", "text"}:
        return facts_of_records([(1, data)], path.name, context)
    lists = [key for key, value in data.items() if isinstance(value, list)]
    lists = [key for key in _TRIPLE_LISTS if key in lists][:1] or lists
    if len(lists) != 1:
        raise InputError(
            f"{path} has the keys {', '.join(list(data)[:8])}, and no one list of triples. "
            'Put them under "triples", each with a subject, a predicate and an object.'
        )
    return facts_of_records(_numbered(data[lists[0]]), path.name, context)


def _hetionet(data: Mapping[str, Any], path: Path, context: ReaderContext) -> Facts:
    """A node's id is its kind and its identifier, joined here as in Hetionet's tables."""

    def joined(parts: Any) -> str:
        return "::".join(filter(None, map(as_label, _items(parts))))

    nodes = [
        {
            "id": joined([n.get("kind"), n.get("identifier")]),
            "labels": [n.get("kind")],
            "name": n.get("name"),
        }
        for n in map(as_mapping, _items(data["nodes"]))
    ]
    links = [
        {
            "source": joined(e.get("source_id")),
            "target": joined(e.get("target_id")),
            "type": e.get("kind"),
        }
        for e in map(as_mapping, _items(data.get("edges")))
    ]
    return _node_link(nodes, links, path, context)


def _node_link(listed: list[Any], links: list[Any], path: Path, context: ReaderContext) -> Facts:
    if any(isinstance(as_mapping(link).get("source"), int) for link in links[:1]):
        # D3 lets a link give a node's position in place of an id.
        listed = [{"id": at, **n} if isinstance(n, dict) else n for at, n in enumerate(listed)]
    nodes = _nodes(_numbered(listed, "node"), path.name, context)
    edges = _edges(_numbered(links, "edge"), nodes, path.name, context)
    return facts_of_network(nodes, edges, path.parent, context)


def _apoc(records: _Records, path: Path, context: ReaderContext) -> Facts:
    listed = list(records)
    is_node = [_apoc_type(as_mapping(record)) == "node" for _, record in listed]
    nodes = _nodes((r for r, n in zip(listed, is_node, strict=True) if n), path.name, context)
    others = (r for r, n in zip(listed, is_node, strict=True) if not n)
    edges = _edges(others, nodes, path.name, context)
    return facts_of_network(nodes, edges, path.parent, context)


def _apoc_type(record: Mapping[str, Any]) -> str:
    return fold(str(record.get("type")))


def _nodes(records: _Records, file: str, context: ReaderContext) -> list[Node]:
    nodes = []
    for place, record in records:
        if node := _node(record, file, place):
            nodes.append(node)
        else:
            context.skip(file, "without an id", place)
    return nodes


def _node(record: Any, file: str, place: int | str) -> Node | None:
    data = record if isinstance(record, dict) else {"id": record}
    if (node_id := first_label(data, ("id", "name"))) is None:
        return None
    labels = [str(label) for label in _items(data.get("labels"))]
    if "properties" in data or _apoc_type(data) == "node":
        return Node(node_id, labels, as_mapping(data.get("properties")), file, place)
    return Node(node_id, labels, {k: v for k, v in data.items() if k != "id"}, file, place)


def _edges(records: _Records, nodes: list[Node], file: str, context: ReaderContext) -> list[Edge]:
    """Ends that are written out in an edge, and nowhere else, are added to `nodes`."""
    edges, known, is_listed = [], {node.id for node in nodes}, bool(nodes)
    for place, record in records:
        data = dict(as_mapping(record))
        start, end = (
            _node(next((data.pop(key) for key in keys if key in data), None), file, place)
            for keys in (("start", "source", "from"), ("end", "target", "to"))
        )
        if start is None or end is None:
            context.skip(file, "without a start and an end", place)
            continue
        for node in (start, end):
            if node.id not in known:
                known.add(node.id)
                nodes.append(node)
                if is_listed and not node.properties:
                    context.missing_id(node.id, file, place)
        if "properties" in data or _apoc_type(data) == "relationship":
            label, properties = first_label(data, ("label", "type")), data.get("properties")
            edges.append(Edge(start.id, label, end.id, as_mapping(properties), file, place))
        else:
            edges.append(Edge(start.id, None, end.id, data, file, place))
    return edges


def _items(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def _numbered(values: Iterable[Any], unit: str = "item") -> Iterator[tuple[str, Any]]:
    return ((f"{unit} {number}", value) for number, value in enumerate(values, 1))
