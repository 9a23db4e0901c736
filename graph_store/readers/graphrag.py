"""The parquet output of Microsoft GraphRAG, with its text units as sources."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from graph_store.facts import NO_RELATION, Entity, Source, make_fact
from graph_store.inputs import note_input
from graph_store.missing import cited
from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.parquet import read_parquet
from graph_store.readers.prose import describe, describe_edge, pieces
from graph_store.readers.values import as_label, as_mapping, first_label

_COLUMNS = {
    "documents": ("id", "title"),
    "text_units": ("id", "text", "document_id", "document_ids"),
    "entities": ("id", "title", "name", "type", "description", "text_unit_ids"),
    "relationships": ("source", "target", "description", "text_unit_ids"),
    "communities": ("community", "id", "entity_ids"),
    "community_reports": ("community", "title", "summary", "findings"),
    "covariates": ("subject_id", "status", "description", "text_unit_id"),
}
MEMBERSHIP = "in community"
_CITATION = re.compile(r"\s*\[Data:[^\]]*\]")


def table_path(folder: Path, table: str) -> Path | None:
    """Where a table is, under its name of today or of early versions."""
    paths = (folder / f"{prefix}{table}.parquet" for prefix in ("", "create_final_"))
    return next((path for path in paths if note_input(path).is_file()), None)


def is_graphrag(folder: Path) -> bool:
    """Whether a folder holds an index."""
    return all(table_path(folder, table) for table in ("entities", "relationships"))


def read_graphrag(folder: Path, context: ReaderContext) -> Facts:
    """Relationships name entities by title, and say in a description how they are related."""
    units = _text_units(folder, context)

    def sources(row: dict[str, Any], table: str) -> list[Source]:
        file = f"{table}.parquet"
        return [cited(units, i, file) for i in _ids(row.get("text_unit_ids"))] or [Source(file)]

    for number, row in enumerate(_rows(folder, "entities"), 1):
        if title := first_label(row, ("title", "name")):
            entity = Entity(title, title.strip('"'), kind=as_label(row.get("type")))
            context.entities.append(entity)
            description = as_label(row.get("description")) or ""
            yield from describe(entity, description, sources(row, "entities"))
        else:
            context.skip("the entities", "without a title", f"row {number}")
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
                start, NO_RELATION, end, description, sources(row, "relationships")
            )
        else:
            context.skip("the relationships", "without a source and a target", f"row {number}")
    if context.reports:
        yield from _reports(folder, context)
    if context.claims:
        yield from _claims(folder, units, context)


def refuse_extras(path: Path, context: ReaderContext) -> None:
    """Only an index has reports and claims."""
    if context.reports or context.claims:
        option = "reports" if context.reports else "claims"
        raise InputError(f"The option {option} is for GraphRAG, which {path} is not. Leave it out.")


def _reports(folder: Path, context: ReaderContext) -> Facts:
    """A community is an entity that its report describes, and that its members are part of."""
    titles = {
        row.get("id"): first_label(row, ("title", "name")) for row in _rows(folder, "entities")
    }
    members = {
        first_label(row, ("community", "id")): _ids(row.get("entity_ids"))
        for row in _rows(folder, "communities")
    }
    for row in _asked_for(folder, "community_reports"):
        number = as_label(row.get("community"))
        name = as_label(row.get("title")) or f"Community {number}"
        community = Entity(f"community {number}", name, kind="community")
        context.entities.append(community)
        sources = [Source("community_reports.parquet", f"report {number}")]
        findings = (as_mapping(finding).get("explanation") for finding in row.get("findings") or ())
        for text in filter(None, map(as_label, (row.get("summary"), *findings))):
            yield from describe(community, _CITATION.sub("", text), sources)
        for title in filter(None, map(titles.get, members.get(number, ()))):
            member = Entity(title, title.strip('"'))
            yield from describe_edge(member, MEMBERSHIP, community, "", sources)


def _claims(folder: Path, units: Mapping[str, Source], context: ReaderContext) -> Facts:
    """A claim that the extractor did not hold true says so in every piece."""
    for number, row in enumerate(_asked_for(folder, "covariates"), 1):
        title, text = as_label(row.get("subject_id")), as_label(row.get("description"))
        if not title or not text:
            context.skip("the claims", "without a subject and a description", f"row {number}")
            continue
        status = (as_label(row.get("status")) or "true").lower()
        claim = "claim" if status == "true" else f"{status} claim"
        unit = units.get(
            str(row.get("text_unit_id")), Source("covariates.parquet", f"row {number}")
        )
        name = title.strip('"')
        for piece in pieces(text):
            yield make_fact(
                name,
                claim,
                piece,
                subject_id=title,
                text=f"{claim.capitalize()} about {name}: {piece}",
                kind="description",
                sources=[unit],
            )


def _asked_for(folder: Path, table: str) -> list[dict[str, Any]]:
    if not table_path(folder, table):
        option = "claims" if table == "covariates" else "reports"
        raise InputError(f"{folder} has no {table}.parquet. Leave out the option {option}.")
    return _rows(folder, table)


def _text_units(folder: Path, context: ReaderContext) -> dict[str, Source]:
    titles = {str(row.get("id")): as_label(row.get("title")) for row in _rows(folder, "documents")}
    units = {}
    for number, row in enumerate(_rows(folder, "text_units"), 1):
        documents = _ids(row.get("document_id") or row.get("document_ids"))
        name = ", ".join(titles.get(i) or i for i in documents) or "text_units.parquet"
        units[str(row.get("id"))] = Source(name, f"text unit {number}", as_label(row.get("text")))
    if not units:
        context.notices.append(f"{folder} has no text_units.parquet, so there are no passages.")
    return units


def _rows(folder: Path, table: str) -> list[dict[str, Any]]:
    path = table_path(folder, table)
    return read_parquet(path, _COLUMNS[table]).to_pylist() if path else []


def _ids(value: Any) -> list[str]:
    listed = value if isinstance(value, list) else [value]
    return list(dict.fromkeys(filter(None, map(as_label, listed))))
