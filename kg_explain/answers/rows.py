"""Claims that only repeat a row of a query's result, which need no model."""

import re
from collections import Counter
from collections.abc import Collection

from graph_store.facts import Fact
from kg_explain.answers.excerpts import Excerpt
from kg_explain.answers.query import Query
from kg_explain.answers.reading import Support
from kg_explain.answers.words import denies, keys, name_terms, numbers, terms, words

_ADDRESS = re.compile(r"(?:urn:|https?://)\S*?([^:/#\s]+)$")
_QUANTITY = re.compile(r"(?P<number>-?\d+(?:\.(?P<decimals>\d+))?)(?P<unit> \S+)?")
_NEW_WORDS = 0.25
_ID_LABELS = terms("IRI URI URN UUID ID mRID identifier name")


def row_support(query: Query, claim: str, among: Collection[int] | None = None) -> Support | None:
    """The rows that hold the claim's one name and its identifiers, if it says no more of them.

    A claim with two names could have their roles the wrong way round, and is left to the checker.
    """
    rows = [
        excerpt
        for excerpt in ([] if denies(claim) else query.index.ranked(terms(claim), among))
        if excerpt.cells
        if _repeats(query, " ".join(claim.split()), excerpt)
    ]
    return Support("supported", (tuple(rows),)) if rows else None


def may_follow_from_query(query: Query, claim: str) -> bool:
    """Whether a claim that no row states may still be what the rows mean, given their query."""
    rows = [excerpt for excerpt in query.index.excerpts if excerpt.cells]
    if not rows:
        return False
    known = query.asked.union(*(row.terms for row in rows))
    named, said = name_terms(claim) | numbers(claim), terms(claim)
    if denies(claim) and named <= known:
        return True  # No row states that there is none.
    gives_value = bool(named - query.asked) and named <= known
    return (gives_value and len(said - known) <= _NEW_WORDS * len(said)) or _counts_rows(
        query, claim
    )


def row_with_value(query: Query, item: str) -> Excerpt | None:
    """A row that holds the value of an item such as "Voltage: 420 kV", under a like column.

    Such an item is not made up, though it may stand under the wrong thing of a list.
    """
    label, _, value = item.rstrip(".,").rpartition(": ")
    return next(
        (
            row
            for row in query.index.excerpts
            for column, cell in row.cells
            if _gives(value, cell) and _names_column(label or "name label", column)
        ),
        None,
    )


def _gives(value: str, cell: str) -> bool:
    """Whether the value is the cell, or its number rounded and perhaps with a unit."""
    ours, theirs = _QUANTITY.fullmatch(value), _QUANTITY.fullmatch(cell)
    if ours and theirs and not theirs["unit"]:
        return round(float(theirs["number"]), len(ours["decimals"] or "")) == float(ours["number"])
    return value == " ".join(cell.split())


def _names_column(label: str, column: str) -> bool:
    joined = column.replace(" ", "").lower()
    return not set(keys(label)).isdisjoint(keys(column)) or (
        len(joined) > 2 and joined in "".join(keys(label))
    )


def _counts_rows(query: Query, claim: str) -> bool:
    """Whether the claim gives the number of one step's rows, which no single row states."""
    counts = Counter(_step(fact) for fact in query.facts if _is_row(fact))
    counted = {word.key for word in words(claim) if word.number and claim[word.end :][:1] == " "}
    lacking = {number for number in numbers(claim) if not query.index.knows(number)}
    counted &= set(map(str, counts.values()))
    return bool(counted) and lacking <= counted


def _is_row(fact: Fact) -> bool:
    return fact.kind == "passage" and fact.object != fact.text


def _step(fact: Fact) -> str:
    return fact.sources[0].document if fact.sources else ""


def _repeats(query: Query, claim: str, row: Excerpt) -> bool:
    cells = sorted(row.cells, key=lambda cell: -len(cell[1]))
    rest, held, names = claim, [], 0
    for column, value in cells:
        address = _ADDRESS.match(value)
        # An address is often given by its last part, or under a prefix.
        form = rf"(?:[^\s(]*[:/#])?{re.escape(address[1])}" if address else re.escape(value)
        rest, found = re.subn(rf"(?<![\w-]){form}(?![\w-]|\.\d)", " , ", rest)
        held += [column] * bool(found)
        names += bool(found and not address)
    if not held or names > 1:
        return False
    columns = "".join(column for column, _ in cells).replace(" ", "")
    left = {term for term in terms(rest) - _ID_LABELS if len(term) < 3 or term not in columns}
    if not left:
        # "The director is Ann" must not take Ann from the column "actor".
        return terms(rest) <= _ID_LABELS | terms(" ".join(held)) or set(held) <= {"name", "label"}
    # A list's item comes with its lead-in, which repeats the question and may count the rows.
    sources = query.facts[row.fact].sources[:1]
    count = sum(_step(fact) == _step(query.facts[row.fact]) for fact in query.facts)
    sent = terms(" ".join(source.locator or "" for source in sources).partition(" of ")[2])
    particular = (name_terms(rest) | numbers(rest)) & left - {str(count)}
    own = [column for column in held if column not in ("name", "label")] or [columns]
    asks_for_column = any(
        len(t) > 2 and t in "".join(own).replace(" ", "") for t in terms(rest) & query.asked
    )
    return asks_for_column and left - {str(count)} <= query.asked and particular <= sent
