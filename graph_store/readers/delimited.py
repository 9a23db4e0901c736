"""Splitting text into rows of cells, and telling which character separates them."""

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
    chosen = separator or (hint[1] if hint else _detect(text, name, is_header, fix))
    return _Splitter(text, name, chosen, notices).rows()


def _detect(text: str, name: str, is_header: Callable[[list[str]], bool], fix: str) -> str:
    fits = {}
    for word, separator in SEPARATORS.items():
        rows = _Splitter(text, name, separator, []).rows()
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


class _Splitter:
    """Unlike `csv`, takes a quote for part of a name unless it encloses a whole cell.

    Graph dumps quote nothing, so `csv` would join all the rows after `"Weird Al` into one.
    """

    def __init__(self, text: str, name: str, separator: str, notices: list[str]) -> None:
        self._text, self._name, self._separator, self._notices = text, name, separator, notices
        pad, end = ("" if separator == " " else " *+"), re.escape(separator)
        quoted = rf'{pad}"([^"]*+(?:""[^"]*+)*+)"{pad}'
        self._cell = re.compile(rf"(?:{quoted}|(.*?))({end}|\n|\Z)")
        self._warned = False

    def rows(self) -> Iterator[Row]:
        text, start, line = self._text, 0, 1
        while start < len(text):
            end = text.find("\n", start)
            plain = text[start:end] if end >= 0 else text[start:]
            if '"' in plain:
                cells, end = self._quoted_row(start, plain, line)
                lines = text.count("\n", start, end)
            else:
                cells, end, lines = plain.split(self._separator), start + len(plain) + 1, 1
            if end - start > MAX_FIELD_CHARS:
                check_cells(cells, f"{self._name}, line {line}")
            if cells := tidy(cells):
                yield line, cells
            start, line = end, line + lines

    def _quoted_row(self, start: int, plain: str, line: int) -> tuple[list[str], int]:
        cells, end = [], start
        for cell in self._cell.finditer(self._text, start):
            quoted, bare, ending = cell.groups()
            cells.append(bare if quoted is None else quoted.replace('""', '"'))
            if bare and bare[0] == '"' and bare.count('"') == 1:
                self._warn(line)
            if ending != self._separator:
                end = cell.end()
                break
        spanned = self._text[start:end].rstrip("\n").split("\n")
        if len(spanned) == 1 or self._text.count('"', start, end) > 2:
            return cells, end
        widths = {sum(map(bool, tidy(part.split(self._separator)))) for part in spanned}
        if len(widths) == 1 and min(widths) >= max(3, len(cells)):
            # Each line is a full row by itself: two stray quotes, not a cell of several lines.
            self._warn(line)
            return plain.split(self._separator), start + len(plain) + 1
        return cells, end

    def _warn(self, line: int) -> None:
        if not self._warned:
            self._warned = True
            self._notices.append(
                f"{self._name}, line {line}: a quote is not closed, so it was kept as text."
            )


def tidy(cells: list[str]) -> list[str]:
    """Drop blanks around each cell, and empty cells from the end."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
