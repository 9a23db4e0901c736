"""Words, sentences and language. Nothing here decides what a text means."""

import calendar
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import sentencex

from graph_store.matching import root, stem
from graph_store.names import fold
from graph_store.stop_words import ARTICLES, FUNCTION_WORDS

Bounds = tuple[int, int]
"""The start and the end of some characters of a text."""

IDENTIFIER = r"\b(?=[0-9a-f]{0,7}[a-f]|[0-9]{8}-)(?=[a-f]*\d)[0-9a-f]{8,}(?:-[0-9a-f]{4,12})*\b"
ISO_DATE = r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)(?!\d)"
_TOKEN = re.compile(
    rf"(?P<date>{ISO_DATE})|(?P<identifier>{IDENTIFIER})"
    r"|(?P<number>(?:(?<![\w)\]%-])[-−])?(?<![A-Za-z\d])(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)"
    r"(?:(?:st|nd|rd|th)\b)?"
    r"|\b(?:[A-Z]\.){2,}"
    r"|(?P<signed>[^\W_]{1,20}[+#]+(?![^\W_])|\b[A-Z]{1,2}[-−](?![\w-]))"
    r"|[\u0e00-\u0eff\u3040-\u9fff]"  # Scripts without spaces are compared letter by letter.
    r"|(?:[^\W_\u0e00-\u0eff\u3040-\u9fff]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+|[$€£¥₹%<>]"
)
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\[nrt\"'\\/]")
_BREAK_IN_SENTENCE = re.compile(r"(?<=[a-z,;])[^\S\n]?\n(?=[A-Za-z])|\n(?=[a-z])")
_STOP_AFTER_WORD = re.compile(r"(?<= [a-z]{3}\.) (?=[A-Z][a-z])")
_RUN_OF_QUOTES = re.compile(r"['`]{10,}+")
_MARKS_AFTER_STOP = re.compile(r"[*_]*(?: ?\[[^\[\]\n]{1,200}\](?!\())*\.?")
_SURE_OF_LANGUAGE = 12.0
"""By how many nats another language must beat English. A few names alone never do."""


class Word(NamedTuple):
    """A word of a text. `key` is its spelling without case, accents or a number's formatting."""

    key: str
    start: int
    end: int
    is_capitalised: bool = False
    is_number: bool = False

    @property
    def term(self) -> str:
        """Its stem, which all its inflections share."""
        return self.key if self.is_number else stem(self.key)


@lru_cache(maxsize=16384)
def words(text: str) -> tuple[Word, ...]:
    """The words of a text. Signs and currency symbols are kept.

    >>> [word.key for word in words("C++ is -40, or $1,000.0 on 1989-04-07")]
    ['c++', 'is', '-40', 'or', '$', '1000', 'on', '7', 'april', '1989']
    """
    return tuple(word for match in _TOKEN.finditer(text) for word in _read(match))


def keys(text: str) -> tuple[str, ...]:
    """The spelling of each word but a leading article. Texts with equal keys are one value."""
    spelt = tuple(word.key for word in words(text))
    return spelt[1:] if len(spelt) > 1 and spelt[0] in ARTICLES else spelt


def content_words(text: str) -> list[Word]:
    """The words that carry the topic."""
    return [word for word in words(text) if word.key not in FUNCTION_WORDS]


@lru_cache(maxsize=16384)
def terms(text: str) -> frozenset[str]:
    """The stems of the words that carry the topic."""
    return frozenset(word.term for word in content_words(text))


@lru_cache(maxsize=16384)
def roots(text: str) -> frozenset[str]:
    """The roots of the words that carry the topic. Only good for ranking."""
    return frozenset(root(word.key) for word in content_words(text))


def capitalised_runs(text: str) -> list[Bounds]:
    """Each run of capitalised words, which may be a name.

    >>> text = "The town of David Lynch was Missoula."
    >>> [text[start:end] for start, end in capitalised_runs(text)]
    ['David Lynch', 'Missoula']
    """
    runs: list[Bounds] = []
    for word in content_words(text):
        gap = text[runs[-1][1] : word.start] if runs else None
        after_title = gap == ". " and runs[-1][1] - runs[-1][0] <= len("Prof")
        if word.is_capitalised and (gap in (" ", "-", "_", "'", "’") or after_title):
            runs[-1] = (runs[-1][0], word.end)
        elif word.is_capitalised:
            runs.append((word.start, word.end))
    return runs


def name_roots(text: str) -> frozenset[str]:
    """The roots of the capitalised words, but for the first word, which says nothing by that."""
    return roots(" ".join(text[w.start : w.end] for w in words(text)[1:] if w.is_capitalised))


def sentence_bounds(text: str) -> list[Bounds]:
    """Where each sentence starts and ends. A citation after the full stop stays with it.

    >>> text = "J. Smith wrote it. [1] It sold well."
    >>> [text[start:end] for start, end in sentence_bounds(text)]
    ['J. Smith wrote it. [1]', 'It sold well.']
    """
    # Books and PDFs break their lines inside a sentence. Any other line break ends one.
    unwrapped = _BREAK_IN_SENTENCE.sub(lambda found: " " * len(found[0]), text)
    # The splitter takes plain words such as "art" for abbreviations.
    unwrapped = _STOP_AFTER_WORD.sub("\n", unwrapped)
    # Its time grows with the square of a run of quotation marks.
    unwrapped = _RUN_OF_QUOTES.sub(lambda found: " " * len(found[0]), unwrapped)
    bounds, start = [], 0
    for line in re.finditer(r"[^\n]+", unwrapped):
        for sentence in sentencex.get_sentence_boundaries("en", line[0]):
            end = line.start() + sentence["start_index"] + len(sentence["text"].rstrip())
            marks = _MARKS_AFTER_STOP.match(text, end, line.end())
            end = max(marks.end() if marks else end, start)
            piece = text[start:end]
            if any(map(str.isalnum, piece)):
                bounds.append((start + len(piece) - len(piece.lstrip()), end))
            start = end
    return bounds


def find_words(text: str, wanted: str, start: int = 0) -> Bounds | None:
    """Where a text has these words, whatever its escapes, line breaks and emphasis.

    >>> find_words(r'{"note": "Caf\\u00e9 Lumo\\nopened."}', "Café Lumo opened")
    (10, 32)
    """
    sought = [word.key for word in words(wanted)]
    if not sought:
        return None
    at = text.find(wanted, start)
    edges = (text[at - 1 : at] + wanted[0], wanted[-1] + text[at + len(wanted) :][:1])
    if at >= 0 and not any(len(pair) == 2 and pair.isalnum() for pair in edges):
        return at, at + len(wanted)
    plain, places = _unescaped(text)
    found = [word for word in words(plain) if places[word.start] >= start]
    spelt = "".join(f"\0{word.key}" for word in found) + "\0"
    at = spelt.find("".join(f"\0{key}" for key in sought) + "\0")
    if at < 0:
        return None
    first = spelt.count("\0", 0, at)
    return places[found[first].start], places[found[first + len(sought) - 1].end]


def unescaped(text: str) -> str:
    """The text with the escapes of a JSON string written out."""
    return _ESCAPE.sub(_escaped_text, text)


@lru_cache(maxsize=1024)
def is_english(text: str) -> bool:
    """False only where the text is clearly in another language."""
    import py3langid

    # Names say nothing of the language around them. Scripts with no capitals keep every word.
    plain = " ".join(word for word in text.split() if not word[0].isupper() and word[0].isalpha())
    scores = dict(py3langid.rank(plain or "the"))
    return bool(max(scores.values()) - scores["en"] < _SURE_OF_LANGUAGE)


def _unescaped(text: str) -> tuple[str, list[int]]:
    """The text without escapes, and where each of its characters stood."""
    places, done = list[int](), 0
    for escape in _ESCAPE.finditer(text):
        places += [*range(done, escape.start()), *[escape.start()] * len(_escaped_text(escape))]
        done = escape.end()
    return unescaped(text), [*places, *range(done, len(text) + 1)]


def _escaped_text(escape: re.Match[str]) -> str:
    if escape[0] == "\\'":
        return "'"
    return str(json.loads(f'"{escape[0]}"')).encode(errors="replace").decode()


def _read(match: re.Match[str]) -> Iterator[Word]:
    start, end = match.span()
    if match["date"]:
        year, month, day = map(int, match["date"].split("-"))
        yield Word(str(day), start, end, is_number=True)
        yield Word(calendar.month_name[month].lower(), start, end)
        yield Word(str(year), start, end, is_number=True)
    elif match["identifier"]:
        yield Word(match[0], start, end)
    elif digits := match["number"]:
        digits = digits.replace(",", "").replace("−", "-")
        digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
        yield Word(digits, start, end, is_number=True)
    else:
        text = match[0].replace(".", "").replace("−", "-")
        key = text.casefold() if match["signed"] else fold(text) or text
        yield Word(key, start, end, is_capitalised=text[0].isupper())
