"""Tables as people save them: text with any usual separator and encoding, or a workbook."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from graph_store.readers.delimited import HEADER_ROWS, Row, split_table
from graph_store.readers.workbook import WORKBOOK_SUFFIXES, sheet_rows
from graph_store.text import format_suffix, read_text

_MARKDOWN_RULE = re.compile("(:?-{3,}:?)?")


@dataclass(frozen=True)
class Table:
    """`rows` can be read once. A row lacks its empty last cells, and empty rows are left out."""

    header: list[str] | None
    rows: Iterator[Row]
    titles: list[int]
    """The lines above the header that hold something."""
    notices: list[str]
    """Complete once `rows` has been read."""
    width: int | None = None
    """In text with a header, the most cells that a row has unless a separator went unquoted."""


def read_table(
    path: str | os.PathLike[str],
    is_header: Callable[[list[str]], bool],
    *,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    has_options: bool = False,
) -> Table:
    """Read a table, whose header is the first row near the top that `is_header` accepts.

    With `has_options`, a refusal names the graph option that settles it.
    """

    def fix(option: str, otherwise: str) -> str:
        return f"Say which with --graph-option {option}." if has_options else otherwise

    notices: list[str] = []
    text = None
    if format_suffix(path) in WORKBOOK_SUFFIXES:
        rows = sheet_rows(path, is_header, sheet, fix("sheet=NAME", "Keep only one."), notices)
    else:
        text = read_text(path, encoding, notices, fix("encoding=NAME", "Save it as UTF-8."))
        advice = fix("separator=NAME", "Add a header row.")
        rows = split_table(text, str(path), is_header, separator, advice, notices)
    top = list(islice(rows, HEADER_ROWS))
    for position, (header_line, cells) in enumerate(top):
        if is_header(cells):
            titles = [line for line, _ in top[:position]]
            below = top[position + 1 :]
            if below and all(map(_MARKDOWN_RULE.fullmatch, below[0][1])):
                del below[0]
            # Files joined end to end repeat their header.
            body = (row for row in chain(below, rows) if row[1] != cells)
            width = len(cells) + _unnamed_columns(text, header_line) if text else None
            return Table(cells, body, titles, notices, width)
    return Table(None, chain(top, rows), [], notices)


def _unnamed_columns(text: str, line: int) -> int:
    """A spreadsheet pads the header with separators when there are notes beside the table."""
    header = re.split(r"\r\n?|\n", text, maxsplit=line)[line - 1]
    return len(header) - len(header.rstrip(",;|\t"))
