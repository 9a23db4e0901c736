"""Finding the chunks behind nodes and relationships, as the builder's layout describes them."""

from collections.abc import Iterable

from graph_store.facts import Source
from graph_store.neo4j.connection import Connection, quoted
from graph_store.neo4j.schema import Schema
from graph_store.readers.layouts import Chunks

_CHUNKS_PER_FACT = 10


class ChunkReader:
    """Its expressions give chunks' element ids, so that each passage is fetched only once."""

    def __init__(self, connection: Connection, schema: Schema) -> None:
        self._connection = connection
        self._kinds = schema.builder.chunks
        self._is_chunk = f"NOT ({schema.is_entity('chunk')})"

    def of_node(self, node: str) -> str:
        """The expression for the chunks that mention a node."""
        return " + ".join(self._mentioning(kind, node, "true") for kind in self._kinds) or "[]"

    def of_relationship(self, link: str, near: str, far: str) -> str:
        """The expression for the chunks that it cites, or else for those that mention both ends."""
        parts = []
        for kind in self._kinds:
            chunks = self._mentioning(kind, far, f"EXISTS {{ {_mention(kind, near)} }}")
            if citation := kind.citation:
                keys = f"{link}.{quoted(citation.property)}"
                cited = (
                    f"COLLECT {{ UNWIND ([] + {keys})[..{_CHUNKS_PER_FACT}] AS cited "
                    f"MATCH (chunk:{quoted(citation.label)} {{{quoted(citation.key)}: cited}}) "
                    "RETURN elementId(chunk) }"
                )
                chunks = f"CASE WHEN size([] + {keys}) > 0 THEN {cited} ELSE {chunks} END"
            parts.append(chunks)
        return " + ".join(parts) or "[]"

    def sources(self, elements: Iterable[str]) -> dict[str, Source]:
        """The sources that these chunks are, by element id."""
        wanted, found = sorted(set(elements)), {}
        # Of two builders that share a label, the one whose mentions a chunk has is right.
        for kind in self._kinds if wanted else ():
            places = [key for key, _ in kind.places]
            query = (
                f"UNWIND $elements AS element MATCH (chunk:{quoted(kind.label)}) "
                f"WHERE elementId(chunk) = element {_with_document(kind)} "
                f"RETURN element, EXISTS {{ {_mention(kind, '')} }} AS is_own, "
                f"{_picked('chunk', [kind.text, *kind.titles, *places])} AS chunk, "
                f"{_picked('document', kind.titles)} AS document"
            )
            for row in self._connection.read(query, elements=wanted):
                if row["is_own"] or row["element"] not in found:
                    found[row["element"]] = kind.source(
                        row["chunk"], row["document"] or {}, Source(self._connection.name)
                    )
        return found

    def count_documents(self) -> int | None:
        """How many documents the chunks come from, if the graph has chunks."""
        arms = []
        for kind in self._kinds:
            titles = (f"{n}.{quoted(key)}" for n in ("document", "chunk") for key in kind.titles)
            arms.append(
                f"MATCH (chunk:{quoted(kind.label)}) WHERE EXISTS {{ {_mention(kind, '')} }} "
                f"{_with_document(kind)} RETURN coalesce({', '.join(titles)}, '') AS title"
            )
        query = f"CALL {{ {' UNION '.join(arms)} }} RETURN count(DISTINCT title) AS size"
        return sum(row["size"] for row in self._connection.stream(query)) if arms else None

    def _mentioning(self, kind: Chunks, node: str, condition: str) -> str:
        order = "".join(f"chunk.{quoted(key)}, " for key, _ in kind.places)
        return (
            f"COLLECT {{ MATCH {_mention(kind, node)} WHERE {self._is_chunk} AND {condition} "
            f"RETURN elementId(chunk) ORDER BY {order}elementId(chunk) LIMIT {_CHUNKS_PER_FACT} }}"
        )


def _mention(kind: Chunks, node: str) -> str:
    link = f"-[:{quoted(kind.mention)}]-"
    return f"({node}){f'{link}>' if kind.from_entity else f'<{link}'}(chunk:{quoted(kind.label)})"


def _with_document(kind: Chunks) -> str:
    if kind.part_of is None:
        return "WITH *, null AS document"
    return f"OPTIONAL MATCH (chunk)-[:{quoted(kind.part_of)}]->(document)"


def _picked(node: str, keys: Iterable[str]) -> str:
    return f"{node} {{{', '.join(f'.{quoted(key)}' for key in dict.fromkeys(keys))}}}"
