"""RDF files and SPARQL endpoints. rdflib is imported when a file is first read."""

import os
from pathlib import Path

from graph_store.store import Store

RDF_SUFFIXES = {
    ".ttl": "Turtle",
    ".turtle": "Turtle",
    ".n3": "Turtle",
    ".trig": "TriG",
    ".nt": "N-Triples",
    ".ntriples": "N-Triples",
    ".nq": "N-Quads",
    ".nquads": "N-Quads",
    ".rdf": "RDF/XML",
    ".rdfs": "RDF/XML",
    ".owl": "RDF/XML",
    ".jsonld": "JSON-LD",
    ".json-ld": "JSON-LD",
}
"""The syntax behind each file ending. Any of them may be followed by `.gz`."""


def open_rdf(
    path: str | os.PathLike[str], language: str | None = None, allow_network: bool = False
) -> Store:
    """Read an RDF file into memory, preferring labels in `language`."""
    from graph_store.rdf.file import read_rdf

    return read_rdf(Path(path), language, allow_network)


def open_sparql(url: str, language: str | None = None) -> Store:
    """Open the query endpoint at `url`, preferring labels in `language`."""
    from graph_store.rdf.sparql import SparqlStore

    return SparqlStore(url, language)
