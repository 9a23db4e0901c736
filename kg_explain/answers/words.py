"""Words, names and numbers, spelt so that two texts can be compared exactly."""

import calendar
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from snowballstemmer import stemmer

from graph_store.names import fold
from graph_store.stop_words import ARTICLES, FUNCTION_WORDS, NEGATIONS

_TOKEN = re.compile(
    r"(?P<date>\b\d{4}-[01]\d-[0-3]\d(?!\d))"
    r"|(?P<number>(?:(?<![\w)\]%-])[-−])?(?<![^\W_])(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)"
    r"(?:(?:st|nd|rd|th)\b)?"
    r"|(?P<initials>\b(?:[A-Z]\.){2,})"
    r"|(?P<signed>[^\W_]+[+#]+(?![^\W_])|\b[A-Z]{1,2}[-−](?![\w-]))"
    r"|(?P<negation>\b[A-Za-z]+n['’]t\b)"
    r"|[\u0e00-\u0eff\u3040-\u9fff]"  # Scripts without spaces are compared letter by letter.
    r"|(?:[^\W_\u0e00-\u0eff\u3040-\u9fff]|[\u0300-\u036f\u0900-\u0dff])+|[$€£¥₹%<>]"
)
_NUMERALS = "zero one two three four five six seven eight nine ten eleven twelve"
_DIGITS = {word: str(value) for value, word in enumerate(_NUMERALS.split())}
_LEAST_WORDS_TO_TELL, _LEAST_FUNCTION_WORDS = 8, 0.1


class Word(NamedTuple):
    """A word of a text. `key` is its spelling without case, accents or a number's formatting."""

    key: str
    start: int
    end: int
    capital: bool = False
    number: bool = False

    @property
    def term(self) -> str:
        """Its stem, under which its inflections meet."""
        return self.key if self.number else _stem(self.key)


@lru_cache(maxsize=8192)
def words(text: str) -> tuple[Word, ...]:
    """The words of a text. Signs and currency symbols are kept.

    >>> [word.key for word in words("C++ isn't -40, or $1,000.0 on 1989-04-07")]
    ['c++', 'not', '-40', 'or', '$', '1000', 'on', '7', 'april', '1989']
    """
    return tuple(word for match in _TOKEN.finditer(text) for word in _read(match))


def keys(text: str) -> list[str]:
    """The words less their articles, with small numbers as digits."""
    spelt = [_DIGITS.get(word.key, word.key) for word in words(text)]
    # An answer that is nothing but an article, such as the choice "A", keeps it.
    return [key for key in spelt if key not in ARTICLES] or spelt


def content(text: str) -> list[Word]:
    """The words that carry the topic."""
    return [word for word in words(text) if word.key not in FUNCTION_WORDS]


def terms(text: str) -> frozenset[str]:
    """The stems of the words that carry the topic."""
    return frozenset(_DIGITS.get(word.key, word.term) for word in content(text))


def are_variants(first: str, second: str) -> bool:
    """Whether two terms are forms of one word that the stemmer leaves apart.

    >>> are_variants("direct", "director"), are_variants("a", "an")
    (True, False)
    """
    short, long = sorted((first, second), key=len)
    root = short[: max(4, len(short) - 1)]
    return first == second or (len(root) >= 4 and long.isalpha() and long.startswith(root))


def numbers(text: str) -> frozenset[str]:
    """The numbers written in digits."""
    return frozenset(word.key for word in words(text) if word.number)


def denies(text: str) -> bool:
    """Whether the text holds a negation."""
    return any(word.key in NEGATIONS for word in words(text))


def names(sentence: str, is_name: Callable[[str], bool] = lambda text: False) -> list[str]:
    """Each run of capitalised words. A lone first word counts only if `is_name` knows it.

    >>> names("Later, David Lynch's town was Missoula.")
    ['David Lynch', 'Missoula']
    """
    found = []
    every = words(sentence)
    for run in _capitalised_runs(sentence, every):
        text = sentence[run[0].start : run[-1].end]
        if run != [every[0]] or is_name(text) or not text.istitle():
            found.append(text)
    return found


def name_terms(sentence: str, is_name: Callable[[str], bool] = lambda text: False) -> set[str]:
    """The terms of every name in the sentence."""
    return {term for name in names(sentence, is_name) for term in terms(name)}


def reads_as_english(text: str) -> bool:
    """False for another script, and for a sentence with hardly any of English's function words."""
    letters = [char for char in text if char.isalpha()]
    latin = sum(unicodedata.name(char, "").startswith("LATIN") for char in letters)
    plain = [word.key for word in words(text) if not word.capital and not word.number]
    functional = sum(key in FUNCTION_WORDS for key in plain)
    too_few = len(plain) >= _LEAST_WORDS_TO_TELL and functional < _LEAST_FUNCTION_WORDS * len(plain)
    return 2 * latin >= len(letters) and not too_few


def _capitalised_runs(text: str, every: Iterable[Word]) -> Iterator[list[Word]]:
    run: list[Word] = []
    for word in every:
        is_common = word.key in FUNCTION_WORDS | NEGATIONS or word.key == "yes"
        named = word.capital and (not is_common or text[word.start : word.end] in ("US", "IT"))
        gap = text[run[-1].end : word.start] if run else ""
        abbreviated = bool(run) and gap == ". " and len(run[-1].key) <= 3
        if run and not (named and (gap in (" ", "-", "_", "'", "’") or abbreviated)):
            yield run
            run = []
        if named:
            run.append(word)
    if run:
        yield run


def _read(match: re.Match[str]) -> Iterator[Word]:
    start, end = match.span()
    if match["date"] and 1 <= int(match["date"][5:7]) <= 12:
        year, month, day = map(int, match["date"].split("-"))
        yield Word(str(day), start, end, number=True)
        yield Word(calendar.month_name[month].lower(), start, end)
        yield Word(str(year), start, end, number=True)
    elif digits := match["number"]:
        digits = digits.replace(",", "").replace("−", "-")
        digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
        yield Word(digits, start, end, number=True)
    elif match["negation"]:
        yield Word("not", start, end)
    else:
        text = match[0].replace(".", "").replace("−", "-")
        key = text.casefold() if match["signed"] else fold(text) or text
        yield Word(key, start, end, capital=text[0].isupper())


@lru_cache(maxsize=65536)
def _stem(key: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(stemmer("english").stemWord(key))
