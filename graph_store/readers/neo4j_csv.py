"""The CSV files that `neo4j-admin database import` takes, and the one that APOC exports."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from graph_store.inputs import note_input
from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.delimited import Row
from graph_store.readers.lexical_graph import facts_of_graph
from graph_store.readers.property_graph import Edge, Node
from graph_store.readers.table import Table, read_table
from graph_store.text import format_suffix

_FIELD = re.compile(r"(.*?)(?::\s*([A-Za-z_]+)(\[\])?(?:\((.*?)\))?(?:\{.*\})?)?", re.DOTALL)
_APOC_FIELDS = {
    "_id": ":ID",
    "_labels": ":LABEL",
    "_start": ":START_ID",
    "_end": ":END_ID",
    "_type": ":TYPE",
}
_KEY_FIELD = re.compile(r"\S*:(ID|START_ID)(\(.*\))?(\{.*\})?", re.IGNORECASE)


def is_header(cells: list[str]) -> bool:
    """Whether a row heads nodes or relationships."""
    is_apoc = set(cells) >= _APOC_FIELDS.keys()
    return is_apoc or any(_KEY_FIELD.fullmatch(cell) for cell in cells)


def has_import(folder: Path, context: ReaderContext) -> bool:
    """Whether any table in a folder has an import header."""
    return any(table.header for table in _readable_tables(folder, context).values())


def read_import(path: Path, context: ReaderContext) -> Facts:
    """A folder, or one file. Relationships alone take their nodes from the files beside them."""
    paths = _table_paths(path) if path.is_dir() else [path]
    nodes, edges = _read_all({file.name: _table(file, context) for file in paths}, context)
    if path.is_file() and not nodes:
        ends = {end for edge in edges for end in (edge.start, edge.end)}
        beside, _ = _read_all(_readable_tables(path.parent, context), ReaderContext())
        nodes = [node for node in beside if node.id in ends]
        if files := sorted({node.file or "" for node in nodes}):
            context.notices.append(f"Took the nodes of {path.name} from {', '.join(files)}.")
    elif path.is_file() and not edges:
        context.notices.append(f"{path.name} holds only nodes. For their edges, open its folder.")
    return facts_of_graph(nodes, edges, context)


def _table_paths(folder: Path) -> list[Path]:
    files = (path for path in sorted(note_input(folder).iterdir()) if path.is_file())
    return [path for path in files if format_suffix(path) in (".csv", ".tsv")]


def _readable_tables(folder: Path, context: ReaderContext) -> dict[str, Table]:
    tables = {}
    for path in _table_paths(folder):
        with suppress(InputError):  # Some other file, that happens to lie in the same folder.
            tables[path.name] = _table(path, context)
    return tables


def _read_all(tables: dict[str, Table], context: ReaderContext) -> tuple[list[Node], list[Edge]]:
    # A header may stand alone in "people_header.csv", for "people.csv" or "people-part1.csv".
    headers = {
        re.sub(r"[-_.]?headers?.*", "", name.lower()): table.header
        for name, table in tables.items()
        if table.header and "header" in name.lower()
    }
    items: list[Node | Edge] = []
    for name, table in tables.items():
        stem = max((s for s in headers if name.lower().startswith(s)), key=len, default=None)
        header = table.header or (None if stem is None else headers[stem])
        if header:
            items.extend(_items(header, table.rows, name, context))
        else:
            context.notices.append(f"Left out {name}, which has no :ID or :START_ID header.")
        context.notices.extend(table.notices)
    return [i for i in items if isinstance(i, Node)], [i for i in items if isinstance(i, Edge)]


def _table(path: Path, context: ReaderContext) -> Table:
    return read_table(
        path, is_header, separator=context.separator, encoding=context.encoding, has_options=True
    )


def _items(
    header: list[str], rows: Iterable[Row], file: str, context: ReaderContext
) -> Iterator[Node | Edge]:
    matches = (_FIELD.fullmatch(_APOC_FIELDS.get(cell, cell)) for cell in header)
    fields = [match.groups("") for match in matches if match]
    is_typed = any(kind.upper() == "TYPE" for _, kind, _, _ in fields)
    for line, cells in rows:
        special: dict[str, str] = {}
        properties: dict[str, Any] = {}
        for (name, kind, is_list, space), cell in zip(fields, cells, strict=False):
            role = kind.upper()
            if cell and role in ("ID", "START_ID", "END_ID", "TYPE", "LABEL"):
                special[role] = f"{space}:{cell}" if space else cell
                if role == "ID" and (name or space):
                    properties["id" if name.lower() != "name" else "name"] = cell
            elif name and role != "IGNORE":
                properties[name] = cell.split(";") if is_list else cell
        if len(cells) > len(header):
            context.skip(file, "with more cells than the header", line)
        elif "ID" in special:
            labels = list(filter(None, re.split("[;:]", special.get("LABEL", ""))))
            yield Node(special["ID"], labels, properties, file, line)
        elif "START_ID" in special and "END_ID" in special and ("TYPE" in special or not is_typed):
            # The import command may give the type of a whole file, which is then named for it.
            predicate = special.get("TYPE") or Path(file).name.partition(".")[0]
            yield Edge(special["START_ID"], predicate, special["END_ID"], properties, file, line)
        else:
            context.skip(file, "without an id, or a start, a type and an end", line)
