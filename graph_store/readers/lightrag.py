"""LightRAG's graph, with the chunks of its working folder as sources."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import shorten
from typing import Any

from graph_store.facts import NO_RELATION, Entity, Source
from graph_store.inputs import note_input
from graph_store.missing import cited
from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.json_text import read_json
from graph_store.readers.property_graph import Edge, Node
from graph_store.readers.prose import describe, describe_edge
from graph_store.readers.values import as_label, first_label

GRAPH_FILE = "graph_chunk_entity_relation.graphml"
_CHUNKS_FILE = "kv_store_text_chunks.json"
_HASH_ID = re.compile("doc-[0-9a-f]{32}")
_NO_FILE = (None, "unknown_source")
_KEYWORDS_KEPT = 3


def is_lightrag(edges: Sequence[Edge]) -> bool:
    """Whether edges are descriptions that cite chunks."""
    return any(edge.properties.keys() >= {"description", "source_id"} for edge in edges[:100])


def facts_of_lightrag(
    nodes: Sequence[Node], edges: Sequence[Edge], folder: Path | None, context: ReaderContext
) -> Facts:
    """The facts of a graph whose chunks are in the working folder `folder`."""
    yield from facts_with_chunks(nodes, edges, read_chunks(folder, context), context)


def facts_with_chunks(
    nodes: Sequence[Node],
    edges: Sequence[Edge],
    chunks: Mapping[str, Source],
    context: ReaderContext,
) -> Facts:
    """An edge has no predicate, so its keywords stand for one and its description is its text."""
    entities = {}
    for node in nodes:
        kind = _values(node.properties, "entity_type")
        name = _unquoted(as_label(node.properties.get("entity_id")) or node.id)
        entity = entities[node.id] = Entity(node.id, name, kind=kind[0] if kind else None)
        sources = _sources(node, chunks)
        for description in _values(node.properties, "description"):
            yield from describe(entity, description, sources)
    context.entities.extend(entities.values())
    for edge in edges:
        start, end = (entities.get(i) or Entity(i, _unquoted(i)) for i in (edge.start, edge.end))
        predicate, sources = predicate_of_edge(edge.properties), _sources(edge, chunks)
        for description in _values(edge.properties, "description") or [""]:
            yield from describe_edge(start, predicate, end, description, sources)


def predicate_of_edge(properties: Mapping[str, Any]) -> str:
    """An edge's first few keywords."""
    listed = ",".join(_values(properties, "keywords")).split(",")
    # The extracting model sometimes writes an edge's strength among its keywords.
    words = (word.strip() for word in listed if any(map(str.isalpha, word)))
    return ", ".join(list(dict.fromkeys(words))[:_KEYWORDS_KEPT]) or NO_RELATION


def read_chunks(folder: Path | None, context: ReaderContext) -> dict[str, Source]:
    """The chunks of a working folder, by id."""
    if folder is None or not note_input(folder / _CHUNKS_FILE).is_file():
        context.notices.append(f"There is no {_CHUNKS_FILE} beside the graph, so no passages.")
        return {}
    stored = read_json(folder / _CHUNKS_FILE)
    chunks, titles = {}, {}
    for chunk_id, chunk in stored.items() if isinstance(stored, dict) else ():
        if isinstance(chunk, dict):
            file = as_label(chunk.get("file_path"))
            document = first_label(chunk, ["full_doc_id" if file in _NO_FILE else "file_path"])
            passage = (as_label(chunk.get("content")) or "").lstrip("\ufeff")
            chunks[chunk_id] = Source(document or _CHUNKS_FILE, chunk_id, passage or None)
            if chunk.get("chunk_order_index") == 0 and _HASH_ID.fullmatch(document or ""):
                titles[document] = _title(passage, document or "")
    if not chunks:
        context.notices.append(f"{_CHUNKS_FILE} holds no chunks, so there are no passages.")
    return {i: replace(s, document=titles.get(s.document, s.document)) for i, s in chunks.items()}


def _title(text: str, document_id: str) -> str:
    """A text that was inserted with no file name has only a hash, so its first line names it."""
    line = shorten(text.lstrip("# \n").partition("\n")[0], 60, placeholder="…")
    return f"{line} ({document_id[:10]})" if line.strip("…") else document_id


def _sources(item: Node | Edge, chunks: Mapping[str, Source]) -> list[Source]:
    files = [file for file in _values(item.properties, "file_path") if file not in _NO_FILE]
    document = files[0] if len(files) == 1 else item.file or "LightRAG"
    return [cited(chunks, i, document) for i in _values(item.properties, "source_id")]


def _values(properties: Mapping[str, Any], key: str) -> list[str]:
    joined = as_label(properties.get(key)) or ""
    return list(dict.fromkeys(_unquoted(v.strip()) for v in joined.split("<SEP>") if v.strip()))


def _unquoted(text: str) -> str:
    """Early versions kept the quotes that the extracting model wrote around each value."""
    if len(text) < 3 or text[0] != '"' or text[-1] != '"':
        return text
    inner = text[1:-1]
    return (inner.removesuffix('"') if inner.count('"') % 2 else inner).strip() or text
