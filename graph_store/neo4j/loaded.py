"""Reading a graph that `load_into` wrote."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, product

from graph_store.facts import Entity, Fact
from graph_store.neo4j import hubs, layout
from graph_store.neo4j.connection import LARGE_GRAPH, Connection, Row
from graph_store.store import Branch, GraphStats, Step

_NAMED = """
CALL {
  MATCH (n:KGEntity) WHERE n.folded IN $names RETURN n
  UNION
  MATCH (alias:KGAlias) WHERE alias.folded IN $names
  MATCH (n:KGEntity {key: alias.entity}) RETURN n
}
RETURN properties(n) AS entity
"""
_WITH_WORDS = """
UNWIND $searches AS search
CALL db.index.fulltext.queryNodes($index, search, {limit: $limit}) YIELD node
WITH DISTINCT coalesce(node.entity, node.key) AS key
MATCH (n:KGEntity {key: key}) RETURN properties(n) AS entity
"""
_ENTITIES = "MATCH (n:KGEntity) WHERE n.key IN $keys RETURN properties(n) AS entity"
_SIDES = "UNION ALL".join(
    f"""
    UNWIND $keys AS key
    MATCH (near:KGEntity {{key: key}}){arrow}()
    RETURN near.id AS id, fact.predicate AS predicate, {outgoing} AS outgoing,
      min(fact.predicate_label) AS label, count(*) AS size
    """
    for outgoing, arrow in layout.ARROWS.items()
)
# One row, since the driver spends more on each row than on what it holds.
_BRANCHES = f"CALL {{ {_SIDES} }} RETURN collect([id, predicate, outgoing, label, size]) AS steps"
_FACT = "RETURN subject {.id, .label}, properties(fact) AS fact, object {.id, .label}"
_FOLLOW = """
UNWIND $steps AS step
MATCH (near:KGEntity {key: step[0]})
CALL {
  WITH near, step
  MATCH (near)%s(far) WHERE fact.predicate = step[1]
  RETURN fact ORDER BY far.label, far.id, fact.id LIMIT $limit
}
WITH startNode(fact) AS subject, fact, endNode(fact) AS object
"""
_TO_KNOWN_ENDS = """
UNWIND $steps AS step
MATCH (near:KGEntity {key: step[0]})
UNWIND step[2] AS key
MATCH (far:KGEntity|KGValue {key: key})
WITH DISTINCT near, far, step[1] AS predicate
MATCH (near)%s(far) WHERE fact.predicate = predicate
WITH startNode(fact) AS subject, fact, endNode(fact) AS object
"""
_ALL = f"MATCH (subject:KGEntity)-[fact:KG_FACT]->(object) {_FACT}"
_RELATION_SIZES = """
MATCH ()-[fact:KG_FACT]->()
RETURN coalesce(fact.predicate_label, fact.predicate) AS label, count(*) AS size
"""
_SIZES = """
CALL { MATCH (n:KGEntity) RETURN count(n) AS entities }
CALL { MATCH (n:KGDocument) RETURN count(n) AS documents }
RETURN entities, documents
"""


class LoadedGraph:
    """Names are looked up in indexes, so no query's cost grows with the size of the graph."""

    def __init__(self, connection: Connection, marker: Row) -> None:
        self._connection = connection
        self.notices = [
            f"The load of {name} did not finish. Run `kg-explain graph load` again."
            for name in marker.get("unfinished", ())
        ]
        if connection.read(_SIZES)[0]["entities"] > LARGE_GRAPH:
            self._plan_queries()

    def named(self, names: Sequence[str]) -> list[Entity]:
        return self._entities(_NAMED, names=[name[: layout.INDEXED_CHARS] for name in names])

    def with_words(self, words: Sequence[str], limit: int) -> list[Entity]:
        # Folded words hold no punctuation and no capitals, so none of Lucene's syntax.
        searches = [*words, " ".join(words)]
        return self._entities(_WITH_WORDS, index=layout.WORD_INDEX, searches=searches, limit=limit)

    def entities(self, ids: Sequence[str]) -> list[Entity]:
        return self._entities(_ENTITIES, keys=[layout.key_of(i) for i in ids])

    def branches(self, ids: Sequence[str]) -> Iterator[Branch]:
        rows = hubs.summaries(self._connection, ids)
        summarised = {step.entity_id for step in rows}
        keys = [layout.key_of(i) for i in ids if i not in summarised]
        found = [(*step, row["label"], row["size"]) for step, row in rows.items()]
        found += self._connection.read(_BRANCHES, keys=keys)[0]["steps"]
        for entity_id, predicate, outgoing, label, size in found:
            yield Branch(
                Step(entity_id, predicate, outgoing), predicate if label is None else label, size
            )

    def behind(self, steps: Sequence[Step], limit: int) -> list[Fact]:
        known = hubs.summaries(self._connection, [step.entity_id for step in steps], limit)
        batches: dict[str, list[object]] = defaultdict(list)
        for step in steps:
            key, arrow = layout.key_of(step.entity_id), layout.ARROWS[step.outgoing]
            summary = known.get(step)
            if summary and len(summary["first"]) == min(limit, summary["size"]):
                batches[_TO_KNOWN_ENDS % arrow].append([key, step.predicate_id, summary["first"]])
            else:
                batches[_FOLLOW % arrow].append([key, step.predicate_id])
        return self._facts(
            [
                row
                for query, batch in batches.items()
                for row in self._connection.read(query + _FACT, steps=batch, limit=limit)
            ]
        )

    def facts(self) -> Iterator[Fact]:
        rows = self._connection.stream(_ALL)
        while batch := list(islice(rows, 5000)):
            yield from self._facts(batch)

    def stats(self) -> GraphStats:
        relations = Counter(
            {r["label"]: r["size"] for r in self._connection.stream(_RELATION_SIZES)}
        )
        sizes = self._connection.read(_SIZES)[0]
        return GraphStats(relations.total(), sizes["entities"], relations, sizes["documents"])

    def _plan_queries(self) -> None:
        self.named([])
        list(self.branches([]))
        for query, arrow in product((_FOLLOW, _TO_KNOWN_ENDS), layout.ARROWS.values()):
            self._connection.read(query % arrow + _FACT, steps=[], limit=1)

    def _entities(self, query: str, **parameters: object) -> list[Entity]:
        rows = self._connection.read(query, **parameters)
        return [layout.stored_entity(row["entity"]) for row in rows]

    def _facts(self, rows: Sequence[Row]) -> list[Fact]:
        passages = {}
        if keys := layout.passage_keys(row["fact"] for row in rows):
            query = "MATCH (n:KGPassage) WHERE n.key IN $keys RETURN n.key AS key, n.text AS text"
            passages = {row["key"]: row["text"] for row in self._connection.read(query, keys=keys)}
        return [layout.stored_fact(r["subject"], r["fact"], r["object"], passages) for r in rows]
