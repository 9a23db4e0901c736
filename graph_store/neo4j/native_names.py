"""Finding a user's nodes by name, whatever their case, accents and punctuation.

The server folds names with string functions, which is far faster than matching them against a
regular expression of every spelling. It lets too much through, and the store sifts that.
"""

import string
from collections.abc import Iterator, Sequence
from itertools import chain, product
from typing import Any

from graph_store import spellings
from graph_store.names import fold
from graph_store.neo4j.connection import Connection, quoted
from graph_store.neo4j.schema import Key, Schema

SCANNED_NODES = 300_000
"""Past this many without an index, reading every name for each question takes too long."""
SMALL_GRAPH = 5000
"""Up to this many nodes a scan is as quick as an index, and needs no sample to be right."""
_CANDIDATES = 2000
_SAMPLE = 200
_HEAD = 3
_ACCENTS = "".join(map(chr, range(0x300, 0x370)))
_UNDECOMPOSED = "đøłıæœßς"
_LAST = "\U0010ffff"
_NOT_PLAIN = ((" ", "0"), (":", "A"), ("[", "a"), ("{", _LAST))
"""Every character but ASCII letters and digits, as ranges that exclude their end."""
_FOLDED = (
    "CASE WHEN toLower(name) =~ '[a-z0-9 ]*' THEN toLower(name) ELSE "
    "reduce(text = '', letter IN split(toLower(normalize(name, NFKD)), '') "
    "| text + coalesce($letters[letter], ' ')) END"
)
_INDEXES = """
SHOW INDEXES YIELD type, entityType, state, labelsOrTypes, properties
WHERE type = 'RANGE' AND entityType = 'NODE' AND state = 'ONLINE' AND size(properties) = 1
RETURN labelsOrTypes[0] AS label, properties[0] AS property
"""

Query = tuple[str, dict[str, Any]]
"""The start of a query that binds `near` to nodes, and its parameters."""


class NameFinder:
    """Uses the user's indexes for the labels whose names they hold, and scans the other labels."""

    def __init__(self, connection: Connection, schema: Schema) -> None:
        self._schema = schema
        self._arms = ["MATCH (near) RETURN near"]
        scanned = schema.nodes
        if schema.nodes > SMALL_GRAPH and (keys := _indexed_names(connection, schema)):
            sizes = _unindexed_labels(connection, schema, keys)
            if None not in sizes:
                scanned = min(scanned, sum(sizes.values()))
                scans = (f"MATCH (near:{quoted(label)}) RETURN near" for label in sizes if label)
                self._arms = [*map(_in_ranges, keys), *scans]
        self.uses_indexes = scanned < schema.nodes
        self.is_thorough = scanned <= SCANNED_NODES
        """Whether every spelling is found, or only the usual ones."""

    def named(self, names: Sequence[str]) -> Query:
        """Nodes with one of these folded names."""
        if not self.is_thorough:
            keys = self._schema.labelled_names()
            arms = [f"MATCH {key.among('near', '$names')} RETURN near" for key in keys]
            query = f"{self._entities(arms)} WITH near LIMIT {_CANDIDATES}"
            return query, {"names": spellings.usual_spellings(names)}
        squeezed = sorted({name.replace(" ", "") for name in names})
        query = (
            f"{self._names(self._arms)} WITH near, name WHERE $wanted[replace({_FOLDED}, ' ', '')] "
            f"WITH near, name ORDER BY size(name), name WITH DISTINCT near LIMIT {_CANDIDATES}"
        )
        ranges = sorted({span for head in {n[:_HEAD] for n in squeezed} for span in _ranges(head)})
        return query, {**_wanted(squeezed), "ranges": ranges}

    def with_words(self, words: Sequence[str], limit: int) -> Query:
        """For each word, the `limit` nodes whose names have most of the words, shortest first."""
        query = (
            f"{self._names(['MATCH (near) RETURN near'])} WITH near, name, "
            f"[word IN split({_FOLDED}, ' ') WHERE $wanted[word]] AS hits WHERE size(hits) > 0 "
            "WITH near, hits ORDER BY size(hits) DESC, size(name), name UNWIND hits AS word "
            "WITH word, collect(near)[..$limit] AS best UNWIND best AS near WITH DISTINCT near"
        )
        return query, {**_wanted(words), "limit": limit}

    def _entities(self, arms: Sequence[str]) -> str:
        return f"CALL {{ {' UNION '.join(arms)} }} WITH near WHERE {self._schema.is_entity('near')}"

    def _names(self, arms: Sequence[str]) -> str:
        return (
            f"{self._entities(arms)} "
            f"UNWIND {self._schema.all_names('near')} + coalesce(near.aliases, []) AS value "
            "WITH near, toStringOrNull(value) AS name WHERE name IS NOT NULL"
        )


def _wanted(names: Sequence[str]) -> dict[str, Any]:
    """The names, and what each character folds to. Any other may as well be a space."""
    letters = {letter: letter for letter in chain(string.ascii_lowercase, string.digits, *names)}
    letters |= {letter: fold(letter) for letter in _UNDECOMPOSED} | dict.fromkeys(_ACCENTS, "")
    return {"wanted": dict.fromkeys(names, True), "letters": letters}


def _ranges(head: str) -> Iterator[tuple[str, str]]:
    """Ranges of text that hold every name which folds to something that starts with `head`.

    Such a name starts with `head` in some case, or breaks off from it at a character that is not
    plain: an accent, a space or punctuation.
    """
    for length in range(len(head) + 1):
        for start in map("".join, product(*({c, c.upper()} for c in head[:length]))):
            if length == len(head):
                yield start, start + _LAST
            else:
                yield from ((start + low, start + high) for low, high in _NOT_PLAIN)
        if not head[: length + 1].isascii():
            return


def _in_ranges(key: Key) -> str:
    name = f"near.{quoted(key.property)}"
    return (
        f"UNWIND $ranges AS span MATCH (near:{quoted(key.label or '')}) "
        f"WHERE span[0] <= {name} < span[1] RETURN near"
    )


def _indexed_names(connection: Connection, schema: Schema) -> list[Key]:
    indexed = {Key(**row) for row in connection.read(_INDEXES)}
    return [key for key in schema.labelled_names() if key in indexed]


def _unindexed_labels(
    connection: Connection, schema: Schema, keys: Sequence[Key]
) -> dict[str | None, int]:
    """The sizes of the labels in whose sample some name or alias is in no index."""
    held = ", ".join(f"coalesce({key.value('n')}, '')" for key in keys)
    missed = f"(n.aliases IS NOT NULL OR NOT {schema.name('n')} IN [{held}])"
    labels = list(schema.properties)
    sizes: dict[str | None, int] = {}
    for start in range(0, len(labels), 50):
        arms = (
            f"MATCH {node} WITH n LIMIT {_SAMPLE} WHERE {schema.is_entity('n')} AND {missed} "
            f"{'' if label else 'AND labels(n) = []'} WITH n LIMIT 1 "
            f"CALL {{ MATCH {node} RETURN count(*) AS size }} RETURN {at} AS at, size"
            for at, label in enumerate(labels[start : start + 50], start)
            for node in [f"(n:{quoted(label)})" if label else "(n)"]
        )
        sizes |= {
            labels[row["at"]]: row["size"] for row in connection.read(" UNION ALL ".join(arms))
        }
    return sizes
