"""GraphML, as networkx, Gephi, yEd, APOC and LightRAG write it."""

import re
from pathlib import Path
from xml.parsers import expat

from graph_store.errors import InputError
from graph_store.limits import MAX_NESTING, check_cells, open_bounded
from graph_store.readers.context import ReaderContext
from graph_store.readers.property_graph import Edge, Node
from graph_store.text import read_text

_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!utf)([\w.-]+)""", re.IGNORECASE)


def parse_graphml(path: Path, context: ReaderContext) -> tuple[list[Node], list[Edge]]:
    """networkx's reader gives no line numbers, expands entities and refuses mixed graphs."""
    with open_bounded(path) as stream:
        declared = _DECLARED.match(stream.read(200))
    encoding = context.encoding or (declared[1].decode() if declared else None)
    text = read_text(path, encoding, context.notices)
    document = _Document(path, context)
    try:
        document.parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        raise InputError(
            f"{path}, line {error.lineno}: not valid XML ({expat.ErrorString(error.code)}). "
            "Correct it, or export the graph again."
        ) from error
    return document.nodes, document.edges


class _Document:
    def __init__(self, path: Path, context: ReaderContext) -> None:
        self._path, self._reading = path, context
        self.nodes: list[Node] = []
        self.edges: list[Edge] = []
        self._names: dict[str, str] = {}
        self._defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        self._open: list[tuple[str, dict[str, str], list[str]]] = []
        self._items: list[tuple[int, dict[str, str]]] = []
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = lambda text: self._open[-1][2].append(text)
        self.parser.EntityDeclHandler = self._refuse_entity

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(" ")[2]
        if not self._open and tag != "graphml":
            raise InputError(
                f"{self._path} is XML but not GraphML. If it is RDF/XML, end its name with .rdf."
            )
        if len(self._open) >= MAX_NESTING:
            raise InputError(
                f"{self._place()}: XML nested over {MAX_NESTING} levels deep, which is the limit. "
                "Flatten it."
            )
        self._open.append((tag, attributes, []))
        if tag == "key" and "id" in attributes:
            self._names[attributes["id"]] = attributes.get("attr.name", attributes["id"])
        elif tag in self._defaults:
            self._items.append((self.parser.CurrentLineNumber, dict(self._defaults[tag])))
        elif tag == "hyperedge":
            self._reading.skip(self._path.name, "with a hyperedge", self.parser.CurrentLineNumber)

    def _end(self, _: str) -> None:
        tag, attributes, parts = self._open.pop()
        text = "".join(parts).strip()
        check_cells([text], self._place())
        if tag in self._defaults:
            self._add(tag, attributes)
        elif tag == "default" and (key := self._open[-1][1]).get("id") in self._names:
            for owner, defaults in self._defaults.items():
                if key.get("for", "all") in (owner, "all"):
                    defaults[self._names[key["id"]]] = text
        elif tag == "data" and self._items:
            name = attributes.get("key", "")
            self._items[-1][1][self._names.get(name, name)] = text
        elif tag in ("NodeLabel", "EdgeLabel") and self._items and text:
            self._items[-1][1].setdefault("label", text)

    def _add(self, tag: str, attributes: dict[str, str]) -> None:
        line, data = self._items.pop()
        file = self._path.name
        if tag == "node" and attributes.get("id"):
            labels = attributes.get("labels", "").split(":")[1:]
            self.nodes.append(Node(attributes["id"], labels, data, file, line))
        elif tag == "edge" and attributes.get("source") and attributes.get("target"):
            start, end = attributes["source"], attributes["target"]
            self.edges.append(Edge(start, attributes.get("label"), end, data, file, line))
        else:
            self._reading.skip(file, "without an id, a source or a target", line)

    def _refuse_entity(self, *_: object) -> None:
        raise InputError(f"{self._place()}: XML entities are not expanded. Write them out.")

    def _place(self) -> str:
        return f"{self._path}, line {self.parser.CurrentLineNumber}"
