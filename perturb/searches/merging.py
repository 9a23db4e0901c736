"""Merging look-alike entities. Opt-in, since "Henry VI" looks like "Henry VII"."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from graph_store.facts import Entity, Fact
from graph_store.names import fold
from perturb.searches.edits import Edit, renamed_in

THRESHOLD = 0.7


@dataclass(frozen=True)
class Duplicates:
    """Entities taken for one, and the one of highest degree, which stays."""

    kept: Entity
    merged: tuple[Entity, ...]


def trigram_cosine(first: str, second: str) -> float:
    """The likeness of two names by their runs of three letters."""
    ours, theirs = _trigrams(first), _trigrams(second)
    norms = math.hypot(*ours.values()) * math.hypot(*theirs.values())
    return sum(count * theirs[gram] for gram, count in ours.items()) / norms if norms else 0.0


def find_duplicates(facts: Sequence[Fact], entities: Sequence[Entity]) -> list[Duplicates]:
    """Connected groups of entities of one kind whose names are alike.

    Alike in spelling: a sentence encoder also puts "Sydney" within the threshold of "Australia".
    """
    import networkx as nx

    degree = Counter(node for fact in facts for node in fact.nodes)
    alike = nx.Graph(
        (first, second)
        for first, second in combinations(entities, 2)
        if first.kind == second.kind and trigram_cosine(first.label, second.label) >= THRESHOLD
    )
    groups = (
        sorted(component, key=lambda entity: (-degree[entity.id], entity.label, entity.id))
        for component in nx.connected_components(alike)
    )
    return [Duplicates(kept, tuple(merged)) for kept, *merged in groups]


def merge(facts: Sequence[Fact], duplicates: Duplicates) -> Edit:
    """Rewrite the facts with one entity for all, and drop those that then repeat another."""
    current = list(facts)
    touched: set[int] = set()
    for entity in duplicates.merged:
        for index, fact in renamed_in(current, entity, duplicates.kept).items():
            current[index] = fact
            touched.add(index)
    said = {fact.text for index, fact in enumerate(current) if index not in touched}
    replaced: dict[int, Fact | None] = {}
    for index in sorted(touched):
        fact = current[index]
        loop = fact.subject_id == fact.object_id
        replaced[index] = None if loop or fact.text in said else fact
        said.add(fact.text)
    names = ", ".join(entity.label for entity in duplicates.merged)
    return Edit("merge", f"Merge {names} into {duplicates.kept.label}", replaced)


def _trigrams(name: str) -> Counter[str]:
    padded = f" {fold(name)} "
    return Counter(padded[start : start + 3] for start in range(len(padded) - 2))
