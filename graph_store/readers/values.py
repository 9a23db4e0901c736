"""Values of any type as labels."""

import math
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from numbers import Real
from typing import Any, Self


class WrittenFloat(float):
    """A number that prints as its file wrote it: version 3.10 is not version 3.1."""

    __slots__ = ("_text",)
    _text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number._text = text
        return number

    def __str__(self) -> str:
        return self._text

    def __reduce__(self) -> tuple[Any, ...]:
        return WrittenFloat, (self._text,)


def composed(text: str) -> str:
    """Spell accents and spaces one way, so that names that look the same are one node."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def as_label(value: object) -> str | None:
    """A scalar as a person would write it; None for what is empty, missing or not a scalar.

    >>> [as_label(v) for v in (" NA ", 1994.0, True, datetime(1994, 5, 1), math.nan, [1])]
    ['NA', '1994', 'true', '1994-05-01', None, None]
    """
    if isinstance(value, str):
        return composed(value).strip() or None
    if value is None or isinstance(value, list | dict | set | tuple | bytes):
        return None
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Real) and not isinstance(value, int | WrittenFloat):
        return None if math.isnan(value) else str(value).removesuffix(".0")
    return None if getattr(value, "ndim", 0) else str(value)


def first_label(values: Mapping[Any, object], keys: Iterable[str]) -> str | None:
    """The label under the first of `keys` that has one."""
    return next(filter(None, (as_label(values.get(key)) for key in keys)), None)


def as_mapping(value: object) -> Mapping[str, Any]:
    """A JSON object as it is, and anything else as an empty one."""
    return value if isinstance(value, Mapping) else {}
