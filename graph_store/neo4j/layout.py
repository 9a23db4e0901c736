"""The stored form of a loaded graph. It outlives releases, so only optional properties may be added
without a new VERSION.

    (:KGLayout {version, unfinished})
    (:KGEntity {key, id, label, aliases, kind, folded})
    (:KGAlias {key, entity, folded})
    (:KGEntity)-[:KG_FACT {id, predicate, ...}]->(:KGEntity | :KGValue {key, id, label})
    (:KGEntity)-[:KG_STEP]->(:KGStep {predicate, outgoing, size, first, degree})
    (:KGPassage {key, text})
    (:KGDocument {key, name})

Facts share one relationship type because a database has room for only 65,536, which extracted
graphs exceed.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import astuple
from typing import Any

from graph_store.errors import InputError
from graph_store.facts import Entity, Fact, Source
from graph_store.names import fold
from graph_store.neo4j.connection import Connection, Row
from graph_store.phrasing import phrase

VERSION = 1
_KEYED = ("KGLayout", "KGEntity", "KGAlias", "KGValue", "KGPassage", "KGDocument")
LABELS = (*_KEYED, "KGStep")
TYPES = ("KG_FACT", "KG_STEP")
ARROWS = {True: "-[fact:KG_FACT]->", False: "<-[fact:KG_FACT]-"}
"""From an entity to the far end of a step, by whether it is outgoing."""
WORD_INDEX = "kg_words"
SCHEMA = (
    *(
        f"CREATE CONSTRAINT kg_{label[2:].lower()}_key IF NOT EXISTS "
        f"FOR (n:{label}) REQUIRE n.key IS UNIQUE"
        for label in _KEYED
    ),
    "CREATE INDEX kg_entity_folded IF NOT EXISTS FOR (n:KGEntity) ON (n.folded)",
    "CREATE INDEX kg_alias_folded IF NOT EXISTS FOR (n:KGAlias) ON (n.folded)",
    f"CREATE FULLTEXT INDEX {WORD_INDEX} IF NOT EXISTS FOR (n:KGEntity|KGAlias) ON EACH [n.folded] "
    "OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}}",
)
INDEXED_CHARS = 1000
"""An index refuses values of over 8 kB."""


def read_marker(connection: Connection) -> Row | None:
    """The properties of the KGLayout node, if a graph has been loaded in a layout that we know."""
    rows = connection.read("MATCH (n:KGLayout) RETURN properties(n) AS marker LIMIT 1")
    if not rows:
        return None
    marker: Row = rows[0]["marker"]
    if marker.get("version") != VERSION:
        raise InputError(
            f"The graph in {connection.name} was loaded in layout {marker.get('version')!r}, "
            f"and this kg-explain reads layout {VERSION}. Upgrade kg-explain."
        )
    return marker


def digest(text: str) -> str:
    """A short stand-in for a text of any length."""
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def key_of(entity_id: str) -> str:
    """What an entity is indexed by: its id, unless that is too long."""
    return entity_id if len(entity_id) <= INDEXED_CHARS else digest(entity_id)


def entity_properties(entity: Entity) -> Row:
    return {
        "key": key_of(entity.id),
        "id": entity.id,
        "label": entity.label,
        "aliases": list(entity.aliases),
        "kind": entity.kind,
        "folded": fold(entity.label)[:INDEXED_CHARS],
    }


def alias_properties(entity: Entity) -> list[Row]:
    key = key_of(entity.id)
    return [
        {"key": digest(f"{folded}\n{key}"), "entity": key, "folded": folded[:INDEXED_CHARS]}
        for folded in sorted({fold(alias) for alias in entity.aliases} - {""})
    ]


def stored_entity(properties: Row) -> Entity:
    aliases = tuple(properties.get("aliases") or ())
    return Entity(properties["id"], properties["label"], aliases, properties.get("kind"))


def fact_properties(fact: Fact, labels: Mapping[str, str]) -> Row:
    """Whatever can be told from the fact's ends is left out. `labels` are the entities', by id."""
    is_relation = fact.kind == "relation"
    usual = {
        "predicate_label": (fact.predicate, fact.predicate_id),
        "subject": (fact.subject, labels[fact.subject_id]),
        "object": (fact.object, labels[fact.object_id] if is_relation else fact.object),
        "text": (fact.text, phrase(fact.subject, fact.predicate, fact.object)),
        "kind": (fact.kind, "relation"),
        "valid_from": (fact.valid_from, None),
        "valid_until": (fact.valid_until, None),
        "mentions": (json.dumps([astuple(e) for e in fact.mentions]) if fact.mentions else "", ""),
    }
    unusual = {key: value for key, (value, expected) in usual.items() if value != expected}
    return {"predicate": fact.predicate_id, **unusual}


def source_entry(source: Source) -> str:
    """A source as an item of a fact's `sources`. Its passage is stored once, apart."""
    passage = None if source.passage is None else digest(source.passage)
    return json.dumps([source.document, source.locator, passage], ensure_ascii=False)


def passage_keys(facts: Iterable[Row]) -> list[str]:
    """The passages that these facts' properties cite."""
    entries = {entry for fact in facts for entry in fact.get("sources", ())}
    return sorted({json.loads(entry)[2] for entry in entries} - {None})


def stored_fact(subject: Row, fact: Row, far: Row, passages: Mapping[str, str]) -> Fact:
    """Rebuild a fact from the properties of its relationship and of both ends."""
    labels: tuple[Any, Any, Any] = (
        fact.get("subject", subject["label"]),
        fact.get("predicate_label", fact["predicate"]),
        fact.get("object", far["label"]),
    )
    return Fact(
        fact["id"],
        *labels,
        subject["id"],
        fact["predicate"],
        far["id"],
        text=fact["text"] if "text" in fact else phrase(*labels),
        kind=fact.get("kind", "relation"),
        sources=tuple(
            Source(document, locator, passages.get(passage))
            for document, locator, passage in map(json.loads, fact.get("sources", ()))
        ),
        mentions=tuple(
            Entity(entity_id, label, tuple(aliases), kind)
            for entity_id, label, aliases, kind in json.loads(fact.get("mentions", "[]"))
        ),
        valid_from=fact.get("valid_from"),
        valid_until=fact.get("valid_until"),
    )
