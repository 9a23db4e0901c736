"""How well a chain of relations answers a question.

Each hop claims the words of the question that its relation resembles most, and no word is claimed
twice: "wife" and "born" call for `spouse` and then `place of birth`, and for no third hop. Only
words and relation labels are embedded, so the cost does not grow with the number of chains.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from graph_store.facts import Fact
from graph_store.names import fold
from graph_store.phrasing import plain_words
from kg_explain.retrieval.cues import Cue, cues_of, without_names
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.result import Term
from kg_explain.retrieval.words import Token

_CUES_PER_RELATION = 5
_ASSIGNMENTS_KEPT = 8

_QUESTION_WEIGHT = 0.15
"""The weight of the whole question, less its names, beside the claimed words."""
_USUAL_COSINE, _USUAL_COUNT = 0.25, 2
"""Imagined relations that steady a word's mean cosine where the graph has few real ones."""
_HOP_COST = 0.07
_UNCLAIMED_COST = 0.15
_RETURN_COST = 0.03
"""In place of the last for a hop back along the same relation, which goes unsaid: "co-star"."""
_DISORDER_COST = 0.15
_NEIGHBOUR_COST = 0.25
_SKIP_COST = 0.2
"""For passing over a link of the question's chain: "ruler" in "the wife of the ruler of X"."""
_SHARED_STEM_BONUS = 0.2


class Hop(NamedTuple):
    """A relation type, with or against its arrow."""

    predicate: str
    predicate_id: str
    outgoing: bool


class WordAssignment(NamedTuple):
    """One way to share the question's words among the hops of a chain."""

    score: float = 0.0
    cues: tuple[Cue | None, ...] = ()
    claimed: frozenset[int] = frozenset()


class RelationScorer:
    """Scores chains of relations for one question, against the relations met so far."""

    def __init__(self, encoder: Encoder, tokens: Sequence[Token], named: Collection[int]) -> None:
        self._encoder = encoder
        self.masked_question = without_names(tokens, named)
        self.cues = cues_of(tokens, named)
        self.phrases = len({cue.phrase for cue in self.cues if len(cue.words) == 1})
        self._links = {cue.phrase: cue.distance for cue in self.cues if cue.is_link}
        self._vectors = encoder.embed_queries(
            [cue.text for cue in (self.masked_question, *self.cues)]
        )
        self._fits: dict[str, tuple[float, list[tuple[float, Cue]]]] = {}
        self._assignments: dict[tuple[Hop, ...], list[WordAssignment]] = {}

    def learn(self, predicates: Iterable[str]) -> None:
        """Add relation labels. This moves the scores of all chains."""
        known = sorted({*predicates, *self._fits})
        cosines = self._encoder.embed_passages([plain_words(p) for p in known]) @ self._vectors.T
        # "Film" resembles every relation of a film graph, and so calls for none of them.
        usual = (cosines.sum(axis=0) + _USUAL_COSINE * _USUAL_COUNT) / (len(known) + _USUAL_COUNT)
        contrasts = np.round((cosines - usual).astype(float), 6).tolist()
        whole = self._unbroken(known)
        for predicate, (question_fit, *row) in zip(known, contrasts, strict=True):
            pairs = zip(row, self.cues, strict=True)
            fits = [(fit + stem_bonus(predicate, cue), cue) for fit, cue in pairs if cue in whole]
            alone = {cue.words[0]: fit for fit, cue in fits if len(cue.words) == 1}
            # A phrase counts only if it fits better than any word in it.
            fits = [(f, cue) for f, cue in fits if all(f >= alone.get(at, f) for at in cue.words)]
            fits.sort(key=lambda fit: -round(fit[0], 4))
            self._fits[predicate] = question_fit, fits[:_CUES_PER_RELATION]
        self._assignments = {(): [WordAssignment()]}

    def score(self, hops: tuple[Hop, ...]) -> float:
        """The score of the chain's best assignment."""
        return self._assign(hops)[0].score

    def claims_last(self, hops: tuple[Hop, ...]) -> bool:
        """Whether a phrase of its own in the question calls for the chain's last hop."""
        assignment = self._assign(hops)[0]
        cue = assignment.cues[-1]
        return cue is not None and assignment.claimed.isdisjoint(cue.neighbours)

    def leaves_words(self, hops: tuple[Hop, ...]) -> bool:
        """Whether the question has a phrase of which no hop of the chain claims a word."""
        claimed = self._assign(hops)[0].claimed
        return any(claimed.isdisjoint(cue.phrase) for cue in self.cues)

    def terms(self, hops: tuple[Hop, ...], facts: Sequence[Fact]) -> list[Term]:
        """The cosines that `score` adds up, for a path along `hops`."""
        labels = [plain_words(predicate) for predicate in self._fits]
        share = -1 / (len(labels) + _USUAL_COUNT)
        terms = []
        for fact, hop, claimed in zip(facts, hops, self._assign(hops)[0].cues, strict=True):
            for weight, cue in ((_QUESTION_WEIGHT, self.masked_question), (1.0, claimed)):
                if cue is not None:
                    terms.append(Term(weight, cue.words, fact.id, plain_words(hop.predicate), True))
                    terms += [Term(weight * share, cue.words, None, text, True) for text in labels]
        return terms

    def _unbroken(self, predicates: Iterable[str]) -> set[Cue]:
        """The cues that split no label quoted in full: "country of citizenship" is one hop."""
        labels = {fold(plain_words(predicate)) for predicate in predicates}
        quoted = [cue for cue in self.cues if cue.words[1:] and fold(cue.text) in labels]
        taken = {at for cue in quoted for at in cue.words}
        return {cue for cue in self.cues if cue in quoted or taken.isdisjoint(cue.words)}

    def _assign(self, hops: tuple[Hop, ...]) -> list[WordAssignment]:
        if hops not in self._assignments:
            found = [new for old in self._assign(hops[:-1]) for new in self._extend(old, hops)]
            found.sort(key=lambda assignment: -round(assignment.score, 4))
            self._assignments[hops] = found[:_ASSIGNMENTS_KEPT]
        return self._assignments[hops]

    def _extend(
        self, assignment: WordAssignment, hops: tuple[Hop, ...]
    ) -> Iterable[WordAssignment]:
        hop = hops[-1]
        question_fit, fits = self._fits[hop.predicate]
        score = assignment.score + _QUESTION_WEIGHT * question_fit - _HOP_COST
        returns = hops[-2:-1] == (Hop(hop.predicate, hop.predicate_id, not hop.outgoing),)
        unclaimed = -(_RETURN_COST if returns else _UNCLAIMED_COST)
        yield WordAssignment(score + unclaimed, (*assignment.cues, None), assignment.claimed)
        for fit, cue in fits:
            if fit > unclaimed and assignment.claimed.isdisjoint(cue.words):
                disorder = sum(c is not None and c.distance > cue.distance for c in assignment.cues)
                gain = fit - _DISORDER_COST * disorder
                gain -= _NEIGHBOUR_COST * len(assignment.claimed & cue.neighbours)
                gain -= _SKIP_COST * self._skipped(assignment, cue)
                yield WordAssignment(
                    score + gain, (*assignment.cues, cue), assignment.claimed.union(cue.words)
                )

    def _skipped(self, assignment: WordAssignment, cue: Cue) -> int:
        """The unclaimed links that stand between the hops so far and `cue`."""
        reached = max((c.distance for c in assignment.cues if c is not None), default=0)
        return sum(
            reached < distance < cue.distance
            and phrase.isdisjoint({*assignment.claimed, *cue.words})
            for phrase, distance in self._links.items()
        )


def stem_bonus(predicate: str, cue: Cue) -> float:
    """Encoders miss that "screenwriter" and "written" share a stem."""
    stems = [word[:4] for word in fold(plain_words(predicate)).split() if len(word) > 3]
    text = fold(cue.text)
    return _SHARED_STEM_BONUS if any(stem in text for stem in stems) else 0.0
