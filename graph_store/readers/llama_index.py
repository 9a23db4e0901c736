"""The stores that LlamaIndex persists."""

from collections.abc import Mapping
from typing import Any

from graph_store.facts import Entity, Source
from graph_store.readers.columns import INCOMPLETE
from graph_store.readers.prose import describe, describe_edge
from graph_store.readers.reading import Facts, Reading
from graph_store.readers.values import as_label, as_mapping, first_label

STORE_FILES = ("property_graph_store.json", "graph_store.json")


def is_property_graph_store(data: Mapping[str, Any]) -> bool:
    """Whether a JSON object is a `SimplePropertyGraphStore`."""
    return isinstance(data.get("nodes"), dict) and isinstance(data.get("relations"), dict)


def facts_of_store(data: Mapping[str, Any], file: str, reading: Reading) -> Facts:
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

    entities = {}
    for key, node in nodes.items():
        if key not in chunks:
            name, kind = as_label(node.get("name")) or key, as_label(node.get("label"))
            entities[key] = Entity(key, name, kind=None if kind == "entity" else kind)
            yield from describe(entities[key], _description(node, "entity"), sources(node))
    reading.entities.extend(entities.values())
    for key, relation in data["relations"].items():
        relation = as_mapping(relation)
        start_id, end_id = str(relation.get("source_id")), str(relation.get("target_id"))
        if start_id in chunks or end_id in chunks or _is_document_link(relation):
            continue
        start, end = entities.get(start_id), entities.get(end_id)
        if start and end and (predicate := as_label(relation.get("label"))):
            description = _description(relation, "relationship")
            yield from describe_edge(start, predicate, end, description, sources(relation))
        else:
            reading.skip(file, INCOMPLETE, key)


def _is_document_link(relation: Mapping[str, Any]) -> bool:
    """The default extractors join each chunk to its document and its neighbours."""
    is_extracted = "triplet_source_id" in as_mapping(relation.get("properties"))
    return relation.get("label") in ("SOURCE", "NEXT", "PREVIOUS") and not is_extracted


def _description(item: Mapping[str, Any], of: str) -> str:
    properties = as_mapping(item.get("properties"))
    return first_label(properties, ("description", f"{of}_description")) or ""
