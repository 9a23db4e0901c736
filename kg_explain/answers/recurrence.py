"""Whether another answer still makes a claim."""

from functools import cache

from graph_store.names import mentions
from kg_explain.answers.excerpts import Excerpt
from kg_explain.answers.index import ExcerptIndex
from kg_explain.answers.query import Query
from kg_explain.answers.reading import ClaimCheck, last_word
from kg_explain.answers.words import terms
from perturb.claims.tally import Sighting

_LEAST_COVERAGE = 0.25
"""An answer that holds less of a claim's wording is not put to the checker."""


class Recurrence:
    """Reads a claim against an answer as it is read against the evidence."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._index = cache(self._index_of)
        self.made = cache(self._made)

    def sentence_with(self, answer: str, value: str) -> str | None:
        """The words of the answer's first claim that holds the value."""
        quotes = (excerpt.quote for excerpt in self._index(answer).excerpts)
        return next((quote for quote in quotes if mentions(quote, value)), None)

    def _made(self, claim: str, answer: str) -> Sighting:
        query, index = self._query, self._index(answer)
        values = (index.terms_of(last_word(value)) for value in query.values(claim))
        wanted = index.terms_of(claim)
        wanted = wanted - query.asked or wanted
        nearest = index.ranked(wanted)[:3]
        if any(not any(map(index.knows, value)) for value in values if value):
            return Sighting(False)
        if index.coverage(wanted, nearest) < _LEAST_COVERAGE:
            return Sighting(False)
        support = ClaimCheck(index, query.checker, claim).read(copies=False)
        if support.stance == "supported" and support.is_sure:
            return Sighting(True, " … ".join(dict.fromkeys(p[0].quote for p in support.parts)))
        return Sighting(False if support.stance in ("unsupported", "contradicted") else None)

    def _index_of(self, answer: str) -> ExcerptIndex:
        query = self._query
        excerpts = []
        for at, claim in enumerate(query.claims(answer)):
            statement = query.index.likeliest(claim.statements)
            # "The film was shot in Venice" speaks of what was asked about.
            is_nameless = not any(terms(name) & terms(statement) for name in query.subjects)
            about = " and ".join(query.subjects) if is_nameless else ""
            excerpts.append(Excerpt(at, answer[claim.start : claim.end], statement, about))
        return ExcerptIndex(excerpt for excerpt in excerpts if excerpt.terms)
