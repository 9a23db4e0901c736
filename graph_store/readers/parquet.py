"""Parquet files, within the limits."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from graph_store.inputs import note_input
from graph_store.limits import check_unpacked_size


def read_parquet(path: Path, columns: Collection[str] | None = None) -> Any:
    """A pyarrow table, with those of `columns` that the file has."""
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(note_input(path)) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_unpacked_size(path, path.stat().st_size, sum(g.total_byte_size for g in groups))
            return file.read([n for n in file.schema_arrow.names if not columns or n in columns])
    except (pyarrow.ArrowException, OSError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"Cannot read {path} as parquet ({cause}). Get it again.") from error
