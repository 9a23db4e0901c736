"""The facts of an explanation."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

from pydantic import with_config

from graph_store.facts import Entity, Fact
from kg_explain.document.part import Part


@with_config({**Part.model_config, "revalidate_instances": "always"})
@dataclass(frozen=True, slots=True)
class Evidence(Fact):
    """A fact as the generator saw it, with its scores."""

    rank: int | None = None
    """The retriever's rank, from 1."""
    influence: float | None = None
    """The edge's value in `levels.edge`: by default its Shapley value."""
    reliance: float | None = None
    """The part of the answer that it brings about: its `reliance` in `levels.edge`."""

    @classmethod
    def of(cls, fact: Fact, rank: int | None = None, **scores: Any) -> Self:
        """Record a fact. The entities that it mentions keep only their ids and labels."""
        mentions = tuple(Entity(entity.id, entity.label) for entity in fact.mentions)
        return cls(**_fact_fields(replace(fact, mentions=mentions)), rank=rank, **scores)

    def to_fact(self) -> Fact:
        """The fact without its scores, which a generator must not see."""
        return Fact(**_fact_fields(self))


def _fact_fields(fact: Fact) -> dict[str, Any]:
    return {field.name: getattr(fact, field.name) for field in fields(Fact)}
