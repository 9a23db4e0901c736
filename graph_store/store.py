"""The one read-only protocol that every graph is opened behind.

Every method takes a batch, so that a remote store answers in one round trip, and returns its
results in an order fixed by labels, so that the same graph gives the same explanation anywhere.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from graph_store.facts import Entity, Fact


class Step(NamedTuple):
    """One way to leave an entity: along a relation type, with or against its arrow."""

    entity_id: str
    predicate_id: str
    outgoing: bool


class Branch(NamedTuple):
    """A step that exists, with its relation's label and the number of facts behind it."""

    step: Step
    predicate: str
    size: int


@dataclass(frozen=True)
class GraphStats:
    """How large a graph is. `relations` counts facts by the label of their relation type."""

    facts: int
    entities: int
    relations: dict[str, int]
    documents: int | None = None


def tally(facts: Iterable[Fact]) -> tuple[Counter[str], set[str]]:
    """The number of facts for each relation label, and their source documents, in one pass."""
    relations: Counter[str] = Counter()
    documents: set[str] = set()
    for fact in facts:
        relations[fact.predicate] += 1
        documents.update(source.document for source in fact.sources)
    return relations, documents


def digest_of(facts: Iterable[Fact]) -> str:
    """A digest of the facts and their texts, in whatever order they come."""
    texts = (f"{fact.id}{fact.text}".encode(errors="replace") for fact in facts)
    total = sum(int.from_bytes(hashlib.blake2b(text, digest_size=16).digest()) for text in texts)
    return f"{total:x}"


@runtime_checkable
class Store(Protocol):
    """A graph that can be searched and walked, and is never written."""

    @property
    def name(self) -> str:
        """The path or address, without credentials."""

    @property
    def notices(self) -> Sequence[str]:
        """What the user should know of how it was read, such as rows that were skipped."""

    def find(self, names: Sequence[str]) -> dict[str, list[Entity]]:
        """Entities whose label or alias folds to one of these folded names, by that name."""

    def search(self, text: str, limit: int) -> list[Entity]:
        """Entities whose names share words with `text`, best first."""

    def entities(self, ids: Sequence[str]) -> dict[str, Entity]:
        """The entities that have these ids. Unknown ids are left out."""

    def branches(self, ids: Sequence[str]) -> dict[str, list[Branch]]:
        """Each entity's steps, ordered by relation label, then outgoing first."""

    def follow(self, steps: Sequence[Step], limit: int) -> dict[Step, list[Fact]]:
        """Each step's first `limit` facts, with sources, ordered by the far end's label."""

    def facts(self) -> Iterator[Fact]:
        """Every fact, for export. Explaining calls this only to index an `Indexable` store."""

    def stats(self) -> GraphStats:
        """Counts over the whole graph."""

    def close(self) -> None:
        """Release any connection."""


def facts_around(store: Store, ids: Sequence[str], limit: int) -> list[Fact]:
    """The first `limit` facts of each step from these entities, in two calls."""
    branches = store.branches(ids) if ids else {}
    steps = [branch.step for ways in branches.values() for branch in ways]
    found = store.follow(steps, limit) if steps else {}
    return list({fact.id: fact for facts in found.values() for fact in facts}.values())


@runtime_checkable
class Indexable(Protocol):
    """A store whose facts may be read whole, to build an index of their text."""

    def revision(self) -> str | None:
        """What changes when the facts do. None if they are too many to read."""


@runtime_checkable
class SelfIndexed(Protocol):
    """A store that may have indexes of its own text."""

    def search_text(self, text: str, vector: Sequence[float], limit: int) -> list[Entity]:
        """Entities that its indexes find near `text` or its embedding, best first."""
