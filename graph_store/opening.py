"""Opening a graph from wherever it is."""

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from graph_store import rdf
from graph_store.errors import InputError
from graph_store.files import usable_path
from graph_store.memory import MemoryStore
from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.frames import read_frame
from graph_store.readers.networks import read_networkx
from graph_store.readers.paths import read_path
from graph_store.readers.prose import with_passages
from graph_store.readers.records import facts_of_records
from graph_store.store import Store
from graph_store.text import format_suffix

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_FILE_OPTIONS = ("columns", "separator", "encoding", "sheet", "passages", "name_property")
_PATH_OPTIONS = ("labels", "reports", "claims")


def open_graph(
    source: Any,
    *,
    columns: str | Sequence[str | int] | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    passages: bool = False,
    name_property: str | None = None,
    database: str | None = None,
    language: str | None = None,
    allow_network: bool = False,
    labels: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None = None,
    reports: bool = False,
    claims: bool = False,
) -> Store:
    """Open a path, a Neo4j or SPARQL address, a networkx graph, a DataFrame or some triples.

    Args:
        columns: A table's subject, predicate and object: three headers, or three numbers from 1.
        separator: Between a table's cells: a character, or tab, comma, semicolon or pipe.
        encoding: Of a text file that is not UTF-8, UTF-16 or Windows-1252.
        sheet: Of a workbook with several tables.
        passages: Let the passages behind facts be retrieved into the prompt too.
        name_property: The property that names a node.
        database: The Neo4j database, if not the default one.
        language: The language to prefer for RDF labels, such as "de".
        allow_network: Let a JSON-LD file fetch its remote context.
        labels: Tables that give the labels of a file's ids: a list, or paths between commas.
        reports: Read GraphRAG's community reports too.
        claims: Read GraphRAG's claims too.

    Example:
        >>> open_graph([("Lumo", "based in", "Ostby")]).stats().facts
        1
    """
    given = {name for name, value in locals().items() if name != "source" and value}
    if isinstance(source, Store):
        _allow(given, "a graph that is already open")
        return source
    scheme = _scheme(source)
    if scheme in ("bolt", "neo4j"):
        from graph_store.neo4j import open_neo4j

        _allow(given, "Neo4j", "name_property", "database")
        return open_neo4j(source, name_property=name_property, database=database)
    if scheme:
        _allow(given, "a SPARQL endpoint", "language", "allow_network")
        return rdf.open_sparql(source, language=language)
    is_path = isinstance(source, str | os.PathLike)
    if is_path and format_suffix(_existing(source)) in rdf.RDF_SUFFIXES:
        _allow(given, "an RDF file", "language", "allow_network")
        return rdf.open_rdf(_existing(source), language=language, allow_network=allow_network)
    name = os.fspath(source) if is_path else "memory"
    if is_path:
        _allow(given, name, *_FILE_OPTIONS, *_PATH_OPTIONS)
    else:
        _allow(given, "a graph in memory", *_FILE_OPTIONS)
    tables = _paths(labels or ())
    context = ReaderContext(
        separator, encoding, _three(columns), sheet, name_property, tables, reports, claims
    )
    facts = read_path(_existing(source), context) if is_path else _read_object(source, context)
    store = MemoryStore(
        with_passages(facts) if passages else facts, context.entities, name, context.report()
    )
    if not store.stats().facts:
        advice = "Give a subject, a predicate and an object for each."
        subject = name if is_path else "The graph"
        raise InputError(" ".join([f"{subject} holds no facts.", *store.notices[-1:], advice]))
    return store


def _scheme(source: Any) -> str | None:
    match = _SCHEME.match(source) if isinstance(source, str) else None
    if match is None:
        return None
    scheme = match[1].lower().partition("+")[0]
    if scheme not in ("bolt", "neo4j", "http", "https"):
        raise InputError(
            f"A graph cannot be opened from {match[0]}. "
            "Give a path, bolt:// or neo4j:// for Neo4j, or http(s):// for a SPARQL endpoint."
        )
    return scheme


def _existing(source: str | os.PathLike[str]) -> Path:
    if os.fspath(source) and (path := usable_path(source)).exists():
        return path
    raise InputError(f"There is no file or folder {os.fspath(source)!r}. Check the graph's path.")


def _paths(given: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]) -> tuple[Path, ...]:
    if isinstance(given, str):
        return tuple(map(_existing, given.split(",")))
    return tuple(map(_existing, given if isinstance(given, Sequence) else [given]))


def _allow(given: set[str], what: str, *allowed: str) -> None:
    if unused := sorted(given.difference(allowed)):
        raise InputError(f"The option {unused[0]} does not apply to {what}. Leave it out.")


def _three(columns: str | Sequence[str | int] | None) -> tuple[str, ...] | None:
    if not columns:
        return None
    listed = columns.split(",") if isinstance(columns, str) else columns
    names = tuple(str(name).strip() for name in listed)
    if len(names) != 3 or len(set(names)) != 3 or not all(names):
        raise InputError(
            "The option columns takes three different columns: the subject, the predicate and "
            "the object, as in columns=head,relation,tail or columns=1,3,2."
        )
    return names


def _read_object(source: Any, context: ReaderContext) -> Facts:
    # Whoever has one of these has imported its library already.
    networkx, pandas = sys.modules.get("networkx"), sys.modules.get("pandas")
    if networkx and isinstance(source, networkx.Graph):
        return read_networkx(source, context)
    if pandas and isinstance(source, pandas.DataFrame):
        return read_frame(source, context)
    rows = source.tolist() if hasattr(source, "tolist") else source
    if not isinstance(rows, Iterable) or isinstance(rows, Mapping | bytes):
        raise InputError(
            f"A {type(source).__name__} is not a graph. "
            "Give a path, an address, a networkx graph, a DataFrame or a list of triples."
        )
    return facts_of_records(((f"item {n}", row) for n, row in enumerate(rows, 1)), None, context)
