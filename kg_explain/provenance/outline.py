"""A whole graph's edges as arrays of numbers, which take 12 bytes for each fact."""

from array import array
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from graph_store.facts import Fact
from graph_store.store import Step
from kg_explain.provenance.flaws import expiry

Numbers = NDArray[np.int64]

_EXCEPTIONS = 0.03
"""The share of a one-valued relation's subjects that may have several values."""
_FEW_SUBJECTS, _MANY_SUBJECTS = 5, 30


class Outline:
    """Add every fact first. A fact that has expired is no edge here."""

    def __init__(self, facts: Iterable[Fact] = ()) -> None:
        self.nodes: dict[str, int] = {}
        """The number of each entity and value, by id."""
        self.entities: set[str] = set()
        self.relations: dict[str | None, int] = {None: 0}
        """None stands for edges that name no relation."""
        self._numbers = array("i")
        for fact in facts:
            self.add(fact)

    def add(self, fact: Fact) -> None:
        if fact.kind == "passage":
            return
        nodes, relations = self.nodes, self.relations
        self.entities.update(fact.nodes if fact.kind == "relation" else (fact.subject_id,))
        subject = nodes.setdefault(fact.subject_id, len(nodes))
        if fact.is_edge:
            value = nodes.setdefault(fact.object_id, len(nodes))
            relation = relations.setdefault(fact.slot and fact.predicate_id, len(relations))
            if not (fact.valid_until and expiry(fact)):
                self._numbers.extend((subject, relation, value))

    @cached_property
    def edges(self) -> Numbers:
        """A row of subject, relation and object for each distinct edge, in that order."""
        rows = np.array(self._numbers, dtype=np.int64).reshape(-1, 3)
        rows = rows[np.lexsort(rows.T[::-1])]
        return rows[np.diff(rows, axis=0, prepend=-1).any(axis=1)]

    @cached_property
    def _slots(self) -> tuple[Numbers, Numbers, Numbers]:
        """The subject, the relation and the number of values of each slot."""
        count = len(self.relations)
        slots, sizes = np.unique(self.edges[:, 0] * count + self.edges[:, 1], return_counts=True)
        return slots // count, slots % count, sizes

    @cached_property
    def usage(self) -> dict[str, tuple[int, int]]:
        """For each relation, its subjects, and how many of them have several values."""
        _, relations, sizes = self._slots
        every = np.bincount(relations, minlength=len(self.relations))
        several = np.bincount(relations[sizes > 1], minlength=len(self.relations))
        return {r: (int(every[n]), int(several[n])) for r, n in self.relations.items() if r}

    def takes_one_value(self, relation: str) -> bool | None:
        """None where the graph uses the relation too seldom to tell."""
        subjects, several = self.usage.get(relation, (0, 0))
        if several > max(1, _EXCEPTIONS * subjects):
            return False
        # Among many relations, some look one-valued by chance, so more subjects must show it.
        return subjects >= min(max(len(self.usage), _FEW_SUBJECTS), _MANY_SUBJECTS) or None

    def crowded_slots(self) -> list[Step]:
        """Where a subject has several values of a relation that may take only one."""
        subjects, relations, sizes = self._slots
        ids, names = list(self.nodes), list(self.relations)
        wanted = np.array([bool(r) and self.takes_one_value(r or "") is not False for r in names])
        chosen = (sizes > 1) & wanted[relations]
        pairs = zip(subjects[chosen].tolist(), relations[chosen].tolist(), strict=True)
        return [Step(ids[subject], names[relation] or "", True) for subject, relation in pairs]
