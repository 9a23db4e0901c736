"""RDF terms as plain tuples, and the vocabulary that names things and cites sources."""

import re
from typing import Literal, NamedTuple
from urllib.parse import unquote

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
PROV = "http://www.w3.org/ns/prov#"
DCT = "http://purl.org/dc/terms/"
FOAF = "http://xmlns.com/foaf/0.1/"
WIKIBASE = "http://wikiba.se/ontology#"
OWN = "urn:kg-explain:term:"
XSD_STRING = "http://www.w3.org/2001/XMLSchema#string"


def _schema(name: str) -> tuple[str, str]:
    return f"http://schema.org/{name}", f"https://schema.org/{name}"


TYPE = RDF + "type"
LABELS = (SKOS + "prefLabel", RDFS + "label", *_schema("name"), FOAF + "name", DCT + "title")
"""Best first."""
ALIASES = (SKOS + "altLabel", SKOS + "hiddenLabel", *_schema("alternateName"))
NAMES = LABELS + ALIASES
DESCRIPTIONS = (
    RDFS + "comment",
    SKOS + "definition",
    DCT + "description",
    "http://dbpedia.org/ontology/abstract",
    *_schema("description"),
)
REIFYING = (RDF + "subject", RDF + "predicate", RDF + "object")
VALUE = PROV + "value"
DERIVATIONS = (PROV + "wasDerivedFrom", PROV + "wasQuotedFrom", PROV + "hadPrimarySource")
CITATIONS = (*DERIVATIONS, DCT + "source")
PART_OF = (*DERIVATIONS, DCT + "isPartOf", *_schema("isPartOf"))
PASSAGE_TEXTS = (VALUE, *_schema("text"))
LOCATION = PROV + "atLocation"
PERIOD = (OWN + "valid_from", OWN + "valid_until")
CLAIMS = tuple(
    WIKIBASE + name for name in ("directClaim", "claim", "statementProperty", "qualifier")
)
"""From one of Wikidata's properties, which has the labels, to a predicate that stands for it."""
BOOKKEEPING = (*REIFYING, *DERIVATIONS, VALUE, *PERIOD, *CLAIMS)
NO_FACT_IF_LITERAL = (*NAMES, LOCATION)
BOOKKEEPING_TYPES = (RDF + "Statement", PROV + "Entity")

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_LITERAL_ID = re.compile(r'"(.*)"(?:@([A-Za-z0-9-]+)|\^\^<([^"]*)>)?', re.DOTALL)


class Term(NamedTuple):
    """An IRI, a blank node, or a literal in the form in which it was written."""

    kind: Literal["iri", "blank", "literal"]
    value: str
    language: str = ""
    datatype: str = ""

    @property
    def id(self) -> str:
        """The id of the node, which `term_of` turns back into this term."""
        if self.kind != "literal":
            return self.value
        if self.language:
            return f'"{self.value}"@{self.language}'
        return f'"{self.value}"^^<{self.datatype}>' if self.datatype else f'"{self.value}"'


class Quad(NamedTuple):
    """A triple, and the named graph that holds it."""

    subject: Term
    predicate: str
    object: Term
    graph: Term | None = None

    @property
    def is_fact(self) -> bool:
        """False for triples that only name something or record where a fact came from."""
        if self.predicate in NO_FACT_IF_LITERAL:
            return self.object.kind != "literal"
        if self.predicate == TYPE:
            return self.object.id not in BOOKKEEPING_TYPES
        return self.predicate not in BOOKKEEPING


def literal(value: str, language: str | None = None, datatype: str | None = None) -> Term:
    """Build a literal, so that the spellings RDF 1.1 holds equal are equal."""
    if language:
        return Term("literal", value, language.lower())
    return Term("literal", value, "", datatype if datatype and datatype != XSD_STRING else "")


def term_of(node_id: str) -> Term:
    """The term that has this id."""
    if parts := _LITERAL_ID.fullmatch(node_id):
        return literal(*parts.groups())
    return Term("blank" if node_id.startswith("_:") else "iri", node_id)


def local_name(iri: str) -> str:
    """The end of an IRI as words, for a node that has no label.

    >>> local_name("http://example.org/resource/Anton%C3%ADn_Dvo%C5%99%C3%A1k")
    'Antonín Dvořák'
    """
    separators = "[/#]" if "/" in iri or "#" in iri else ":"
    return unquote(re.split(separators, iri.rstrip("/#"))[-1]).replace("_", " ").strip() or iri


def split_humps(name: str) -> str:
    """Part the words of a camel-case name.

    >>> split_humps("hasISBNCode")
    'has ISBN Code'
    """
    return _HUMP.sub(" ", name)
