"""Telling from a path which reader it needs."""

from collections.abc import Callable
from pathlib import Path

from graph_store.errors import InputError
from graph_store.inputs import note_input
from graph_store.limits import open_bounded
from graph_store.readers import graphrag, lightrag, llama_index, neo4j_csv
from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.frames import read_parquet_table
from graph_store.readers.json_graph import read_json_graph
from graph_store.readers.labels import TABLE_SUFFIXES, is_label_table, with_labels
from graph_store.readers.networks import read_graphml
from graph_store.readers.triple_table import read_triple_table
from graph_store.text import format_suffix

_Reader = Callable[[Path, ReaderContext], Facts]
_READERS: dict[str, _Reader] = {
    **dict.fromkeys((".tsv", ".csv", ".psv", ".tab", ".sif", ".xlsx", ".xlsm"), read_triple_table),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json_graph),
    **dict.fromkeys((".graphml", ".xml"), read_graphml),
    ".parquet": read_parquet_table,
}
_REFUSED = {
    **dict.fromkeys((".xls", ".ods", ".numbers"), "Save it as .xlsx or CSV."),
    **dict.fromkeys((".cypher", ".cql"), "Run it in Neo4j, and open that by its bolt:// address."),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".bz2", ".xz", ".7z", ".zst"), "Unpack it first."),
    **dict.fromkeys((".pkl", ".pickle", ".gpickle", ".gexf", ".gml"), "Save it as GraphML."),
}


def read_path(path: Path, context: ReaderContext) -> Facts:
    """The facts of a file or a folder."""
    if path.is_dir():
        return _read_folder(note_input(path), context)
    suffix = format_suffix(path)
    if suffix in _REFUSED:
        raise InputError(f"{path} is in a format that is not read. {_REFUSED[suffix]}")
    if graphrag.is_graphrag(path.parent) and any(
        path == graphrag.table_path(path.parent, table) for table in ("entities", "relationships")
    ):
        return graphrag.read_graphrag(path.parent, context)
    graphrag.refuse_extras(path, context)
    facts = (_READERS.get(suffix) or _reader_by_content(path))(path, context)
    return with_labels(facts, path, context)


def _reader_by_content(path: Path) -> _Reader:
    if not path.is_file():
        return read_triple_table  # A pipe can be read only once.
    with open_bounded(path) as stream:
        start = stream.read(200).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if start.startswith((b"<?xml", b"<graphml")):
        return read_graphml
    is_json = start[:1] in (b"{", b"[") and start[1:].lstrip()[:1] in (b'"', b"{", b"[")
    return read_json_graph if is_json else read_triple_table


def _is_table(path: Path) -> bool:
    return path.is_file() and format_suffix(path) in TABLE_SUFFIXES


def _read_folder(folder: Path, context: ReaderContext) -> Facts:
    for name in (lightrag.GRAPH_FILE, *llama_index.STORE_FILES):
        if (folder / name).is_file():
            return read_path(folder / name, context)
    for place in (folder, folder / "output", folder / "artifacts"):
        if graphrag.is_graphrag(place):
            return graphrag.read_graphrag(place, context)
    graphrag.refuse_extras(folder, context)
    if len(extractions := list(folder.glob("openie*.json"))) == 1:
        return read_json_graph(extractions[0], context)
    if neo4j_csv.has_import(folder, context):
        return neo4j_csv.read_import(folder, context)
    tables = [path for path in sorted(folder.glob("*")) if _is_table(path)]
    labels = tuple(path for path in tables if is_label_table(path, context))
    if labels and len(others := [path for path in tables if path not in labels]) == 1:
        context.labels += labels
        return read_path(others[0], context)
    raise InputError(
        f"{folder} is a folder, but not one of LightRAG, GraphRAG, HippoRAG, LlamaIndex, Neo4j "
        "import files, or one table with its labels. Give the path of the graph's file."
    )
