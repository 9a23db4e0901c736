"""How graph builders lay out a property graph. Files and a live Neo4j are both read by this."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from graph_store.facts import Source
from graph_store.readers.values import first_label

_TITLES = ("document", "source", "file_name", "fileName", "file_path", "path", "title", "name")
_PAGES = (("page_label", "page"), ("page_number", "page"))
_STAMPS = r"uuid|(created|updated)_?(at|At)"


class NodePattern(NamedTuple):
    """Nodes with this label and these properties, and perhaps a relationship of this type."""

    label: str
    properties: tuple[str, ...] = ()
    link: str | None = None


class Citation(NamedTuple):
    """A relationship's `property` lists its chunks: the nodes with `label`, by their `key`."""

    property: str
    label: str
    key: str


class Chunks(NamedTuple):
    """The nodes that hold passages, and how they are linked to entities and documents."""

    label: str
    mention: str
    from_entity: bool = False
    """Whether a mention points from the entity to the chunk."""
    part_of: str | None = None
    citation: Citation | None = None
    text: str = "text"
    titles: tuple[str, ...] = _TITLES
    places: tuple[tuple[str, str], ...] = (*_PAGES, ("index", "chunk"), ("id", "chunk"))
    """Properties that locate a chunk, each with the word for what it counts."""

    def source(
        self, chunk: Mapping[str, Any], document: Mapping[str, Any], fallback: Source
    ) -> Source:
        """The source that a chunk is, from its properties and its document's."""
        title = first_label(document, self.titles) or first_label(chunk, self.titles)
        places = (f"{word} {at}" for key, word in self.places if (at := first_label(chunk, [key])))
        passage = first_label(chunk, [self.text])
        return Source(title or fallback.document, next(places, fallback.locator), passage)


@dataclass(frozen=True)
class Layout:
    """What a builder writes besides entities and relations. The empty layout is a plain graph."""

    signs: tuple[NodePattern, ...] = ()
    """A graph with any of these has this layout."""
    chunks: tuple[Chunks, ...] = ()
    hidden: tuple[NodePattern, ...] = ()
    """Nodes that are no entities, unless they have one of the `entity_labels` too."""
    entity_labels: tuple[str, ...] = ()
    value_labels: tuple[str, ...] = ()
    """Nodes that stand for one value. Their properties only spell it out again."""
    names: tuple[str, ...] = ()
    predicates: tuple[str, ...] = ()
    descriptions: tuple[str, ...] = ()
    valid_from: tuple[str, ...] = ()
    valid_until: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()
    """Properties with a JSON list of objects, whose `status` may be "superseded"."""
    bookkeeping: tuple[str, ...] = ()
    """Regular expressions for the properties that state no fact."""
    copies_metadata_of: tuple[str, ...] = ()
    """Labels of chunks whose properties are copied to everything drawn from them."""

    def __add__(self, other: "Layout") -> "Layout":
        """Several builders may write into one database."""
        both = ((*getattr(self, f.name), *getattr(other, f.name)) for f in fields(self))
        return Layout(*(tuple(dict.fromkeys(values)) for values in both))

    def hides(self, labels: Collection[str], properties: Collection[str]) -> bool:
        """Whether a node is a chunk, a document or the like, and no entity."""
        return not any(label in labels for label in self.entity_labels) and any(
            node.label in labels and all(key in properties for key in node.properties)
            for node in self.hidden
        )

    def is_bookkeeping(self, key: str) -> bool:
        """Whether a property is the builder's own record, which no prompt should hold."""
        return any(re.fullmatch(pattern, key) for pattern in self.bookkeeping)


def _labelled(labels: str) -> tuple[NodePattern, ...]:
    return tuple(map(NodePattern, labels.split()))


LAYOUTS = {
    "neo4j-graphrag": Layout(
        signs=(NodePattern("Chunk", ("text",), "FROM_CHUNK"),),
        chunks=(Chunks("Chunk", "FROM_CHUNK", from_entity=True, part_of="FROM_DOCUMENT"),),
        hidden=_labelled("Chunk Document"),
        entity_labels=("__Entity__",),
        bookkeeping=(_STAMPS, "chunk_index"),
    ),
    "llm-graph-builder": Layout(
        signs=(NodePattern("Chunk", ("text",), "HAS_ENTITY"),),
        chunks=(
            Chunks(
                "Chunk", "HAS_ENTITY", part_of="PART_OF", places=(*_PAGES, ("position", "chunk"))
            ),
        ),
        hidden=_labelled("Chunk Document __Community__ Session Message"),
        entity_labels=("__Entity__",),
        bookkeeping=(_STAMPS, "communities"),
    ),
    "LangChain": Layout(
        signs=(NodePattern("Document", ("text",), "MENTIONS"),),
        chunks=(Chunks("Document", "MENTIONS"),),
        hidden=(NodePattern("Document", ("text",)),),
        entity_labels=("__Entity__",),
        bookkeeping=(_STAMPS,),
    ),
    # Its graph transformer, which llm-graph-builder uses too, keeps a name in `id`.
    "LangChain's entities": Layout(
        signs=(
            NodePattern("__Entity__", ("id",)),
            NodePattern("Document", ("id", "text"), "MENTIONS"),
        ),
        names=("name", "id"),
    ),
    "LlamaIndex": Layout(
        signs=(NodePattern("Chunk", ("text",), "MENTIONS"),),
        chunks=(
            Chunks(
                "Chunk",
                "MENTIONS",
                citation=Citation("triplet_source_id", "__Node__", "id"),
                titles=(*_TITLES, "url", "ref_doc_id"),
            ),
        ),
        hidden=_labelled("Chunk"),
        entity_labels=("__Entity__", "entity"),
        descriptions=("entity_description", "relationship_description"),
        bookkeeping=(_STAMPS, "triplet_source_id|vector_source_id"),
        copies_metadata_of=("Chunk",),
    ),
    "Graphiti": Layout(
        signs=(
            NodePattern("Entity", ("uuid", "group_id"), "RELATES_TO"),
            NodePattern("Episodic", ("uuid", "content")),
        ),
        chunks=(
            Chunks(
                "Episodic",
                "MENTIONS",
                citation=Citation("episodes", "Episodic", "uuid"),
                text="content",
                titles=("name", "source_description"),
                places=(("uuid", "episode"),),
            ),
        ),
        hidden=_labelled("Episodic Community Saga"),
        entity_labels=("Entity",),
        predicates=("name",),
        descriptions=("fact", "summary"),
        valid_from=("valid_at",),
        valid_until=("invalid_at", "expired_at"),
        bookkeeping=(_STAMPS, r"\w+_uuid|group_id|episodes|reference_time|attributes"),
    ),
    "Cognee": Layout(
        signs=(
            NodePattern("Entity", ("topological_rank",)),
            NodePattern("DocumentChunk", ("text", "chunk_index"), "contains"),
        ),
        chunks=(
            Chunks(
                "DocumentChunk",
                "contains",
                part_of="is_part_of",
                titles=("name", "document_name"),
                places=(("chunk_index", "chunk"),),
            ),
        ),
        hidden=(
            *_labelled("DocumentChunk TextSummary GlobalContextSummary NodeSet Document"),
            *_labelled("TextDocument PdfDocument CsvDocument AudioDocument ImageDocument"),
            *_labelled("UnstructuredDocument CodeFileDocument CodeRepoDocument DltSourceDocument"),
            NodePattern("FactConflict"),
        ),
        entity_labels=("Entity",),
        value_labels=("Timestamp",),
        predicates=("relationship_name",),
        descriptions=("edge_text",),
        marks=("conflict_marks_json",),
        bookkeeping=(
            _STAMPS,
            "type|version|metadata|topological_rank|belongs_to_set|is_a|relations",
            r"(source|ontology|truth|relationship)_\w+|\w+_weight|(target_node|edge_object)_id",
            "conflict_marks_json",
        ),
    ),
}


def recognise(
    properties: Mapping[str | None, Collection[str]], has_link: Callable[[str, str], bool]
) -> Layout:
    """The layout of a graph whose nodes have these properties, by label.

    `has_link(label, type)` says whether any node with a label has a relationship of a type.
    """

    def shows(sign: NodePattern) -> bool:
        if not set(sign.properties) <= set(properties.get(sign.label, ())):
            return False
        return sign.link is None or has_link(sign.label, sign.link)

    layout = sum((own for own in LAYOUTS.values() if any(map(shows, own.signs))), Layout())
    copied = {key for label in layout.copies_metadata_of for key in properties[label]}
    patterns = map(re.escape, sorted(copied - {"id", "name", "labels"}))
    return replace(layout, bookkeeping=(*layout.bookkeeping, *patterns))
