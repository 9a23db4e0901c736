"""The rows of JSON, or of Python's spelling of it, each with its place in the text."""

import re
from collections.abc import Iterator

from kg_explain.traces.finding.rows import Piece, item_of_row
from kg_explain.traces.values import literal

_OPENING = re.compile(
    r"(?:^[ \t]*|(?<=[:=>]) *)(\[\s*(?:[{\"']|[\[(]\s*[\"'{\d])|\{\s*[\"'])", re.M
)
_TOKEN = re.compile(r"\"(?:[^\"\\\n]|\\.)*+\"|'(?:[^'\\\n]|\\.)*+'|[\[\]{}(),]|\n\s*\n")
_KEY = re.compile(r"([\"'])(.*?)\1\s*:\s*")
_CHARACTER = re.compile(r"(?s)\\u[dD][89abAB]..\\u....|\\u....|\\.|.")
_DEEPEST = 5
_ENVELOPE = frozenset(
    {"head", "status", "success", "isError", "type", "count", "total", "query", "columns", "keys"}
    | {"distinct", "ordered", "annotations", "_meta", "meta", "truncated"}
)
"""Keys that describe a result, and are no part of it."""

Bounds = tuple[int, int]


def record_blocks(text: str) -> Iterator[tuple[int, int, list[Piece]]]:
    """Where each list or object starts and ends, and its rows."""
    at = 0
    while found := _OPENING.search(text, at):
        start = found.start(1)
        children, end = _children(text, start)
        at = max(end, found.end())
        if children:
            yield start, end, list(_rows(text, start, end, 0))


def _children(text: str, start: int) -> tuple[list[Bounds], int]:
    """The items between a bracket and its match, and the end. A cut list keeps its whole items."""
    children: list[Bounds] = []
    depth, opened, stop = 0, start + 1, len(text)
    for token in _TOKEN.finditer(text, start):
        mark = token[0][0]
        if mark == "\n":
            stop = token.start()
            break
        depth += (mark in "[{(") - (mark in "]})")
        if depth == 0 or (depth == 1 and mark == ","):
            child = text[opened : token.start()]
            if child.strip():
                children.append((token.start() - len(child.lstrip()), opened + len(child.rstrip())))
            opened = token.end()
        if depth == 0:
            return children, opened
    return (children, opened) if children and text[start] == "[" else ([], stop)


def _rows(text: str, start: int, end: int, depth: int) -> Iterator[Piece]:
    if text[start] == "[":
        items = _children(text, start)[0]
        # Three names alone in a list may be a triple or three answers, so each is a row.
        for first, last in items:
            yield from _text_part(text, first, last, depth) or [_row(text, first, last)]
    elif depth < _DEEPEST and (members := _wrapped(text, start, depth)) is not None:
        yield from members
    else:
        yield _row(text, start, end)


def _row(text: str, start: int, end: int) -> Piece:
    value = literal(text[start:end])
    item = item_of_row(
        value, value if isinstance(value, str) and value.strip() else text[start:end]
    )
    is_edge = item.get("predicate") not in (None, "description")
    return Piece(start, end, item, "edges" if is_edge else item.get("predicate", ""))


def _wrapped(text: str, start: int, depth: int) -> list[Piece] | None:
    """The rows of an object that holds lists of them; None if it is itself a row."""
    keyed = ((_KEY.match(text, first, last), last) for first, last in _children(text, start)[0])
    members = [(key, last) for key, last in keyed if key and not _is_envelope(key, text)]
    rows: list[Piece] = []
    holds_rows = False
    for key, last in members:
        value, inner = text[key.end() : last], None
        if re.match(r"\[\s*[{\[(]", value) or (value[:1] == "[" and len(members) == 1):
            inner = list(_rows(text, key.end(), last, depth + 1))
        elif value[:1] == "{" and depth < _DEEPEST:
            inner = _wrapped(text, key.end(), depth + 1)
        elif len(members) == 1:
            inner = _encoded(text, key.end(), last, depth) or None
        holds_rows |= inner is not None
        if inner is None and (alone := literal(value)) not in (None, "", [], {}):
            inner = [
                Piece(key.start(), last, item_of_row({key[2]: alone}, text[key.start() : last]))
            ]
        rows += inner or []
    return rows if holds_rows else None


def _is_envelope(key: re.Match[str], text: str) -> bool:
    return key[2] in _ENVELOPE or (key[2] == "message" and text.startswith(("'", '"'), key.end()))


def _text_part(text: str, start: int, end: int, depth: int) -> list[Piece]:
    """MCP puts a tool's JSON, as a string, in a part of the type "text"."""
    if not re.match(r"\{\s*\"(?:type|text)\"", text[start : start + 40]):
        return []
    keyed = ((_KEY.match(text, first, last), last) for first, last in _children(text, start)[0])
    strings = [(key.end(), last) for key, last in keyed if key and key[2] == "text"]
    return _encoded(text, *strings[0], depth) if strings else []


def _encoded(text: str, start: int, end: int, depth: int) -> list[Piece]:
    """The rows of a list that a JSON string holds, placed in the text as it is escaped."""
    inner = literal(text[start:end]) if text[start : start + 1] == '"' else None
    if not isinstance(inner, str) or not _OPENING.match(inner) or depth >= _DEEPEST:
        return []
    offsets = [*(found.start() for found in _CHARACTER.finditer(text, start + 1, end - 1)), end - 1]
    if len(offsets) != len(inner) + 1:
        return []
    rows = (row for *_, block in record_blocks(inner) for row in block)
    return [row._replace(start=offsets[row.start], end=offsets[row.end]) for row in rows]
