"""Graphs that a retriever writes out as text: a list of nodes, then a list of relationships."""

import re
from collections.abc import Iterator

from kg_explain.traces.finding.rows import Item, Piece

Block = tuple[int, int, list[Piece]]

_NODE = re.compile(r"^Node: ([^\r\n]*)\r?\n__node_content_start__\r?\n", re.M)
_NODE_END = "__node_content_end__"
_CHUNK_TITLE = re.compile(r"\.\.\. \[[^\[\]]*\]\Z")
_HEADING = re.compile(r"^[ \t]*(?:(entities|nodes)|relationships):[ \t]*\r?\n", re.I | re.M)
_ENTRY = re.compile(r"[ \t]*+(?:- )?+([^\r\n]*+)(?:\r?\n|\Z)")
_TYPED = re.compile(r"[\w/-]{0,60}(?: [A-Z]\w{1,30}){0,2}:(?=\S)")
_RELATION = re.compile(r"(?<= )[A-Z][A-Z0-9_]{1,60}(?= )")
_TYPED_EDGE = re.compile(
    r"^\w{1,60}:\S[^\n]{0,200} [A-Z_]{2,60} \w{1,60}:\S[^\r\n]{0,200}(?=\r?$)", re.M
)
_LONGEST_EDGE, _NAME_WORDS = 500, 12


def node_blocks(text: str) -> Iterator[Block]:
    """Cognee's nodes. One that is titled by its opening words is a chunk of a document."""
    at = 0
    while (node := _NODE.search(text, at)) and (end := text.find(_NODE_END, node.end())) >= 0:
        name, content, at = node[1].strip(), text[node.end() : end].strip(), end + len(_NODE_END)
        content = name if content in ("", "None") else content
        about = {} if _CHUNK_TITLE.search(name) else {"subject": name}
        pieces = [Piece(node.start(), at, {**about, "text": content}, "nodes")]
        yield node.start(), at, pieces if content else []


def listed_graph(text: str) -> Iterator[Block]:
    """Lines such as `Person:Ann FOUNDED Firm:Acme`, and `Person:Ann (a smith)`, under a heading."""
    lists = [(heading, list(_entries(text, heading.end()))) for heading in _HEADING.finditer(text)]
    edges = {
        e: _edge(e[1].strip()) for heading, entries in lists if not heading[1] for e in entries
    }
    # A list may have lost its heading. Types at both ends mark an edge well enough.
    listed = {entry.start() for _, entries in lists for entry in entries}
    for typed in (found for found in _TYPED_EDGE.finditer(text) if found.start() not in listed):
        if edge := _edge(typed[0].strip()):
            yield *typed.span(), [Piece(*typed.span(), {**edge, "text": typed[0].strip()}, "edges")]
    names = {edge[end] for edge in edges.values() if edge for end in ("subject", "object")}
    for heading, entries in lists:
        for entry in entries:
            line = entry[1].strip()
            if item := _entity(line, names) if heading[1] else edges[entry]:
                bounds = (entry.start(), entry.end(1))
                table = "nodes" if heading[1] else "edges"
                yield *bounds, [Piece(*bounds, {**item, "text": line}, table)]


def _entries(text: str, at: int) -> Iterator[re.Match[str]]:
    while (entry := _ENTRY.match(text, at)) and any(map(str.isalnum, entry[1])):
        if entry[1].rstrip().endswith(":"):
            return
        yield entry
        at = entry.end()


def _edge(line: str) -> Item:
    """A name may be in capitals too, so the relation is taken only where one word fits best."""
    words = list(_RELATION.finditer(line)) if len(line) <= _LONGEST_EDGE else []
    before_type = [word for word in words if _TYPED.match(line, word.end() + 1)][-1:]
    fitting = before_type or [word for word in words if "_" in word[0]] or words
    if len(fitting) != 1 or not (before_type or "_" in fitting[0][0] or line[-1] not in ".!?"):
        return {}
    subject, target = _untyped(line[: fitting[0].start()]), _untyped(line[fitting[0].end() :])
    return (
        {"subject": subject, "predicate": fitting[0][0], "object": target}
        if subject and target
        else {}
    )


def _entity(line: str, names: set[str]) -> Item:
    """Nothing marks where a name ends, unless an edge has it or a description is in brackets."""
    if not _TYPED.match(line):
        return {}
    words = _untyped(line).split(" ")
    openings = (" ".join(words[:count]) for count in range(min(len(words), _NAME_WORDS), 0, -1))
    name = next((opening for opening in openings if opening in names), None)
    name = name or _untyped(line).partition(" (")[0]
    is_name = name in names or len(name.split()) < _NAME_WORDS // 2
    return {"subject": name} if is_name and name else {"text": line}


def _untyped(name: str) -> str:
    typed = _TYPED.match(name := name.strip())
    return name[typed.end() :] if typed else name
