"""What a retriever hands over."""

from dataclasses import dataclass
from typing import Literal

from graph_store.facts import Entity, Fact

Order = Literal["score", "rank", "none"]
"""What the retriever tells us: a score for each fact, only their order, or nothing."""


@dataclass(frozen=True)
class ScoredPath:
    """A path from a question entity, as indices into `Retrieval.facts`, with its own score."""

    facts: tuple[int, ...]
    score: float


@dataclass(frozen=True)
class Retrieval:
    """The facts for one question, in prompt order, and the question's own entities."""

    facts: tuple[Fact, ...]
    entities: tuple[Entity, ...] = ()
    paths: tuple[ScoredPath, ...] = ()
    order: Order = "score"
    notes: tuple[str, ...] = ()
