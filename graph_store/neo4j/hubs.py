"""Summaries of the steps from a loaded graph's hubs, so that no question reads all their facts.

A summary records its hub's degree, and is passed over once that has changed.
"""

from collections.abc import Sequence

from graph_store.neo4j import layout
from graph_store.neo4j.connection import Connection, Row
from graph_store.store import Step

HUB_DEGREE = 1000
FIRST_KEPT = 1200
_DEGREE = "COUNT { (near)-[:KG_FACT]->() } + COUNT { (near)<-[:KG_FACT]-() }"
_HUBS = f"MATCH (near:KGEntity) WHERE {_DEGREE} > $degree RETURN near.key AS key"
_SUMMARISE = """
MATCH (near:KGEntity {key: $key})
WITH near, %s AS degree
MATCH (near)%s(far)
WITH near, degree, fact, far ORDER BY far.label, far.id, fact.id
WITH near, degree, fact.predicate AS predicate, min(fact.predicate_label) AS label,
  collect(far.key) AS ends
MERGE (near)-[:KG_STEP]->(step:KGStep {predicate: predicate, outgoing: $outgoing})
SET step += {predicate_label: label, size: size(ends), first: ends[..$kept], degree: degree}
"""
_SUMMARIES = f"""
UNWIND $keys AS key
MATCH (near:KGEntity {{key: key}})-[:KG_STEP]->(step) WHERE step.degree = {_DEGREE}
RETURN near.id AS id, step.predicate AS predicate, step.predicate_label AS label,
  step.outgoing AS outgoing, step.size AS size, step.first[..$limit] AS first
"""


def forget_hubs(connection: Connection) -> None:
    """Drop every summary."""
    connection.write("MATCH (step:KGStep) DETACH DELETE step")


def summarise_hubs(connection: Connection) -> None:
    """Both directions are written in one transaction, so no hub is summarised in part."""
    sides = " ".join(
        f"CALL {{ {_SUMMARISE.replace('$outgoing', str(outgoing)) % (_DEGREE, arrow)} }}"
        for outgoing, arrow in layout.ARROWS.items()
    )
    for hub in list(connection.stream(_HUBS, degree=HUB_DEGREE)):
        connection.write(sides, key=hub["key"], kept=FIRST_KEPT)


def summaries(connection: Connection, ids: Sequence[str], limit: int = 0) -> dict[Step, Row]:
    """Every step of the hubs among these entities, with the keys of its `first` far ends."""
    keys = [layout.key_of(entity_id) for entity_id in dict.fromkeys(ids)]
    rows = connection.read(_SUMMARIES, keys=keys, limit=limit)
    return {Step(row["id"], row["predicate"], row["outgoing"]): row for row in rows}
