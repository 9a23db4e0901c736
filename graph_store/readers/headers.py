"""Telling a header that is not recognised from a fact, by its form and not by its words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, combinations

from graph_store.errors import InputError
from graph_store.readers.context import ReaderContext

SAMPLE_ROWS = 500
_COLUMN_NAME = re.compile(r"[^\d/:]{1,40}\d?")
_LABEL_COLUMN = re.compile(r"\??[a-z]\w*Label")
_REPEATS = 5
"""Rows for each predicate, past which a predicate that stands alone is odd."""


def check_first_row(
    sample: Sequence[Sequence[str]],
    rest: Iterable[Sequence[str]],
    where: str,
    context: ReaderContext,
) -> None:
    """Refuse triples whose first is likely a header, and note it where that is only possible.

    `rest` is read only to clear a first row that the sample makes suspect.
    """
    first, *others = sample
    if all(map(_COLUMN_NAME.fullmatch, first)) and _names_labels(first):
        raise InputError(
            f"{where} is the header of a SPARQL result, and no column holds a predicate. Select "
            "?subject ?subjectLabel ?predicate ?predicateLabel ?object ?objectLabel. If it is a "
            "fact, add --graph-option columns=1,2,3."
        )
    if not others or not all(map(_COLUMN_NAME.fullmatch, first)):
        return
    predicates = {row[1] for row in others}
    is_rare = first[1] not in predicates and len(others) > _REPEATS * len(predicates)
    # Headers are written in one style, and do not recur as names or predicates.
    is_alone = len(set(map(_style, first))) == 1 and set(first).isdisjoint(chain(*others))
    counts = Counter(chain.from_iterable(map(set, others)))
    linked = [any(counts[cell] > 1 for cell in row) for row in others]
    is_marked = _is_styled_apart(first, others) or _names_a_series(first, others)
    if not is_rare and not (is_alone and (is_marked or all(linked))):
        return
    advice = (
        f"If it is a header, add --graph-option columns={','.join(first)}, with the names put "
        "in the order subject, predicate, object. If it is a fact, add --graph-option "
        "columns=1,2,3."
    )
    # A script without capitals cannot mark a header, so there it is enough to stand alone.
    is_likely = is_rare or (is_marked and any(linked)) or (_style(first[0]) == "" and all(linked))
    if is_alone and is_likely and set(first).isdisjoint(chain.from_iterable(rest)):
        raise InputError(f"{where} looks unlike the rows below it. {advice}")
    context.note(f"{where} looks unlike the rows below it, but was read as a fact. {advice}")


def _names_labels(first: Sequence[str]) -> bool:
    """Wikidata names a column of labels after that of its ids. A predicate may be "prefLabel"."""
    labels = [bool(_LABEL_COLUMN.fullmatch(cell)) for cell in first]
    return labels[0] or labels[2] or first[1] == f"{first[0]}Label"


def _style(cell: str) -> str:
    """Its capitals, or "" in a script that has none."""
    letters = [char for char in cell if char.isalpha()]
    if not letters or 2 * sum(map(str.isdigit, cell)) > len(cell):
        return "number"
    if letters[0].isupper():
        return "UPPER" if cell.isupper() and len(letters) > 1 else "Title"
    return "lower" if letters[0].islower() else ""


def _is_styled_apart(first: Sequence[str], others: Sequence[Sequence[str]]) -> bool:
    """Whether some column has its first cell's style nowhere else."""
    columns = zip(first, zip(*others, strict=True), strict=True)
    return any(_style(cell) not in map(_style, column) for cell, column in columns)


def _names_a_series(first: Sequence[str], others: Sequence[Sequence[str]]) -> bool:
    """Whether two cells share a stem, as "Subjekt" and "Objekt" do, in this row but not most."""
    return _share_a_stem(first) and 2 * sum(map(_share_a_stem, others)) < len(others)


def _share_a_stem(row: Sequence[str]) -> bool:
    return any(
        a[:half] == b[:half] or a[-half:] == b[-half:]
        for a, b in combinations(map(str.lower, row), 2)
        for half in [(max(len(a), len(b)) + 1) // 2]
    )
