"""Ranking the paths of a walk by their relations and their text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graph_store.facts import Fact
from graph_store.names import fold
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.result import Term
from kg_explain.retrieval.scoring import RelationScorer
from kg_explain.retrieval.selection import Candidate, select
from kg_explain.retrieval.walk import Route

_TEXT_WEIGHT = 0.4
"""The weight of the mean cosine between the question and the text of a path's facts."""
_SHORTLIST = 1.5
"""How many facts are embedded for each place."""
_ASKS_FOR_OTHERS = {"also", "else", "other", "same", "share", "shares", "similar"}


class Path(NamedTuple):
    """Facts that are taken together, with their score and the cosines in it."""

    facts: tuple[Fact, ...]
    score: float
    terms: tuple[Term, ...]


def ranked(encoder: Encoder, question: str, routes: Sequence[Route], top_k: int) -> list[Candidate]:
    """Shortlist by relations alone, then read the shortlist's text and choose again."""
    rough = [[Candidate(r.score + t.bonus, t.facts, r) for t in r.trails] for r in routes]
    if _ASKS_FOR_OTHERS.isdisjoint(fold(question).split()):
        # Other films of the same year would only pad the prompt.
        for rank, route in enumerate(routes):
            if route.through_hub and (rank or route.turns_back):
                del rough[rank][1:]
    shortlist = select(rough, int(_SHORTLIST * top_k) + 3)
    texts = sorted({fact.text for candidate in shortlist for fact in candidate.facts})
    cosines = encoder.embed_passages(texts) @ encoder.embed_queries([question])[0]
    cosine = dict(zip(texts, cosines.tolist(), strict=True))
    groups: dict[int, list[Candidate]] = {id(route): [] for route in routes}
    for rough_score, facts, route in shortlist:
        fit = sum(cosine[fact.text] for fact in facts) / len(facts)
        score = round(rough_score + _TEXT_WEIGHT * fit, 4)
        groups[id(route)].append(Candidate(score, facts, route))
    chosen = select([_best_first(group) for group in groups.values()], top_k)
    # Where no path fits whole, the start of the best one is still better than nothing.
    return _best_first(chosen) or _best_first(c for g in groups.values() for c in g)[:1]


def path_of(candidate: Candidate, scorer: RelationScorer) -> Path:
    """A ranked candidate, with what its score is made of."""
    weight = _TEXT_WEIGHT / len(candidate.facts)
    texts = [Term(weight, None, fact.id, fact.text) for fact in candidate.facts]
    terms = (*texts, *scorer.terms(candidate.route.hops, candidate.facts))
    return Path(candidate.facts, candidate.score, terms)


def _best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: candidate.order)
