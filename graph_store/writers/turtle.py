"""Turtle in which each fact is also a statement, with its sources in PROV-O."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from graph_store.facts import Fact, Source
from graph_store.phrasing import phrase
from graph_store.rdf import terms
from graph_store.writers.fields import Marks, period_fields

_BASE = "urn:kg-explain:"
_IRI = re.compile(r"(?:https?://|urn:)[^\x00-\x20<>\"{}|\\^`]+")
_PREFIXES = {"rdf": terms.RDF, "rdfs": terms.RDFS, "prov": terms.PROV, "kgx": terms.OWN}


def turtle_lines(facts: Iterable[Fact]) -> Iterator[str]:
    """Ids that are IRIs stay as they are, so the file can be merged with the graph it came from."""
    yield from (f"@prefix {prefix}: <{name}> ." for prefix, name in _PREFIXES.items())
    written: set[str] = set()
    for fact in facts:
        subject = iri("entity", fact.subject_id)
        predicate = iri("relation", fact.predicate_id)
        if fact.kind == "description" and not _IRI.fullmatch(fact.predicate_id):
            predicate = f"<{terms.DCT}description>"
        named = {subject: fact.subject, predicate: fact.predicate}
        if fact.kind == "relation":
            named[value := iri("entity", fact.object_id)] = fact.object
        else:
            value = _value(fact)
        blocks = {node: f"{node} rdfs:label {literal(label)} ." for node, label in named.items()}
        for source in fact.sources:
            blocks.update(_source_blocks(source))
        yield ""
        yield from (text for node, text in blocks.items() if node not in written)
        written.update(blocks)
        yield f"{subject} {predicate} {value} ."
        pairs = [("rdf:subject", subject), ("rdf:predicate", predicate), ("rdf:object", value)]
        if fact.text != phrase(fact.subject, fact.predicate, fact.object):
            pairs.append(("prov:value", literal(fact.text)))
        pairs += marked(period_fields(fact))
        pairs += [("prov:wasDerivedFrom", _source_iri(source)) for source in fact.sources]
        yield block(iri("fact", fact.id), "rdf:Statement, prov:Entity", pairs)


def block(subject: str, types: str, pairs: Iterable[tuple[str, str]]) -> str:
    """Everything said of one subject."""
    return " ;\n    ".join([f"{subject} a {types}", *map(" ".join, pairs)]) + " ."


def marked(marks: Marks) -> list[tuple[str, str]]:
    """Marks as properties of our own vocabulary."""
    return [(f"kgx:{name}", literal(value)) for name, value in marks.items()]


def iri(kind: str, name: str) -> str:
    """`name` if it is an IRI, and otherwise one made from it."""
    if _IRI.fullmatch(name):
        return f"<{name}>"
    return f"<{_BASE}{kind}:{quote(name, safe='', errors='replace')}>"


def literal(value: str | float) -> str:
    """Turtle writes strings, numbers and truth values as JSON does."""
    return json.dumps(value, ensure_ascii=False)


def _value(fact: Fact) -> str:
    term = terms.term_of(fact.object_id)
    if term.value == fact.object and _IRI.fullmatch(term.datatype):
        return f"{literal(fact.object)}^^<{term.datatype}>"
    language = f"@{term.language}" if term.value == fact.object and term.language else ""
    return literal(fact.object) + language


def _source_iri(source: Source) -> str:
    if source.locator is None and source.passage is None:
        return iri("document", source.document)
    identity = json.dumps([source.document, source.locator, source.passage]).encode()
    return iri("source", hashlib.blake2b(identity, digest_size=8).hexdigest())


def _source_blocks(source: Source) -> dict[str, str]:
    document = iri("document", source.document)
    pairs = [("prov:wasQuotedFrom", document)]
    if source.locator:
        pairs.append(("rdfs:label", literal(source.locator)))
    if source.passage:
        pairs.append(("prov:value", literal(source.passage)))
    return {
        _source_iri(source): block(_source_iri(source), "prov:Entity", pairs),
        document: block(document, "prov:Entity", [("rdfs:label", literal(source.document))]),
    }
