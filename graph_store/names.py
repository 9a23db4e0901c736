"""The one rule for when two spellings are the same name."""

import re
import unicodedata
from functools import lru_cache

_SEPARATORS = re.compile(r"[\W_]+")
# Letters that Unicode does not decompose into a base and an accent.
_PLAIN_LETTERS = str.maketrans({"đ": "d", "ø": "o", "ł": "l", "ı": "i", "æ": "ae", "œ": "oe"})
_SIGNED_WORD = re.compile(
    r"([^\W_]+[+#]+(?![^\W_])|\b[A-Z]{1,2}-(?![\w-])|(?<![\w)\]-])-(?=\.?\d)[\d.]*\d)"
)


def fold(name: str) -> str:
    """Drop case and accents, and turn underscores and punctuation into single spaces.

    >>> fold("Antonín_DVOŘÁK, Jr.")
    'antonin dvorak jr'
    """
    if name.isascii():
        return _SEPARATORS.sub(" ", name.lower()).strip()
    letters = unicodedata.normalize("NFKD", name).casefold().translate(_PLAIN_LETTERS)
    bare = "".join(char for char in letters if not "\u0300" <= char <= "\u036f")
    # Marks of other scripts, such as Devanagari vowels, are part of the word.
    spaced = (char if unicodedata.category(char)[0] in "LNM" else " " for char in bare)
    return " ".join("".join(spaced).split())


@lru_cache(maxsize=16384)
def spelling(name: str) -> str:
    """`fold`, but keeping the signs that tell one name or number from another.

    >>> [spelling(name) for name in ("C", "C#", "C++.", "O-", "-40", "1939-45", "Jean-Luc")]
    ['c', 'c#', 'c++', 'o-', '-40', '1939 45', 'jean luc']
    """
    pieces = _SIGNED_WORD.split(name.replace("−", "-"))
    words = (piece.casefold() if odd % 2 else fold(piece) for odd, piece in enumerate(pieces))
    return " ".join(filter(None, words))


def mentions(text: str, name: str) -> bool:
    """Whether `text` holds `name` as whole words, whatever their case and accents."""
    spelt = spelling(name)
    return bool(spelt) and f" {spelt} " in f" {spelling(text)} "
