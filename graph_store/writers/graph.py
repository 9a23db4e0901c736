"""Writing a whole graph in a format that opens again."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

from graph_store.errors import InputError
from graph_store.facts import Fact
from graph_store.files import open_whole
from graph_store.writers.fields import FACT_COLUMNS, fields_of, rows_of, source_fields
from graph_store.writers.graphml import graphml_lines
from graph_store.writers.spreadsheet import write_csv
from graph_store.writers.turtle import turtle_lines

GRAPH_SUFFIXES = (".tsv", ".csv", ".jsonl", ".graphml", ".ttl")
_NEEDS_QUOTES = re.compile(r'^\s*"|[\t\n\r]')


def write_graph(facts: Iterable[Fact], path: str | os.PathLike[str]) -> int:
    """Write in the format that the suffix names, and return the number of facts."""
    suffix = checked_suffix(path, GRAPH_SUFFIXES)
    count = 0

    def counted() -> Iterator[Fact]:
        nonlocal count
        for fact in facts:
            count += 1
            yield fact

    if suffix == ".csv":
        write_csv(path, FACT_COLUMNS, (row for fact in counted() for row in rows_of(fact)))
    else:
        write_lines(path, _LINES[suffix](counted()))
    return count


def checked_suffix(path: str | os.PathLike[str], known: Collection[str]) -> str:
    """The suffix of a file to write, which must be a known one."""
    suffix = Path(path).suffix.lower()
    if suffix not in known:
        raise InputError(f"Cannot tell the format of {path}. End it with {', '.join(known)}.")
    return suffix


def write_lines(path: str | os.PathLike[str], lines: Iterator[str]) -> None:
    """Write UTF-8 lines, all or none."""
    with open_whole(path) as stream:
        while batch := list(islice(lines, 4096)):
            stream.write(("\n".join(batch) + "\n").encode(errors="replace"))


def _tsv_lines(facts: Iterable[Fact]) -> Iterator[str]:
    yield "subject\tpredicate\tobject"
    for fact in facts:
        labels = [fact.subject, fact.predicate, fact.object]
        # Quoted only where it must be, so that `cut` and `split` read nearly every row right.
        if any(map(_NEEDS_QUOTES.search, labels)):
            labels = ['"' + label.replace('"', '""') + '"' for label in labels]
        yield "\t".join(labels)


def _json_lines(facts: Iterable[Fact]) -> Iterator[str]:
    for fact in facts:
        sources = [source_fields(source) for source in fact.sources]
        yield json.dumps({**fields_of(fact), "sources": sources}, ensure_ascii=False)


_LINES: dict[str, Callable[[Iterable[Fact]], Iterator[str]]] = {
    ".tsv": _tsv_lines,
    ".jsonl": _json_lines,
    ".graphml": lambda facts: graphml_lines((fact, {}) for fact in facts),
    ".ttl": turtle_lines,
}
