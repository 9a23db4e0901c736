"""Reading evidence out of the rows and text that frameworks retrieve."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, zip_longest
from typing import Any

Item = dict[str, Any]
"""One piece of a trace's evidence."""

_PARTS = ("subject", "predicate", "object")
_COLUMNS = (
    _PARTS,
    ("head", "relation", "tail"),
    ("source", "relation", "target"),
    ("source", "relationship", "target"),
    ("source", "type", "target"),
)
_NAME_KEYS = ("name", "title", "label", "id")
_ARROWS = (
    re.compile(r"(.+?) -> (.+?) -> (.+)"),
    re.compile(r"\(([^()]+)\) ?-\[:?(.+?)\]-> ?\(([^()]+)\)"),
    re.compile(r"(.+?) ?-\[:?(.+?)\]-> ?(.+)"),
    re.compile(r"(.+?) - (\S+) -> (.+)"),
)
_HEADING = re.compile(r"\W*|[=#-]{2,} .* [=#-]{2,}")


def taking_turns(tables: Iterable[Iterable[Item]]) -> list[Item]:
    """One ranking from tables that are each ranked alone: all the first rows, then the second."""
    return [item for row in zip_longest(*tables) for item in row if item is not None]


def split_text(text: str) -> Iterator[Item]:
    """Each line such as `s -> p -> o` as a triple, and each run of other lines as a passage."""
    lines = text.split("\n")
    for kind, run in groupby(lines, key=_kind_of_line):
        if kind == "triple":
            yield from ({**_triple_of_line(line), "text": line.strip()} for line in run)
        elif kind == "prose" and (passage := "\n".join(run).strip()):
            yield {"text": passage}


def triple_of_row(row: Mapping[str, Any]) -> Item:
    """The triple that a query's row states, by its columns' names or its one relationship."""
    for columns in _COLUMNS:
        if all(isinstance(row.get(column), str | int | float) for column in columns):
            return _triple(row[column] for column in columns)
    # The Neo4j driver writes a relationship as its start, its type and its end.
    links = [
        (_name(value[0]), value[1], _name(value[2]))
        for value in row.values()
        if isinstance(value, list | tuple) and len(value) == 3 and isinstance(value[1], str)
    ]
    return _triple(links[0]) if len(links) == 1 and all(links[0]) else {}


def _kind_of_line(line: str) -> str:
    if _triple_of_line(line):
        return "triple"
    return "heading" if line.strip() and _HEADING.fullmatch(line.strip()) else "prose"


def _triple_of_line(line: str) -> Item:
    # Names are not escaped, so a third arrow leaves it open where each one ends.
    if line.count("->") in (1, 2):
        for form in _ARROWS:
            if (found := form.fullmatch(line.strip())) and "->" not in "".join(found.groups()):
                return _triple(found.groups())
    return {}


def _triple(parts: Iterable[object]) -> Item:
    return {key: str(part).strip() for key, part in zip(_PARTS, parts, strict=True)}


def _name(node: object) -> object:
    properties = node if isinstance(node, Mapping) else {}
    return next((properties[key] for key in _NAME_KEYS if properties.get(key)), None)
