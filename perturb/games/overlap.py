"""How many words two texts share: a measure of likeness, never a test of sameness."""

from collections import Counter

from graph_store.names import spelling
from graph_store.stop_words import ARTICLES


def answer_words(answer: str) -> list[str]:
    """The answer's words without case, punctuation or articles."""
    words = spelling(answer).split()
    # An answer that is nothing but an article, such as the choice "A", keeps it.
    return [word for word in words if word not in ARTICLES] or words


def token_f1(first: str, second: str) -> float:
    """The harmonic mean of word precision and recall."""
    ours, theirs = Counter(answer_words(first)), Counter(answer_words(second))
    if not ours and not theirs:
        return 1.0
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())
