"""The rows of tables: GraphRAG's, LightRAG's older ones in CSV, and those of Markdown or tabs."""

import csv
import re
from collections.abc import Iterator
from itertools import pairwise

from graph_store.facts import NO_RELATION
from kg_explain.traces.finding.rows import Piece, item_of_row, triple_of_row

_NUMBERED = re.compile(
    r"^(?:-----([\w ()]+)-----\s*(?:```\w*\s*)?)?(\"?id\"?([|,])[^\n]{1,200})\n(?=\"?\d+\"?\3)",
    re.M,
)
_NUMBERED_END = re.compile(r"^(?:-----[\w ()]+-----|---\w[\w ]*---|\"?id\"?[|,]\w[^\n]*)\r?$", re.M)
_FENCE = re.compile(r"^```\s*$", re.M)
_GRID = re.compile(r"(?:^[^\n|\t]*+(?:\||(?<=[^\n\t])\t)[^\n]*+(?:\n|\Z)){2,}", re.M)
_RULE = re.compile(r"[-:| +]+")
_LONG_COLUMNS = ("description", "content", "text")


def numbered_tables(text: str) -> Iterator[tuple[int, int, list[Piece]]]:
    """Tables whose rows open with an id, and may run over several lines."""
    for head in _NUMBERED.finditer(text):
        name, separator = head[1] or "", head[3]
        ending = (_FENCE if "```" in head[0] else _NUMBERED_END).search(text, head.end())
        end = ending.start() if ending else len(text)
        opening = re.compile(rf"^\"?\d+\"?{re.escape(separator)}", re.M)
        starts = [row.start() for row in opening.finditer(text, head.end(), end)]
        columns = [column.strip('"\t\r ') for column in head[2].split(separator)]
        if starts and columns[-1] not in ("content", "text", "rank"):
            # Only text runs over paragraphs, so what follows the last row is no part of it.
            end = min(end, (text + "\n\n").find("\n\n", starts[-1]))
        rows = []
        for start, after in pairwise([*starts, end]):
            line = text[start:after].rstrip()
            row = dict(zip(columns, _cells(line, separator, columns), strict=False))
            item = table_item(name, row, line)
            rows.append(Piece(start, start + len(line), item, name))
        yield head.start(), end, rows


def table_item(table: str, row: dict[str, str], text: str) -> dict[str, object]:
    """A row of one of GraphRAG's tables, which an answer cites as "Entities (5)"."""
    reference = f"{table.capitalize() or 'Reports'} ({row.get('id')})"
    item = {"text": text, "reference": reference}
    if row.get("source") and row.get("target"):
        return {
            "subject": row["source"],
            "predicate": NO_RELATION,
            "object": row["target"],
            **item,
        }
    if row.get("entity"):
        about = {"predicate": "description", "object": row.get("description")}
        return {"subject": row["entity"], **(about if about["object"] else {}), **item}
    locator = f"report {row.get('id')}" if reference.startswith("Reports") else None
    return {**item, "sources": [{"document": row.get("title") or reference, "locator": locator}]}


def grids(text: str) -> Iterator[tuple[int, int, list[Piece]]]:
    """Lines of cells under a header. Three cells a line with no header are left as triples."""
    for grid in _GRID.finditer(text):
        header, *lines = re.finditer(r"[^\r\n]+", grid[0])
        columns = _split(header[0])
        body = [line for line in lines if not _RULE.fullmatch(line[0])]
        is_headed = len(body) < len(lines) or triple_of_row(dict.fromkeys(columns, "x"))
        is_even = len(columns) > 1 and all(len(_split(line[0])) == len(columns) for line in body)
        is_named = header[0].isupper() or all(re.fullmatch(r"[a-z_. ?]+", c) for c in columns)
        if is_even and (is_headed or (is_named and (len(columns) != 3 or header[0].isupper()))):
            rows = [
                Piece(
                    grid.start() + line.start(),
                    grid.start() + line.end(),
                    item_of_row(dict(zip(columns, _split(line[0]), strict=True)), line[0]),
                )
                for line in body
            ]
            yield grid.start(), grid.end(), rows


def _split(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"[|\t]", line.strip(" ").strip("|"))]


def _cells(line: str, separator: str, columns: list[str]) -> list[str]:
    if separator == ",":
        try:
            return [c.strip('"\t ') for c in next(csv.reader([line.replace(",\t", ",")]))]
        except csv.Error:
            return [line.partition(",")[0]]
    # Pipes are not quoted, so any that are left over belong to the column of text.
    cells = line.split("|")
    long = next((at for at, name in enumerate(columns) if name in _LONG_COLUMNS), len(columns) - 1)
    after = long + max(len(cells) - len(columns), 0) + 1
    return [*cells[:long], "|".join(cells[long:after]), *cells[after:]]
