"""Where the graph says to look for any answer: the original one, a new one, or a target."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from graph_store.facts import Fact
from perturb.games.units import Units
from perturb.proofs.candidates import CandidateRanker
from perturb.searches.space import Choice


@dataclass(frozen=True)
class SearchHeuristic:
    """The evidence, the question with its entities' ids, and how promising each fact is."""

    facts: Sequence[Fact]
    question: str
    topic: Collection[str]
    weights: Sequence[float]
    _rankers: dict[str, CandidateRanker] = field(default_factory=dict, init=False, compare=False)

    def about(self, answer: str) -> CandidateRanker:
        """The facts and paths that are likely to carry this answer."""
        if answer not in self._rankers:
            self._rankers[answer] = CandidateRanker(self.facts, self.question, self.topic, answer)
        return self._rankers[answer]

    def hops(self, answer: str) -> list[list[int]]:
        """The likeliest path to the answer, each hop with the facts that run parallel to it.

        Without a path there is one hop: the facts that name the answer.
        """
        ranker = self.about(answer)
        if not ranker.answer_paths:
            return [ranker.naming]
        return [
            [i for i in ranker.ranked if self.facts[i].nodes.keys() == self.facts[hop].nodes.keys()]
            for hop in ranker.answer_paths[0]
        ]

    def support(self, answer: str) -> list[int]:
        """The facts of those hops, the first hop first."""
        return [fact for hop in self.hops(answer) for fact in hop]

    def unit_weights(self, units: Units) -> list[float]:
        """A unit weighs what its heaviest fact does; a sum would only measure its size."""
        return [max((self.weights[i] for i in unit.facts), default=0.0) for unit in units.members]


def holders(units: Units, facts: Iterable[int]) -> list[int]:
    """The units that hold these facts, in the facts' order."""
    return list(dict.fromkeys(unit for fact in facts for unit in sorted(units.holders[fact])))


def holding(units: Units, facts: Iterable[int]) -> Choice:
    """The same as a choice. Keeping it keeps all these facts, and removing it removes them all."""
    return frozenset(holders(units, facts))
