"""Choosing which paths fill the places for facts."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from graph_store.facts import Fact
from kg_explain.retrieval.walk import Route

_REPEAT_COST = 0.12
"""What a route loses each time the number of its chosen paths doubles."""
_PLACE_COST = 0.06
"""What a path loses for each place that it would take."""
_LEAD_COST = 0.5
"""What a name loses for each path that it has more than the name with the fewest."""


class Candidate(NamedTuple):
    """One trail of a route, with its score."""

    score: float
    facts: tuple[Fact, ...]
    route: Route

    @property
    def order(self) -> tuple[object, ...]:
        """Best first, then by labels."""
        return -self.score, len(self.facts), [(f.text, f.subject, f.object) for f in self.facts]


def select(groups: Sequence[Sequence[Candidate]], room: int) -> list[Candidate]:
    """Take whole paths, best first, until they hold `room` facts.

    Each group is one route's paths, best first. The best route may be wrong, so its fifth path
    yields to another route's first; and the names of a comparison take turns.
    """
    queues = [list(reversed(group)) for group in groups]
    taken = [0] * len(queues)
    turns: Counter[int] = Counter()
    chosen: list[Candidate] = []
    held: set[str] = set()

    def priority(index: int) -> float:
        head = queues[index][-1]
        repeats = _REPEAT_COST * math.log2(1 + taken[index])
        places = _PLACE_COST * sum(fact.id not in held for fact in head.facts)
        return head.score - repeats - places - _LEAD_COST * turns[head.route.mention]

    while len(held) < room and any(queues):
        index = max((index for index, queue in enumerate(queues) if queue), key=priority)
        candidate = queues[index].pop()
        new = {fact.id for fact in candidate.facts} - held
        if len(held) + len(new) <= room:
            chosen.append(candidate)
            held |= new
            taken[index] += 1
            turns[candidate.route.mention] += 1
    return chosen
