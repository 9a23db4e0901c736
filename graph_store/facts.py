"""Facts, entities and sources. Identity is by id, never by label."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from graph_store.phrasing import phrase
from graph_store.secrets import without_secrets

FactKind = Literal["relation", "literal", "description", "passage"]
"""The object is an entity, a value, or text about the subject; a passage is text alone."""
EDGE_KINDS = ("relation", "literal")
NO_RELATION = "related to"
"""What an edge is called whose source gives it no relation, and so no direction."""


@dataclass(frozen=True, slots=True)
class Source:
    """Where a fact came from: a document, a place in it, and the words there."""

    document: str
    locator: str | None = None
    passage: str | None = None

    def __post_init__(self) -> None:
        # Reports are passed around, and a signed address gives access to whoever holds it.
        if "://" in self.document:
            object.__setattr__(self, "document", without_secrets(self.document))
        if self.locator and "://" in self.locator:
            object.__setattr__(self, "locator", without_secrets(self.locator))


@dataclass(frozen=True, slots=True)
class Entity:
    """A node of the graph. `kind` is its type, such as "Person", where the graph gives one."""

    id: str
    label: str
    aliases: tuple[str, ...] = ()
    kind: str | None = None


@dataclass(frozen=True, slots=True)
class Fact:
    """One piece of evidence. `text` is exactly what the generator sees."""

    id: str
    subject: str
    predicate: str
    object: str
    subject_id: str
    predicate_id: str
    object_id: str
    text: str
    kind: FactKind = "relation"
    sources: tuple[Source, ...] = ()
    relevance: float | None = None
    mentions: tuple[Entity, ...] = ()
    """For a passage, the graph's entities that it names."""
    valid_from: str | None = None
    valid_until: str | None = None
    """In ISO 8601: when the fact began and ceased to hold, where the graph says."""
    cells: tuple[tuple[str, str], ...] = ()
    """For a row or a record, each column's name and value."""
    query: str = ""
    """The query or the question that it was returned for, where the log shows one."""

    @property
    def is_edge(self) -> bool:
        """Whether it joins its subject to an entity or a value, and is not only text."""
        return self.kind in EDGE_KINDS

    @property
    def slot(self) -> tuple[str, str] | None:
        """An edge's subject and relation. Edges with one slot and different objects are rivals."""
        is_named = self.is_edge and self.predicate != NO_RELATION
        return (self.subject_id, self.predicate_id) if is_named else None

    @property
    def nodes(self) -> dict[str, str]:
        """Labels by id of the nodes that this fact cannot stand without."""
        if self.kind == "passage":
            return {entity.id: entity.label for entity in self.mentions}
        if self.kind == "description":
            return {self.subject_id: self.subject}
        return {self.subject_id: self.subject, self.object_id: self.object}


def make_fact(
    subject: str,
    predicate: str,
    object: str,
    *,
    subject_id: str | None = None,
    predicate_id: str | None = None,
    object_id: str | None = None,
    text: str | None = None,
    kind: FactKind = "relation",
    sources: Iterable[Source] = (),
    relevance: float | None = None,
    valid_from: str | None = None,
    valid_until: str | None = None,
) -> Fact:
    """Build a fact. Labels stand in for missing ids, and the triple's sentence for missing text."""
    ids = (subject_id or subject, predicate_id or predicate, object_id or object)
    # What held twice is two facts, of which one may have expired.
    period = [valid_from, valid_until] if valid_from or valid_until else []
    identity = json.dumps([*ids, text, *period]).encode()
    return Fact(
        hashlib.blake2b(identity, digest_size=8).hexdigest(),
        subject,
        predicate,
        object,
        *ids,
        text=phrase(subject, predicate, object) if text is None else text,
        kind=kind,
        sources=tuple(sources),
        relevance=relevance,
        valid_from=valid_from,
        valid_until=valid_until,
    )


def make_passage(
    text: str, *, sources: Iterable[Source] = (), relevance: float | None = None
) -> Fact:
    """Build the fact `document -passage-> text`."""
    sources = tuple(sources)
    document = sources[0].document if sources else ""
    return make_fact(
        document, "passage", text, text=text, kind="passage", sources=sources, relevance=relevance
    )


def has_own_text(fact: Fact) -> bool:
    """Whether the fact's text was given, rather than written by us from its triple."""
    return fact.text != phrase(fact.subject, fact.predicate, fact.object)
