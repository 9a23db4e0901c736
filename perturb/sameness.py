"""When two answers are the same, judged by their text alone."""

from collections import Counter

from graph_store.names import fold

_ARTICLES = frozenset({"a", "an", "the"})


def answer_words(answer: str) -> list[str]:
    """The answer's words without case, punctuation or articles."""
    words = fold(answer).split()
    # An answer that is nothing but an article, such as the choice "A", keeps it.
    return [word for word in words if word not in _ARTICLES] or words


def same_text(first: str, second: str) -> bool:
    """Whether two answers are equal after folding."""
    return answer_words(first) == answer_words(second)


def token_f1(first: str, second: str) -> float:
    """The harmonic mean of word precision and recall."""
    ours, theirs = Counter(answer_words(first)), Counter(answer_words(second))
    if not ours and not theirs:
        return 1.0
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())
