"""The stores that LlamaIndex persists."""

from collections.abc import Mapping
from typing import Any

from graph_store.facts import Entity, Source
from graph_store.readers.columns import INCOMPLETE
from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.prose import describe, describe_edge
from graph_store.readers.values import as_label, as_mapping, first_label

STORE_FILES = ("property_graph_store.json", "graph_store.json")
_CHUNK_LINKS = ("SOURCE", "NEXT", "PREVIOUS", "PARENT", "CHILD")


def is_property_graph_store(data: Mapping[str, Any]) -> bool:
    """Whether a JSON object is a `SimplePropertyGraphStore`."""
    return isinstance(data.get("nodes"), dict) and isinstance(data.get("relations"), dict)


def facts_of_store(data: Mapping[str, Any], file: str, context: ReaderContext) -> Facts:
    """Entities and relations each hold a copy of their chunk's metadata, which is not facts."""
    nodes = {key: as_mapping(node) for key, node in data["nodes"].items()}
    chunks = {key: node for key, node in nodes.items() if "name" not in node and "text" in node}

    def sources(item: Mapping[str, Any]) -> list[Source]:
        properties = as_mapping(item.get("properties"))
        chunk_id = as_label(properties.get("triplet_source_id"))
        chunk = chunks.get(chunk_id, {})
        metadata = {**properties, **as_mapping(chunk.get("properties"))}
        document = first_label(metadata, ("file_name", "file_path", "title", "url", "ref_doc_id"))
        document = file if document in (None, "None") else document
        return [Source(document or file, chunk_id, as_label(chunk.get("text")))]

    relations = {key: as_mapping(relation) for key, relation in data["relations"].items()}
    # The store makes an entity of whatever a link points to, even a document.
    linked = {
        str(relation.get("target_id"))
        for relation in relations.values()
        if str(relation.get("source_id")) in chunks and relation.get("label") in _CHUNK_LINKS
    }
    entities = {}
    for key, node in nodes.items():
        if key not in chunks and key not in linked:
            name, kind = as_label(node.get("name")) or key, as_label(node.get("label"))
            entities[key] = Entity(key, name, kind=None if kind == "entity" else kind)
            yield from describe(entities[key], _description(node, "entity"), sources(node))
    context.entities.extend(entities.values())
    for key, relation in relations.items():
        start_id, end_id = str(relation.get("source_id")), str(relation.get("target_id"))
        if start_id in chunks or end_id in chunks:
            continue
        start, end = entities.get(start_id), entities.get(end_id)
        if start and end and (predicate := as_label(relation.get("label"))):
            description = _description(relation, "relationship")
            yield from describe_edge(start, predicate, end, description, sources(relation))
        else:
            context.skip(file, INCOMPLETE, key)


def _description(item: Mapping[str, Any], of: str) -> str:
    properties = as_mapping(item.get("properties"))
    return first_label(properties, ("description", f"{of}_description")) or ""
