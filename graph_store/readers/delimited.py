"""Splitting text into rows of cells, and telling which character separates them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from graph_store.errors import InputError
from graph_store.limits import MAX_FIELD_CHARS, check_cells
from graph_store.readers.values import composed

Row = tuple[int, list[str]]
"""The line that a row starts on, and its cells, without blanks around them or empty last ones."""

SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}
HEADER_ROWS = 30
"""How far down a header is looked for."""
_SAMPLE_ROWS = 500
_ONE_CHARACTER = "\0"
"""Stands in for a longer separator, which `csv` does not take. No text holds it."""
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\t,;| ]*$', re.IGNORECASE | re.MULTILINE)


def split_table(
    text: str,
    name: str,
    is_header: Callable[[list[str]], bool],
    separator: str | None,
    fix: str,
    notices: list[str],
) -> Iterator[Row]:
    """The rows that are not empty. `fix` tells the user how to name a separator."""
    text = composed(text).replace("\r\n", "\n").replace("\r", "\n")
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() :]
    if separator is not None:
        separator = SEPARATORS.get(separator.lower(), separator.replace("\\t", "\t"))
        if not separator or '"' in separator or "\n" in separator:
            raise InputError(f"The separator is a character or one of {', '.join(SEPARATORS)}.")
    lines = text.split("\n")
    chosen = separator or (hint[1] if hint else _separator(lines, name, is_header, fix))
    return _rows(lines, name, chosen, notices)


def _separator(
    lines: list[str], name: str, is_header: Callable[[list[str]], bool], fix: str
) -> str:
    """The one that gives a known header or three columns. `csv.Sniffer` knows of neither."""
    fits = {}
    for word, separator in SEPARATORS.items():
        rows = _rows(lines, name, separator, [])
        sample = [cells for _, cells in islice(rows, _SAMPLE_ROWS)]
        header = next(filter(is_header, sample[:HEADER_ROWS]), [])
        widths = Counter(len(cells) for cells in sample if len(cells) > 2)
        regular = max(widths.values(), default=0)
        fits[word] = (len(header), regular, sum(len(cells) > 1 for cells in sample) * (not regular))
    best = [word for word, fit in fits.items() if fit == max(fits.values())]
    header_width, regular, _ = fits[best[0]]
    # Names hold commas and pipes, but hardly ever tabs. A table of one column has none at all.
    if len(best) > 1 and best[0] != "tab" and regular and header_width != 1:
        raise InputError(f"{name} could be separated by {' or by '.join(best)}. {fix}")
    return "\t" if header_width == 1 else SEPARATORS[best[0]]


def _rows(lines: list[str], name: str, separator: str, notices: list[str]) -> Iterator[Row]:
    """Graph dumps quote nothing, so a row that is not valid CSV keeps its quotes as text."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_FIELD_CHARS))
    at, warned = 0, False
    while at < len(lines):
        cells, count = lines[at].split(separator), 1
        if '"' in lines[at]:
            if quoted := _quoted_row(lines, at, separator):
                cells, count = quoted
            elif not warned and any(c[:1] == '"' and c.count('"') == 1 for c in cells):
                warned = True
                notices.append(
                    f"{name}, line {at + 1}: a quote is not closed, so it was kept as text."
                )
        if count > 1 or len(lines[at]) > MAX_FIELD_CHARS:
            check_cells(cells, f"{name}, line {at + 1}")
        if cells := tidy(cells):
            yield at + 1, cells
        at += count


def _quoted_row(lines: list[str], start: int, separator: str) -> tuple[list[str], int] | None:
    """The cells of the row that starts on a line, and how many lines it takes."""
    delimiter = separator if len(separator) == 1 else _ONE_CHARACTER
    rest = (lines[at].replace(separator, delimiter) + "\n" for at in range(start, len(lines)))
    if separator != " ":
        # `csv` allows blanks before a quoted cell, but not after it.
        padding = re.compile(rf'(?<!")((?:"")*+") ++(?=[{re.escape(delimiter)}\n])')
        rest = (padding.sub(r"\1", line) for line in rest)
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=separator != " ", strict=True)
    try:
        cells = [cell.replace(_ONE_CHARACTER, separator) for cell in next(reader)]
    except csv.Error:
        return None
    spanned = lines[start : start + reader.line_num]
    if len(spanned) > 1 and sum(line.count('"') for line in spanned) == 2:
        widths = {sum(map(bool, tidy(line.split(separator)))) for line in spanned}
        if len(widths) == 1 and min(widths) >= max(3, len(cells)):
            return None  # Each line is a full row by itself, so these are two stray quotes.
    return cells, reader.line_num


def tidy(cells: list[str]) -> list[str]:
    """Drop blanks around each cell, and empty cells from the end."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
