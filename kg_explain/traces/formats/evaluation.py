"""What the records of evaluation tools share: a trace's keys under other names."""

import os
import re
from collections.abc import Iterator, Mapping

from graph_store.errors import InputError
from graph_store.readers.table import read_table
from graph_store.readers.workbook import WORKBOOK_SUFFIXES
from graph_store.text import format_suffix
from kg_explain.traces.formats.run import Numbered, document_of
from kg_explain.traces.values import Record, first, literal

_QUOTED = re.compile(r"""(?s)"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""")
_QUESTIONS = {"user_input", "question", "input"}


def is_table(path: str | os.PathLike[str]) -> bool:
    """Whether a log is a table, as these tools save their records too."""
    return format_suffix(path) in (".csv", ".tsv", *WORKBOOK_SUFFIXES)


def table_records(path: str | os.PathLike[str], notices: list[str]) -> Iterator[Numbered]:
    """Each row as a record, without its empty cells."""

    def keys(cells: list[str]) -> list[str]:
        return ["_".join(cell.lower().split()) for cell in cells]

    table = read_table(path, lambda cells: not _QUESTIONS.isdisjoint(keys(cells)))
    if table.header is None:
        raise InputError(
            f'{path} has no column "user_input", "input" or "question", so it is no log. '
            "Add one, or give a graph with --graph."
        )
    for line, cells in table.rows:
        if len(cells) > len(table.header):
            yield (
                line,
                InputError(
                    "This row has more cells than the header. Put quotes around any cell that "
                    "contains the separator."
                ),
            )
        else:
            yield line, {k: v for k, v in zip(keys(table.header), cells, strict=False) if v}
    notices += table.notices


def trace_of(record: Record, names: Mapping[str, tuple[str, ...]]) -> Record | InputError:
    """The record with each key renamed. Other keys stay, so that they get their note."""
    known = {name for spellings in names.values() for name in spellings}
    trace = {key: value for key, value in record.items() if key not in known}
    trace |= {k: v for k, spelt in names.items() if (v := first(record, *spelt)) is not None}
    contexts = trace.get("retrieved")
    if contexts is None:
        lack = f'The record has no "{names["retrieved"][0]}". Add what was retrieved.'
        return trace if "messages" in trace else InputError(lack)
    # A table's cell holds the list as Python writes it.
    listed = literal(contexts) if isinstance(contexts, str) else contexts
    if isinstance(contexts, str) and re.match(r"\[['\"]", contexts):
        # NumPy writes a list with no commas, which Python would read as one text.
        listed = [literal(text.replace("\n", "\\n")) for text in _QUOTED.findall(contexts)]
    documents = listed if isinstance(listed, list | tuple) else [contexts]
    return trace | {"retrieved": [document_of(document) for document in documents]}
