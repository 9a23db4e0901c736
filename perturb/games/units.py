"""Units: what gets a score, and how kept units turn into kept facts."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from graph_store.facts import Fact
from perturb.games.game import Context
from perturb.vocabulary import Level


@dataclass(frozen=True)
class Unit:
    """An edge, node, path, relation type or source document, with the facts that it holds."""

    id: str
    label: str
    facts: tuple[int, ...]


@dataclass(frozen=True)
class Units:
    """The players of one level, over `fact_count` facts."""

    level: Level
    members: tuple[Unit, ...]
    fact_count: int

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def holders(self) -> tuple[frozenset[int], ...]:
        """For each fact, the units that hold it."""
        found: list[set[int]] = [set() for _ in range(self.fact_count)]
        for position, unit in enumerate(self.members):
            for fact in unit.facts:
                found[fact].add(position)
        return tuple(map(frozenset, found))

    def keeping(self, kept: Collection[int]) -> Context:
        """The facts left with only these units.

        A fact needs all its nodes, but only one of its paths or sources. Facts in no unit stay.
        """
        chosen = set(kept)
        if self.level == "node":
            return tuple(i for i, held in enumerate(self.holders) if held <= chosen)
        return tuple(i for i, held in enumerate(self.holders) if not held or held & chosen)

    def removing(self, removed: Collection[int]) -> Context:
        """The facts left without these units."""
        return self.keeping(set(range(len(self))) - set(removed))

    def lost_with(self, unit: int) -> list[int]:
        """The facts that go when this unit alone is removed."""
        facts = dict.fromkeys(self.members[unit].facts)
        return [i for i in facts if self.level == "node" or len(self.holders[i]) == 1]


def edge_units(facts: Sequence[Fact]) -> Units:
    """One unit per fact."""
    members = (Unit(fact.id, fact.text, (index,)) for index, fact in enumerate(facts))
    return Units("edge", tuple(members), len(facts))


def node_units(facts: Sequence[Fact]) -> Units:
    """One unit per entity or value."""
    return _grouped("node", facts, lambda fact: fact.nodes)


def relation_units(facts: Sequence[Fact]) -> Units:
    """One unit per relation type."""
    return _grouped("relation", facts, lambda fact: {fact.predicate_id: fact.predicate})


def source_units(facts: Sequence[Fact]) -> Units:
    """One unit per source document."""
    return _grouped("source", facts, lambda fact: {s.document: s.document for s in fact.sources})


def _grouped(
    level: Level, facts: Sequence[Fact], labels_of: Callable[[Fact], Mapping[str, str]]
) -> Units:
    labels: dict[str, str] = {}
    held: dict[str, list[int]] = defaultdict(list)
    for index, fact in enumerate(facts):
        for key, label in labels_of(fact).items():
            labels.setdefault(key, label)
            held[key].append(index)
    members = (Unit(key, labels[key], tuple(indices)) for key, indices in held.items())
    return Units(level, tuple(members), len(facts))
