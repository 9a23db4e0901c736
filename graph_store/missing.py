"""How a fact says that its source is gone, or that it was replaced on an unknown day.

Both are plain words in fields that every file format and Neo4j already keep.
"""

from collections.abc import Mapping

from graph_store.facts import Source

SUPERSEDED = "superseded"
"""A fact's `valid_until`, where the graph marks it as replaced and gives no date."""
_GONE = " (no longer stored)"


def missing_source(document: str, chunk_id: str) -> Source:
    """A chunk that a fact names, and that the store's chunks do not include."""
    return Source(document, chunk_id + _GONE)


def is_missing(source: Source) -> bool:
    """Whether `missing_source` made it."""
    return (source.locator or "").endswith(_GONE)


def cited(chunks: Mapping[str, Source], chunk_id: str, document: str) -> Source:
    """The chunk with this id. A graph that came with no chunks at all has lost none."""
    return chunks.get(chunk_id) or (missing_source if chunks else Source)(document, chunk_id)
