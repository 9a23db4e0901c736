"""JSON and JSON Lines, with the line that each value starts on."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from graph_store.errors import InputError
from graph_store.limits import MAX_FIELD_CHARS, MAX_NESTING, check_cells
from graph_store.readers.text import read_text

_BLANK = re.compile(r"[\s\ufeff]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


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
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    cursor = _Cursor(text, name)
    if cursor.next_char() == "[":
        items = list(cursor.items())
        if not cursor.next_char():
            yield from items
            return
        cursor = _Cursor(text, name)
    while cursor.next_char():
        yield cursor.value()


def read_json(path: str | os.PathLike[str]) -> Any:
    """A file that holds exactly one JSON value."""
    cursor = _Cursor(read_text(path), str(path))
    cursor.next_char()
    _, value = cursor.value()
    if cursor.next_char():
        raise cursor.error("more follows the first value")
    return value


class _Cursor:
    def __init__(self, text: str, name: str) -> None:
        self._text, self._name = text, name
        self._at, self._line = 0, 1
        self._decode = json.JSONDecoder(strict=False).raw_decode

    def next_char(self) -> str:
        """Skip blanks. The result is empty at the end of the text."""
        blank = _BLANK.match(self._text, self._at)
        self._move(blank.end() if blank else self._at)
        return self._text[self._at : self._at + 1]

    def value(self) -> tuple[int, Any]:
        line, start = self._line, self._at
        try:
            value, end = self._decode(self._text, start)
        except json.JSONDecodeError as error:
            self._move(error.pos)
            raise self.error(error.msg.removesuffix(" at").lower()) from error
        except RecursionError as error:
            raise self._too_deep() from error
        except ValueError as error:
            raise self.error("a number is too long") from error
        opened = self._text.count("[", start, end) + self._text.count("{", start, end)
        if opened > MAX_NESTING or end - start > MAX_FIELD_CHARS:
            for depth, level in enumerate(_levels(value)):
                if depth > MAX_NESTING:
                    raise self._too_deep()
                check_cells([v for v in level if isinstance(v, str)], f"{self._name}, line {line}")
        if _SURROGATE_ESCAPE.search(self._text, start, end):
            # Half of a pair, left by a cut string, could be neither printed nor saved.
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        self._move(end)
        return line, value

    def items(self) -> Iterator[tuple[int, Any]]:
        self._move(self._at + 1)
        while self.next_char() != "]":
            yield self.value()
            if self.next_char() == ",":
                self._move(self._at + 1)
            elif self.next_char() != "]":
                raise self.error("expecting ',' or ']'")
        self._move(self._at + 1)

    def error(self, cause: str) -> InputError:
        return InputError(f"{self._name}, line {self._line}: not valid JSON ({cause}). Mend it.")

    def _too_deep(self) -> InputError:
        return InputError(
            f"{self._name}, line {self._line}: JSON nested over {MAX_NESTING} levels deep, "
            "which is the limit. Flatten it."
        )

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to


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
