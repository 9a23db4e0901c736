"""Reading a user's own database in place."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from graph_store.facts import Entity, Fact
from graph_store.memory import MemoryStore
from graph_store.neo4j.connection import LARGE_GRAPH, Connection, Row
from graph_store.neo4j.hubs import HUB_DEGREE
from graph_store.neo4j.native_counts import count_facts
from graph_store.neo4j.native_facts import RowReader
from graph_store.neo4j.native_names import SCANNED_NODES, NameFinder
from graph_store.neo4j.schema import Key, Schema
from graph_store.store import Branch, GraphStats, Step

_LIGHTRAG_EDGES = 2000
_ARROWS = {True: "-[link]->", False: "<-[link]-"}


class NativeGraph:
    """Relationships are relations, and the properties of nodes are facts with values."""

    def __init__(self, connection: Connection, schema: Schema) -> None:
        self._connection = connection
        self._schema = schema
        self._rows = RowReader(connection, schema)
        self._whole = f"RETURN {self._rows.node('near', whole=True)} AS node"
        self._link = f"RETURN {self._rows.relationship('link', 'near', 'far')} AS link"
        self.notices = list(self._rows.notices)
        self._hub_sizes: dict[Step, int] = {}
        self._hub_links: dict[Step, list[Row]] = {}
        self._names = NameFinder(connection, schema)
        if not self._names.is_thorough:
            self.notices.append(
                f"Over {SCANNED_NODES:,} nodes have no index on their name, so only its usual "
                "spellings are found. Index the name property of each label."
            )
        if schema.nodes > LARGE_GRAPH:
            self._plan_queries()

    def named(self, names: Sequence[str]) -> list[Entity]:
        return self._found(*self._names.named(names))

    def with_words(self, words: Sequence[str], limit: int) -> list[Entity]:
        return self._found(*self._names.with_words(words, limit))

    def entities(self, ids: Sequence[str]) -> list[Entity]:
        return list(self._with_values(ids).entities(ids).values())

    def branches(self, ids: Sequence[str]) -> Iterator[Branch]:
        for branches in self._with_values(ids).branches(ids).values():
            yield from branches
        if self._schema.is_lightrag:
            for branches in self._lightrag_edges(ids).branches(ids).values():
                yield from branches
            return
        sides = " UNION ALL ".join(
            f"WITH near MATCH (near){arrow}(far) WHERE {self._schema.is_entity('far')} RETURN "
            f"{self._schema.predicate('link')} AS type, {outgoing} AS outgoing, count(*) AS size"
            for outgoing, arrow in _ARROWS.items()
        )
        # One row, since the driver spends more on each row than on what it holds.
        rest = f"CALL {{ {sides} }} RETURN collect([row.id, type, outgoing, size]) AS steps"
        rows = self._from([{"id": i} for i in ids], rest)
        for entity_id, predicate, outgoing, size in chain.from_iterable(r["steps"] for r in rows):
            step = Step(entity_id, predicate, outgoing)
            if size != self._hub_sizes.get(step) and (size > HUB_DEGREE or step in self._hub_sizes):
                self._hub_links.pop(step, None)
                self._hub_sizes[step] = size
            yield Branch(step, predicate, size)

    def behind(self, steps: Sequence[Step], limit: int) -> list[Fact]:
        links = self._schema.link_types
        leaving = [s.entity_id for s in steps if s.outgoing and s.predicate_id not in links]
        if self._schema.is_lightrag:
            edges = self._lightrag_edges([step.entity_id for step in steps])
        else:
            edges = self._rows.graph(relationships=list(self._first_behind(steps, limit)))
        return [*self._with_values(leaving).facts(), *edges.facts()]

    def facts(self) -> Iterator[Fact]:
        near, far = map(self._schema.is_entity, ("near", "far"))
        nodes = self._connection.stream(f"MATCH (near) WHERE {near} {self._whole}")
        while batch := [row["node"] for row in islice(nodes, 2000)]:
            yield from self._rows.graph(batch).facts()
        query = f"MATCH (near)-[link]->(far) WHERE {near} AND {far} {self._link}"
        links = self._connection.stream(query)
        while batch := [row["link"] for row in islice(links, 2000)]:
            yield from self._rows.graph(relationships=batch).facts()

    def stats(self) -> GraphStats:
        return count_facts(self._connection, self._schema)

    def _plan_queries(self) -> None:
        """Walk one step from any node."""
        if self._names.uses_indexes:
            self.named([])
        for entity in self._found(
            f"MATCH (near) WHERE {self._schema.is_entity('near')} WITH near LIMIT 1", {}
        ):
            list(self.branches([entity.id]))
            self.behind([Step(entity.id, "", outgoing) for outgoing in _ARROWS], 1)

    def _found(self, scan: str, parameters: Row) -> list[Entity]:
        query = f"{scan} {self._whole}"
        nodes = [row["node"] for row in self._connection.read(query, **parameters)]
        ids = [self._rows.id_of(node) for node in nodes]
        return list(self._rows.graph(nodes).entities(ids).values())

    def _with_values(self, ids: Sequence[str]) -> MemoryStore:
        rows = self._from([{"id": i} for i in dict.fromkeys(ids)], self._whole)
        return self._rows.graph(row["node"] for row in rows)

    def _first_behind(self, steps: Sequence[Step], limit: int) -> Iterator[Row]:
        """The server sorts all of a hub's links to find the first, so those are kept.

        They are dropped when `branches` finds that the hub has grown or shrunk.
        """
        yield from self._sorted([step for step in steps if step not in self._hub_sizes], limit)
        for step in filter(self._hub_sizes.__contains__, steps):
            links = self._hub_links.get(step, [])
            if len(links) < min(limit, self._hub_sizes[step]):
                links = self._hub_links[step] = list(self._sorted([step], limit))
            yield from links[:limit]

    def _sorted(self, steps: Sequence[Step], limit: int) -> Iterator[Row]:
        for outgoing, arrow in _ARROWS.items():
            rest = (
                f"CALL {{ WITH near, row MATCH (near){arrow}(far) "
                f"WHERE {self._schema.predicate('link')} = row.type "
                f"AND {self._schema.is_entity('far')} RETURN link, far "
                f"ORDER BY {self._schema.name('far')}, elementId(link) LIMIT $limit }} {self._link}"
            )
            rows = [
                {"id": step.entity_id, "type": step.predicate_id}
                for step in steps
                if step.outgoing == outgoing
            ]
            yield from (row["link"] for row in self._from(rows, rest, limit=limit))

    def _lightrag_edges(self, ids: Sequence[str]) -> MemoryStore:
        """Its relation types are made from keywords, so a node's edges are fetched to tell them."""
        rest = (
            "CALL { WITH near MATCH (near)-[link]-(far) RETURN link, far "
            f"ORDER BY link.weight DESC, far.entity_id LIMIT {_LIGHTRAG_EDGES} }} {self._link}"
        )
        rows = self._from([{"id": i} for i in dict.fromkeys(ids)], rest)
        return self._rows.graph(relationships=[row["link"] for row in rows])

    def _from(self, rows: Sequence[Row], rest: str, **parameters: Any) -> list[Row]:
        """Run `rest` with `near` bound to the node of each row's id: one query per kind of id."""
        groups, keys = defaultdict(list), self._schema.keys
        for row in rows:
            match _parts_of(row["id"]):
                case [str(label), str(key), str() | int() as value] if (label, key) in keys:
                    anchor = f"MATCH {Key(label, key).match('near', 'row.value')}"
                    groups[anchor].append({**row, "value": value})
                case [str(element), str() | None as name]:
                    anchor = (
                        "MATCH (near) WHERE elementId(near) = row.element "
                        f"AND coalesce({self._schema.name('near')}, '') = row.name"
                    )
                    groups[anchor].append({**row, "element": element, "name": name or ""})
        return [
            found
            for anchor, batch in groups.items()
            for found in self._connection.read(
                f"UNWIND $rows AS row {anchor} WITH row, near {rest}", rows=batch, **parameters
            )
        ]


def _parts_of(entity_id: str) -> Any:
    try:
        return json.loads(entity_id)
    except (ValueError, RecursionError):
        return None
