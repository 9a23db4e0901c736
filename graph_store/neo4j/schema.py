"""Working out how a database that someone else built names and identifies its nodes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from graph_store.errors import InputError
from graph_store.neo4j import layout
from graph_store.neo4j.connection import Connection, quoted
from graph_store.readers.layouts import Layout, recognise

_NAMES = ("name", "title", "label", "preflabel", "rdfslabel", "entityid")
_IDENTIFIERS = ("id", "uri", "key", "code")
_SAMPLE = 200
_KEYS = """
SHOW CONSTRAINTS YIELD type, entityType, labelsOrTypes, properties
WHERE entityType = 'NODE' AND size(properties) = 1 AND type =~ '.*(UNIQUENESS|KEY)'
RETURN labelsOrTypes[0] AS label, properties[0] AS property ORDER BY label, property
"""
_CATALOGUE = """
CALL { CALL db.labels() YIELD label RETURN collect(label) AS labels }
CALL { CALL db.relationshipTypes() YIELD relationshipType AS t RETURN collect(t) AS types }
CALL { CALL db.propertyKeys() YIELD propertyKey AS k UNWIND [k, toLower(k)] AS key
  RETURN collect(key) AS keys }
CALL { MATCH (n) RETURN count(n) AS nodes }
RETURN labels, types, keys, nodes
"""


class Key(NamedTuple):
    """A property of the nodes that have a label. With no label, of any node."""

    label: str | None
    property: str

    def match(self, node: str, value: str) -> str:
        """The pattern of the node that has `value`."""
        label = f":{quoted(self.label)}" if self.label else ""
        return f"({node}{label} {{{quoted(self.property)}: {value}}})"

    def among(self, node: str, values: str) -> str:
        """As `match`, for any of `values`. Without an index this is one scan, not one for each."""
        label = f":{quoted(self.label)}" if self.label else ""
        return f"({node}{label}) WHERE {node}.{quoted(self.property)} IN {values}"

    def value(self, node: str) -> str:
        """The expression for the node's value, which is null if it lacks the label."""
        value = f"{node}.{quoted(self.property)}"
        return f"CASE WHEN {node}:{quoted(self.label)} THEN {value} END" if self.label else value


@dataclass(frozen=True)
class Schema:
    """A node's name is the first of `names` that it has, and its identity the first of `keys`."""

    properties: Mapping[str | None, set[str]]
    """Those seen on a sample of each label's nodes."""
    names: Sequence[Key]
    keys: Sequence[Key]
    nodes: int
    has_loaded: bool
    builder: Layout
    is_lightrag: bool
    link_types: frozenset[str]
    """The types of relationship that are not the name of a property too."""

    def name(self, node: str) -> str:
        """The expression for a node's name. Of a list of names it is the first."""
        return f"toStringOrNull(head({self.all_names(node)}))"

    def all_names(self, node: str) -> str:
        """The expression for the value of a node's name property, as a list."""
        return f"([] + coalesce({', '.join(key.value(node) for key in self.names)}, []))"

    def labelled_names(self) -> list[Key]:
        """The name keys with each label that has them, as an index would cover them."""
        labels: Sequence[str | None] = [label for label in self.properties if label] or [None]
        return [
            Key(label, key.property)
            for key in self.names
            for label in labels
            if key.label in (None, label) and key.property in self.properties[label]
        ]

    def is_entity(self, node: str) -> str:
        """The condition that a node is neither a source nor part of a loaded graph."""
        tests = ["true"]
        if self.has_loaded:
            tests.append(f"NOT {node}:{'|'.join(layout.LABELS)}")
        if hidden := self.builder.hidden:
            marked = "|".join(map(quoted, self.builder.entity_labels))
            kinds = " OR ".join(
                f"{node}:{quoted(label)}"
                + "".join(f" AND {node}.{quoted(key)} IS NOT NULL" for key in properties)
                for label, properties, _ in hidden
            )
            tests.append(f"({node}:{marked} OR NOT ({kinds}))")
        return " AND ".join(tests)

    def predicate(self, link: str) -> str:
        """The expression for a relationship's predicate."""
        named = [f"nullIf(toStringOrNull({link}.{quoted(k)}), '')" for k in self.builder.predicates]
        return f"coalesce({', '.join(named)}, type({link}))" if named else f"type({link})"


def detect_schema(connection: Connection, name_property: str | None) -> Schema | None:
    """Judge from a sample of each label. None if there are no nodes besides a loaded graph's."""
    catalogue = connection.read(_CATALOGUE)[0]
    labels = sorted(set(catalogue["labels"]) - set(layout.LABELS))
    has_loaded = len(labels) < len(catalogue["labels"])
    if not catalogue["nodes"] or (has_loaded and not labels):
        return None
    properties = _sample_properties(connection, labels if has_loaded else [*labels, None])
    keys = [Key(**row) for row in connection.read(_KEYS) if row["label"] in labels]
    lightrag = [label for label in labels if {"entity_id", "source_id"} <= properties[label]]
    is_lightrag = bool(lightrag) and set(catalogue["types"]) - {*layout.TYPES} <= {"DIRECTED"}
    if is_lightrag:
        keys += [Key(label, "entity_id") for label in _workspaces(connection, lightrag)]
    builder = recognise(properties, partial(_has_link, connection))
    names = _name_keys(properties, name_property, builder, connection.name, not has_loaded)
    if not names:
        return None
    types = frozenset(catalogue["types"]).difference(catalogue["keys"], ["description"])
    return Schema(
        properties, names, keys, catalogue["nodes"], has_loaded, builder, is_lightrag, types
    )


def _has_link(connection: Connection, label: str, link: str) -> bool:
    """The server keeps these counts, so no relationship is read."""
    node, arrow = f"(:{quoted(label)})", f"-[link:{quoted(link)}]->"
    counts = (
        f"MATCH {p} RETURN count(link) AS size" for p in (f"{node}{arrow}()", f"(){arrow}{node}")
    )
    return any(row["size"] for row in connection.read(" UNION ALL ".join(counts)))


def _sample_properties(
    connection: Connection, labels: Sequence[str | None]
) -> dict[str | None, set[str]]:
    found: dict[str | None, set[str]] = {label: set() for label in labels}
    for start in range(0, len(labels), 50):
        arms = (
            f"MATCH (n{':' + quoted(label) if label else ''}) WITH n LIMIT {_SAMPLE} "
            f"UNWIND keys(n) AS property RETURN DISTINCT {at} AS at, property"
            for at, label in enumerate(labels[start : start + 50], start)
        )
        for row in connection.read(" UNION ALL ".join(arms)):
            found[labels[row["at"]]].add(row["property"])
    return found


def _workspaces(connection: Connection, labels: Sequence[str]) -> list[str]:
    """LightRAG indexes the label of each workspace. Its other labels are entity types."""
    rows = connection.read(
        "SHOW INDEXES YIELD labelsOrTypes, properties, type "
        "WHERE type = 'RANGE' AND properties = ['entity_id'] RETURN labelsOrTypes[0] AS label"
    )
    return sorted({row["label"] for row in rows}.intersection(labels))


def _name_keys(
    properties: dict[str | None, set[str]],
    given: str | None,
    builder: Layout,
    address: str,
    required: bool,
) -> list[Key]:
    every = sorted(set().union(*properties.values()))
    ranked = sorted(
        (rank, key.property, key.label or "", key)
        for label, own in properties.items()
        for rank, key in filter(None, (_as_name(label, property) for property in own))
    )
    usual = [Key(None, name) for name in builder.names if name in every]
    names = list(dict.fromkeys([*usual, *(key for *_, key in ranked)]))
    if given in every:
        return [Key(None, given), *names]
    if required and (given or not names):
        problem = f"the property {given!r}" if given else "a property such as name or title"
        choices = ", ".join(map(repr, every[:30])) or "none, so give them one"
        raise InputError(
            f"No node in {address} has {problem}. "
            f"Choose one with --graph-option name_property=NAME. They have: {choices}."
        )
    return names


def _as_name(label: str | None, property: str) -> tuple[float, Key] | None:
    """How surely the property is a name, the least first."""
    word, own = (re.sub(r"[\W_]", "", text).lower() for text in (property, label or ""))
    if word in _NAMES:
        # A person's title is "Dr", so what is plainly a name comes first.
        return (0 if word == "name" else 2 + _NAMES.index(word) / 10), Key(None, property)
    if label and word in (f"{own}name", "fullname", "displayname"):
        return 1, Key(label, property)
    if label and word.endswith(("name", "title")):
        return (3 if word in ("lastname", "surname", "companyname") else 4), Key(label, property)
    if word in _IDENTIFIERS:
        return 5 + _IDENTIFIERS.index(word) / 10, Key(None, property)
    return (6, Key(label, property)) if label and word == f"{own}id" else None
