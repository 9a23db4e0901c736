"""A graph with some facts taken out and others put in, while the graph itself stays as it is."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from graph_store.facts import Entity, Fact, has_own_text, make_fact
from graph_store.memory import MemoryStore, in_branch_order
from graph_store.store import Branch, GraphStats, Step, Store, tally

_COUNTED = 1000


class Overlay:
    """`base` without the facts whose ids are in `removed`, and with `added`.

    Entities outlive their facts. A fact that is both removed and added is there, as added.
    `merged` gives, by the id of an entity, the entity that its name now finds.
    """

    def __init__(
        self,
        base: Store,
        removed: Collection[str] = (),
        added: Sequence[Fact] = (),
        merged: Mapping[str, Entity] | None = None,
    ) -> None:
        self.base = base
        self._merged = merged or {}
        self.added = tuple(added)
        self._added = MemoryStore(added)
        self._added_ids = sorted({i for fact in added for i in fact.nodes})
        self._hidden = frozenset(removed) | {fact.id for fact in added}

    @property
    def name(self) -> str:
        return self.base.name

    @property
    def notices(self) -> Sequence[str]:
        return self.base.notices

    def find(self, names: Sequence[str]) -> dict[str, list[Entity]]:
        found = dict(self.base.find(names))
        for name, entities in self._added.find(names).items():
            both = _each_once([*found.get(name, ()), *self._as_in_base(entities)])
            found[name] = sorted(both, key=lambda entity: (entity.label, entity.id))
        return {name: self._after_merges(entities) for name, entities in found.items()}

    def search(self, text: str, limit: int) -> list[Entity]:
        found = self._after_merges(self.base.search(text, limit))
        new = self._added.search(text, limit)
        known = self.base.entities([entity.id for entity in new]) if new else {}
        if len(known) == len(new):
            return found
        # Two stores' scores do not compare, so rank what both found afresh.
        both = _each_once([*found, *(entity for entity in new if entity.id not in known)])
        return _each_once(MemoryStore((), both).search(text, limit) + found)[:limit]

    def entities(self, ids: Sequence[str]) -> dict[str, Entity]:
        return self._added.entities(ids) | self.base.entities(ids)

    def branches(self, ids: Sequence[str]) -> dict[str, list[Branch]]:
        """A size counts out the hidden facts among a step's first thousand."""
        base, added = self.base.branches(ids), self._added.branches(ids)
        steps = [branch.step for branches in base.values() for branch in branches]
        behind = self.base.follow(steps, _COUNTED + len(self._hidden)) if self._hidden else {}
        found = {}
        for entity_id in ids:
            merged: dict[Step, Branch] = {}
            for step, label, size in base.get(entity_id, ()):
                hidden = sum(fact.id in self._hidden for fact in behind.get(step, ()))
                merged[step] = Branch(step, label, size - hidden)
            for step, label, size in added[entity_id]:
                before = merged.get(step, Branch(step, label, 0))
                merged[step] = before._replace(size=before.size + size)
            found[entity_id] = in_branch_order(b for b in merged.values() if b.size)
        return found

    def follow(self, steps: Sequence[Step], limit: int) -> dict[Step, list[Fact]]:
        base = self.base.follow(steps, limit + len(self._hidden))
        found = {}
        for step, added in self._added.follow(steps, limit).items():
            facts = [fact for fact in base.get(step, ()) if fact.id not in self._hidden]
            if added:
                facts = sorted(facts + added, key=_by_object if step.outgoing else _by_subject)
            found[step] = facts[:limit]
        return found

    def facts(self) -> Iterator[Fact]:
        kept = (fact for fact in self.base.facts() if fact.id not in self._hidden)
        return chain(kept, self._added.facts())

    def stats(self) -> GraphStats:
        """Reads every fact, since only the ids of the removed ones are known."""
        relations, documents = tally(self.facts())
        new = self._added.entities(self._added_ids).keys() - self.base.entities(self._added_ids)
        entities = self.base.stats().entities + len(new)
        return GraphStats(
            relations.total(), entities, dict(sorted(relations.items())), len(documents)
        )

    def close(self) -> None:
        """The base belongs to whoever opened it, and stays open."""

    def _after_merges(self, entities: list[Entity]) -> list[Entity]:
        def as_kept(entity: Entity) -> Entity:
            kept = self._merged.get(entity.id)
            return replace(kept, aliases=(entity.label, *entity.aliases)) if kept else entity

        return _each_once([as_kept(entity) for entity in entities])

    def _as_in_base(self, entities: list[Entity]) -> list[Entity]:
        known = self.base.entities([entity.id for entity in entities])
        return [known.get(entity.id, entity) for entity in entities]


def renamed(fact: Fact, old: Entity, new: Entity) -> Fact:
    """The fact with another entity at one end. Words that came with it stay as they are."""
    ends = ((fact.subject_id, fact.subject), (fact.object_id, fact.object))
    return with_ends(
        fact, *(new if node == old.id else Entity(node, label) for node, label in ends)
    )


def with_ends(fact: Fact, subject: Entity, value: Entity) -> Fact:
    """A new fact that is like this one but for its two ends."""
    return make_fact(
        subject.label,
        fact.predicate,
        value.label,
        subject_id=subject.id,
        predicate_id=fact.predicate_id,
        object_id=value.id,
        text=fact.text if has_own_text(fact) else None,
        kind=fact.kind,
        sources=fact.sources,
        valid_from=fact.valid_from,
        valid_until=fact.valid_until,
    )


def _each_once(entities: list[Entity]) -> list[Entity]:
    return list({entity.id: entity for entity in entities}.values())


def _by_object(fact: Fact) -> tuple[str, str, str]:
    return fact.object, fact.object_id, fact.id


def _by_subject(fact: Fact) -> tuple[str, str, str]:
    return fact.subject, fact.subject_id, fact.id
