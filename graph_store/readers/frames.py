"""Tables of triples with typed columns: a pandas DataFrame, or a parquet file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.delimited import tidy
from graph_store.readers.parquet import read_parquet
from graph_store.readers.table import Table
from graph_store.readers.triple_table import facts_of_rows, is_triple_header
from graph_store.readers.values import as_label


def read_frame(frame: Any, context: ReaderContext) -> Facts:
    """Read a DataFrame. Rows are numbered from 1, whatever its index."""
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    return _facts(list(map(str, frame.columns)), rows, "DataFrame", context)


def read_parquet_table(path: Path, context: ReaderContext) -> Facts:
    """Read a parquet file of triples."""
    table = read_parquet(path)
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    return _facts(table.column_names, rows, path.name, context)


def _facts(
    names: list[str], rows: Iterable[Iterable[Any]], name: str, context: ReaderContext
) -> Facts:
    cells = enumerate((tidy([as_label(value) or "" for value in row]) for row in rows), 1)
    header = names if is_triple_header(names, context.columns) else None
    named = not all(map(str.isdecimal, names))
    if named and header is None and len(names) == 3 and not context.columns:
        context.note(
            f"The columns {', '.join(names)} of {name} were read as subject, predicate and object. "
            "For another order, name them with the option columns."
        )
    table = Table(header, (row for row in cells if row[1]), [], [])
    return facts_of_rows(table, name, context, "row", named)
