"""Query results as Neo4j Browser downloads them, in JSON and in CSV."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from graph_store.errors import InputError
from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.delimited import Row
from graph_store.readers.lexical_graph import facts_of_graph
from graph_store.readers.property_graph import Edge, Node
from graph_store.readers.values import as_mapping, first_label

_NODE = re.compile(r"\((?=[:{])(?::([^{}]*?))? ?(?:\{(.*)\})?\)", re.DOTALL)
_RELATIONSHIP = re.compile(r"\[:([^{}]+?) ?(?:\{(.*)\})?\]", re.DOTALL)
_ARROW = re.compile(r"(?<=\))(<-|-)(?=\[:)|(?<=\])->?(?=\()")
# Values are not quoted, but only a comma between two properties has no space after it.
_KEY = re.compile(r'(?:^|,|(?<="), )(\w+|`[^`]+`): ')


def holds_elements(record: Any) -> bool:
    """Whether a JSON record holds a node or a relationship as the drivers write them."""
    return next(_elements(record), None) is not None


def facts_of_json(
    records: Iterable[tuple[int | str, Any]], file: str, context: ReaderContext
) -> Facts:
    """Nodes and relationships may stand in any column, list or path, and in many records."""
    nodes: dict[str, Node] = {}
    edges: dict[str, Edge] = {}
    for place, record in records:
        for item in _elements(record):
            own = first_label(item, ("elementId", "identity")) or ""
            properties = as_mapping(item["properties"])
            start, end = (first_label(item, (f"{e}NodeElementId", e)) for e in ("start", "end"))
            if isinstance(item.get("labels"), list):
                labels = list(map(str, item["labels"]))
                nodes.setdefault(own, Node(own, labels, properties, file, place))
            elif start and end:
                relation = first_label(item, ["type"])
                edges.setdefault(own, Edge(start, relation, end, properties, file, place))
            else:
                context.skip(file, "without a start and an end", place)
    return facts_of_graph(list(nodes.values()), list(edges.values()), context)


def _elements(value: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(value, dict) and "properties" in value and {"identity", "elementId"} & {*value}:
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _elements(inner)


def is_drawn(cells: list[str]) -> bool:
    """Whether a row holds nodes and relationships as Cypher draws them, or only nodes."""
    parts = [part for part, _ in _parts(cells)]
    are_nodes = list(map(_NODE.fullmatch, parts))
    return any(are_nodes) and (all(are_nodes) or any(map(_RELATIONSHIP.fullmatch, parts)))


def refuse_bare_properties(cells: list[str], file: str) -> None:
    """Older versions wrote only each element's properties, and so no predicate."""
    if len(cells) > 2 and all(cell.startswith("{") and cell.endswith("}") for cell in cells):
        raise InputError(
            f"{file} holds the properties of nodes and relationships, but not their types. "
            "Download the result from Neo4j Browser as JSON."
        )


def facts_of_csv(rows: Iterable[Row], file: str, context: ReaderContext) -> Facts:
    """The file has no ids, so nodes that are written alike are one node."""
    nodes: dict[str, Node] = {}
    edges = []
    for line, cells in rows:
        parts = _parts(cells)
        ends = [node for part, _ in parts if (node := _NODE.fullmatch(part))]
        links = [(link, back) for part, back in parts if (link := _RELATIONSHIP.fullmatch(part))]
        if not is_drawn(cells) or (links and len(ends) != len(links) + 1):
            context.skip(file, "that are not a chain of nodes and relationships", line)
            continue
        for node in ends:
            labels = [label.strip("`") for label in (node[1] or "").split(":") if label]
            nodes.setdefault(node[0], Node(node[0], labels, _properties(node[2]), file, line))
        for (link, is_backward), near, far in zip(links, ends, ends[1:], strict=False):
            start, end = (far[0], near[0]) if is_backward else (near[0], far[0])
            edges.append(Edge(start, link[1].strip("`"), end, _properties(link[2]), file, line))
        if any(map(_RELATIONSHIP.fullmatch, cells)):
            context.note(
                f"{file} does not say which way its relationships point, so each was read from "
                "left to right. If any points the other way, download the result as JSON."
            )
    return facts_of_graph(list(nodes.values()), edges, context)


def _parts(cells: list[str]) -> list[tuple[str, bool]]:
    """Each node and relationship of a row, and whether an arrow before it points back."""
    parts = []
    for cell in cells:
        pieces = [None, *_ARROW.split(cell)] if cell not in ("", "null") else []
        parts += [(p or "", a == "<-") for a, p in zip(pieces[::2], pieces[1::2], strict=True)]
    return parts


def _properties(text: str | None) -> dict[str, Any]:
    _, *pieces = _KEY.split(text or "")
    return {k.strip("`"): _value(v) for k, v in zip(pieces[::2], pieces[1::2], strict=True)}


def _value(text: str) -> str | list[str]:
    if text.startswith("[") and text.endswith("]"):
        return [_unquoted(item.strip()) for item in text[1:-1].split(",")]
    return _unquoted(text)


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
