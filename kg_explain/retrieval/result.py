"""What a retriever hands over."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from graph_store.facts import Entity, Fact

Order = Literal["score", "rank", "none"]
"""What the retriever tells us: a score for each fact, only their order, or nothing."""
Cut = Literal["hops", "names", "namesakes", "hubs", "relations", "search"]
"""A limit that kept the retriever from looking further."""


@dataclass(frozen=True)
class ScoredPath:
    """A path from a question entity, as indices into `Retrieval.facts`, with its own score."""

    facts: tuple[int, ...]
    score: float


@dataclass(frozen=True)
class Term:
    """One part of a score: `weight` times the cosine of some question words and a fact's text."""

    weight: float
    words: tuple[int, ...] | None
    """Positions among the question's words, or None for the question as written."""
    fact_id: str | None
    """None for a relation that the path's own are only compared with."""
    text: str
    is_predicate: bool = False
    """Whether `text` is the label of the fact's relation, and not its whole text."""


@dataclass(frozen=True)
class Retrieval:
    """The facts for one question, in prompt order, and the question's own entities."""

    facts: tuple[Fact, ...]
    entities: tuple[Entity, ...] = ()
    paths: tuple[ScoredPath, ...] = ()
    order: Order = "score"
    notes: tuple[str, ...] = ()
    terms: Mapping[str, tuple[Term, ...]] = field(default_factory=dict, compare=False, repr=False)
    """By fact id, the cosines that its relevance adds up, apart from the costs of its hops."""
    cuts: frozenset[Cut] = frozenset()
    """Each has a note. Where there is any, the graph may hold facts that were not reached."""
    weak: bool = False
    """Whether nothing that was found resembles what the question asks for. A note says so."""
