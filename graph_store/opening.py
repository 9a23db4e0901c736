"""Opening a graph from wherever it is."""

from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from graph_store.facts import Fact
from graph_store.memory import MemoryStore, Triple
from graph_store.readers.text import format_suffix, read_text
from graph_store.store import Store


def open_graph(
    source: Any,
    *,
    language: str | None = None,
    allow_network: bool = False,
    name_property: str | None = None,
    database: str | None = None,
) -> Store:
    """Open a path, an address, a store or an iterable of triples."""
    if isinstance(source, Store):
        return source
    if not isinstance(source, str | Path):
        return MemoryStore(f if isinstance(f, Fact) else Triple(*f) for f in source)
    if str(source).startswith(("bolt", "neo4j")) and "://" in str(source):
        from graph_store.neo4j import open_neo4j

        return open_neo4j(str(source), name_property=name_property, database=database)
    if str(source).startswith(("http://", "https://")):
        from graph_store.rdf import open_sparql

        return open_sparql(str(source), language=language)
    path = Path(source)
    if format_suffix(path) not in (".tsv", ".csv", ".txt"):
        from graph_store.rdf import open_rdf

        return open_rdf(path, language=language, allow_network=allow_network)
    lines = read_text(path).splitlines()
    separator = max("\t|,", key="".join(lines[:1]).count)
    rows = [(n, line.split(separator)) for n, line in enumerate(lines, 1)]
    triples = [
        Triple(*row, path.name, n)
        for n, row in rows
        if len(row) == 3 and not (n == 1 and row[0] in ("subject", "head"))
    ]
    if not triples:
        raise InputError(f"{path} holds no facts.")
    return MemoryStore(triples, name=str(source))
