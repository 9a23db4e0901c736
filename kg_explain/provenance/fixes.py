"""The fixes that a graph check proposes, as a table to edit or as Cypher to run."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from graph_store.errors import InputError
from graph_store.files import write_whole
from graph_store.readers.columns import plain_name
from graph_store.readers.table import read_table
from graph_store.writers.graph import checked_suffix
from graph_store.writers.repairs import PREAMBLE, comment, merge_nodes, remove_edge, reverse_edge
from graph_store.writers.spreadsheet import restore, write_csv
from kg_explain.provenance.report import GraphFinding, GraphReport

FIX_SUFFIXES = (".csv", ".cypher")
_COLUMNS = ("action", "subject", "predicate", "object", "subject_id", "object_id", "kind", "reason")
_ACTIONS = ("remove", "reverse", "merge", "review")


def write_fixes(report: GraphReport, path: str | os.PathLike[str]) -> None:
    """A merge is a row whose subject goes into its object. `review` rows propose nothing."""
    if checked_suffix(Path(path), FIX_SUFFIXES) == ".csv":
        rows = (row for finding in report["findings"] for row in _rows(finding))
        write_csv(path, _COLUMNS, ([row.get(name) for name in _COLUMNS] for row in rows))
    else:
        lines = (line for finding in report["findings"] for line in _cypher(finding))
        write_whole(path, "\n".join([PREAMBLE, *lines]) + "\n")


def read_fixes(path: str | os.PathLike[str]) -> Iterator[dict[str, str]]:
    """The rows of a table of fixes, which the user may have edited."""
    table = read_table(path, lambda cells: "action" in map(plain_name, cells))
    known = {plain_name(name): name for name in _COLUMNS}
    header = [known.get(plain_name(name), "") for name in table.header or ()]
    if not set(header) >= set(_COLUMNS[:4]):
        raise InputError(
            f"{path} needs the columns {', '.join(_COLUMNS[:4])}. "
            "Write it with `kg-explain graph check GRAPH --fixes FILE.csv`."
        )
    for line, cells in table.rows:
        row = dict.fromkeys(_COLUMNS, "") | dict(zip(header, map(restore, cells), strict=False))
        row["action"] = row["action"].strip().lower() or "review"
        if row["action"] not in _ACTIONS:
            raise InputError(
                f"{path}, line {line}: the action must be one of {', '.join(_ACTIONS)}."
            )
        yield row


def _rows(finding: GraphFinding) -> Iterator[Mapping[str, str]]:
    about = {
        "action": finding["fix"] or "review",
        "kind": finding["kind"],
        "reason": finding["text"],
    }
    for fact in finding["facts"]:
        yield {**fact, **about}
    if finding["entities"]:
        kept, other = finding["entities"]
        ends = {"subject": other["label"], "subject_id": other["id"], "predicate": "same as"}
        yield {**ends, "object": kept["label"], "object_id": kept["id"], **about}


def _cypher(finding: GraphFinding) -> Iterator[str]:
    yield comment(f"{finding['kind']}: {finding['text']}")
    for row in _rows(finding):
        ends = (row["subject_id"], row["subject"]), (row["object_id"], row["object"])
        if finding["fix"] == "merge":
            yield merge_nodes(*ends)
        elif finding["fix"] and finding["facts"][0]["kind"] == "relation":
            write = reverse_edge if finding["fix"] == "reverse" else remove_edge
            yield write(ends[0], row["predicate"], ends[1])
        else:
            yield comment(
                f"Review by hand: {row['subject']} | {row['predicate']} | {row['object']}"
            )
