"""The one rule for when two spellings are the same name."""

import re
import unicodedata

_SEPARATORS = re.compile(r"[\W_]+")
# Letters that Unicode does not decompose into a base and an accent.
_PLAIN_LETTERS = str.maketrans({"đ": "d", "ø": "o", "ł": "l", "ı": "i", "æ": "ae", "œ": "oe"})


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


def mentions(text: str, name: str) -> bool:
    """Whether `text` holds `name` as whole words, once both are folded."""
    folded = fold(name)
    return bool(folded) and f" {folded} " in f" {fold(text)} "
