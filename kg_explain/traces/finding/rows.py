"""What one row or line of evidence states: an edge, a description, or just its values."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import Any, NamedTuple, TypeVar

from graph_store.facts import NO_RELATION
from graph_store.phrasing import column_words
from kg_explain.traces.values import as_list, as_record, cells_of, first, unwrapped

Item = dict[str, Any]
"""One piece of a trace's evidence."""
Ranked = TypeVar("Ranked")

_PARTS = ("subject", "predicate", "object")
_ENDS = (
    ("subject", "object"),
    ("head", "tail"),
    ("source", "target"),
    ("entity1", "entity2"),
    ("src_id", "tgt_id"),
    ("source", "destination"),
    ("start", "end"),
    ("from", "to"),
    ("s", "o"),
)
_RELATIONS = ("predicate", "relation", "relationship", "relationtype", "type", "rel", "p")
_NAME_KEYS = ("name", "title", "label", "id")
_NODE = r"\(([^()]+)\)"
_ARROWS = (
    re.compile(r"(.+?) -> (.+?) -> (.+)"),
    re.compile(rf"{_NODE} ?-\[\w*?:?([^\]:]+)\]-> ?{_NODE}"),
    re.compile(r"(.+?) --\[([^\]]+)\]--> (.+?)(?:  \(.*\))?"),
    re.compile(r"(.+?) ?-\[:?(.+?)\]-> ?(.+)"),
    re.compile(r"(.+?) - (\S+) -> (.+)"),
    re.compile(r"(.+?) --([^-].*?)--> (.+)"),
)
_BACKWARD = re.compile(rf"{_NODE} ?<-\[\w*?:?([^\]:]+)\]- ?{_NODE}")
_CELLS = re.compile(
    r"\(([^,()]+), ?([^,()]+), ?([^,()]+)\)[,.]?|([^|\t]+)[|\t]([^|\t]+)[|\t]([^|\t]+)"
    r"|<([^<>]+)> <([^<>]+)> [<\"]([^<>]+)[>\"] ?\."
)
_HOP = re.compile(r"<?-\[[^\]]*\]->?")
_LONGEST_LINE, _LONGEST_NAME, _MOST_NAMES, _PROSE_WORDS = 500, 80, 4, 12


class Piece(NamedTuple):
    """Characters `start` to `end` of a text, as an item of evidence."""

    start: int
    end: int
    item: Item
    table: str = ""
    """Pieces of one table are ranked among themselves."""


def taking_turns(tables: Iterable[Iterable[Ranked]]) -> list[Ranked]:
    """One ranking from tables that are each ranked alone: all the first rows, then the second."""
    return [item for row in zip_longest(*tables) for item in row if item is not None]


def item_of_row(row: Any, text: str) -> Item:
    """A query's row, or a record of a table, whose exact words are `text`."""
    if isinstance(row, list | tuple):
        is_triple = len(row) == 3 and isinstance(row[1], str) and all(map(_name, row))
        row = dict(zip(_PARTS, row, strict=True)) if is_triple else dict(enumerate(row, 1))
    if not isinstance(row, Mapping):
        return {**triple_of_line(row if isinstance(row, str) else ""), "text": text}
    is_flat = not any(isinstance(value, Mapping) for value in row.values())
    row = {str(key): unwrapped(value) for key, value in row.items()}
    score = next((row[k] for k in ("score", "similarity", "relevance") if k in row), None)
    item: Item = {"text": text, "reference": row.get("reference_id") or None, "row": row}
    item["score"] = float(str(score)) if re.fullmatch(r"-?\d{1,9}(\.\d+)?", str(score)) else None
    names = (row.get(key) for key in ("file_path", "document", "url"))
    item["sources"] = [name for name in names if name and isinstance(name, str)][:1]
    item |= _period(row)
    if triple := triple_of_row(row):
        return item | triple
    about = _name(row.get("entity") or row.get("entity_name") or row.get("name"))
    if about and isinstance(said := row.get("description") or row.get("summary"), str) and said:
        return item | _triple((about, "description", said))
    if isinstance(row.get("fact"), str):
        return item | {"row": {"fact": row["fact"]}}
    # A stored query, as a tool of examples returns it, says nothing of the graph.
    item["row"] = {key: value for key, value in row.items() if key != "query"}
    cells = [
        (column_words(column.rpartition(".")[2]), " ".join(value.split()))
        for column, value in cells_of(item["row"])
        if value.strip()
    ]
    if is_flat and any(len(value.split()) >= _PROSE_WORDS for _, value in cells):
        return item
    # An identifier that another column repeats would only make the row harder to read.
    values = [value for _, value in cells]
    cells = [(k, v) for k, v in cells if len(v) < 30 or not any(v != o and v in o for o in values)]
    entities = (v for k, v in cells if k != "question" and len(v) <= _LONGEST_NAME and _is_name(v))
    reading = "; ".join(f"{key}: {value}" if key else value for key, value in cells)
    return item | {"reading": reading, "mentions": list(dict.fromkeys(entities))[:_MOST_NAMES]}


def triple_of_row(row: Mapping[str, Any], query: str = "") -> Item:
    """The triple that a query's row states, by its columns' names or its one relationship."""
    named = {str(key).lower(): value for key, value in row.items()}
    relation = next((named[key] for key in _RELATIONS if _is_scalar(named.get(key))), None)
    for ends in _ENDS:
        subject, target = (_name(named.get(end)) for end in ends)
        # With no relation, "start" and "end" may be dates, and "from" and "to" those of a letter.
        is_edge = relation or ends in _ENDS[:5]
        if subject and target and is_edge:
            return _triple((subject, relation or NO_RELATION, target))
    ends_by_id = [_name(named.get(f"{end}_node_uuid")) for end in ("source", "target")]
    if all(ends_by_id) and isinstance(named.get("fact"), str):
        triple = _triple((ends_by_id[0], named.get("name") or NO_RELATION, ends_by_id[1]))
        episodes = [f"episode {name}" for name in as_list(named.get("episodes"))]
        return triple | {"row": {"fact": named["fact"]}, "sources": episodes}
    links = [*_links_by_id(row), *_listed_links(row, query)]
    return links[0] if len(links) == 1 and all(links[0].values()) else {}


def _listed_links(row: Mapping[str, Any], query: str) -> Iterator[Item]:
    """Neo4j's driver writes a relationship as a tuple: its start, its type and its end.

    It writes a path of one hop as such a list, in the order of walking. In JSON the two look alike,
    so there is a direction only where the query shows that the column is a relationship.
    """
    for column, value in row.items():
        is_link = isinstance(value, list | tuple) and len(value) == 3 and isinstance(value[1], str)
        if is_link and isinstance(value[0], Mapping):
            start, relation, end = _name(value[0]), value[1], _name(value[2])
            if isinstance(value, tuple) or re.search(rf"\[\s*{re.escape(str(column))}\b", query):
                yield _triple((start, relation, end))
            else:
                named = {"between": start, "and": end, "relation": relation}
                rest = {key: other for key, other in row.items() if key != column}
                yield _triple((start, NO_RELATION, end)) | {"row": named | rest, "as_logged": row}


def _links_by_id(row: Mapping[str, Any]) -> Iterator[Item]:
    """Neo4j's own MCP server writes nodes and relationships whole, with their ids."""
    held = [*row.values(), *(v for path in row.values() for v in as_record(path).values())]
    parts = [as_record(part) for value in held for part in as_list(value) or [value]]
    nodes = {str(p.get("ElementId")): _name(p.get("Props")) for p in parts if "Labels" in p}
    for link in (part for part in parts if "StartElementId" in part):
        start, end = (str(link.get(f"{side}ElementId")) for side in ("Start", "End"))
        triple = _triple((nodes.get(start, ""), link.get("Type", ""), nodes.get(end, "")))
        own = {key: as_record(value).get("Props", value) for key, value in row.items()}
        yield triple | {"subject_id": start, "object_id": end, "row": own}


def _period(row: Mapping[str, Any]) -> Item:
    """When the row held. A prompt may have "Present" or "None" in place of a date."""
    dates = {
        "valid_from": row.get("valid_at"),
        "valid_until": first(row, "invalid_at", "expired_at"),
    }
    return {key: date for key, date in dates.items() if re.match(r"\d{4}-\d\d-\d\d", str(date))}


def triple_of_line(line: str) -> Item:
    """The triple of a line such as `s -> p -> o` or `(s)-[:P]->(o)`; empty if it is none."""
    line = line.strip()
    # Names are not escaped, so a third arrow leaves it open where each one ends.
    if len(line) > _LONGEST_LINE or "\n" in line or len(_HOP.findall(line)) > 1:
        return {}
    if found := _BACKWARD.fullmatch(line):
        return _triple((_node(found[3]), found[2], _node(found[1])))
    for form in _ARROWS if line.count("->") in (1, 2) else ():
        if (found := form.fullmatch(line)) and "->" not in "".join(found.groups()):
            ends = map(_node if form is _ARROWS[1] else str, found.groups()[::2])
            return _triple((next(ends), found[2], next(ends)))
    found = _CELLS.fullmatch(line)
    cells = [cell.strip(" '\"") for cell in found.groups() if cell] if found else []
    return _triple(cells) if cells and all(cells) and len(cells[1].split()) <= 6 else {}


def hops_of_line(line: str) -> list[Piece]:
    """Each hop of a Cypher path. A hop's place is its relationship, as its nodes are shared."""
    nodes = _HOP.split(line.strip()) if len(line) <= _LONGEST_LINE else []
    names = [found[1] for node in nodes if (found := re.fullmatch(_NODE, node.strip()))]
    if len(names) < 3 or len(names) < len(nodes):
        return []
    hops = []
    for at, hop in enumerate(_HOP.finditer(line)):
        text = f"({names[at]}){hop[0]}({names[at + 1]})"
        hops.append(Piece(*hop.span(), {**triple_of_line(text), "text": text}))
    return hops


def _node(inside: str) -> str:
    """The name in `p:Person {name: 'Ann'}`."""
    named = re.search(rf"\b(?:{'|'.join(_NAME_KEYS)})['\"]?: *(['\"])(.+?)\1", inside)
    return named[2] if named else inside


def _triple(parts: Iterable[object]) -> Item:
    return {key: str(part).strip() for key, part in zip(_PARTS, parts, strict=True)}


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | int | float) and bool(str(value).strip())


def _name(node: Any) -> str:
    if isinstance(node, Mapping):
        node = next((node[key] for key in _NAME_KEYS if node.get(key)), None)
    return str(node) if _is_scalar(node) else ""


def _is_name(value: str) -> bool:
    is_identifier = re.search(r"://|^urn:|[0-9a-f]{8}-", value)
    return any(map(str.isupper, value)) and not is_identifier and value not in ("True", "False")
