"""The facts of an explanation."""

from typing import Any, Self

from graph_store import facts
from kg_explain.document.part import Part


class Source(Part):
    """Where a fact came from."""

    document: str
    locator: str | None = None
    """A place in the document, such as a line or a chunk id."""
    passage: str | None = None


class Node(Part):
    """An entity, by id and label."""

    id: str
    label: str


class Evidence(Part):
    """A fact as the generator saw it."""

    id: str
    kind: facts.FactKind
    subject: str
    predicate: str
    object: str
    subject_id: str
    predicate_id: str
    object_id: str
    text: str
    sources: list[Source]
    mentions: list[Node] = []
    """For a passage, the graph's entities that it names."""
    valid_from: str | None = None
    valid_until: str | None = None
    """The fact's period of validity, where the graph keeps one."""
    cells: tuple[tuple[str, str], ...] = ()
    """For a row or a record, each column's name and value."""
    query: str = ""
    """The query that returned it, where the log shows one."""
    relevance: float | None = None
    """The retriever's score."""
    rank: int | None = None
    """The retriever's rank, from 1."""
    influence: float | None = None
    """The edge's value in `levels.edge`: by default its Shapley value."""
    reliance: float | None = None
    """The part of the answer that it brings about: its `reliance` in `levels.edge`."""

    @classmethod
    def of(cls, fact: facts.Fact, rank: int | None = None, **scores: Any) -> Self:
        """Record a fact."""
        return cls(
            **{name: getattr(fact, name) for name in _SHARED_FIELDS},
            sources=[Source.model_validate(s, from_attributes=True) for s in fact.sources],
            mentions=[Node(id=entity.id, label=entity.label) for entity in fact.mentions],
            rank=rank,
            **scores,
        )

    def to_fact(self) -> facts.Fact:
        """The fact again, ready for a generator."""
        return facts.Fact(
            **{name: getattr(self, name) for name in _SHARED_FIELDS},
            sources=tuple(facts.Source(s.document, s.locator, s.passage) for s in self.sources),
            mentions=tuple(facts.Entity(node.id, node.label) for node in self.mentions),
        )


_SCORES = ("influence", "reliance")
_SHARED_FIELDS = Evidence.model_fields.keys() - {"sources", "mentions", "rank", *_SCORES}
