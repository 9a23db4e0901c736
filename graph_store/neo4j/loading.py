"""Copying a graph into Neo4j. Every write is a merge, so a load can be run again at any point."""

from collections.abc import Callable, Sequence
from itertools import islice

from graph_store.facts import Entity, Fact
from graph_store.neo4j import hubs, layout
from graph_store.neo4j.connection import BULK_SECONDS, Connection, Row
from graph_store.store import Store

BATCH = 5000
_BEGIN = """
MERGE (n:KGLayout {key: 'layout'}) ON CREATE SET n.version = $version, n.unfinished = []
SET n.unfinished = [name IN n.unfinished WHERE name <> $name] + $name
"""
_FINISH = "MATCH (n:KGLayout) SET n.unfinished = [name IN n.unfinished WHERE name <> $name]"
_ENTITIES = """
UNWIND $rows AS row
MERGE (n:KGEntity {key: row.key}) ON CREATE SET n = row
ON MATCH SET n.aliases = n.aliases + [alias IN row.aliases WHERE NOT alias IN n.aliases]
"""
_FACTS = """
UNWIND $rows AS row
MATCH (subject:KGEntity {key: row.subject})
%s
MERGE (subject)-[fact:KG_FACT {id: row.id}]->(far)
ON CREATE SET fact += row.properties, fact.sources = row.sources
ON MATCH SET fact.sources = fact.sources + [s IN row.sources WHERE NOT s IN fact.sources]
"""
_RELATIONS = _FACTS % "MATCH (far:KGEntity {key: row.far})"
_VALUES = _FACTS % "MERGE (far:KGValue {key: row.id}) ON CREATE SET far += row.far"


def load(store: Store, connection: Connection, progress: Callable[[int], None] | None) -> int:
    """Write `store` in batches. Until the last, the database records the load as unfinished."""
    layout.read_marker(connection)
    for statement in layout.SCHEMA:
        connection.write(statement)
    connection.write("CALL db.awaitIndexes($seconds)", seconds=int(BULK_SECONDS))
    connection.write(_BEGIN, version=layout.VERSION, name=store.name)
    hubs.forget_hubs(connection)
    loader = _Loader(store, connection)
    facts, done = store.facts(), 0
    while batch := list(islice(facts, BATCH)):
        loader.write(batch)
        done += len(batch)
        if progress:
            progress(done)
    hubs.summarise_hubs(connection)
    connection.write(_FINISH, name=store.name)
    return done


class _Loader:
    def __init__(self, store: Store, connection: Connection) -> None:
        self._store = store
        self._connection = connection
        self._labels: dict[str, str] = {}
        self._texts: set[tuple[str, str]] = set()

    def write(self, facts: Sequence[Fact]) -> None:
        """What a fact refers to is written before it, so no fact is ever there in part."""
        self._write_entities(facts)
        sources = {source for fact in facts for source in fact.sources}
        self._write_texts("KGDocument", "name", {source.document for source in sources})
        passages = {source.passage for source in sources if source.passage is not None}
        self._write_texts("KGPassage", "text", passages)
        self._write(_RELATIONS, [self._row(fact) for fact in facts if fact.kind == "relation"])
        self._write(_VALUES, [self._row(fact) for fact in facts if fact.kind != "relation"])

    def _write_entities(self, facts: Sequence[Fact]) -> None:
        ends = {fact.subject_id: fact.subject for fact in facts}
        ends |= {fact.object_id: fact.object for fact in facts if fact.kind == "relation"}
        new = [entity_id for entity_id in ends if entity_id not in self._labels]
        known = self._store.entities(new)
        entities = [known.get(i) or Entity(i, ends[i]) for i in new]
        self._write(_ENTITIES, [layout.entity_properties(entity) for entity in entities])
        self._merge("KGAlias", [row for e in entities for row in layout.alias_properties(e)])
        self._labels.update((entity.id, entity.label) for entity in entities)

    def _write_texts(self, label: str, field: str, texts: set[str]) -> None:
        new = sorted(text for text in texts if (label, text) not in self._texts)
        self._merge(label, [{"key": layout.digest(text), field: text} for text in new])
        self._texts.update((label, text) for text in new)

    def _row(self, fact: Fact) -> Row:
        value = {"id": fact.object_id, "label": fact.object}
        return {
            "id": fact.id,
            "subject": layout.key_of(fact.subject_id),
            "far": layout.key_of(fact.object_id) if fact.kind == "relation" else value,
            "properties": layout.fact_properties(fact, self._labels),
            "sources": [layout.source_entry(source) for source in fact.sources],
        }

    def _merge(self, label: str, rows: list[Row]) -> None:
        self._write(
            f"UNWIND $rows AS row MERGE (n:{label} {{key: row.key}}) ON CREATE SET n = row", rows
        )

    def _write(self, query: str, rows: list[Row]) -> None:
        if rows:
            self._connection.write(query, rows=rows)
