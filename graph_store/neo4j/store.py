"""A Neo4j database as a store: what was loaded into it, and whatever else it holds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Protocol

from graph_store.errors import InputError
from graph_store.facts import Entity, Fact
from graph_store.memory import MemoryStore, in_branch_order
from graph_store.names import fold
from graph_store.neo4j import open_neo4j, text_search
from graph_store.neo4j.connection import Connection
from graph_store.neo4j.layout import read_marker
from graph_store.neo4j.loaded import LoadedGraph
from graph_store.neo4j.native import NativeGraph
from graph_store.neo4j.schema import detect_schema
from graph_store.store import Branch, GraphStats, Step, digest_of

_CANDIDATES_PER_WORD = 100
_MOST_WORDS = 64
_MOST_READ = 100_000
"""Nodes and relationships. A larger database is not read whole to index its text."""


class Part(Protocol):
    """Fetches what may answer a call, in any order. The store sifts and sorts it."""

    notices: list[str]

    def named(self, names: Sequence[str]) -> Iterable[Entity]: ...
    def with_words(self, words: Sequence[str], limit: int) -> Iterable[Entity]: ...
    def entities(self, ids: Sequence[str]) -> Iterable[Entity]: ...
    def branches(self, ids: Sequence[str]) -> Iterable[Branch]: ...
    def behind(self, steps: Sequence[Step], limit: int) -> Iterable[Fact]: ...
    def facts(self) -> Iterator[Fact]: ...
    def stats(self) -> GraphStats: ...


class Neo4jStore:
    """Loading a graph beside a user's own nodes hides neither."""

    def __init__(self, connection: Connection, name_property: str | None) -> None:
        self._connection = connection
        self._name_property = name_property
        self.name = connection.name
        self._parts: list[Part] = []
        if marker := read_marker(connection):
            self._parts.append(LoadedGraph(connection, marker))
        self._schema = detect_schema(connection, name_property)
        if self._schema:
            self._parts.append(NativeGraph(connection, self._schema))
        self._revisions: dict[tuple[int, int], str] = {}
        if not self._parts:
            raise InputError(
                f"The database at {self.name} is empty. "
                f"Fill it with `kg-explain graph load FILE --into {self.name}`."
            )
        self.notices = [notice for part in self._parts for notice in part.notices]

    def __reduce__(self) -> tuple[object, ...]:
        """Another process connects anew, with the credentials of its own environment."""
        return open_neo4j, (self.name, self._name_property, self._connection.database)

    def find(self, names: Sequence[str]) -> dict[str, list[Entity]]:
        if not (wanted := [name for name in names if fold(name)]):
            return {}
        found = [entity for part in self._parts for entity in part.named(wanted)]
        return MemoryStore((), found).find(names)

    def search(self, text: str, limit: int) -> list[Entity]:
        if not (words := list(dict.fromkeys(fold(text).split()))[:_MOST_WORDS]):
            return []
        most = max(limit, _CANDIDATES_PER_WORD)
        found = [entity for part in self._parts for entity in part.with_words(words, most)]
        return MemoryStore((), found).search(text, limit)

    def search_text(self, text: str, vector: Sequence[float], limit: int) -> list[Entity]:
        if self._schema is None:
            return []
        names = text_search.names_near(self._connection, self._schema, text, vector, limit)
        return [entity for named in self.find(names).values() for entity in named[:limit]]

    def revision(self) -> str | None:
        """The server tells of no last change, so facts are read once, and again if counts move."""
        counts = text_search.counts(self._connection)
        if sum(counts) > _MOST_READ:
            return None
        if counts not in self._revisions:
            self._revisions = {counts: digest_of(self.facts())}
        return self._revisions[counts]

    def entities(self, ids: Sequence[str]) -> dict[str, Entity]:
        return {entity.id: entity for part in self._parts for entity in part.entities(ids)}

    def branches(self, ids: Sequence[str]) -> dict[str, list[Branch]]:
        found: dict[str, dict[Step, Branch]] = {entity_id: {} for entity_id in ids}
        for part in self._parts:
            for step, label, size in part.branches(list(found)):
                before = found[step.entity_id].get(step, Branch(step, label, 0))
                found[step.entity_id][step] = before._replace(size=before.size + size)
        return {entity_id: in_branch_order(own.values()) for entity_id, own in found.items()}

    def follow(self, steps: Sequence[Step], limit: int) -> dict[Step, list[Fact]]:
        distinct = list(dict.fromkeys(steps))
        found = [fact for part in self._parts for fact in part.behind(distinct, limit)]
        return MemoryStore(found).follow(steps, limit)

    def facts(self) -> Iterator[Fact]:
        return chain.from_iterable(part.facts() for part in self._parts)

    def stats(self) -> GraphStats:
        parts = [part.stats() for part in self._parts]
        relations = sum((Counter(part.relations) for part in parts), Counter())
        documents = [part.documents for part in parts if part.documents is not None]
        return GraphStats(
            relations.total(),
            sum(part.entities for part in parts),
            dict(sorted(relations.items())),
            sum(documents) if len(documents) == len(parts) else None,
        )

    def close(self) -> None:
        self._connection.close()
