"""What the graph suggests about a proof before the generator is asked."""

from collections.abc import Collection, Sequence
from functools import cached_property

from graph_store.facts import Fact
from graph_store.names import fold
from perturb.games.overlap import answer_words
from perturb.games.paths import Walk, mean_relevance, named_nodes, reached, walks_from

_GUESSES_OF_A_KIND = 2


class CandidateRanker:
    """Ranks facts and paths by how likely they are to carry the answer."""

    def __init__(
        self, facts: Sequence[Fact], question: str, topic: Collection[str], answer: str
    ) -> None:
        self.facts = facts
        self.question = question
        self.answer = answer
        self.topic = {node for fact in facts for node in fact.nodes if node in topic}
        named = named_nodes(facts, answer)
        # A full sentence repeats the question's entities; what it adds is the answer.
        self.answer_nodes = {n: label for n, label in named.items() if n not in topic} or named
        self._walks = walks_from(facts, self.topic)
        self._words = [set(answer_words(fact.text)) for fact in facts]
        self._asked = set(answer_words(question))
        self._told = set(answer_words(answer)) - self._asked or set(answer_words(answer))

    @cached_property
    def answer_paths(self) -> list[tuple[int, ...]]:
        """Paths from the question's entities to the answer, the likeliest first."""
        ending = [walk for walk in self._walks if walk.nodes[-1] in self.answer_nodes]
        return [walk.facts for walk in sorted(ending, key=self._walk_rank)]

    @cached_property
    def paths(self) -> list[tuple[int, ...]]:
        """The paths to the answer. With none, as for a yes or no, all that cannot go further."""
        if self.answer_paths:
            return self.answer_paths
        walks = walks_from(self.facts, self.topic | self.answer_nodes.keys())
        continued = {walk.facts[:-1] for walk in walks}
        return [w.facts for w in sorted(walks, key=self._walk_rank) if w.facts not in continued]

    @cached_property
    def naming(self) -> list[int]:
        """The facts that hold the answer as a node or in their words, the likeliest first."""
        found = [
            index
            for index in self._by_likeness
            if self.facts[index].nodes.keys() & self.answer_nodes.keys()
            or (self._told and self._told <= self._words[index])
        ]
        return list(dict.fromkeys([*(path[-1] for path in self.answer_paths), *found]))

    @cached_property
    def ranked(self) -> list[int]:
        """Every fact, the likeliest first."""
        to_answer = [index for path in self.answer_paths for index in reversed(path)]
        on_paths = [index for path in self.paths for index in path]
        return list(dict.fromkeys([*to_answer, *self.naming, *on_paths, *self._by_likeness]))

    def guesses(self) -> list[tuple[int, ...]]:
        """A few small sets that may be enough: a fact that names the answer, or a path to it."""
        singles = [(index,) for index in self.naming[:_GUESSES_OF_A_KIND]]
        paths = self.paths[:_GUESSES_OF_A_KIND]
        return list(dict.fromkeys([*singles[:1], *paths[:1], *singles[1:], *paths[1:]]))

    def links_to(self, chosen: Collection[int]) -> list[tuple[int, ...]]:
        """Paths from a question entity to a part of these facts that is not joined to it yet."""
        facts = [self.facts[index] for index in chosen]
        nodes = {node for fact in facts for node in fact.nodes}
        apart = {start: nodes - reached(facts, [start]) for start in self.topic}
        # A path between two question entities is listed in one direction only.
        turned = [
            Walk(w.facts[::-1], w.nodes[::-1]) for w in self._walks if w.nodes[-1] in self.topic
        ]
        links = [
            walk
            for walk in self._walks + turned
            if walk.nodes[-1] in apart[walk.nodes[0]]
            and apart[walk.nodes[0]].isdisjoint(walk.nodes[:-1])
        ]
        links.sort(key=lambda w: (w.nodes[-1] in self.answer_nodes, len(w.facts)))
        return [link for w in links if (link := tuple(i for i in w.facts if i not in chosen))]

    @cached_property
    def _by_likeness(self) -> list[int]:
        def rank(index: int) -> tuple[int, float, int]:
            words = self._words[index]
            relevance = mean_relevance(self.facts, [index])
            return -len(words & self._told), -relevance, -len(words & self._asked)

        return sorted(range(len(self.facts)), key=rank)

    def _walk_rank(self, walk: Walk) -> tuple[int, float, int]:
        relations = {word for i in walk.facts for word in fold(self.facts[i].predicate).split()}
        relevance = mean_relevance(self.facts, walk.facts)
        return -len(relations & self._asked), -relevance, len(walk.facts)
