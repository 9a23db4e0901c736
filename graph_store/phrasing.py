"""How a triple reads in a prompt when its source gave no text."""

import re

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_PATH = re.compile(r"([a-z]+:)?[a-z]\w+(\.[a-z]\w+)+|(\.?/[a-z]\w+){2,}", re.ASCII)


def phrase(subject: str, predicate: str, object: str) -> str:
    """Write a triple as a sentence. Guessing at its grammar costs tokens and gains little.

    >>> phrase("Ada_Lovelace", "birthPlace", "London")
    'Ada Lovelace birth place London.'
    """
    return f"{subject} {plain_words(predicate)} {object}.".replace("_", " ")


def plain_words(predicate: str) -> str:
    """A relation's label as it would stand in a sentence.

    >>> [plain_words(label) for label in ("birthPlace", "ACTED_IN", "IMDb rating")]
    ['birth place', 'acted in', 'IMDb rating']
    >>> [plain_words(label) for label in ("people.ethnicity.languages_spoken", "address.city")]
    ['languages spoken', 'address city']
    """
    if _PATH.fullmatch(predicate):
        parts = re.findall(r"\w+", predicate.rpartition(":")[2])
        # Freebase writes domain.type.property, and only the last says how the two ends relate.
        predicate = parts[-1] if len(parts) > 2 else "_".join(parts)
    if predicate.isidentifier() and not predicate.istitle():
        predicate = _CAMEL_HUMP.sub(" ", predicate).lower()
    return " ".join(predicate.replace("_", " ").split())


def column_words(name: str) -> str:
    """A column's name in plain words. A column that is only numbered has none.

    >>> column_words("birthPlace"), column_words("film.release_year"), column_words("2")
    ('birth place', 'film release year', '')
    """
    return "" if name.isdigit() else re.sub(r"(?<=[a-z])(?=[A-Z])|[_.]", " ", name).lower()
