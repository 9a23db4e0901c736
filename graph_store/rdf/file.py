"""An RDF file as a store in memory."""

import re
from collections.abc import Iterable
from pathlib import Path

from graph_store.errors import InputError
from graph_store.facts import Source
from graph_store.limits import open_bounded
from graph_store.memory import MemoryStore
from graph_store.rdf import RDF_SUFFIXES, terms
from graph_store.rdf.meaning import Meaning
from graph_store.rdf.parsing import BadSyntaxError, parse
from graph_store.rdf.terms import Quad
from graph_store.text import format_suffix, read_text

_XML_START = re.compile(rb"(\xef\xbb\xbf)?\s*(<[?!]|<[\w:]+\s)|\xff\xfe<|\xfe\xff\x00<")
_LATE_DECLARATION = re.compile(rb"\A(\s+)(<\?xml[^>]*>)")


def read_rdf(path: Path, language: str | None, allow_network: bool) -> MemoryStore:
    """Facts that cite nothing have the file itself as their source."""
    notices: list[str] = []
    quads = _read_quads(path, allow_network, notices)
    meaning = Meaning(language)
    meaning.learn(quads)
    stated = [quad for quad in quads if quad.is_fact]
    nodes = dict.fromkeys(node for quad in stated for node in (quad.subject, quad.object))
    return MemoryStore(
        meaning.facts(stated, fallback=[Source(path.name)]),
        [meaning.entity(node) for node in nodes if node.kind != "literal"],
        name=str(path),
        notices=[*notices, *_set_aside(quads, meaning)],
    )


def _read_quads(path: Path, allow_network: bool, notices: list[str]) -> list[Quad]:
    syntax = RDF_SUFFIXES.get(format_suffix(path))
    if syntax is None:
        raise InputError(
            f"{path} does not have the ending of an RDF file. Use {', '.join(RDF_SUFFIXES)}."
        )
    with open_bounded(path) as stream:
        raw = stream.read()
    content: str | bytes
    if syntax == "RDF/XML" and (_XML_START.match(raw) or not raw):
        content = _LATE_DECLARATION.sub(rb"\2\1", raw)
    else:
        # Ontology editors save Turtle too as .owl or .rdf.
        syntax = "Turtle" if syntax == "RDF/XML" else syntax
        content = _as_utf8(raw) or read_text(path, notices=notices)
    try:
        return parse(content, syntax, path.expanduser().resolve().as_uri(), allow_network)
    except BadSyntaxError as error:
        place = f"{path}, line {error.line}" if error.line else path
        reason = repr(" ".join(str(error).split())[:200])[1:-1].rstrip(".")
        raise InputError(f"{place}: not valid {syntax} ({reason}). Correct it.") from error


def _as_utf8(raw: bytes) -> str | None:
    """Unlike other text, RDF may hold zero bytes, though only UTF-16 starts with one."""
    try:
        return None if 0 in raw[:2] else raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None


def _set_aside(quads: list[Quad], meaning: Meaning) -> Iterable[str]:
    """Notices for the triples that a user might expect to find among the facts."""
    if not any(quad.is_fact for quad in quads):
        yield "The file is valid RDF, but holds no facts."
    if statements := meaning.statements():
        unasserted = statements.keys() - {quad[:3] for quad in quads}
        if unasserted:
            yield f"Reified statements left out because they are never asserted: {len(unasserted)}."
    if derivations := sum(quad.predicate in terms.DERIVATIONS for quad in quads):
        yield f"PROV derivations read as sources, not as facts: {derivations:,}."
