"""A fact as named text fields, from which the readers make the same fact again."""

import json
from collections.abc import Iterator, Mapping

from graph_store.facts import Fact, Source, make_fact

Marks = Mapping[str, str | int | float | bool]
"""Further values to write beside a fact or a node, such as its influence."""

FACT_COLUMNS = (
    "subject",
    "predicate",
    "object",
    "document",
    "locator",
    "passage",
    "kind",
    "text",
    "subject_id",
    "predicate_id",
    "object_id",
)


def fields_of(fact: Fact) -> dict[str, str]:
    """The three labels, and whatever else does not follow from them."""
    plain = make_fact(fact.subject, fact.predicate, fact.object)
    fields = {"subject": fact.subject, "predicate": fact.predicate, "object": fact.object}
    for name in ("kind", "text", "subject_id", "predicate_id", "object_id"):
        if getattr(fact, name) != getattr(plain, name):
            fields[name] = getattr(fact, name)
    return fields


def source_fields(source: Source) -> dict[str, str]:
    """The parts that a source has."""
    parts = {"document": source.document, "locator": source.locator, "passage": source.passage}
    return {name: value for name, value in parts.items() if value}


def rows_of(fact: Fact) -> Iterator[list[str | None]]:
    """Cells under `FACT_COLUMNS`: one row for each source."""
    fields = fields_of(fact)
    for source in [source_fields(source) for source in fact.sources] or [{}]:
        yield [fields.get(name) or source.get(name) for name in FACT_COLUMNS]


def sources_json(fact: Fact) -> str:
    """The sources as one string, for formats whose properties cannot nest."""
    return json.dumps([source_fields(source) for source in fact.sources], ensure_ascii=False)
