"""Cypher that mends a user's own database. kg-explain writes it down, and never runs it."""

import json
from contextlib import suppress

from graph_store.writers.cypher import literal

Named = tuple[str, str]
"""A node's id and label."""

PREAMBLE = """\
// Proposed by kg-explain graph check, for Neo4j 5.26 or later. Read each fix before you run it.
// A statement does nothing where a name fits several nodes."""
_NAMES = "[{0}.name, {0}.title, {0}.label, {0}.entity_id, {0}.id]"
_COPY = "CREATE ({})-[copy:$(type(link))]->({}) SET copy = properties(link)"


def comment(text: str) -> str:
    """One line. A backslash could start an escape that ends the line."""
    printable = "".join(c if c.isprintable() and c not in "\\;" else " " for c in text)
    return f"// {printable[:500]}"


def remove_edge(start: Named, predicate: str, end: Named) -> str:
    """The statement that deletes an edge."""
    return f"{_edge(start, predicate, end)} DELETE link;"


def reverse_edge(start: Named, predicate: str, end: Named) -> str:
    """The statement that turns an edge round, with its properties."""
    return f"{_edge(start, predicate, end)} {_COPY.format('b', 'a')} DELETE link;"


def merge_nodes(other: Named, kept: Named) -> str:
    """The statement that moves one node's edges to another, whose own properties win."""
    moves = (
        f"CALL {{ WITH a, b MATCH {pattern} WHERE NOT far IN [a, b] {_COPY.format(*ends)} }}"
        for pattern, ends in (
            ("(a)-[link]->(far)", ("b", "far")),
            ("(far)-[link]->(a)", ("far", "b")),
        )
    )
    return (
        f"{_node('a', other)} {_node('b', kept)} WITH a, b WHERE a <> b {' '.join(moves)} "
        "WITH a, b, properties(a) AS old, properties(b) AS own "
        "DETACH DELETE a SET b += old SET b += own;"
    )


def _edge(start: Named, predicate: str, end: Named) -> str:
    names = "[type(link), link.predicate, link.name, link.relationship_name]"
    return (
        f"{_node('a', start)} {_node('b', end)} "
        f"MATCH (a)-[link]->(b) WHERE {literal(predicate)} IN {names}"
    )


def _node(name: str, node: Named) -> str:
    """The ids of a live database say exactly which node is meant. A file has only its name."""
    test = f"{literal(node[1])} IN {_NAMES.format('n')}"
    with suppress(ValueError, RecursionError):
        match json.loads(node[0]):
            case [str(label), str(key), str() | int() as value]:
                test = f"{literal(label)} IN labels(n) AND n[{literal(key)}] = {literal(value)}"
            case [str(element), str()]:
                test = f"elementId(n) = {literal(element)}"
                test += f" AND any(key IN keys(n) WHERE {literal(node[1])} IN [] + n[key])"
    return (
        f"CALL {{ MATCH (n) WHERE {test} WITH collect(n) AS found WHERE size(found) = 1 "
        f"RETURN found[0] AS {name} }}"
    )
