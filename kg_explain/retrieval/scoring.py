"""How well a chain of relations answers a question.

Each hop claims the words of the question that its relation resembles most, and no word is claimed
twice: "wife" and "born" call for `spouse` and then `place of birth`, and for no third hop. Only
words and relation labels are embedded, so the cost does not grow with the number of chains.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graph_store.phrasing import plain_words
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.words import Token

_LONGEST_CUE = 3
_CUES_PER_RELATION = 4
_READINGS_KEPT = 6

GIST_WEIGHT = 0.3
"""The weight of the whole question, less its names, beside the claimed words."""
_HOP_COST = 0.4
_UNCLAIMED_COSINE = 0.15
"""What a hop that claims no word is credited with. A word that fits worse is left unclaimed."""
_RETURN_COSINE = 0.3
"""The same for a hop back along the last relation, which questions leave unsaid: "co-star"."""
_DISORDER_COST = 0.08


class Cue(NamedTuple):
    """Some words of the question, by their positions."""

    text: str
    words: tuple[int, ...]
    distance: float = 0.0
    """How far they stand from a name. Nearer words tend to mean earlier hops."""


@dataclass(frozen=True)
class Reading:
    """One way to share the question's words among the hops so far."""

    score: float = 0.0
    cues: tuple[Cue | None, ...] = ()
    claimed: frozenset[int] = frozenset()


class RelationScorer:
    """Scores chains of relations, hop by hop, for one question."""

    def __init__(self, encoder: Encoder, tokens: Sequence[Token], named: Collection[int]) -> None:
        self._encoder = encoder
        unnamed = tuple(at for at in range(len(tokens)) if at not in named)
        self.gist = _cue(tokens, unnamed)
        self.cues = _cues(tokens, named)
        self._vectors = encoder.embed_queries([cue.text for cue in (self.gist, *self.cues)])
        self._fits: dict[str, tuple[float, list[tuple[float, Cue]]]] = {}

    def learn(self, predicates: Iterable[str]) -> None:
        """Compare these relation labels with the question, in one batch."""
        new = sorted(set(predicates) - self._fits.keys())
        cosines = self._encoder.embed_passages([plain_words(p) for p in new]) @ self._vectors.T
        for predicate, (gist, *row) in zip(new, cosines.tolist(), strict=True):
            alone = {c.words[0]: x for c, x in zip(self.cues, row, strict=True) if not c.words[1:]}
            fits = [
                (cosine, cue)
                for cue, cosine in zip(self.cues, row, strict=True)
                # A phrase counts only if it fits better than any word in it.
                if all(cosine >= alone.get(at, -1) for at in cue.words)
            ]
            fits.sort(key=lambda fit: (-round(fit[0], 4), fit[1].words))
            self._fits[predicate] = gist, fits[:_CUES_PER_RELATION]

    def extend(
        self, readings: Sequence[Reading], predicate: str, returns: bool
    ) -> tuple[Reading, ...]:
        """The best readings, best first, once a hop along `predicate` is added."""
        gist, fits = self._fits[predicate]
        unclaimed = _RETURN_COSINE if returns else _UNCLAIMED_COSINE
        found = []
        for reading in readings:
            score = reading.score + GIST_WEIGHT * gist - _HOP_COST
            found.append(Reading(score + unclaimed, (*reading.cues, None), reading.claimed))
            for cosine, cue in fits:
                if cosine > unclaimed and reading.claimed.isdisjoint(cue.words):
                    disorder = sum(
                        c is not None and c.distance > cue.distance for c in reading.cues
                    )
                    gain = cosine - _DISORDER_COST * disorder
                    claimed = reading.claimed.union(cue.words)
                    found.append(Reading(score + gain, (*reading.cues, cue), claimed))
        found.sort(key=lambda reading: -round(reading.score, 4))
        return tuple(found[:_READINGS_KEPT])


def _cue(tokens: Sequence[Token], words: tuple[int, ...], distance: float = 0.0) -> Cue:
    return Cue(" ".join(tokens[at].text for at in words), words, distance)


def _cues(tokens: Sequence[Token], named: Collection[int]) -> list[Cue]:
    """Each content word outside the names, and each short phrase that ends in one."""
    distances = _distances(tokens, named)
    cues = []
    for last, token in enumerate(tokens):
        if not token.is_content:
            continue
        for first in range(last, max(last - _LONGEST_CUE, -1), -1):
            if first in named or tokens[first].folded == "s":
                break
            if tokens[first].is_content or tokens[first].folded in ("when", "where"):
                words = tuple(range(first, last + 1))
                cues.append(_cue(tokens, words, min(distances[at] for at in words)))
    cues += [
        _cue(tokens, (at,), len(tokens))
        for at, token in enumerate(tokens)
        if token.folded in ("when", "where") and at not in named
    ]
    return cues


def _distances(tokens: Sequence[Token], named: Collection[int]) -> list[float]:
    """Words from the nearest name. A possessive binds first: "the job of X's wife's son"."""
    distances = [float(min(abs(at - name) for name in named)) for at in range(len(tokens))]
    for at in range(max(named) + 2, len(tokens)):
        if tokens[at - 1].folded == "s":
            distances[at] /= len(tokens)
    return distances
