"""The facts that a text search has gathered, and how well each matches the question."""

import math
from collections.abc import Iterable, Mapping, Sequence

from graph_store.facts import Fact
from graph_store.matching import rarity
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.ranking import Path
from kg_explain.retrieval.result import Term
from kg_explain.retrieval.text_index import holders
from kg_explain.retrieval.words import Token, search_word

_WORD_WEIGHT = 0.3
"""The weight of the share of the question's words that a path holds, beside its mean cosine."""
_HOP_COST = 0.03
_MOST_EMBEDDED = 60


class Pool:
    """Scores facts from any index or walk on one scale."""

    def __init__(self, encoder: Encoder, question: str, tokens: Sequence[Token]) -> None:
        self._encoder = encoder
        self.vector = encoder.embed_queries([question])[0]
        self.words = list(
            dict.fromkeys(search_word(question, token) for token in tokens if token.is_content)
        )
        self.facts: dict[str, Fact] = {}
        self.cosines: dict[str, float] = {}
        self.held: dict[str, set[str]] = {}
        """By fact id, the question's words that it has."""
        self._weights: dict[str, float] = {}

    def add(self, facts: Iterable[Fact], cosines: Mapping[str, float] | None = None) -> None:
        """Take these facts in, and embed those whose cosine is not given."""
        self.facts |= {fact.id: fact for fact in facts}
        self.cosines |= {i: cosine for i, cosine in (cosines or {}).items() if i in self.facts}
        new = [fact for fact in self.facts.values() if fact.id not in self.cosines]
        found = self._encoder.embed_passages([fact.text for fact in new]) @ self.vector
        self.cosines.update(zip((fact.id for fact in new), found.tolist(), strict=True))
        self.held, self._weights = self._match(list(self.facts.values()))

    def add_likeliest(self, facts: Sequence[Fact]) -> None:
        """Of many facts, take those that share most words with the question. Ties keep order."""
        held, weights = self._match(facts)
        likely = sorted(facts, key=lambda f: -math.fsum(weights[word] for word in held[f.id]))
        self.add(likely[:_MOST_EMBEDDED])

    def path(self, facts: Sequence[Fact]) -> Path:
        """Score facts of the pool together: each word of the question counts once."""
        cosine = sum(self.cosines[fact.id] for fact in facts) / len(facts)
        held = set().union(*(self.held[fact.id] for fact in facts))
        share = math.fsum(self._weights[w] for w in held) / (sum(self._weights.values()) or 1)
        score = cosine + _WORD_WEIGHT * share - _HOP_COST * (len(facts) - 1)
        terms = tuple(Term(1 / len(facts), None, fact.id, fact.text) for fact in facts)
        return Path(tuple(facts), round(score, 4), terms)

    def best(self) -> list[Path]:
        """Each fact as a path of its own, best first."""
        return best_first(self.path([fact]) for fact in self.facts.values())

    def _match(self, facts: Sequence[Fact]) -> tuple[dict[str, set[str]], dict[str, float]]:
        """Each fact's words of the question, and each word's weight, which is greater if rare."""
        rows = holders([fact.text for fact in facts], self.words)
        held = {f.id: {word for word in rows if at in rows[word]} for at, f in enumerate(facts)}
        weights = {word: rarity(len(rows[word]), len(facts)) for word in rows}
        return held, weights


def best_first(paths: Iterable[Path]) -> list[Path]:
    """By score, then by text."""
    return sorted(paths, key=lambda path: (-path.score, [fact.text for fact in path.facts]))
