"""A graph held in memory, on networkx."""

import gc
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from graph_store.facts import Entity, Fact, Source, make_fact
from graph_store.name_index import NameIndex
from graph_store.store import Branch, GraphStats, Step, digest_of


class Triple(NamedTuple):
    """A fact whose labels are its ids. It costs far less than a `Fact`, until it is asked for."""

    subject: str
    predicate: str
    object: str
    document: str | None = None
    locator: int | str | None = None
    """A number is a line."""
    passage: str | None = None


_CACHED_ENTITIES = 4096
_Origin = tuple[str | None, int | str | None, str | None]
_Record = Fact | _Origin
_Key = str | tuple[str, str]
"""Tells apart the facts between two nodes: a triple's predicate, or a fact's with its id."""
_Exit = tuple[str, str, _Key]
"""The far end's label and id, and the key of the fact that leads there."""


class MemoryStore:
    """Repeats of a fact merge their sources. Values and descriptions are not entities."""

    def __init__(
        self,
        facts: Iterable[Fact | Triple],
        entities: Iterable[Entity] = (),
        name: str = "memory",
        notices: Iterable[str] = (),
    ) -> None:
        """`facts` is read first, so a reader may fill `entities` and `notices` as it yields."""
        import networkx

        # An edge's attributes number the facts between its ends. That is half the size of a
        # MultiDiGraph, and the garbage collector passes over dicts that hold only numbers.
        self._graph: Any = networkx.DiGraph()
        self._records: list[_Record] = []
        # Values, descriptions and passages lead nowhere, so they are kept beside the graph.
        self._leaves: dict[_Key, Fact] = {}
        self._leaves_at: dict[str, list[_Key]] = defaultdict(list)
        self._repeats: dict[tuple[str, _Key, str], list[_Record]] = defaultdict(list)
        self._labels: dict[str, str] = {}
        self._relations: dict[str, str] = {}
        self._counts: dict[str, int] = defaultdict(int)
        self._documents: set[str | None] = set()
        with collector_paused():
            for fact in facts:
                if isinstance(fact, Triple):
                    self._add_triple(fact)
                else:
                    self._add_fact(fact)
            self._entities = {entity.id: entity for entity in entities}
            self._labels.update((entity.id, entity.label) for entity in self._entities.values())
            aliases = ((e.id, alias) for e in self._entities.values() for alias in e.aliases)
            self._names = NameIndex(chain(self._labels.items(), aliases))
        self._exits = lru_cache(maxsize=_CACHED_ENTITIES)(self._list_exits)
        self._revision: str | None = None
        self.name = name
        self.notices = tuple(notices)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_exits"}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._exits = lru_cache(maxsize=_CACHED_ENTITIES)(self._list_exits)

    def find(self, names: Sequence[str]) -> dict[str, list[Entity]]:
        return {name: found for name in names if (found := self._named(name))}

    def search(self, text: str, limit: int) -> list[Entity]:
        found = (e for name in self._names.closest(text, limit) for e in self._named(name))
        return list(dict.fromkeys(found))[:limit]

    def entities(self, ids: Sequence[str]) -> dict[str, Entity]:
        return {i: self._entity(i) for i in ids if i in self._labels}

    def branches(self, ids: Sequence[str]) -> dict[str, list[Branch]]:
        return {
            entity_id: in_branch_order(
                Branch(Step(entity_id, relation, outgoing), self._relations[relation], len(exits))
                for (relation, outgoing), exits in self._exits(entity_id).items()
            )
            for entity_id in ids
        }

    def follow(self, steps: Sequence[Step], limit: int) -> dict[Step, list[Fact]]:
        found = {}
        for step in steps:
            near = step.entity_id
            exits = self._exits(near).get((step.predicate_id, step.outgoing), [])
            found[step] = [
                self._fact(near, key, far) if step.outgoing else self._fact(far, key, near)
                for _, far, key in exits[:limit]
            ]
        return found

    def facts(self) -> Iterator[Fact]:
        for subject, neighbours in self._graph.adjacency():
            for far, records in neighbours.items():
                for key in records:
                    yield self._fact(subject, key, far)
        for leaf_key, leaf in self._leaves.items():
            yield self._fact(leaf.subject_id, leaf_key, leaf.object_id)

    def stats(self) -> GraphStats:
        relations: Counter[str] = Counter()
        for relation, count in self._counts.items():
            relations[self._relations[relation]] += count
        return GraphStats(
            relations.total(),
            len(self._labels),
            dict(sorted(relations.items())),
            len(self._documents - {None}),
        )

    def revision(self) -> str:
        self._revision = self._revision or digest_of(self.facts())
        return self._revision

    def close(self) -> None:
        """There is nothing to release."""

    def _add_triple(self, triple: Triple) -> None:
        # One string for each name, however many rows repeat it.
        subject = self._labels.setdefault(triple.subject, triple.subject)
        far = self._labels.setdefault(triple.object, triple.object)
        relation = self._relations.setdefault(triple.predicate, triple.predicate)
        self._documents.add(triple.document)
        self._link(subject, relation, far, relation, triple[3:])

    def _add_fact(self, fact: Fact) -> None:
        key = (fact.predicate_id, fact.id)
        self._relations.setdefault(fact.predicate_id, fact.predicate)
        self._documents.update(source.document for source in fact.sources)
        named = {fact.subject_id: fact.subject} if fact.kind == "literal" else fact.nodes
        for entity_id, label in named.items():
            self._labels.setdefault(entity_id, label)
        if fact.kind == "relation":
            self._link(fact.subject_id, fact.predicate_id, fact.object_id, key, fact)
        elif key in self._leaves:
            self._repeats[fact.subject_id, key, fact.object_id].append(fact)
        else:
            self._leaves[key] = fact
            self._counts[fact.predicate_id] += 1
            # A passage that names nothing is reached from its document, by text search.
            for entity_id in named or [fact.subject_id]:
                self._leaves_at[entity_id].append(key)

    def _link(self, subject: str, relation: str, far: str, key: _Key, record: _Record) -> None:
        self._graph.add_edge(subject, far)
        records = self._graph.get_edge_data(subject, far)
        if key in records:
            self._repeats[subject, key, far].append(record)
        else:
            records[key] = len(self._records)
            self._records.append(record)
            self._counts[relation] += 1

    def _list_exits(self, entity_id: str) -> dict[tuple[str, bool], list[_Exit]]:
        exits: dict[tuple[str, bool], list[_Exit]] = defaultdict(list)
        with collector_paused():
            for outgoing, sides in ((True, self._graph._succ), (False, self._graph._pred)):
                # networkx's public views wrap each lookup, which triples the time beside a hub.
                for far, records in sides.get(entity_id, {}).items():
                    for key in records:
                        relation = key if isinstance(key, str) else key[0]
                        exits[relation, outgoing].append((self._labels[far], far, key))
            for key in self._leaves_at.get(entity_id, ()):
                leaf = self._leaves[key]
                exits[leaf.predicate_id, True].append((leaf.object, leaf.object_id, key))
            for same_step in exits.values():
                same_step.sort()
        return exits

    def _fact(self, subject: str, key: _Key, far: str) -> Fact:
        leaf = self._leaves.get(key)
        first = leaf or self._records[self._graph.get_edge_data(subject, far)[key]]
        repeats = self._repeats.get((leaf.subject_id if leaf else subject, key, far), ())
        if isinstance(first, Fact) and not repeats:
            return first
        sources = tuple(dict.fromkeys(chain.from_iterable(map(_sources, (first, *repeats)))))
        if isinstance(first, Fact):
            return replace(first, sources=sources)
        return make_fact(subject, str(key), far, sources=sources)

    def _named(self, folded: str) -> list[Entity]:
        return sorted(map(self._entity, self._names.named(folded)), key=lambda e: (e.label, e.id))

    def _entity(self, entity_id: str) -> Entity:
        return self._entities.get(entity_id) or Entity(entity_id, self._labels[entity_id])


def in_branch_order(branches: Iterable[Branch]) -> list[Branch]:
    """Sort by relation label, then outgoing first."""
    return sorted(branches, key=lambda b: (b.predicate, not b.step.outgoing, b.step.predicate_id))


def _sources(record: _Record) -> tuple[Source, ...]:
    return record.sources if isinstance(record, Fact) else sources_at(*record)


def sources_at(
    document: str | None, locator: int | str | None, passage: str | None = None
) -> tuple[Source, ...]:
    """The source of a `Triple`, if it has one."""
    if document is None:
        return ()
    return (Source(document, f"line {locator}" if isinstance(locator, int) else locator, passage),)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Millions of new containers, none of them garbage, would set off sweep after sweep."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
