"""A fact as named text fields, from which the readers make the same fact again."""

import json
from collections.abc import Iterator, Mapping, Sequence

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
PERIOD_COLUMNS = ("valid_from", "valid_until")


def fields_of(fact: Fact) -> dict[str, str]:
    """The three labels, and whatever else does not follow from them."""
    plain = make_fact(fact.subject, fact.predicate, fact.object)
    fields = {"subject": fact.subject, "predicate": fact.predicate, "object": fact.object}
    for name in ("kind", "text", "subject_id", "predicate_id", "object_id", *PERIOD_COLUMNS):
        if getattr(fact, name) != getattr(plain, name):
            fields[name] = getattr(fact, name)
    return fields


def source_fields(source: Source) -> dict[str, str]:
    """The parts that a source has."""
    parts = {"document": source.document, "locator": source.locator, "passage": source.passage}
    return {name: value for name, value in parts.items() if value}


def period_fields(fact: Fact) -> dict[str, str]:
    """The ends that a fact's period of validity has."""
    return {name: value for name in PERIOD_COLUMNS if (value := getattr(fact, name))}


def rows_of(fact: Fact, columns: Sequence[str] = FACT_COLUMNS) -> Iterator[list[str | None]]:
    """Cells under `columns`: one row for each source."""
    fields = fields_of(fact)
    for source in [source_fields(source) for source in fact.sources] or [{}]:
        yield [fields.get(name) or source.get(name) for name in columns]


def sources_json(fact: Fact) -> str:
    """The sources as one string, for formats whose properties cannot nest."""
    return json.dumps([source_fields(source) for source in fact.sources], ensure_ascii=False)
