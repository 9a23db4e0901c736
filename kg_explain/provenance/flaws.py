"""What is wrong with some facts, and the two faults that one fact shows by itself."""

from dataclasses import dataclass
from datetime import UTC, datetime

from graph_store.facts import Entity, Fact, Source
from graph_store.missing import SUPERSEDED, is_missing
from kg_explain.document.claims import FaultStage, WarningKind


@dataclass(frozen=True)
class Flaw:
    """A claim gets it as a warning, and a graph as a finding."""

    kind: WarningKind
    text: str
    facts: tuple[Fact, ...] = ()
    quotes: tuple[Source, ...] = ()
    stage: FaultStage | None = None
    query: str | None = None
    is_reversed: bool = False
    """Whether the passage was seen to state the edge the other way round."""
    is_doubt: bool = False
    """Whether it is only suspected, so that no fix is proposed."""
    entities: tuple[Entity, ...] = ()
    """Of two that may be one, the one to keep and then the other."""


def expiry(fact: Fact) -> Flaw | None:
    """A date that cannot be read is not known to have passed."""
    if fact.valid_until == SUPERSEDED:
        return Flaw("expired", "The graph marks this fact as superseded.", (fact,))
    if has_ended(fact):
        day = (fact.valid_until or "").partition("T")[0]
        return Flaw("expired", f"This fact expired on {day}.", (fact,))
    return None


def has_ended(fact: Fact) -> bool:
    """ISO 8601 sorts as text. A fact that holds until 2030 holds all through that year."""
    until = fact.valid_until or ""
    return until[:4].isdigit() and until < datetime.now(UTC).isoformat()[: len(until)]


def lost_source(fact: Fact) -> Flaw | None:
    """A fact that still has one of its sources is not flagged."""
    if not fact.sources or not all(map(is_missing, fact.sources)):
        return None
    text = f"This fact came from {documents_of(fact)}, but the store no longer holds that text."
    return Flaw("source_missing", text, (fact,), stage="document")


def documents_of(fact: Fact) -> str:
    """The first of a fact's documents, and how many more it has."""
    first, *rest = dict.fromkeys(source.document for source in fact.sources)
    return f"{first} and {len(rest)} more" if rest else first
