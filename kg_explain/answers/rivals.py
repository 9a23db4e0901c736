"""Sentences of the evidence that give another value for what one of its sentences says."""

from collections.abc import Collection, Iterator, Sequence

from kg_explain.answers.excerpts import Excerpt
from kg_explain.answers.query import Query
from kg_explain.answers.words import name_terms, names, numbers, terms

_CONTRADICTS = 0.9
_MOST_CHECKED = 3


def rivals_of(query: Query, copies: Sequence[str], among: Collection[int]) -> Iterator[Excerpt]:
    """The excerpts of these facts that deny what the `copies` all say."""
    checked: set[Excerpt] = set()
    for text in copies:
        for other in query.index.ranked(terms(text), among):
            if other in checked or len(checked) == _MOST_CHECKED or not _is_twin(text, other.text):
                continue
            checked.add(other)
            judged = query.checker.judge(query.index.premise([other], text), text)
            if judged is not None and judged.contradicts >= _CONTRADICTS:
                yield other


def _is_twin(first: str, second: str) -> bool:
    """Whether two sentences speak of one matter of one subject, each with a value of its own.

    Entailment models call any two things said of one subject a contradiction.
    """
    pairs = (first, second), (second, first)
    values = {text: name_terms(text, bool) | numbers(text) for text in (first, second)}
    for own, other in pairs:
        subject = names(own, bool)[:1]
        if not subject or not terms(subject[0]) <= terms(other) or values[own] <= terms(other):
            return False
    ours, theirs = (terms(text) - values[text] for text in (first, second))
    return 2 * len(ours & theirs) >= max(min(len(ours), len(theirs)), bool(ours or theirs))
