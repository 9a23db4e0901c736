"""JSON and JSON Lines, with the line that each value starts on."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from graph_store.errors import InputError
from graph_store.limits import MAX_FIELD_CHARS, MAX_NESTING, check_cells
from graph_store.readers.values import WrittenFloat
from graph_store.text import read_text

_VALUE_START = re.compile(r"[^\s\ufeff]")
_LAST_COMMA = re.compile(r",(?=\s*+\]\s*+\Z)")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_DECODER = json.JSONDecoder(strict=False, parse_float=WrittenFloat)


def read_json_records(
    path: str | os.PathLike[str], encoding: str | None = None, notices: list[str] | None = None
) -> Iterator[tuple[int, Any]]:
    """Each line of JSON Lines, each item of a JSON array, or a lone value, with its line number.

    In JSON Lines whose lines are arrays, each array is one record.
    """
    text = read_text(path, encoding, notices)
    return json_records(text, str(path))


def json_records(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """As `read_json_records`, for text at hand. `name` is what errors call it."""
    text = _LAST_COMMA.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    line, counted = 1, 0
    with _explained(name):
        for start, end, value in _values(text):
            line, counted = line + text.count("\n", counted, start), start
            yield line, _checked(value, text[start:end], f"{name}, line {line}")


def read_json(path: str | os.PathLike[str]) -> Any:
    """A file that holds exactly one JSON value."""
    text = read_text(path)
    with _explained(str(path)):
        return _checked(json.loads(text, strict=False), text, str(path))


def _values(text: str) -> Iterator[tuple[int, int, Any]]:
    """Each record, after where it starts and ends."""
    items = []

    def read_item(text: str, start: int) -> tuple[Any, int]:
        value, end = _DECODER.raw_decode(text, start)
        items.append((start, end, value))
        return value, end

    first = _VALUE_START.search(text)
    if first and first[0] == "[":
        # json's own reader of arrays, which is the only one that lets us see each item's place.
        _, end = json.decoder.JSONArray((text, first.end()), read_item)  # type: ignore[attr-defined]
        if not _VALUE_START.search(text, end):
            yield from items
            return
    while first:
        value, end = _DECODER.raw_decode(text, first.start())
        yield first.start(), end, value
        first = _VALUE_START.search(text, end)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").lower()
        raise InputError(
            f"{name}, line {error.lineno}: not valid JSON ({cause}). Correct it."
        ) from error
    except RecursionError as error:
        raise _too_deep(name) from error
    except ValueError as error:
        raise InputError(f"{name}: not valid JSON (a number is too long). Correct it.") from error


def _checked(value: Any, text: str, place: str) -> Any:
    """The value that `text` gave, if it is within the limits."""
    if text.count("[") + text.count("{") > MAX_NESTING or len(text) > MAX_FIELD_CHARS:
        for depth, level in enumerate(_levels(value)):
            if depth > MAX_NESTING:
                raise _too_deep(place)
            check_cells([v for v in level if isinstance(v, str)], place)
    return _whole_characters(value) if _SURROGATE_ESCAPE.search(text) else value


def _whole_characters(value: Any) -> Any:
    """Half of a surrogate pair, left by a cut string, could be neither printed nor saved."""
    if isinstance(value, dict):
        return {_whole_characters(key): _whole_characters(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole_characters(item) for item in value]
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _too_deep(place: str) -> InputError:
    return InputError(
        f"{place}: JSON nested over {MAX_NESTING} levels deep, which is the limit. Flatten it."
    )


def _levels(value: Any) -> Iterator[list[Any]]:
    """The value, then its children, then theirs."""
    level = [value]
    while level:
        yield level
        level = [
            child
            for parent in level
            if isinstance(parent, list | dict)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
