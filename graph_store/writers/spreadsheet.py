"""CSV that a spreadsheet opens as text, never as formulas."""

import csv
import io
import os
import re
from collections.abc import Iterable, Sequence

from graph_store.files import open_whole

_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")


def write_csv(
    path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Iterable[object]]
) -> None:
    """Write UTF-8 with the mark that Excel needs to see that it is. None is an empty cell."""
    with open_whole(path) as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig", errors="backslashreplace", newline="")
        try:
            # Quoted, so that a spreadsheet that splits at semicolons finds no formula after one.
            writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
            writer.writerow(map(defuse, header))
            writer.writerows(
                [defuse(without_zero_bytes(c)) if isinstance(c, str) else c for c in row]
                for row in rows
            )
        finally:
            text.detach()


def without_zero_bytes(text: str) -> str:
    """RDF and Neo4j allow them, but a file that holds one is not taken for text."""
    return text.replace("\0", "\ufffd")


def defuse(cell: str) -> str:
    """Put an apostrophe before text that would run as a formula.

    >>> defuse("=1+1"), defuse("-5")
    ("'=1+1", '-5')
    """
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def restore(cell: str) -> str:
    """Undo `defuse`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
