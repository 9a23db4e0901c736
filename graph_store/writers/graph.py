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
from graph_store.writers.fields import (
    FACT_COLUMNS,
    PERIOD_COLUMNS,
    fields_of,
    rows_of,
    source_fields,
)
from graph_store.writers.graphml import graphml_lines
from graph_store.writers.spreadsheet import without_zero_bytes, write_csv
from graph_store.writers.turtle import turtle_lines

GRAPH_SUFFIXES = (".tsv", ".csv", ".jsonl", ".graphml", ".ttl")
_NEEDS_QUOTES = re.compile(r'^\s*"|[\t\n\r]')


def write_graph(
    facts: Iterable[Fact], path: str | os.PathLike[str], notices: list[str] | None = None
) -> int:
    """Write in the format that the suffix names, and return the number of facts.

    `notices` is told what the file will not give back.
    """
    suffix = checked_suffix(path, GRAPH_SUFFIXES)
    count, blank = 0, 0
    losses = _LabelLosses()

    def counted() -> Iterator[Fact]:
        nonlocal count, blank
        for fact in facts:
            if suffix != ".ttl" and not all(
                map(str.strip, (fact.subject, fact.predicate, fact.object))
            ):
                blank += 1
                continue
            if suffix == ".tsv":
                losses.add(fact)
            count += 1
            yield fact

    if suffix == ".csv":
        columns = FACT_COLUMNS + PERIOD_COLUMNS
        write_csv(path, columns, (row for fact in counted() for row in rows_of(fact, columns)))
    else:
        write_lines(path, _LINES[suffix](counted()))
    if notices is not None:
        notices += losses.notices()
        if blank:
            notices.append(
                f"Facts left out because a label is empty: {blank:,}. A .ttl keeps them."
            )
    return count


class _LabelLosses:
    """What labels alone cannot tell apart."""

    def __init__(self) -> None:
        self._ids: dict[str, str] = {}
        self._namesakes: dict[str, set[str]] = {}
        self._ended = 0

    def add(self, fact: Fact) -> None:
        self._ended += fact.valid_until is not None
        for node, label in (
            fact.nodes if fact.kind == "relation" else {fact.subject_id: fact.subject}
        ).items():
            if (first := self._ids.setdefault(label, node)) != node:
                self._namesakes.setdefault(label, {first}).add(node)

    def notices(self) -> Iterator[str]:
        advice = "Export to .csv or .jsonl to keep"
        if self._namesakes:
            most = sorted(self._namesakes.items(), key=lambda item: (-len(item[1]), item[0]))
            shown = ", ".join(f'{len(ids)} called "{label[:60]}"' for label, ids in most[:3])
            more = f", and those of {len(most) - 3:,} more names" if len(most) > 3 else ""
            yield (
                "A .tsv has no ids, so it merges entities that have the same name: "
                f"{shown}{more}. {advice} them apart."
            )
        if self._ended:
            yield f"A .tsv loses the end of validity of {self._ended:,} of the facts. {advice} it."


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
            text = without_zero_bytes("\n".join(batch))
            stream.write(f"{text}\n".encode(errors="replace"))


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
