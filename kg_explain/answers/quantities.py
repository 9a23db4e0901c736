"""The numbers of a text, and when two of them are one value in another form."""

import calendar
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, NamedTuple

from text_to_num import text2num

from kg_explain.answers.text import ISO_DATE, Word, words

_SCALES = {"k": 1e3, "thousand": 1e3, "million": 1e6, "bn": 1e9, "billion": 1e9, "trillion": 1e12}
_MONEY_SCALES = {"m": 1e6, "b": 1e9}
_MONTHS = {name.lower() for name in (*calendar.month_name[1:], *calendar.month_abbr[1:])}
_MOST_ROUNDING = 0.025
"""So that 1.4 million is not taken for 1 million."""
_LONGEST_NUMBER = 30


class Quantity(NamedTuple):
    """A number at characters `start` to `end`, with its scale, as in "3.55 million"."""

    value: float
    start: int
    end: int
    step: float = 1.0
    """What its last digit is worth."""
    unit: str = ""
    """The word after it, which may be a unit."""
    in_words: bool = False

    def equals(self, value: float) -> bool:
        """Whether the value is this number, or is rounded to it."""
        gap = abs(value - self.value)
        is_rounded = gap <= self.step * 0.500001 and gap <= _MOST_ROUNDING * abs(value)
        return is_rounded or (self.unit == "pm" and value == self.value + 12)


@lru_cache(maxsize=16384)
def quantities(text: str) -> tuple[Quantity, ...]:
    """Every number, in digits or in English words.

    >>> [q.value for q in quantities("Twenty-one firms paid $3.55 million in 2024.")]
    [21.0, 3550000.0, 2024.0]
    """
    return tuple(_quantities(text, words(text)))


def is_date(text: str) -> bool:
    """Whether the text is little more than a month and a year."""
    found = words(text)
    has_year = any(word.is_number and len(word.key) == 4 for word in found)
    return has_year and len(found) <= 6 and any(word.key in _MONTHS for word in found)


@lru_cache(maxsize=16384)
def magnitude(text: str) -> float | None:
    """What a value is ordered by: its one number, or for a date its day. None for a name."""
    if is_date(text):
        from dateutil import parser

        with suppress(ValueError, OverflowError):
            day = parser.parse(text, default=datetime(2000, 1, 1), fuzzy=True, ignoretz=True)
            return float(day.toordinal())
    found = quantities(text)
    is_plain = len(found) == 1 and not found[0].in_words and found[0].start <= 1
    rest = words(text[found[0].end :]) if is_plain else ()
    is_name = len(rest) > 2 or any(word.key.title() in text and word.key[3:] for word in rest)
    return found[0].value if is_plain and not is_name else None


def with_dates_in_words(text: str) -> str:
    """The text with 2016-03-04 written as 4 March 2016."""
    return re.sub(
        ISO_DATE + r"(?:T00:00:00\S*)?",
        lambda date: f"{int(date[3])} {calendar.month_name[int(date[2])]} {date[1]}",
        text,
    )


def converted(value: float, unit: str, wanted: str) -> float | None:
    """The value in another unit. None unless both words are units of one kind."""
    with suppress(Exception):  # Pint's errors for an arbitrary word share no base class.
        return float(_units().Quantity(value, unit).to(wanted).magnitude)
    return None


def number_text(value: float) -> str:
    """A number as a person would write it.

    >>> number_text(3550000.0), number_text(2012.0), number_text(2 / 3)
    ('3,550,000', '2012', '0.667')
    """
    digits = f"{value:,.3f}" if abs(value) >= 10_000 else f"{value:.3f}"
    return digits.rstrip("0").rstrip(".") if abs(value) >= 0.01 else f"{value:g}"


def _quantities(text: str, found: tuple[Word, ...]) -> Iterator[Quantity]:
    at = 0
    while at < len(found):
        first, length, value, step = found[at], 1, None, 1.0
        if first.is_number and len(first.key) <= _LONGEST_NUMBER:
            decimals = re.search(r"\.(\d+)", text[first.start : first.end])
            value, step = float(first.key), 10.0 ** -len(decimals[1] if decimals else "")
        elif _spelt_number(first.key) is not None and first.key not in _SCALES:
            pair = found[at : at + 2]
            value = _spelt_number(" ".join(word.key for word in pair))
            length, value = (1, _spelt_number(first.key)) if value is None else (len(pair), value)
        at += length
        if value is None or not math.isfinite(value):
            continue
        is_money = text[first.start - 1 : first.start] in tuple("$€£¥₹")
        scales = _SCALES | _MONEY_SCALES if is_money else _SCALES
        if at < len(found) and found[at].start - found[at - 1].end <= 1 and found[at].key in scales:
            value, step, at = value * scales[found[at].key], step * scales[found[at].key], at + 1
        after = [text[word.start : word.end] for word in found[at : at + 2] if not word.is_number]
        unit = "pm" if "pm" in map(str.lower, after) else "".join(after[:1])
        yield Quantity(value, first.start, found[at - 1].end, step, unit, not first.is_number)


@lru_cache(maxsize=16384)
def _spelt_number(text: str) -> float | None:
    with suppress(ValueError):
        return float(text2num(text, "en")) if len(text) > 2 else None
    return None


@cache
def _units() -> Any:
    import pint

    return pint.UnitRegistry()
