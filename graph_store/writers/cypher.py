"""A Cypher script that can be run twice without making anything twice."""

import json
import re
from collections.abc import Iterable, Iterator

from graph_store.facts import Fact
from graph_store.writers.fields import Marks, period_fields, sources_json


def cypher_lines(facts: Iterable[tuple[Fact, Marks]], label: str, key: Marks) -> Iterator[str]:
    """One statement a line. Nodes get `label`; `key` keeps these edges apart from others'."""
    for fact, marks in facts:
        relation = re.sub(r"\W+", "_", fact.predicate).strip("_").upper()[:200] or "RELATED"
        own = {name: getattr(fact, name) for name in ("predicate", "kind", "text")}
        own |= period_fields(fact)
        identity = {"id": fact.id, **key}
        yield (
            f"MERGE (s:{label} {_map({'id': fact.subject_id})}) "
            f"SET s.name = {literal(fact.subject)} "
            f"MERGE (o:{label} {_map({'id': fact.object_id})}) "
            f"SET o.name = {literal(fact.object)} "
            f"MERGE (s)-[r:`{relation}` {_map(identity)}]->(o) "
            f"SET r = {_map({**identity, **own, **marks, 'sources': sources_json(fact)})};"
        )


def _map(values: Marks) -> str:
    return "{" + ", ".join(f"{name}: {literal(value)}" for name, value in values.items()) + "}"


def literal(value: str | float) -> str:
    """A value as Cypher writes it."""
    if not isinstance(value, str):
        return json.dumps(value).replace("e+", "e")
    # Some versions of Cypher resolve Unicode escapes before strings, so none may be formed.
    parts = re.split(r"(?<=\\)(?=u)", value)
    return " + ".join(json.dumps(part, ensure_ascii=False) for part in parts)
