"""The parquet output of Microsoft GraphRAG, with its text units as sources."""

from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from graph_store.facts import Entity, Source
from graph_store.readers.columns import RELATED
from graph_store.readers.parquet import read_parquet
from graph_store.readers.prose import describe, describe_edge
from graph_store.readers.reading import Facts, Reading
from graph_store.readers.values import as_label, first_label

_COLUMNS = {
    "documents": ("id", "title"),
    "text_units": ("id", "text", "document_id", "document_ids"),
    "entities": ("title", "name", "type", "description", "text_unit_ids"),
    "relationships": ("source", "target", "description", "text_unit_ids"),
}


def table_path(folder: Path, table: str) -> Path | None:
    """Where a table is, under its name of today or of early versions."""
    paths = (folder / f"{prefix}{table}.parquet" for prefix in ("", "create_final_"))
    return next((path for path in paths if path.is_file()), None)


def is_graphrag(folder: Path) -> bool:
    """Whether a folder holds an index."""
    return all(table_path(folder, table) for table in ("entities", "relationships"))


def read_graphrag(folder: Path, reading: Reading) -> Facts:
    """Relationships name entities by title, and say in a description how they are related."""
    units = _text_units(folder, reading)

    def sources(row: dict[str, Any], table: str) -> list[Source]:
        file = f"{table}.parquet"
        cited = [units.get(i) or Source(file, i) for i in _ids(row.get("text_unit_ids"))]
        return cited or [Source(file)]

    for number, row in enumerate(_rows(folder, "entities"), 1):
        if title := first_label(row, ("title", "name")):
            entity = Entity(title, title.strip('"'), kind=as_label(row.get("type")))
            reading.entities.append(entity)
            description = as_label(row.get("description")) or ""
            yield from describe(entity, description, sources(row, "entities"))
        else:
            reading.skip("the entities", "without a title", f"row {number}")
    for number, row in enumerate(_rows(folder, "relationships"), 1):
        if "source" not in row or "target" not in row:
            raise InputError(
                f"The relationships in {folder} have no source and target, as GraphRAG's do. "
                "Open one table of triples instead."
            )
        titles = [as_label(row[end]) or "" for end in ("source", "target")]
        if all(titles):
            start, end = (Entity(title, title.strip('"')) for title in titles)
            description = as_label(row.get("description")) or ""
            yield from describe_edge(
                start, RELATED, end, description, sources(row, "relationships")
            )
        else:
            reading.skip("the relationships", "without a source and a target", f"row {number}")


def _text_units(folder: Path, reading: Reading) -> dict[str, Source]:
    titles = {str(row.get("id")): as_label(row.get("title")) for row in _rows(folder, "documents")}
    units = {}
    for number, row in enumerate(_rows(folder, "text_units"), 1):
        documents = _ids(row.get("document_id") or row.get("document_ids"))
        name = ", ".join(titles.get(i) or i for i in documents) or "text_units.parquet"
        units[str(row.get("id"))] = Source(name, f"text unit {number}", as_label(row.get("text")))
    if not units:
        reading.notices.append(f"{folder} has no text_units.parquet, so there are no passages.")
    return units


def _rows(folder: Path, table: str) -> list[dict[str, Any]]:
    path = table_path(folder, table)
    return read_parquet(path, _COLUMNS[table]).to_pylist() if path else []


def _ids(value: Any) -> list[str]:
    listed = value if isinstance(value, list) else [value]
    return list(dict.fromkeys(filter(None, map(as_label, listed))))
