"""How loosely two words match, and how much a match counts. Both are only good for ranking."""

import math
from functools import lru_cache

from snowballstemmer import stemmer

_ROOT_LETTERS = 5


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The English stem of a word in lower case, which all its inflections share."""
    # A stemmer keeps state, so threads cannot share one.
    return str(stemmer("english").stemWord(word))


def root(word: str) -> str:
    """The first letters of the stem, which related words share too.

    >>> root("directed"), root("director"), root("films"), root("a1b2c3d4")
    ('direc', 'direc', 'film', 'a1b2c3d4')
    """
    return stem(word)[:_ROOT_LETTERS] if word.isalpha() else word


def rarity(holders: int, texts: int) -> float:
    """The inverse document frequency of a word that `holders` of these `texts` have."""
    return math.log(1 + texts / (1 + holders))
